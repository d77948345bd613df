"""The Markdown that a journal is exported as, written and read back. Any text survives the trip as text.

An entry is a block quotation under its heading, so that nothing in it can pass for another entry.
"""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from .diary import JournalEntry
from .tiers import JournalLine

_MARK = re.compile(r"\n*<!-- conversation-memory export ([0-9a-f]{12}) -->\n*")
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff]")
# What would open a tag or an image in a viewer, with any backslashes before it.
_OPENER = r"(<(?=[A-Za-z/!?])|!(?=\[))"
_ESCAPABLE = re.compile(rf"(?<!\\)(\\*){_OPENER}")
_HEADING = re.compile(
    r"## (?P<clock>\d\d:\d\d:\d\d[+-][\d:]{5,8} )?(?P<role>user|assistant)(?:, from (?P<source>.{1,200}?))?"
    r" \(entry \d+(?:, imported)?\)"
)
_CITATION = re.compile(
    r"- (?P<text>.*) \((?P<role>user|assistant), (?P<day>\d{4}-\d\d-\d\d|undated), entry \d+(?:; [^()]*)?\)"
)
_OWN = "; added by the user"


@dataclass(frozen=True)
class Item:
    """Something to import."""

    text: str = field(repr=False)
    time: str | None = None
    role: str = "user"
    source: str | None = None
    category: str | None = None  # makes it a sticky note of the user's own
    cited: bool = False  # a line of a rollup, which is of use only where its entry is missing


def document(title: str, blocks: list[str]) -> str:
    """The closing mark shows that the file is ours to replace, and whether it has been edited."""
    body = "\n\n".join([f"# {escaped(title)}", *filter(None, blocks)])
    return f"{body}\n\n<!-- conversation-memory export {_checksum(body)} -->\n"


def is_exported(text: str) -> bool:
    return bool(_MARK.search(text))


def is_untouched(text: str) -> bool:
    mark = _MARK.search(text)
    return mark is not None and mark.end() == len(text) and mark[1] == _checksum(text[: mark.start()])


def entry_block(entry: JournalEntry, clock: str | None) -> str:
    source = f", from {escaped(entry.source)}" if entry.source else ""
    about = f"entry {entry.number}{', imported' if entry.imported else ''}"
    quoted = "\n".join(f"> {line}".rstrip() for line in escaped(entry.text).split("\n"))
    return f"## {clock + ' ' if clock else ''}{entry.role}{source} ({about})\n\n{quoted}"


def cited_line(line: JournalLine, remark: str = "", *, own: bool = False) -> str:
    citation = f"{line.role}, {line.day or 'undated'}, entry {line.entry}{_OWN if own else remark}"
    return f"- {escaped(' '.join(line.text.split()))} ({citation})"


def read_export(text: str, day: str | None, category: str | None) -> tuple[list[Item], str]:
    """What an export wrote in a file, and the rest of it, which someone has added."""
    items, rest = [], []
    lines = _MARK.sub("\n\n", text).split("\n")
    at = 0
    while at < len(lines):
        line, at = lines[at].rstrip(), at + 1
        if heading := _HEADING.fullmatch(line):
            quoted = list(_quotation(lines, at))
            at += len(quoted)
            said = "\n".join(line[1:].removeprefix(" ") for line in quoted if line.strip())
            time = f"{day}T{heading['clock'].strip()}" if day and heading["clock"] else day
            items.append(
                Item(unescaped(said), time, heading["role"], unescaped(heading["source"] or "") or None)
            )
        elif citation := _CITATION.fullmatch(line):
            own, time = line.endswith(f"{_OWN})"), None if citation["day"] == "undated" else citation["day"]
            kept_in = category if own else None
            items.append(Item(unescaped(citation["text"]), time, citation["role"], None, kept_in, not own))
        elif at > 1 or not line.startswith("# "):
            rest.append(line)
    return items, "\n".join(rest)


def saved(text: str) -> str:
    """Text as a file can hold it: with one kind of line end, and no control characters."""
    return _UNSAFE.sub("\ufffd", text.replace("\r\n", "\n").replace("\r", "\n"))


def escaped(text: str) -> str:
    return _ESCAPABLE.sub(lambda found: f"{found[1] * 2}\\{found[2]}", saved(text))


def unescaped(text: str) -> str:
    return _ESCAPABLE.sub(lambda found: found[1][: len(found[1]) // 2] + found[2], text)


def _quotation(lines: list[str], start: int) -> Iterator[str]:
    """The blank lines from `start` on, and the quotation that follows them."""
    begun = False
    for at in range(start, len(lines)):
        quoted = lines[at].startswith(">")
        if not quoted and (begun or lines[at].strip()):
            return
        begun |= quoted
        yield lines[at]


def _checksum(body: str) -> str:
    return hashlib.sha256(body.encode("utf-8", "replace")).hexdigest()[:12]
