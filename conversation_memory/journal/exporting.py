"""Writes a journal out as a Markdown tree. A file that someone else wrote or edited is never replaced."""

import os
import tempfile
from collections import defaultdict
from datetime import date, datetime
from pathlib import Path

from ..core.rendering import quotes_of
from ..errors import InputError
from ..transcripts import read_text
from .diary import JournalEntry
from .markdown import cited_line, document, entry_block, is_exported, is_untouched
from .picking import brought
from .sticky import StickyNote, sticky_notes
from .tiers import JournalLine, lines_of
from .times import UNDATED, local, parse_time
from .view import View

CORE_FILE = Path("MEMORY.md")
DIARY = Path("memory", "diary")
UNDATED_FILE = DIARY / "undated.md"
STICKY_FOLDER = "sticky-notes"
ROLLUP_FOLDERS = {"week": "weekly", "month": "monthly"}


def documents(view: View, today: date) -> dict[Path, str]:
    """Every entry in full, and the rollups of the periods that ended before today."""
    tiers, files = view.tiers, {}
    days: defaultdict[date | None, list[str]] = defaultdict(list)
    for page in view.diary.pages:
        if page.entry.text.strip() and not page.entry.redacted:
            days[page.entry.day].append(entry_block(page.entry, _clock(page.entry, view)))
    for day, blocks in days.items():
        path = DIARY / str(day.year) / "daily" / f"{day}.md" if day else UNDATED_FILE
        files[path] = document(str(day or "Undated"), blocks)
    files[CORE_FILE] = document("Memory", [])
    for period in tiers.finished(today):
        if period.tier != "day" and period != UNDATED:
            lines = ["\n".join(map(cited_line, tiers.lines(period)))]
            if period.tier == "core":
                files[CORE_FILE] = document("Memory", lines)
            else:
                folder = DIARY / str(period.first.year) / ROLLUP_FOLDERS[period.tier]
                files[folder / f"{period.name}.md"] = document(f"{period.first} to {period.last}", lines)
    notes: defaultdict[str, list[str]] = defaultdict(list)
    for note in sticky_notes(view.diary, view.settings, len(view.diary.pages)):
        notes[note.category] += _sticky_lines(view, note)
    for category, lines in notes.items():
        files[DIARY / STICKY_FOLDER / f"{category}.md"] = document(category, ["\n".join(lines)])
    return files


def write_tree(folder: Path, files: dict[Path, str], *, force: bool) -> list[Path]:
    """Also deletes what an earlier export wrote and this one does not, such as a day that was redacted."""
    try:
        present = {path: _content(path) for path in [folder / CORE_FILE, *(folder / DIARY).rglob("*.md")]}
        wanted = {folder / name: text for name, text in files.items()}
        ours = {path for path, text in present.items() if text is not None and is_exported(text)}
        for path in sorted(ours | wanted.keys()):
            if not force and (text := present.get(path)) is not None and not is_untouched(text):
                raise InputError(
                    f"{path} was written or edited by someone else, so nothing was exported. Import it "
                    "and then use force, or export to another folder."
                )
        (folder / DIARY / STICKY_FOLDER).mkdir(parents=True, exist_ok=True)
        for path, text in wanted.items():
            if present.get(path) != text:
                _replace(path, text)
        for path in ours - wanted.keys():
            path.unlink()
    except OSError as error:
        raise InputError(f"{error.filename or folder} cannot be written: {error.strerror}.") from None
    return sorted(wanted)


def _sticky_lines(view: View, note: StickyNote) -> list[str]:
    diary = view.diary
    if note._ref is None:
        day = note.days[0] if note.days else None
        return [
            cited_line(JournalLine("sticky", None, note.entry, day, "user", note.text, note.text), own=True)
        ]
    group = brought(diary, note._ref, len(diary.pages)) or frozenset()
    lines = lines_of(diary, "sticky", None, group, quotes_of(diary.log, group))
    dates = f"; said on {', '.join(map(str, note.days))}"
    return [cited_line(line, dates if line.entry == note.entry else "") for line in lines]


def _clock(entry: JournalEntry, view: View) -> str | None:
    when = parse_time(entry.time) if entry.time else None
    return local(when, view.settings.zone).isoformat()[11:] if isinstance(when, datetime) else None


def _content(path: Path) -> str | None:
    try:
        return read_text(path) if path.exists() else None
    except InputError:
        return ""  # whatever it is, it is not ours


def _replace(path: Path, text: str) -> None:
    """Whole or not at all, and readable by its owner alone, like the store."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, suffix=".part")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(text.encode())
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)
