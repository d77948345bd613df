"""`erase` and `redact`: remove words for good."""

import sys
from typing import Annotated

import typer

from ...errors import InputError
from ..output import printable
from ..storage import DEFAULT_STORE, StoreUrl, open_memory

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first. Only a terminal is ever asked.")]


def register(app: typer.Typer) -> None:
    app.command()(erase)
    app.command()(redact)


def erase(
    ids: Annotated[list[str] | None, typer.Argument(metavar="ID...", show_default=False)] = None,
    study: Annotated[str | None, typer.Option(help="Every interview of this study.")] = None,
    store: StoreUrl = DEFAULT_STORE,
    yes: Yes = False,
    withdrawn: Annotated[
        bool, typer.Option("--withdrawn", help="The participant withdrew: have `import` skip it from now on.")
    ] = False,
) -> None:
    """Remove conversations or journals, with all that was derived from them."""
    from ...store.erasure import is_unscrubbed
    from ...store.records import checked_id
    from ...store.transcripts import missing

    if bool(ids) == (study is not None):
        raise InputError("Name what to erase: either ids, or --study.")
    repository = open_memory(store, create=False)._stored()
    database, heads = repository.store.database, repository.store.transcripts.heads()
    names = list(dict.fromkeys(map(checked_id, ids or [])))
    names = names or [head.id for head in heads if head.data.get("study") == study]
    known = {head.id for head in heads}
    unknown = [name for name in names if name not in known and not is_unscrubbed(database, "id", name)]
    if unknown or (study is not None and not names and not is_unscrubbed(database, "study", study)):
        repository.purge([])  # a redaction may have been stopped before the file was rewritten
        raise missing(unknown[0]) if unknown else InputError(f"The store has no study {study!r}.")
    if present := [name for name in names if name in known]:
        _confirm(f"Erase {', '.join(present)} for good?", yes)
    repository.erase(present, withdrawn=withdrawn)
    for name in names or [f"the study {study}"]:
        print(printable(f"Erased {name}." if name in known else f"Finished erasing {name}."))


def redact(
    id: Annotated[str, typer.Argument(metavar="ID")],
    turn: Annotated[int, typer.Argument(metavar="TURN", help="A turn's number, or a journal entry's.")],
    store: StoreUrl = DEFAULT_STORE,
    yes: Yes = False,
) -> None:
    """Remove one turn's words, with all that was derived from them."""
    memory = open_memory(store, create=False)
    head = memory._stored().store.transcripts.head(id)
    is_journal = head is not None and head.kind == "journal"
    target = memory.journal(id, create=False) if is_journal else memory.conversation(id, create=False)
    what = f"{'entry' if is_journal else 'turn'} {turn} of {id}"
    _confirm(f"Redact {what} for good?", yes)
    target.redact(turn)
    print(f"Redacted {what}.")


def _confirm(question: str, yes: bool) -> None:
    if not yes and sys.stdin.isatty():
        typer.confirm(printable(question), abort=True)
