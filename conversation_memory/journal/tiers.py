"""What each finished day, week and month keeps, and the core. A pure function of the entries.

A tier chooses among the sentences that the tier below kept, but holds only offsets into the original
entries, and is verified against those. A stored row stands in for this work while its basis is unchanged and
its lines verify. Otherwise the period is worked out afresh, so a missed rollup costs time and nothing else.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import pairwise

from ..core.analysis import Count, Ref
from ..core.excerpt import Excerpt
from ..core.marks import Line
from ..core.rendering import GAP, Quote, quotes_of
from ..store.marks import parse_lines
from ..store.tiers import TierKey, TierRow
from .diary import Diary
from .picking import Kept, pick, verbatim
from .times import UNDATED, Period, core_through, day_of, month_of, week_of

_PART_OF: dict[str, Callable[[date], Period]] = {"week": day_of, "month": week_of, "core": month_of}
_TIERS_UP_TO = {
    "day": ("day",),
    "week": ("day", "week"),
    "month": ("day", "week", "month"),
    "core": ("day", "week", "month", "core"),
}


@dataclass(frozen=True)
class JournalLine:
    """Words of one entry, as a tier or a context carries them."""

    tier: str  # "day", "week", "month" or "core"; in a context also "today", "sticky" and "recall"
    period: str | None
    entry: int  # the number of the entry that it was made from
    day: date | None
    role: str
    text: str = field(repr=False)
    original: str = field(repr=False)
    shortened: bool = False  # whether a model deleted words inside a sentence


class Tiers:
    def __init__(
        self, diary: Diary, budgets: Mapping[str, int], count: Count, rows: Mapping[TierKey, TierRow]
    ) -> None:
        self.diary, self.budgets, self.count, self.rows = diary, budgets, count, dict(rows)

    def finished(self, today: date) -> list[Period]:
        """Every period with entries that ended before today, each after those that it chooses among."""
        days = [day for day in self.diary.days if UNDATED.last < day < today]
        periods = [*map(day_of, days), *dict.fromkeys(map(week_of, days))]
        periods += dict.fromkeys(map(month_of, self.diary.days))
        return [period for period in [*periods, self.core(today)] if period and period.last < today]

    def core(self, today: date) -> Period | None:
        earlier = self.diary.span(date.min, month_of(today).first - date.resolution)
        return core_through(month_of(self.diary.pages[earlier[-1]].place[0])) if earlier else None

    def kept(self, period: Period) -> Kept:
        if (stored := self.stored(period)) is not None:
            return stored
        below = {ref: line for part in self._parts(period) for ref, line in self.kept(part).items()}
        key, memo = ("made", period.tier, period.name), self.diary.memo
        grounds = (self.basis(period), below)
        if memo.get(key, (None,))[0] != grounds:
            memo[key] = (grounds, self._make(period))
        return memo[key][1]  # type: ignore[no-any-return]

    def _make(self, period: Period) -> Kept:
        span, parts = self.diary.span(period.first, period.last), self._parts(period)
        among = {ref: line for part in parts for ref, line in self.kept(part).items() if ref.entry in span}
        among = among if parts else dict(verbatim(self.diary.statements(span)))
        if period.tier == "month":  # the condenser has read the entries themselves
            marks = self.diary.log.marks
            chosen = (one for one, mark in marks.of.items() if one.entry in span and mark.weight)
            among = {**verbatim(ref for one in chosen for ref in one.refs), **among}
            among |= {ref: line for ref, line in marks.lines.items() if ref in among}
        room = self.budgets["core" if period == UNDATED else period.tier]
        excerpt = Excerpt(self.diary.log, self.count, ("", ""), room)
        pick(excerpt, self.diary, among, span.stop)
        return {ref: excerpt.lines.get(ref) for ref in sorted(excerpt.finish().refs)}

    def stored(self, period: Period) -> Kept | None:
        """The period's stored lines, if they are up to date and verify."""
        row = self.rows.get((period.tier, period.name))
        if row is None or row.basis != self.basis(period):
            return None
        kept = self.read(row)
        end = self.diary.span(period.first, period.last).stop
        return kept if kept is not None and all(ref.entry < end for ref in kept) else None

    def basis(self, period: Period) -> str:
        span = self.diary.span(period.first, period.last)
        tiers = _TIERS_UP_TO["core" if period.first == date.min else period.tier]
        budgets = tuple(self.budgets[tier] for tier in tiers)
        key = ("basis", span, budgets)
        if key not in self.diary.memo:
            pages = self.diary.pages[span.start : span.stop]
            grounds = [budgets, [(page.entry.number, page.place[0].toordinal()) for page in pages]]
            self.diary.memo[key] = hashlib.sha256(json.dumps(grounds).encode()).hexdigest()[:32]
        return str(self.diary.memo[key])

    def row(self, uid: str, period: Period, kept: Kept) -> TierRow:
        log, pages = self.diary.log, self.diary.pages
        lines = [
            (pages[ref.entry].entry.number, line or [log.sentence(ref).span])
            for ref, line in sorted(kept.items())
        ]
        text = json.dumps(lines, separators=(",", ":"))
        return TierRow(uid, period.tier, period.name, self.basis(period), text)

    def read(self, row: TierRow) -> Kept | None:
        """None unless every line is a sentence of its entry, or a shortening of one, and verifies."""
        key = ("read", row.lines)
        if key not in self.diary.memo:
            self.diary.memo[key] = self._verified(cited(row))
        return self.diary.memo[key]  # type: ignore[no-any-return]

    def lines(self, period: Period) -> list[JournalLine]:
        kept = self.kept(period)
        quotes = quotes_of(self.diary.log, kept, {ref: line for ref, line in kept.items() if line})
        return lines_of(self.diary, period.tier, period.name, kept, quotes)

    def _parts(self, period: Period) -> list[Period]:
        part_of = _PART_OF.get(period.tier)
        if part_of is None or period == UNDATED:
            return []
        return list(dict.fromkeys(map(part_of, self.diary.days_in(period))))

    def _verified(self, citations: list[tuple[int, Line]] | None) -> Kept | None:
        kept: dict[Ref, Line | None] = {}
        for number, line in citations or ():
            index = self.diary.index_of.get(number)
            found = None if index is None else sentence_of(self.diary, index, line)
            if found is None:
                return None
            kept[found] = None if line == (self.diary.log.sentence(found).span,) else line
        shortened = {ref: line for ref, line in kept.items() if line}
        return kept if citations is not None and self.diary.verifies(kept, shortened) else None


def cited(row: TierRow) -> list[tuple[int, Line]] | None:
    """Each line's entry number and offsets, or None if the row is malformed."""
    try:
        pairs = [(number, spans) for number, spans in json.loads(row.lines)]
    except (ValueError, TypeError, RecursionError):
        return None
    lines = parse_lines(json.dumps([spans for _, spans in pairs]))
    if lines is None or not all(lines) or not all(type(number) is int for number, _ in pairs):
        return None
    return [(number, line) for (number, _), line in zip(pairs, lines, strict=True)]


def sentence_of(diary: Diary, index: int, line: Line) -> Ref | None:
    edges = [edge for span in line for edge in span]
    for at, sentence in enumerate(diary.log.entries[index].sentences):
        if edges == sorted(edges) and sentence.span[0] <= edges[0] and edges[-1] <= sentence.span[1]:
            return Ref(index, at)
    return None


def lines_of(
    diary: Diary, tier: str, period: str | None, refs: Iterable[Ref], quotes: Sequence[Quote]
) -> list[JournalLine]:
    entries = [diary.pages[index].entry for index in sorted({ref.entry for ref in refs})]
    return [
        JournalLine(tier, period, entry.number, entry.day, entry.role, _text(q), q.original, q.shortened)
        for entry, q in zip(entries, quotes, strict=True)
    ]


def _text(quote: Quote) -> str:
    """With the entry's own line breaks, which in a chat may be all that ends a sentence."""
    if quote.shortened:
        return quote.text
    text = quote.original[slice(*quote.spans[0])]
    for (_, end), (start, stop) in pairwise(quote.spans):
        between = quote.original[end:start]
        text += (GAP if between.strip() else between) + quote.original[start:stop]
    return text
