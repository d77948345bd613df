"""Reads a Markdown tree, a folder of daily files or one file into a journal, wholly or not at all."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from pathlib import Path

from ..conversations.entries import decode
from ..errors import InputError
from ..store.records import Draft
from ..store.transcripts import Edit, rows_of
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


def store_items(edit: Edit, items: list[Item]) -> tuple[int, int]:
    """Append what the journal does not hold yet. Returns how many were new, and how many were not."""
    head, zone = edit.head, settings_of(edit.head).zone
    pages = [page_of(decode(head, row), zone) for row in rows_of(edit.connection, head) if not row.redacted]
    held = [
        Item(p.entry.text, p.entry.time, p.entry.role, None, p.stored.details.get("category")) for p in pages
    ]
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
    return len(new), there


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
    return at, item.role, item.category, " ".join(unicodedata.normalize("NFC", saved(item.text)).split())


def _day(item: Item, zone: tzinfo) -> date | None:
    when = parse_time(item.time) if item.time else None
    return local(when, zone).date() if isinstance(when, datetime) else when


def _ordinal(item: Item, zone: tzinfo) -> int:
    return (_day(item, zone) or date.min).toordinal()


def _draft(item: Item, zone: tzinfo) -> Draft:
    about = {"source": item.source, "category": item.category, "imported": True}
    details = {"time": item.time and stamp(item.time, zone), **{k: v for k, v in about.items() if v}}
    return Draft({"role": item.role, "content": item.text}, details, "sticky" if item.category else "main")
