"""CSV and TSV, and the rows of tables in Word and Markdown."""

import csv
import io
import re
from contextlib import suppress
from itertools import islice

from ..errors import InputError
from . import exports, fields, labels, marks, names
from .columns import HEADER_ROWS, Columns, Rows, cell, from_header, locate, used_width
from .decoding import MAX_BYTES
from .roles import fill_gaps
from .transcript import Draft, Utterance, places

_DELIMITERS = ",;\t|"
_SAMPLE = 65_536
_RULE = re.compile(r"[\s:-]*")


def header_delimiter(text: str, *, anywhere: bool) -> str | None:
    """The delimiter under which one of the first rows is a header that we know.

    Unless the file is known to be a table, the search ends at speech, which may itself quote a table.
    """
    for line in islice(filter(str.strip, text[:_SAMPLE].split("\n")), HEADER_ROWS):
        label = None if anywhere else labels.parse(line)
        if label and label.style in labels.FIRM and label.rest.endswith((".", "?", "!", ":")):
            return None
        for delimiter in _DELIMITERS:
            with suppress(csv.Error):
                if delimiter in line and from_header(next(csv.reader([line], delimiter=delimiter))):
                    return delimiter
    return None


def read_delimited(text: str, delimiter: str | None) -> list[Draft]:
    delimiter = delimiter or _commonest_delimiter(text)
    return read_rows(_split(text, delimiter), delimiter)


def split_rows(text: str) -> Rows:
    return _split(text, _commonest_delimiter(text))


def read_rows(rows: Rows, delimiter: str = " ") -> list[Draft]:
    rows = [(line, cells) for line, cells in rows if not _RULE.fullmatch("".join(cells))]
    columns, header, body = locate(rows)
    if ours := exports.read_csv(header, [cells for _, cells in body]):
        return ours
    width = used_width(header) or len(header)
    groups: dict[str, Draft] = {}
    title, stray = "", []
    starts: dict[str, list[tuple[Utterance, object]]] = {}
    for line, cells in body:
        if cells == header:
            continue
        cells = _fitted(cells, width, columns, delimiter, line)
        title = cell(cells, columns.conversation) or title
        if said := _utterances(cells, columns):
            draft = groups.setdefault(title, Draft(title=title or None))
            draft.utterances += said
            if fields.normal(cell(header, columns.time)) in fields.OFFSET:
                starts.setdefault(title, []).append((said[0], cell(cells, columns.time)))
            if columns.role is not None and said[0].speaker and names.asks(cell(cells, columns.role)):
                draft.named_interviewers.append(said[0].speaker)
        elif any(len(each.split()) > 3 for each in cells):
            stray.append(line)
    remarks = [f"Set aside, with nothing in the text column: {places(stray)}."] if stray else []
    if columns.inferred:
        speaker, text = (columns.speaker or 0) + 1, columns.text + 1
        remarks.append(f"Took column {speaker} for the speaker and column {text} for the words.")
    for title, draft in groups.items():
        fields.settle_offsets(starts.get(title, []))
        draft.utterances = marks.without_times(draft.utterances)
        draft.remarks = remarks + fill_gaps(draft.utterances)
        fields.settle_roles(draft.utterances)
    return list(groups.values())


def _fitted(cells: list[str], width: int, columns: Columns, delimiter: str, line: int) -> list[str]:
    """Typed by hand, a row has its commas unquoted. That can be undone if the words come last."""
    if (used := used_width(cells)) <= width:
        return cells
    if columns.text != width - 1 or columns.question is not None:
        raise InputError(
            f"line {line} has {used} cells, and the header {width}. Put its text in double quotes."
        )
    return [*cells[: columns.text], delimiter.join(cells[columns.text : used])]


def _utterances(cells: list[str], columns: Columns) -> list[Utterance]:
    speaker, text, time = (cell(cells, at) for at in (columns.speaker, columns.text, columns.time))
    if columns.question is not None:
        pair = [("Interviewer", cell(cells, columns.question)), (speaker or "Respondent", text)]
        return [fields.utterance(name, "", said, time) for name, said in pair if said]
    return [fields.utterance(speaker.rstrip(":"), cell(cells, columns.role), text, time)] if text else []


def _split(text: str, delimiter: str) -> Rows:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    lines = text.split("\n")
    if delimiter != "|":
        rows, broken_at = _split_strictly(text, delimiter)
        # A space after each comma hides the quotation mark that follows from a strict reader.
        padded = any(each.startswith(' "') for _, cells in rows for each in cells)
        may_span_lines = any(each.count('"') % 2 for each in lines)
        if not broken_at and (may_span_lines or not padded):
            return rows
        if may_span_lines and delimiter != "\t":
            raise InputError(f"the quotation marks do not pair up in the row at line {broken_at}.")
    return [(number, _split_line(each, delimiter)) for number, each in enumerate(lines, 1)]


def _split_strictly(text: str, delimiter: str) -> tuple[Rows, int | None]:
    rows: Rows = []
    line, reader = 1, csv.reader(io.StringIO(text), delimiter=delimiter, strict=True)
    try:
        for cells in reader:
            rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error:
        return rows, line
    return rows, None


def _split_line(line: str, delimiter: str) -> list[str]:
    """For files whose writer did not escape quotation marks."""
    if delimiter == "|":
        return [each.replace("\\|", "|") for each in re.split(r"(?<!\\)\|", line)]
    if '"' in line:
        with suppress(csv.Error):
            return next(csv.reader([line], delimiter=delimiter, strict=True, skipinitialspace=True))
    return line.split(delimiter)


def _commonest_delimiter(text: str) -> str:
    lines = text[:_SAMPLE].split("\n")
    # Speech is full of commas, so any other delimiter that is on most lines wins.
    counts = {each: sum(each in line for line in lines) for each in "\t;|,"}
    return next(each for each, count in counts.items() if count >= 0.7 * max(counts.values()))
