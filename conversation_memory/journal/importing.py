"""Reads a Markdown tree, a folder of daily files or one file into a journal, wholly or not at all."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from difflib import SequenceMatcher
from pathlib import Path

from sqlalchemy import Connection

from ..conversations.entries import decode
from ..errors import InputError
from ..store.records import Draft, Head
from ..store.transcripts import Edit, rows_of, with_redactions
from ..text.terms import words
from ..transcripts import read_text
from .diary import page_of
from .exporting import CORE_FILE, ROLLUP_FOLDERS, STICKY_FOLDER, UNDATED_FILE
from .handwritten import date_in, read_notes
from .markdown import Item, is_exported, read_export, saved
from .settings import settings_of
from .sticky import DEFAULT_CATEGORY
from .times import local, parse_time, stamp

MOST_FILES = 50_000
MOST_CHARACTERS = 100_000_000
_SUFFIXES = (".md", ".markdown", ".txt")
_NAMES = "A daily file has its date in its name, as in 2026-03-01.md."


@dataclass(frozen=True)
class Imported:
    added: int
    already_there: int
    skipped: dict[str, str]  # why, by the file's path
    redacted: int = 0  # left out, since they stand where an entry was redacted


def read_tree(path: Path) -> tuple[list[Item], dict[str, str]]:
    """What there is to import, and the files that were left out."""
    root = path if path.is_dir() else path.parent
    items, skipped, size, read = [], {}, 0, 0
    for file in _files(path) if path.is_dir() else [path]:
        folders = [folder.lower() for folder in (root.absolute().name, *file.relative_to(root).parts[:-1])]
        day, category = date_in(file.stem) or date_in("/".join(file.with_suffix("").parts[-3:])), None
        if STICKY_FOLDER in folders:
            inner = folders[folders.index(STICKY_FOLDER) + 1 :]
            category = re.sub(r"[^\w -]+", " ", (inner or [file.stem.lower()])[0]).strip(" -")[:40].strip()
            day, category = None, category or DEFAULT_CATEGORY
        elif file != path and folders[-1] in ROLLUP_FOLDERS.values():
            if not is_exported(read_text(file)):
                skipped[str(file)] = "a summary is not what was said; rollups are made from the days"
            continue
        elif (
            not day and file != path and file.name.lower() not in (CORE_FILE.name.lower(), UNDATED_FILE.name)
        ):
            skipped[str(file)] = "its name holds no date such as 2026-03-01"
            continue
        text, read = read_text(file), read + 1
        if (size := size + len(text)) > MOST_CHARACTERS:
            raise InputError(f"{path} holds more than {MOST_CHARACTERS:,} characters. Import it in parts.")
        exported, rest = read_export(text, day, category) if is_exported(text) else ([], text)
        items += [item for item in [*exported, *read_notes(rest, day, category)] if item.text.strip()]
    if not read:
        raise InputError(f"{path} holds no {CORE_FILE} and no daily files. {_NAMES}")
    if not items:
        raise InputError(f"{path} is empty: it holds no entries to import.")
    return items, skipped


def store_items(edit: Edit, items: list[Item]) -> tuple[int, int, int]:
    """Append what the journal does not hold yet. Returns how many were new, were not, and were redacted."""
    zone, offered = settings_of(edit.head).zone, len(items)
    held = [item for item, _ in _held(edit.connection, edit.head, zone)]
    for head in with_redactions(edit.connection, "journal"):
        theirs = _held(edit.connection, head, zone)
        kept = {_identity(item, zone) for item, lost in theirs if not lost}
        if head.uid == edit.head.uid or any(_identity(item, zone) in kept for item in items):
            items = _unredacted(items, theirs, zone)
    # Counted, because the same words may be said twice on one day.
    known = Counter(_identity(item, zone) for item in held)
    new, originals = [], [item for item in items if not item.cited]
    for item in originals:
        if known[identity := _identity(item, zone)]:
            known[identity] -= 1
        else:
            new.append(item)
    there = len(originals) - len(new)
    new += _unsourced([item for item in items if item.cited], [*held, *new], zone)
    new.sort(key=lambda item: _day(item, zone) or date.min)
    edit.append([_draft(item, zone) for item in new])
    return len(new), there, offered - len(items)


def _held(connection: Connection, head: Head, zone: tzinfo) -> list[tuple[Item, bool]]:
    """A journal's entries, each with whether it lost words to a redaction."""
    held = []
    for page in (page_of(decode(head, row), zone) for row in rows_of(connection, head)):
        entry, stored = page.entry, page.stored
        category = stored.details.get("category") or (DEFAULT_CATEGORY if stored.part == "sticky" else None)
        held.append((Item(entry.text, entry.time, entry.role, None, category), stored.lost_words))
    return held


def _unredacted(items: list[Item], held: list[tuple[Item, bool]], zone: tzinfo) -> list[Item]:
    """Without those that stand where an entry was redacted: at its time, and in its place among its like."""
    slots: defaultdict[object, list[str | None]] = defaultdict(list)
    for item, lost in held:
        slots[_slot(item, zone)].append(None if lost else _text(item))
    offered: defaultdict[object, list[int]] = defaultdict(list)
    for at, item in enumerate(items):
        if not item.cited:
            offered[_slot(item, zone)].append(at)
    known, gone = {_text(item) for item, _ in held}, set[int]()
    for slot, places in offered.items():
        if None in slots[slot]:
            texts: list[str | None] = [_text(items[at]) for at in places]
            for _, start, stop, first, last in SequenceMatcher(None, slots[slot], texts, False).get_opcodes():
                if None in slots[slot][start:stop]:
                    gone.update(
                        at for at in places[first:last][: stop - start] if _text(items[at]) not in known
                    )
    # A line of MEMORY.md has only its day. If its entry is nowhere, it may be a redacted one's.
    days = {(_ordinal(item, zone), item.role) for item, lost in held if lost}
    sources = [item for at, item in enumerate(items) if not item.cited and at not in gone]
    cited = [item for item in items if item.cited and (_ordinal(item, zone), item.role) in days]
    orphans = set(_unsourced(cited, [*sources, *(item for item, _ in held)], zone))
    return [item for at, item in enumerate(items) if at not in gone and item not in orphans]


def _slot(item: Item, zone: tzinfo) -> object:
    """All that a redaction keeps of an entry."""
    return ("sticky", _day(item, zone)) if item.category else _identity(item, zone)[:2]


def _text(item: Item) -> str:
    return " ".join(unicodedata.normalize("NFC", saved(item.text)).split())


def _files(folder: Path) -> Iterator[Path]:
    """In order of name, without hidden folders such as .git, and without following links to folders."""
    found, waiting = [], [folder]
    try:
        while waiting:
            for path in waiting.pop().iterdir():
                if path.name.startswith(".") or path.name in ("__MACOSX", "node_modules"):
                    continue
                if path.is_dir() and not path.is_symlink():
                    waiting.append(path)
                elif path.suffix.lower() in _SUFFIXES and path.is_file():
                    found.append(path)
            if len(found) + len(waiting) > MOST_FILES:
                raise InputError(f"{folder} holds more than {MOST_FILES:,} files. Name the journal's folder.")
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}.") from None
    return iter(sorted(found))


def _unsourced(cited: list[Item], sources: Iterable[Item], zone: tzinfo) -> Iterator[Item]:
    """The lines of a MEMORY.md whose entries are nowhere, as when it is imported alone."""
    by_day: defaultdict[int, list[str]] = defaultdict(list)
    for item in sources:
        by_day[_ordinal(item, zone)].append(item.text)
    for item in cited:
        # The export may have been made in a time zone that is a day off.
        day, said = _ordinal(item, zone), words(item.text)
        nearby = (iter(words(text)) for near in (day, day - 1, day + 1) for text in by_day[near])
        if not any(all(word in source for word in said) for source in nearby):
            yield item


def _identity(item: Item, zone: tzinfo) -> tuple[object, ...]:
    when = parse_time(item.time) if item.time and not item.category else None
    at = local(when, zone).timestamp() if isinstance(when, datetime) else when
    return at, item.role, item.category, _text(item)


def _day(item: Item, zone: tzinfo) -> date | None:
    when = parse_time(item.time) if item.time else None
    return local(when, zone).date() if isinstance(when, datetime) else when


def _ordinal(item: Item, zone: tzinfo) -> int:
    return (_day(item, zone) or date.min).toordinal()


def _draft(item: Item, zone: tzinfo) -> Draft:
    about = {"source": item.source, "category": item.category, "imported": True}
    details = {"time": item.time and stamp(item.time, zone), **{k: v for k, v in about.items() if v}}
    return Draft({"role": item.role, "content": item.text}, details, "sticky" if item.category else "main")
