"""`check`: whether a store still holds what was written to it."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from ...errors import InputError
from ..output import printable
from ..storage import DEFAULT_STORE, StoreUrl, existing_store

if TYPE_CHECKING:
    from ...store import Store
    from ...store.integrity import Audit

_UNKEYED = "it is not keyed with the secret. If it was begun before the secret was set, run check --adopt"


def register(app: typer.Typer) -> None:
    app.command()(check)


def check(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="The default is all.")] = None,
    store: StoreUrl = DEFAULT_STORE,
    now: Annotated[str | None, typer.Option(metavar="TIME", help="When to judge journals at.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on a journal's anomalies too.")] = False,
    discard_lines: Annotated[
        bool, typer.Option("--discard-lines", help="Delete the condenser's marks that do not verify.")
    ] = False,
    adopt: Annotated[
        bool, typer.Option("--adopt", help="Key intact conversations that were begun without the secret.")
    ] = False,
) -> None:
    """Verify every hash chain, and every stored line against its source. Exits with 1 if any fails.

    The secret, if there is one, is read from CONVERSATION_MEMORY_SECRET.
    """
    from ...journal.checks import check_journal
    from ...journal.times import parse_time
    from ...store import integrity
    from ...store.records import checked_id
    from ...store.transcripts import missing

    totals: Counter[str] = Counter()

    def tell(kind: str, place: object, findings: list[str]) -> None:
        totals[kind] += len(findings)
        for finding in findings:
            print(printable(f"{kind}: {place}: {finding.rstrip('.')}."))

    if now is not None:
        parse_time(now)
    with existing_store(store) as opened:
        if adopt and not opened.transcripts.secret:
            raise InputError("--adopt needs the secret, in CONVERSATION_MEMORY_SECRET.")
        tell("problem", opened.database.address, list(integrity.store_problems(opened.transcripts)))
        for name in list(map(checked_id, ids or [])) or [head.id for head in opened.transcripts.heads()]:
            found = _audited(opened, name, adopt=adopt, discard_lines=discard_lines)
            if found is None:
                if ids:
                    raise missing(name)
                continue
            tell("problem", name, [*found.problems, *found.bad_lines.values(), *[_UNKEYED] * found.unkeyed])
            totals.update(conversation=1, message=len(found.rows), line=found.lines)
            if found.head.kind == "journal":
                journal = check_journal(found, now)
                tell("problem", name, journal.problems)
                tell("anomaly", name, journal.anomalies)
                totals.update(line=journal.lines)
        keyed = "keyed" if opened.transcripts.secret else "not keyed"
    checked = ", ".join(_counted(totals[noun], noun) for noun in ("conversation", "message", "line"))
    verdict = _counted(totals["problem"], "problem") if totals["problem"] else "all intact"
    print(f"Checked {checked} (hashes {keyed}): {verdict}.")
    raise typer.Exit(1 if totals["problem"] or (strict and totals["anomaly"]) else 0)


def _audited(store: "Store", name: str, *, adopt: bool, discard_lines: bool) -> "Audit | None":
    from ...store import integrity

    if adopt:
        integrity.adopt(store.transcripts, name)
    found = integrity.audit(store.transcripts, name)
    if found and found.bad_lines and discard_lines:
        integrity.discard_lines(store.transcripts, found)
        print(printable(f"{name}: discarded the lines of {_counted(len(found.bad_lines), 'message')}."))
        return integrity.audit(store.transcripts, name)
    return found


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
