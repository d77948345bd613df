"""What a journal has to say at one moment, within a budget.

The parts load in order, each up to its share. What they leave is then offered to each again, in the same
order. Every part quotes later corrections itself, so it is true whichever others found room.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from ..core.analysis import Ref
from ..core.excerpt import Block, Excerpt
from ..core.rendering import JOINER, render
from ..recall import Embed, Past, Search
from .picking import Kept, add, pick, verbatim
from .settings import Settings
from .sticky import sticky_notes
from .sticky_section import Section, StickySection
from .tiers import JournalLine, Tiers, lines_of
from .times import Period, day_of, monday_of, month_of, week_of

# Each part's share of the budget, and the tokens that it may take however small that share is.
_SHARES = {
    "today": (0.30, 600),
    "week": (0.20, 120),
    "month": (0.15, 120),
    "core": (0.20, 120),
    "sticky": (0.15, 120),
}
_RECALL_SHARE = 0.25
_HEADINGS = {
    "today": "Today:",
    "week": "Earlier this week:",
    "month": "Earlier this month:",
    "core": "Before this month:",
    "recall": "Also said:",
}
_SMALLEST_LINE = 12  # tokens
_WORTH_ANOTHER_LOOK = 0.03  # of the budget


@dataclass(frozen=True)
class JournalContext:
    """`text` is ready for a user message. `lines` says where each of its quotations comes from."""

    text: str = field(repr=False)
    tokens: int
    lines: tuple[JournalLine, ...]

    def __str__(self) -> str:
        return self.text


class Loader:
    """`carried` lists the entries, by index, that the request holds whole."""

    def __init__(
        self,
        tiers: Tiers,
        settings: Settings,
        now: datetime,
        *,
        query: str = "",
        core: bool = True,
        recall: bool = True,
        embed: Embed | None = None,
        carried: Collection[int] = (),
    ) -> None:
        self._tiers, self._diary, self._count = tiers, tiers.diary, tiers.count
        self._today, self._end = now.date(), tiers.diary.end_at(now)
        self._query, self._embed = query if recall else "", embed
        self._carried = frozenset(self._sentences(carried))
        self._among = self._older(core)
        notes = sticky_notes(self._diary, settings, self._end)
        self._sticky = StickySection(self._diary, notes, query, self._end, self._count)

    def load(self, budget: int) -> dict[str, Section]:
        """The parts that are not empty, in the order of loading. Joined, they count at most `budget`."""
        room = budget
        while room > 0:
            sections = {name: section for name, section in self._load(room).items() if section.text}
            over = self._count(joined(sections.values()) + "\n") - budget
            if over <= 0:
                return sections
            room -= over  # a counter need not add up over joined texts
        return {}

    def _load(self, room: int) -> dict[str, Section]:
        reserved = int(room * _RECALL_SHARE) if self._query.strip() else 0
        sections: dict[str, Section] = {}

        def left() -> int:
            return room - sum(section.tokens + 1 for section in sections.values() if section.text)

        for name, (share, least) in _SHARES.items():
            most = max(least, int(share * (room - reserved)))
            sections[name] = self._section(name, min(most, left() - reserved - 1), sections)
        if reserved:
            sections["recall"] = self._recall(reserved - 1, sections)
        for name in _SHARES:
            wanting = name not in self._among or not sections[name].refs.issuperset(self._among[name])
            if wanting and left() >= max(_SMALLEST_LINE, room * _WORTH_ANOTHER_LOOK):
                sections[name] = Section()
                sections[name] = self._section(name, left() - 1, sections)
        return sections

    def _section(self, name: str, room: int, others: dict[str, Section]) -> Section:
        if name == "sticky":
            return self._sticky.within(room)
        excerpt = Excerpt(self._diary.log, self._count, (_HEADINGS[name], ""), room)
        if name == "today":
            self._fill_today(excerpt, room)
        elif self._among[name]:
            # Only a sticky note or a later telling stands in for a sentence; an earlier one may be outdated.
            newest = max(self._among[name])
            told = {ref for part, s in others.items() for ref in s.refs if part == "sticky" or ref > newest}
            quoted = self._quoted(others)
            among = {ref: line for ref, line in self._among[name].items() if ref not in quoted}
            pick(excerpt, self._diary, among, self._end, told)
        return self._written(name, excerpt.finish())

    def _fill_today(self, excerpt: Excerpt, room: int) -> None:
        """Whole if it fits. Else the newest entries whole, in half of the room, and the best of the rest."""
        diary = self._diary
        indexes = range(diary.span(self._today, self._today).start, self._end)
        refs = [ref for ref in self._sentences(indexes) if ref not in self._carried]
        spare = 0 if excerpt.cost(refs) <= excerpt.left else room // 2
        for index in sorted({ref.entry for ref in refs}, reverse=True):
            if not add(excerpt, diary, [diary.log.whole(index)], self._end, spare):
                break
        pick(excerpt, diary, verbatim(refs), self._end, excerpt.refs)

    def _recall(self, room: int, others: dict[str, Section]) -> Section:
        search = Search(self._diary.log, self._query, self._end, self._embed)
        block = search.recall(Past(self._end), room, self._count, self._quoted(others))
        section = self._written("recall", block)
        return section if section.tokens <= room else Section()

    def _older(self, core: bool) -> dict[str, Kept]:
        tiers, today = self._tiers, self._today
        monday, first = monday_of(today), month_of(today).first

        def kept(periods: Iterable[Period]) -> Kept:
            return {
                ref: line for period in dict.fromkeys(periods) for ref, line in tiers.kept(period).items()
            }

        def days(start: date, stop: date) -> list[date]:
            return tiers.diary.days_in(Period("day", "", start, stop - date.resolution))

        # When a month turns, last week would else be gone overnight, but for the little that the core took.
        last_week = map(week_of, days(monday - timedelta(7), min(monday, first)))
        whole = tiers.core(today)
        return {
            "week": kept(map(day_of, days(monday, today))),
            "month": kept(map(week_of, days(first, monday))),
            "core": kept([*last_week, whole]) if core and whole else {},
        }

    def _quoted(self, sections: dict[str, Section]) -> frozenset[Ref]:
        return self._carried.union(*(section.refs for section in sections.values()))

    def _sentences(self, indexes: Iterable[int]) -> list[Ref]:
        pages = self._diary.pages
        said = (index for index in indexes if not pages[index].entry.redacted)
        return [Ref(index, at) for index in said for at in range(len(pages[index].message.speech.sentences))]

    def _written(self, name: str, block: Block) -> Section:
        if not block.quotes:
            return Section()
        text = render(block.quotes, (_HEADINGS[name], "")).rstrip("\n")
        lines = lines_of(self._diary, name, None, block.refs, block.quotes)
        return Section(text, self._count(text), block.refs, block.quotes, tuple(lines))


def joined(sections: Iterable[Section]) -> str:
    return JOINER.join(section.text for section in sections)
