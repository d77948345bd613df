"""`search`: who said what about something, across a study. It calls no model."""

import json
import sys
from contextlib import closing
from dataclasses import asdict
from enum import StrEnum
from typing import Annotated

import typer

from ..output import console, counted, printable
from ..storage import DEFAULT_STORE, StoreUrl, open_memory
from ..studies import chosen_ids
from ..transcripts import tell

_COLUMNS = ["participant", "speaker", "turn", "time", "quote"]
_UNWRAPPED = 100_000  # columns, so that a row in a pipe is one line


class Layout(StrEnum):
    """How the hits are printed."""

    table = "table"
    csv = "csv"
    json = "json"


def register(app: typer.Typer) -> None:
    app.command()(search)


def search(
    study: Annotated[str, typer.Argument(help="A study's name, or one interview's id.")],
    query: Annotated[str, typer.Argument(help="The words to look for, in any of their forms.")],
    format: Annotated[Layout, typer.Option(help="How to print the passages.")] = Layout.table,
    any_word: Annotated[
        bool, typer.Option("--any", help="Take passages with any of the words, and not only with all.")
    ] = False,
    with_interviewer: Annotated[
        bool, typer.Option("--with-interviewer", help="Search what the interviewer said, too.")
    ] = False,
    limit: Annotated[int | None, typer.Option(min=1, help="Only the best so many of each interview.")] = None,
    store: StoreUrl = DEFAULT_STORE,
) -> None:
    """Find what a study's participants said about something, without a model."""
    from ...studies.study import Study

    with closing(open_memory(store, create=False, condenser="rules")) as memory:
        ids = chosen_ids(memory, [study], None)
        hits = Study(memory._stored(), study, None, alone=True).search(
            query, any_word=any_word, with_interviewer=with_interviewer, limit=limit
        )
    matched = len({hit.participant for hit in hits})
    count = f"{counted(len(hits), 'passage')} in {matched} of {counted(len(ids), 'interview')}."
    if hits and not (any_word or hits[0].holds(query)):
        count = f"No passage holds all the words, so these are the nearest: {count}"
    rows = [[str(getattr(hit, name) or "") for name in _COLUMNS] for hit in hits]
    if format is Layout.json:
        print(
            json.dumps(
                {"matched": matched, "interviews": len(ids), "hits": list(map(asdict, hits))}, indent=2
            )
        )
    elif format is Layout.csv:
        from ...transcripts.exports import csv_text

        sys.stdout.buffer.write(csv_text([_COLUMNS, *rows]).encode(errors="replace"))
        sys.stdout.flush()
    elif rows:
        _print_table(rows)
    (print if format is Layout.table else tell)(count)
    if hits and not any_word and len(query.split()) > 1:
        tell("--any shows every passage that holds some of the words.")


def _print_table(rows: list[list[str]]) -> None:
    from rich.table import Column, Table

    table = Table(*(Column(name.title(), overflow="fold") for name in _COLUMNS), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(" ".join(printable(cell).split()) for cell in row))
    screen = console()
    if not screen.is_terminal:
        screen.width = _UNWRAPPED
    with screen.capture() as captured:
        screen.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()), end="\n\n")
