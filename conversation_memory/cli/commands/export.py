"""`export`: what was said, as Markdown, JSON or CSV."""

import os
import tempfile
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ...errors import InputError
from ..storage import DEFAULT_STORE, StoreUrl, open_memory
from ..studies import chosen_ids
from ..transcripts import tell


class Format(StrEnum):
    markdown = "markdown"
    json = "json"
    csv = "csv"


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
) -> None:
    """Write out interviews: only what was said, in a form that `import` reads back."""
    from ...interviews.transfer import spoken
    from ...transcripts import exports

    with closing(open_memory(store, create=False)) as memory:
        interviews = [
            (id, spoken(memory.conversation(id, create=False), follow_ups=follow_ups))
            for id in chosen_ids(memory, ids or [], study)
        ]
    if not interviews:
        raise InputError("The store holds no interviews.")
    writers = {".json": exports.write_json, ".csv": exports.write_csv}
    suffix = f".{format}" if format else output.suffix.lower() if output else ""
    data = writers.get(suffix, exports.write_markdown)(interviews).encode(errors="replace")
    if output is None:
        typer.echo(data, nl=False)
    else:
        _write(output, data)
        tell(f"Wrote {len(interviews):,} interview{'s' * (len(interviews) > 1)} to {output}.")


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
