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
        bool, typer.Option("--withdrawn", help="They withdrew: close their link, and have `import` skip it.")
    ] = False,
) -> None:
    """Remove conversations or journals, with all that was derived from them."""
    from ...store import participants
    from ...store.erasure import is_unscrubbed, study_of
    from ...store.records import checked_id, is_id
    from ...store.transcripts import missing
    from ...webchat.links import Links
    from ..interviewing.names import take_names_off

    if bool(ids) == (study is not None):
        raise InputError("Name what to erase: either ids, or --study.")
    repository = open_memory(store, create=False)._stored()
    database = repository.store.database
    with database.reading() as connection:
        studies: dict[str, object] = {
            one.interview: one.study for one in participants.of_study(connection, None)
        }
    studies |= {head.id: study_of(head) for head in repository.store.transcripts.heads()}
    names = list(dict.fromkeys(map(checked_id, ids or [])))
    names = names or [name for name in studies if studies[name] == study]
    unknown = [name for name in names if name not in studies and not is_unscrubbed(database, "id", name)]
    if unknown or (study is not None and not names and not is_unscrubbed(database, "study", study)):
        repository.purge([])  # a redaction may have been stopped before the file was rewritten
        raise missing(unknown[0]) if unknown else InputError(f"The store has no study {study!r}.")
    if present := [name for name in names if name in studies]:
        _confirm(f"Erase {', '.join(present)} for good?", yes)
    touched = {of for name in present if isinstance(of := studies[name], str) and is_id(of)}
    files = [Links(database, each) for each in touched]
    for links in files:  # first, so that the store knows the links that an older release made
        take_names_off(links, everyone=study is not None)
    repository.erase(present, withdrawn=withdrawn, study=study)
    for links in files if study is None else ():
        take_names_off(links)
    for name in names or [f"the study {study}"]:
        print(printable(f"Erased {name}." if name in studies else f"Finished erasing {name}."))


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
