"""CSV and TSV, and the rows of tables in Word and Markdown."""

import csv
import io
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from ...errors import InputError
from . import fields, labels, names
from .decoding import MAX_BYTES
from .roles import fill_gaps
from .transcript import Draft, Utterance, places

Rows = list[tuple[int, list[str]]]  # each with its line number

_DELIMITERS = ",;\t|"
_HEADER_ROWS = 40
_SAMPLE = 65_536
_MAX_COLUMNS = 500
_NO_COLUMNS = 'which columns hold the speaker and the words is unclear. Name them "speaker" and "text".'


@dataclass(frozen=True)
class Columns:
    text: int
    speaker: int | None = None
    role: int | None = None
    question: int | None = None
    time: int | None = None
    conversation: int | None = None


def header_delimiter(text: str, *, anywhere: bool) -> str | None:
    """The delimiter under which one of the first rows is a header that we know.

    Unless the file is known to be a table, the search ends at speech, which may itself quote a table.
    """
    for line in islice(filter(str.strip, text[:_SAMPLE].split("\n")), _HEADER_ROWS):
        label = None if anywhere else labels.parse(line)
        if label and label.style in ("colon", "bold", "timed") and label.rest.endswith((".", "?", "!", ":")):
            return None
        for delimiter in _DELIMITERS:
            with suppress(csv.Error):
                if delimiter in line and _named_columns(next(csv.reader([line], delimiter=delimiter))):
                    return delimiter
    return None


def read_delimited(text: str, delimiter: str | None) -> list[Draft]:
    delimiter = delimiter or _commonest_delimiter(text)
    return read_rows(_split(text, delimiter), delimiter)


def has_header(rows: Rows) -> bool:
    return any(_named_columns(cells) for _, cells in rows[:_HEADER_ROWS])


def read_rows(rows: Rows, delimiter: str = " ") -> list[Draft]:
    rows = [(line, cells) for line, cells in rows if any(cell.strip(" \t\xa0-:") for cell in cells)]
    remarks = []
    for position, (_, cells) in enumerate(rows[:_HEADER_ROWS]):
        if columns := _named_columns(cells):
            header, body = cells, rows[position + 1 :]
            width = max(i for i, cell in enumerate(cells) if cell.strip()) + 1
            break
    else:
        columns, body, width = _infer(rows)
        header = []
        remarks.append(
            f"Took column {(columns.speaker or 0) + 1} for the speaker and {columns.text + 1} for the words."
        )
    groups: dict[str, Draft] = {}
    title, stray = "", []
    for line, cells in body:
        if cells == header:
            continue
        cells = _fitted(cells, width, columns, delimiter, line)
        title = _cell(cells, columns.conversation).strip() or title
        if said := _utterances(cells, columns):
            draft = groups.setdefault(title, Draft(title=title or None, remarks=list(remarks)))
            draft.utterances += said
            if names.asks(_cell(cells, columns.role)) and said[0].speaker:
                draft.named_interviewers.append(said[0].speaker)
        elif any(len(cell.split()) > 3 for cell in cells):
            stray.append(line)
    for draft in groups.values():
        draft.remarks += fill_gaps(draft.utterances)
        draft.remarks += [f"Set aside, with nothing in the text column: {places(stray)}."] if stray else []
        fields.settle_roles(draft.utterances)
    return list(groups.values())


def _cell(cells: list[str], column: int | None) -> str:
    return cells[column] if column is not None and column < len(cells) else ""


def _fitted(cells: list[str], width: int, columns: Columns, delimiter: str, line: int) -> list[str]:
    """Typed by hand, a row has its commas unquoted. That can be undone if the words come last."""
    used = max(i for i, cell in enumerate(cells) if cell.strip()) + 1
    if used <= width:
        return cells
    if columns.text != width - 1 or columns.question is not None:
        raise InputError(
            f"line {line} has {used} cells, and the header {width}. Put its text in double quotes."
        )
    return [*cells[: columns.text], delimiter.join(cells[columns.text : used])]


def _utterances(cells: list[str], columns: Columns) -> list[Utterance]:
    speaker, text, time = (_cell(cells, at).strip() for at in (columns.speaker, columns.text, columns.time))
    if columns.question is not None:
        pair = [("Interviewer", _cell(cells, columns.question).strip()), (speaker or "Respondent", text)]
        return [fields.utterance(name, "", said, time) for name, said in pair if said]
    return [fields.utterance(speaker.rstrip(":"), _cell(cells, columns.role), text, time)] if text else []


def _split(text: str, delimiter: str) -> Rows:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    lines = text.split("\n")
    if delimiter != "|":
        rows: Rows = []
        line = 1
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True)
        try:
            for cells in reader:
                rows.append((line, cells))
                line = reader.line_num + 1
        except csv.Error:
            if delimiter != "\t" and any(each.count('"') % 2 for each in lines):
                raise InputError(f"the quotation marks do not pair up in the row at line {line}.") from None
        else:
            # A space after each comma hides the quotation mark that follows from a strict reader.
            if not any(cell.startswith(' "') for _, cells in rows for cell in cells[:_MAX_COLUMNS]):
                return rows
            if any(each.count('"') % 2 for each in lines):
                return rows
    return [(number, _split_line(each, delimiter)) for number, each in enumerate(lines, 1)]


def _split_line(line: str, delimiter: str) -> list[str]:
    """For files whose writer did not escape quotation marks."""
    if delimiter == "|":
        return [cell.replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", line)]
    try:
        return next(csv.reader([line], delimiter=delimiter, strict=True, skipinitialspace=True), [])
    except csv.Error:
        return line.split(delimiter)


def _named_columns(cells: list[str]) -> Columns | None:
    if len(cells) > _MAX_COLUMNS or any(
        cell.rstrip().endswith((".", "!")) and len(cell) > 8 for cell in cells
    ):
        return None
    normal = [fields.normal(cell) for cell in cells]

    def find(wanted: tuple[str, ...]) -> int | None:
        name = fields.first(wanted, normal)
        return normal.index(name) if name else None

    speaker, role, text = find(fields.SPEAKER), find(fields.ROLE), find(fields.TEXT)
    time, conversation = find(fields.TIME), find(fields.CONVERSATION)
    question, answer = find(fields.QUESTION), find(fields.ANSWER)
    if question is not None and answer is not None and text in (None, answer):
        if speaker is None or speaker in (question, answer):
            return Columns(answer, None, None, question, time, conversation)
        return Columns(
            answer, speaker, None, question, time, speaker if conversation is None else conversation
        )
    if text is None or (speaker is None and role is None):
        return None
    if any(normal.count(normal[at]) > 1 for at in (text, speaker) if at is not None):
        raise InputError(
            "two columns have the same name, so it is unclear which holds the speaker or the words."
        )
    return Columns(text, speaker, role, None, time, conversation)


def _commonest_delimiter(text: str) -> str:
    lines = text[:_SAMPLE].split("\n")
    # Speech is full of commas, so any other delimiter that is on most lines wins.
    counts = {each: sum(each in line for line in lines) for each in "\t;|,"}
    return next(each for each, count in counts.items() if count >= 0.7 * max(counts.values()))


def _infer(rows: Rows) -> tuple[Columns, Rows, int]:
    """Without a known header: the words are the longest column, and the speakers a few recurring names."""
    start = next(
        (i for i, (_, cells) in enumerate(rows) if sum(bool(c.strip()) for c in cells) > 1), len(rows)
    )
    rows = rows[start:]
    sample = [cells for _, cells in rows[:500]]
    if len(sample) < 2 or (width := len(sample[0])) > _MAX_COLUMNS:
        raise InputError(_NO_COLUMNS)
    values = [[cell for cells in sample[1:] if (cell := _cell(cells, at).strip())] for at in range(width)]
    speakers = [at for at in range(width) if _holds_names(values[at], len(sample))]
    if len(speakers) > 1:
        speakers = [at for at in speakers if re.search("speaker|name", fields.normal(sample[0][at]))]
    sizes = {at: sum(len(re.findall(r"[^\W\d]", cell)) for cell in values[at]) for at in range(width)}
    texts = sorted((at for at in sizes if at not in speakers), key=sizes.__getitem__, reverse=True)
    if len(speakers) != 1 or not texts or (len(texts) > 1 and sizes[texts[1]] * 2 >= sizes[texts[0]]):
        raise InputError(_NO_COLUMNS)
    name, said = sample[0][speakers[0]].strip(), sample[0][texts[0]].strip()
    is_header = (
        name not in values[speakers[0]] and len(said.split()) <= 3 and not said.endswith((".", "?", "!"))
    )
    return Columns(texts[0], speakers[0]), rows[is_header:], width


def _holds_names(values: list[str], rows: int) -> bool:
    distinct = set(values)
    return 1 < len(distinct) <= max(2, rows // 2) and all(
        names.is_possible(value) and any(map(str.isalpha, value)) and not labels.only_stamp(value)
        for value in distinct
    )
