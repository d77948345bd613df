"""The sticky notes that a context carries: those that bear on the query, the user's own, then the best."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..core.analysis import Count, Ref
from ..core.ranks import ranks
from ..core.rendering import Quote, label, quotable, quotes_of
from ..text.terms import content_terms
from .diary import Diary
from .picking import brought
from .sticky import StickyNote, said_on
from .tiers import JournalLine, lines_of

_HEADING = "Sticky notes:"
_SMALLEST_NOTE = 15  # tokens


@dataclass(frozen=True)
class Section:
    """One headed part of a context."""

    text: str = field(default="", repr=False)
    tokens: int = 0
    refs: frozenset[Ref] = frozenset()
    quotes: tuple[Quote, ...] = ()
    lines: tuple[JournalLine, ...] = ()


class StickySection:
    def __init__(self, diary: Diary, notes: Sequence[StickyNote], query: str, end: int, count: Count) -> None:
        self._diary, self._notes, self._end, self._count = diary, notes, end, count
        self._asked = set(content_terms(query))
        self._said = diary.facts()[1]
        self._written: dict[str, Section | None] = {}

    def within(self, room: int) -> Section:
        taken: dict[str, Section] = {}
        left = room - self._count(_HEADING)
        for note in sorted(self._notes, key=self._rank, reverse=True):
            if left >= _SMALLEST_NOTE and (written := self._write(note)) and written.tokens <= left:
                taken[note.id], left = written, left - written.tokens
        if not taken:
            return Section()
        parts = sorted(
            taken.values(), key=lambda part: (min(part.refs, default=Ref(-1, 0)), part.lines[0].entry)
        )
        text = "\n".join([_HEADING, *(part.text for part in parts)])
        refs = frozenset(ref for part in parts for ref in part.refs)
        quotes = tuple(quote for part in parts for quote in part.quotes)
        return Section(text, self._count(text), refs, quotes, tuple(line for p in parts for line in p.lines))

    def _rank(self, note: StickyNote) -> tuple[float, bool, float, int]:
        log, ref = self._diary.log, note._ref
        worths = (worth for worth, one in ranks(log, ref.entry, self._end) if ref in one.refs) if ref else ()
        return self._relevance(note), note.own, max(worths, default=0), note.entry

    def _relevance(self, note: StickyNote) -> float:
        shared = (
            self._asked.intersection(content_terms(f"{note.text} {note.category}")) if self._asked else ()
        )
        return sum(sorted(1 / max(1, self._said[term]) for term in shared))

    def _write(self, note: StickyNote) -> Section | None:
        if note.id not in self._written:
            self._written[note.id] = (
                self._own(note) if note._ref is None else self._recurring(note, note._ref)
            )
        return self._written[note.id]

    def _own(self, note: StickyNote) -> Section:
        speaker = label(
            next(page.message for page in self._diary.own_notes if page.entry.number == note.entry)
        )
        dated = f"; noted on {said_on(note.days)}" if note.days else ""
        text = f"[{note.category}{dated}] {speaker}: “{quotable(note.text)}”"
        day = note.days[0] if note.days else None
        line = JournalLine("sticky", None, note.entry, day, "user", note.text, note.text)
        return Section(text, self._count(text) + 1, lines=(line,))

    def _recurring(self, note: StickyNote, ref: Ref) -> Section | None:
        """With all that it needs: a fact that was corrected comes with its correction, or not at all."""
        diary = self._diary
        group = brought(diary, ref, self._end)
        if not group or not diary.verifies(group, {}):
            return None
        quotes = quotes_of(diary.log, group)
        lines = lines_of(diary, "sticky", None, group, quotes)
        written = []
        for quote, line in zip(quotes, lines, strict=True):
            # The dates hold for the note's own words alone, not for a correction in the same entry.
            recurs = line.entry == note.entry and len(line.text) <= len(note.text) + len(group) * 2
            when = f"{note.category}; said on {said_on(note.days)}" if recurs else line.day or "undated"
            written.append(f"[{when}] {quote.speaker}: “{quotable(quote.text)}”")
        text = "\n".join(written)
        return Section(text, self._count(text) + 1, group, tuple(quotes), tuple(lines))
