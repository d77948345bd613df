"""Which column of a table holds what: by its header, or else by what is in it."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from ..errors import InputError
from . import fields, labels, names

Rows = list[tuple[int, list[str]]]  # each with its line number

HEADER_ROWS = 40

_SAMPLE_ROWS = 500
_MAX_COLUMNS = 500
_UNCLEAR = 'it is unclear which columns hold the speaker and the words. Name them "speaker" and "text".'


@dataclass(frozen=True)
class Columns:
    text: int
    speaker: int | None = None
    role: int | None = None
    question: int | None = None
    time: int | None = None
    conversation: int | None = None
    inferred: bool = False


def cell(cells: list[str], column: int | None) -> str:
    return cells[column].strip() if column is not None and column < len(cells) else ""


def used_width(cells: list[str]) -> int:
    return max((i + 1 for i, each in enumerate(cells) if each.strip()), default=0)


def locate(rows: Rows) -> tuple[Columns, list[str], Rows]:
    """The columns, the header (of empty cells if there is none), and the rows below it."""
    for position, (_, cells) in enumerate(rows[:HEADER_ROWS]):
        if columns := from_header(cells):
            body = rows[position + 1 :]
            texts = [cell(each, columns.text) for _, each in body[:_SAMPLE_ROWS]]
            if fields.normal(cells[columns.text]) in ("line", "words") and "".join(texts).isdigit():
                break  # line numbers or word counts
            return _refined(columns, [each for _, each in body[:_SAMPLE_ROWS]]), cells, body
    return _infer(rows)


def from_header(cells: list[str]) -> Columns | None:
    if len(cells) > _MAX_COLUMNS or any(
        each.rstrip().endswith((".", "!")) and len(each) > 8 for each in cells
    ):
        return None
    normal = [fields.normal(each) for each in cells]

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


def _refined(columns: Columns, sample: list[list[str]]) -> Columns:
    """A name that stands beside both sides' roles is that of the interview, not of the speaker."""
    if columns.speaker is None or columns.role is None:
        return columns
    pairs = {(cell(cells, columns.speaker), cell(cells, columns.role).lower()) for cells in sample}
    roles = Counter(name for name, role in pairs if name and role)
    if not roles or min(roles.values()) < 2:
        return columns
    conversation = columns.speaker if columns.conversation is None else columns.conversation
    return replace(columns, speaker=None, conversation=conversation)


def _infer(rows: Rows) -> tuple[Columns, list[str], Rows]:
    """The words are the longest column, and the speakers a few recurring names."""
    widths = Counter(width for _, cells in rows[:_SAMPLE_ROWS] if (width := used_width(cells)) > 1)
    if widths.total() < 2 or (width := widths.most_common(1)[0][0]) > _MAX_COLUMNS:
        raise InputError(_UNCLEAR)
    rows = rows[next(i for i, (_, cells) in enumerate(rows) if used_width(cells) >= width) :]
    top, *sample = (cells for _, cells in rows[:_SAMPLE_ROWS])
    values = [[value for cells in sample if (value := cell(cells, at))] for at in range(width)]
    speakers = [at for at in range(width) if _holds_names(values[at], len(sample) + 1)]
    if len(speakers) != 1:
        speakers = [at for at in range(width) if re.search("speaker|name", fields.normal(top[at]))]
    sizes = {at: sum(sum(map(str.isalpha, value[:500])) for value in values[at]) for at in range(width)}
    texts = sorted((at for at in sizes if at not in speakers), key=sizes.__getitem__, reverse=True)
    if len(speakers) != 1 or not texts or sizes[texts[0]] <= 2 * sum(sizes[at] for at in texts[1:2]):
        raise InputError(_UNCLEAR)
    time = next((at for at in range(width) if values[at] and all(map(labels.only_stamp, values[at]))), None)
    columns = Columns(texts[0], speakers[0], time=time, inferred=True)
    spoken = Counter(cell(cells, columns.speaker) for cells in (top, *sample))
    start = 0
    while start < min(len(rows) - 2, HEADER_ROWS) and _is_heading(rows[start][1], columns, spoken):
        start += 1
    header = rows[start - 1][1] if start else []
    return columns, header if used_width(header) >= width else [""] * width, rows[start:]


def _is_heading(cells: list[str], columns: Columns, spoken: Counter[str]) -> bool:
    said = cell(cells, columns.text)
    is_short = len(said.split()) <= 3 and not said.endswith((".", "?", "!"))
    return is_short and spoken[cell(cells, columns.speaker)] == 1


def _holds_names(values: list[str], rows: int) -> bool:
    distinct = set(values)
    plausible = [
        value
        for value in distinct
        if names.is_possible(value) and any(map(str.isalpha, value)) and not labels.only_stamp(value)
    ]
    return 1 < len(plausible) == len(distinct) <= max(2, rows // 2)
