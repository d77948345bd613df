"""Reads anyone's Markdown notes as entries: one for each paragraph, list item or block of code.

A heading can reverse what stands under it ("Things I gave up"), and an entry is quoted alone. So each entry
opens with its headings, apart from those that only give a date or a time, or say "Notes".
"""

import re
from collections.abc import Iterator
from datetime import date

from .markdown import Item

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(?:[\w-]+:.*\n|[ \t]+.*\n|- .*\n)+---[ \t]*(?:\n|\Z)")
_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_BOLD_LINE = re.compile(r"(\*\*|__)([^*_]{1,80})\1:?")
_UNDERLINE = re.compile(r"(=|-)\1{2,}")
_RULE = re.compile(r"(?:[-*_=] ?){3,}|<!--.*-->")
_BULLET = re.compile(r"(\s*)(?:[-*+•]|\d{1,3}[.)])(?:\s+|\Z)")
_FENCE = re.compile(r"`{3,}|~{3,}")
_ISO_DATE = re.compile(r"(?<!\d)(\d{4})([-_./]?)(\d\d)\2(\d\d)(?!\d)")
_CLOCK = r"(\d{1,2}):(\d\d)(?::(\d\d))?(?:\s?([ap])\.?m\b\.?)?"
_CLOCK_HEADING = re.compile(rf"[\[(*]*{_CLOCK}[\])*]*(?:\s+[-–—|]\s+|:\s+|\s+|\Z)", re.IGNORECASE)
# "9:30 is when they open" is no time stamp: one is set off from its text.
_CLOCK_LEAD = re.compile(
    rf"(?:\[|\*\*)?{_CLOCK}(?:(?:\]|:?\*\*)(?:\s*[-–—|:])?|\s*[-–—|](?=\s+\D)|:)\s+", re.IGNORECASE
)
_EMPTY_WORDS = re.compile(
    r"(?:(?:daily|day|long|term|memory|memories|notes?|log|journal|diary|entry|entries|today|for|of|my|md|"
    r"(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b|[\W_])*+",
    re.IGNORECASE,
)
_SPELT_DATE = re.compile(
    r"(?:\d{1,2}(?:st|nd|rd|th)? )?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
    r"(?: \d{1,2}(?:st|nd|rd|th)?)?,? \d{4}",
    re.IGNORECASE,
)
_LEAD_IN = 7  # the level of a line such as "To buy:", below every heading


def date_in(text: str) -> str | None:
    for found in _ISO_DATE.finditer(text):
        try:
            day = date(int(found[1]), int(found[3]), int(found[4]))
        except ValueError:
            continue
        if 1900 <= day.year < 2200:
            return day.isoformat()
    return None


def read_notes(text: str, day: str | None, category: str | None = None) -> list[Item]:
    """`day` is the file's date. In a file with none, a heading that is a date gives one."""
    items = []
    headings: dict[int, tuple[str, str | None, str | None]] = {}  # by level: words, date and time of day
    for level, block, listed in _blocks(_FRONT_MATTER.sub("", text).split("\n")):
        deepest = level or (_LEAD_IN + 1 if listed else _LEAD_IN)
        headings = {above: heading for above, heading in headings.items() if above < deepest}
        if level:
            headings[level] = _heading(block, day)
            continue
        dated = day or next((found for _, found, _ in reversed(headings.values()) if found), None)
        clock = next((found for _, _, found in reversed(headings.values()) if found), None)
        if dated and (lead := _CLOCK_LEAD.match(block)) and (own := _time_of_day(lead)):
            clock, block = own, block[lead.end() :]
        said = ": ".join([*(words for words, _, _ in headings.values() if words), block])
        items.append(Item(said, f"{dated}T{clock}" if dated and clock else dated, category=category))
    return items


def _heading(text: str, day: str | None) -> tuple[str, str | None, str | None]:
    words, dated, clock = text.strip("*_#: "), None, None
    undated = _SPELT_DATE.sub("", _ISO_DATE.sub("", words)) if day else _ISO_DATE.sub("", words)
    # "Due 2026-05-01" is about a date; only a heading that opens with one, or is no more, was written then.
    if (found := date_in(words)) and day in (None, found):
        if _EMPTY_WORDS.fullmatch(undated) or _ISO_DATE.match(words):
            words, dated = undated.strip("-–—|:, "), found
    elif not found and _EMPTY_WORDS.fullmatch(undated):
        words = ""
    if (day or dated) and (lead := _CLOCK_HEADING.match(words)) and (clock := _time_of_day(lead)):
        words = words[lead.end() :]
    return "" if _EMPTY_WORDS.fullmatch(words) else words, dated, clock


def _time_of_day(found: re.Match[str]) -> str | None:
    hour, minute, second = int(found[1]), int(found[2]), int(found[3] or 0)
    if found[4] and hour <= 12:
        hour = hour % 12 + (12 if found[4].lower() == "p" else 0)
    return f"{hour:02}:{minute:02}:{second:02}" if hour < 24 and minute < 60 and second < 60 else None


def _blocks(lines: list[str]) -> Iterator[tuple[int, str, bool]]:
    """Each block's level as a heading (or 0), its text, and whether it is a list item."""
    blocks = list(_raw_blocks(lines))
    for at, (level, text, listed) in enumerate(blocks):
        opens_list = at + 1 < len(blocks) and blocks[at + 1][2] and not listed
        if level and (at + 1 == len(blocks) or 0 < blocks[at + 1][0] <= level):
            # A heading with nothing under it is all that was said.
            words = _heading(text, date_in(text) or "any")[0]
            yield from [(level, "", False), (0, text, False)] if words else []
        elif not level and opens_list and text.endswith(":"):
            yield _LEAD_IN, text, False
        else:
            yield level, text, listed


def _raw_blocks(lines: list[str]) -> Iterator[tuple[int, str, bool]]:
    block: list[str] = []
    indent, fence = None, ""  # of the open list item, and of the open code

    def closed() -> Iterator[tuple[int, str, bool]]:
        nonlocal indent
        if text := "".join(block).strip():
            yield 0, text, indent is not None
        block.clear()
        indent = None

    for raw in lines:
        line, bullet = raw.strip(), _BULLET.match(raw)
        if fence:
            block.append(f"\n{raw}")
            if line.startswith(fence):
                fence = ""
                yield from closed()
        elif (opening := _FENCE.match(line)) and opening[0] not in line[opening.end() :]:
            fence = opening[0]
            block.append(f"\n{line}")
        elif len(block) == 1 and indent is None and (underline := _UNDERLINE.fullmatch(line)):
            yield 1 if underline[1] == "=" else 2, block.pop().strip(), False
        elif heading := _HEADING.fullmatch(line) or (None if block else _BOLD_LINE.fullmatch(line)):
            yield from closed()
            yield len(heading[1]) if line[0] == "#" else _LEAD_IN - 1, heading[2], False
        elif _RULE.fullmatch(line) or (not line and indent is None):
            yield from closed()
        elif not line:
            block.append("\n")
        elif bullet and (indent is None or len(bullet[1].expandtabs(4)) <= indent + 1):
            yield from closed()
            indent = len(bullet[1].expandtabs(4))
            block.append(raw[bullet.end() :].strip())
        else:
            after_gap = block[-1:] == ["\n"]
            if (after_gap and not raw[0].isspace()) or (indent is None and _CLOCK_LEAD.match(line)):
                yield from closed()
            # A nested item or a table's row keeps its line; any other break is only wrapping.
            block.append(f"\n{line}" if bullet or line[0] in "|>" else f" {line}")
    yield from closed()
