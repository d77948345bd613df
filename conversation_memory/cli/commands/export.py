"""`export`: what was said, as Markdown, JSON, CSV, Word or a REFI-QDA project."""

import sys
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...errors import InputError
from ..output import counted
from ..storage import DEFAULT_STORE, StoreUrl, open_memory
from ..studies import chosen_ids
from ..transcripts import tell

if TYPE_CHECKING:
    from ...transcripts.exports import Interviews


class Format(StrEnum):
    """What `export` writes."""

    markdown = "markdown"
    json = "json"
    csv = "csv"
    docx = "docx"
    qdpx = "qdpx"


def register(app: typer.Typer) -> None:
    app.command()(export)


def export(
    ids: Annotated[list[str] | None, typer.Argument(help="Interviews or studies. By default, all.")] = None,
    study: Annotated[str | None, typer.Option(help="Every interview of this study.")] = None,
    format: Annotated[
        Format | None,
        typer.Option(case_sensitive=False, help="By default, by the output's suffix, or Markdown."),
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A file to write.")] = None,
    follow_ups: Annotated[bool, typer.Option("--follow-ups", help="Add the follow-ups, set apart.")] = False,
    store: StoreUrl = DEFAULT_STORE,
    pseudonyms: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A CSV table of names, and what replaces each.")
    ] = None,
    draft_pseudonyms: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a first draft of that table, and nothing else.")
    ] = None,
) -> None:
    """Write out interviews: only what was said."""
    from ...studies import exporting
    from ...studies.members import spoken

    if draft_pseudonyms and (pseudonyms or output or format):
        raise InputError("--draft-pseudonyms writes only the table. Edit it, then export with --pseudonyms.")
    chosen = exporting.format_of(output, format.value if format else None)
    if chosen in ("docx", "qdpx") and output is None and sys.stdout.isatty():
        raise InputError(f"A {chosen} file cannot be shown on a terminal. Give -o FILE.{chosen}.")
    with closing(open_memory(store, create=False)) as memory:
        stored, wanted = memory._stored(), chosen_ids(memory, ids or [], study)
        if draft_pseudonyms:
            _draft(draft_pseudonyms, [(id, spoken(stored, id, follow_ups=follow_ups)) for id in wanted])
            return
        written = exporting.export(
            stored, wanted, output, chosen, follow_ups=follow_ups, pseudonyms=pseudonyms
        )
    if output is None:
        typer.echo(written.data, nl=False)
    else:
        tell(f"Wrote {counted(len(wanted), 'interview')} to {output}.")
    for remark in written.remarks:
        tell(remark)


def _draft(path: Path, interviews: "Interviews") -> None:
    from ...studies.exporting import save
    from ...transcripts.pseudonym_draft import draft_table

    if path.is_file():
        raise InputError(f"{path} exists, and may hold your edits. Name another file.")
    if path.suffix.lower() not in ("", ".csv", ".txt"):
        raise InputError("The table of pseudonyms is CSV. Name a .csv file.")
    save(path, draft_table(interviews).encode(errors="replace"))
    tell(
        f"Wrote {path}. Delete the rows that are no names, add those that it missed, and then export with "
        "--pseudonyms. Keep the table apart from the export: it undoes the pseudonyms."
    )
