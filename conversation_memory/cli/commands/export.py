"""`export`: what was said, as Markdown, JSON, CSV, Word or a REFI-QDA project."""

import os
import re
import sys
import tempfile
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...errors import InputError
from ..storage import DEFAULT_STORE, StoreUrl, open_memory
from ..studies import chosen_ids
from ..transcripts import tell

if TYPE_CHECKING:
    from ...transcripts.exports import Interviews

# Suffixes that promise a format which we do not write. Any other, such as .txt, may hold Markdown.
_OTHER_BINARY = re.compile(
    r"\.(?:xl\w+|do[ct][mx]?|p[op][stm][mx]?|f?od[fgpst]|rtf|pdf|epub|pages|numbers|key|zip|t?gz|bz2|xz|zst|7z|rar|"
    r"tar|sav|dta|rds|rdata|sas7bdat|parquet|feather|pkl|sqlite3?|nvpx?|mx\d+|mqda|mex|atlproj\w*|qda|png|jpe?g|"
    r"mp[34]|wav|docx|qdpx)"
)
_OTHER_TEXT = re.compile(
    r"\.(?:x?html?|xml|qd[ce]|tsv|tab|jsonl|ndjson|ya?ml|toml|vtt|srt|cha|eaf|tex|sql|ipynb)"
)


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
    from ...interviews.transfer import spoken
    from ...transcripts.pseudonyms import Pseudonyms, read_table

    if draft_pseudonyms and (pseudonyms or output or format):
        raise InputError("--draft-pseudonyms writes only the table. Edit it, then export with --pseudonyms.")
    chosen = _format_of(output, format)
    replacing = Pseudonyms(read_table(pseudonyms)) if pseudonyms else None
    if pseudonyms and output and output.exists() and output.samefile(pseudonyms):
        raise InputError(f"{output} is the table of pseudonyms, and an export would destroy it.")
    with closing(open_memory(store, create=False)) as memory:
        interviews = [
            (id, spoken(memory.conversation(id, create=False), follow_ups=follow_ups))
            for id in chosen_ids(memory, ids or [], study)
        ]
    if not interviews:
        raise InputError("The store holds no interviews.")
    if draft_pseudonyms:
        _draft(draft_pseudonyms, interviews)
        return
    data = _written(replacing.apply(interviews) if replacing else interviews, chosen)
    if output is None:
        typer.echo(data, nl=False)
    else:
        _write(output, data)
        tell(f"Wrote {len(interviews):,} interview{'s' * (len(interviews) > 1)} to {output}.")
    for remark in replacing.remarks() if replacing else ():
        tell(remark)


def _format_of(output: Path | None, given: Format | None) -> Format:
    """One text format may be asked for under another's suffix, since any editor shows what it is."""
    suffix = output.suffix.lower() if output else ""
    promised = next((each for each in Format if suffix == f".{each}"), None)
    chosen = given or promised or Format.markdown
    is_binary = chosen in (Format.docx, Format.qdpx)
    if is_binary and output is None and sys.stdout.isatty():
        raise InputError(f"A {chosen} file cannot be shown on a terminal. Give -o FILE.{chosen}.")
    is_other_text = promised or _OTHER_TEXT.fullmatch(suffix)
    if chosen != promised and (
        _OTHER_BINARY.fullmatch(suffix) or (is_other_text and (is_binary or not given))
    ):
        hint = " Excel opens .csv." if suffix.startswith((".xl", ".ods", ".numbers")) else ""
        problem = (
            f"--format {given} does not write {suffix}" if promised else f"{suffix} files are not written"
        )
        raise InputError(f"Nothing was exported: {problem}. Use .docx, .qdpx, .csv, .json or .md.{hint}")
    return chosen


def _written(interviews: "Interviews", format: Format) -> bytes:
    from ...transcripts import exports, qdpx, word_export

    if format is Format.docx:
        return word_export.write_docx(interviews)
    if format is Format.qdpx:
        return qdpx.write_qdpx(interviews)
    writers = {Format.json: exports.write_json, Format.csv: exports.write_csv}
    return writers.get(format, exports.write_markdown)(interviews).encode(errors="replace")


def _draft(path: Path, interviews: "Interviews") -> None:
    from ...transcripts.pseudonym_draft import draft_table

    if path.is_file():
        raise InputError(f"{path} exists, and may hold your edits. Name another file.")
    if path.suffix.lower() not in ("", ".csv", ".txt"):
        raise InputError("The table of pseudonyms is CSV. Name a .csv file.")
    _write(path, draft_table(interviews).encode(errors="replace"))
    tell(
        f"Wrote {path}. Delete the rows that are no names, add those that it missed, and then export with "
        "--pseudonyms. Keep the table apart from the export: it undoes the pseudonyms."
    )


def _write(path: Path, data: bytes) -> None:
    """Whole or not at all, and for its owner's eyes only, like the store."""
    if path.exists() and not path.is_file():
        path.write_bytes(data)
        return
    if path.exists():
        with path.open("rb") as existing:
            if existing.read(15) == b"SQLite format 3":
                raise InputError(f"{path} is a database, and an export would destroy it.")
    path = path.resolve()
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}.")
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=".export-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)
