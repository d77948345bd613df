"""Interviews as a file: Markdown, JSON, CSV, Word or a REFI-QDA project."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from ..conversations.repository import Repository
from ..errors import InputError
from ..transcripts import exports, qdpx, word_export
from ..transcripts.exports import Interviews
from ..transcripts.pseudonyms import Pseudonyms, read_table
from ..transcripts.saving import write_private
from .members import spoken

# Suffixes that promise a format which we do not write. Any other, such as .txt, may hold Markdown.
_OTHER_BINARY = re.compile(
    r"\.(?:xl\w+|do[ct][mx]?|p[op][stm][mx]?|f?od[fgpst]|rtf|pdf|epub|pages|numbers|key|zip|t?gz|bz2|xz|zst|7z|rar|"
    r"tar|sav|dta|rds|rdata|sas7bdat|parquet|feather|pkl|sqlite3?|nvpx?|mx\d+|mqda|mex|atlproj\w*|qda|png|jpe?g|"
    r"mp[34]|wav|docx|qdpx)"
)
_OTHER_TEXT = re.compile(
    r"\.(?:x?html?|xml|qd[ce]|tsv|tab|jsonl|ndjson|ya?ml|toml|vtt|srt|cha|eaf|tex|sql|ipynb)"
)


Format = Literal["markdown", "json", "csv", "docx", "qdpx"]

_FORMATS: tuple[Format, ...] = get_args(Format)


class Export(NamedTuple):
    data: bytes
    remarks: list[str]  # on what the pseudonyms replaced, and left


def export(
    repository: Repository,
    ids: Sequence[str],
    output: Path | None,
    format: Format,
    *,
    follow_ups: bool,
    pseudonyms: Path | None,
) -> Export:
    """It is also saved, if there is an `output`."""
    replacing = Pseudonyms(read_table(pseudonyms)) if pseudonyms else None
    if pseudonyms and output and output.exists() and output.samefile(pseudonyms):
        raise InputError(f"{output} is the table of pseudonyms, and an export would destroy it.")
    interviews = [(id, spoken(repository, id, follow_ups=follow_ups)) for id in ids]
    data = _written(replacing.apply(interviews) if replacing else interviews, format)
    if output:
        save(output, data)
    return Export(data, list(replacing.remarks()) if replacing else [])


def save(path: Path, data: bytes) -> None:
    if path.is_file():
        with path.open("rb") as existing:
            if existing.read(15) == b"SQLite format 3":
                raise InputError(f"{path} is a database, and an export would destroy it.")
    if not path.exists() and not path.resolve().parent.is_dir():
        raise InputError(f"There is no folder {path.resolve().parent}.")
    write_private(path, data)


def format_of(output: Path | None, given: Format | None) -> Format:
    """One text format may be asked for under another's suffix, since any editor shows what it is."""
    if given not in (None, *_FORMATS):
        raise InputError(f"format must be one of {', '.join(_FORMATS)}.")
    suffix = output.suffix.lower() if output else ""
    promised = next((each for each in _FORMATS if suffix == f".{each}"), None)
    chosen = given or promised or "markdown"
    is_binary = chosen in ("docx", "qdpx")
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


def _written(interviews: Interviews, format: Format) -> bytes:
    if format == "docx":
        return word_export.write_docx(interviews)
    if format == "qdpx":
        return qdpx.write_qdpx(interviews)
    writers = {"json": exports.write_json, "csv": exports.write_csv}
    return writers.get(format, exports.write_markdown)(interviews).encode(errors="replace")
