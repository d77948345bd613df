"""The sticky notes that a context carries: those that bear on the query, the user's own, then the best."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..core.analysis import Ref
from ..core.excerpt import Count
from ..core.links import closure
from ..core.rendering import Quote, label, quotable, quotes_of
from ..core.selection import Scorer, choose
from ..text.terms import content_terms
from .diary import Diary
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

        def cost(note: StickyNote) -> int | None:
            written = self._write(note) if left >= _SMALLEST_NOTE and note.id not in taken else None
            return written.tokens if written and written.tokens <= left else None

        def take(note: StickyNote) -> None:
            nonlocal left
            if (price := cost(note)) and (written := self._write(note)):
                taken[note.id], left = written, left - price

        relevance = {note.id: self._relevance(note) for note in self._notes}
        for note in sorted(self._notes, key=lambda note: (-relevance[note.id], -note.entry)):
            if relevance[note.id] or note.own:
                take(note)
        rest = [(note, self._diary.log.sentence(note._ref)) for note in self._notes if note._ref]
        # Against the whole journal: what is said every day is routine, and tells little.
        rarity = {term: 1 / self._said[term] for _, sentence in rest for term in sentence.terms}
        sentences = [sentence for _, sentence in rest]
        choose(sentences, Scorer(rarity), lambda at: cost(rest[at][0]), lambda at: take(rest[at][0]))
        if not taken:
            return Section()
        parts = sorted(
            taken.values(), key=lambda part: (min(part.refs, default=Ref(-1, 0)), part.lines[0].entry)
        )
        text = "\n".join([_HEADING, *(part.text for part in parts)])
        refs = frozenset(ref for part in parts for ref in part.refs)
        quotes = tuple(quote for part in parts for quote in part.quotes)
        return Section(text, self._count(text), refs, quotes, tuple(line for p in parts for line in p.lines))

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
        group = closure(diary.log, [ref], self._end)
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
