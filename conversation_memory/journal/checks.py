"""What `check` adds for a journal: its tiers' lines, and signs that something is amiss."""

import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import groupby, pairwise

from ..conversations.entries import decode
from ..core.shortening import could_have_held
from ..errors import StoreError
from ..store.integrity import Audit
from ..store.tiers import TierRow
from .diary import Diary, Page
from .rollup import due
from .settings import settings_of
from .tiers import Tiers, cited
from .times import UNDATED, When, moment
from .view import View

GRACE = timedelta(days=1)  # a daily job has a whole day to roll up the one before
_UNUSUAL = 5  # times the median day
_FEWEST_DAYS = 5
_SMALL_DAY = 500  # characters; a smaller day is never unusual
_CLOCKS_DIFFER = 60  # seconds, between machines
_MOST_NAMED = 5


@dataclass(frozen=True)
class JournalFindings:
    problems: list[str]
    anomalies: list[str]
    lines: int


def check_journal(found: Audit, now: When | None) -> JournalFindings:
    try:
        settings = settings_of(found.head)
        diary = Diary(settings.zone)
        diary.update([decode(found.head, row) for row in found.rows])
    except StoreError:
        return JournalFindings(
            ["its rollups cannot be checked, as its entries or settings cannot be read"], [], 0
        )
    view = View(found.head, settings, diary, Tiers(diary, settings.budgets, len, found.tiers))
    problems = [problem for row in found.tiers.values() for problem in _line_problems(diary, row)]
    lines = sum(len(cited(row) or ()) for row in found.tiers.values())
    return JournalFindings(problems, list(anomalies(view, moment(now, settings.zone))), lines)


def anomalies(view: View, now: datetime) -> Iterator[str]:
    if late := overdue(view, now.date()):
        yield f"rollups are overdue for {_some(late)}"
    pages = sorted(
        (page for page in view.diary.pages if not page.entry.imported), key=lambda p: p.entry.number
    )
    if backwards := [str(page.entry.number) for before, page in pairwise(pages) if _precedes(page, before)]:
        yield f"time runs backwards at entry {_some(backwards)}: dated earlier than the entry before"
    ahead = view.diary.pages[view.diary.end_at(now + timedelta(seconds=_CLOCKS_DIFFER)) :]
    if ahead:
        yield f"entry {_some([str(page.entry.number) for page in ahead])}: dated in the future"
    sizes: Counter[date] = Counter()
    for page in view.diary.pages:
        if page.entry.day:
            sizes[page.entry.day] += len(page.entry.text)
    if len(sizes) >= _FEWEST_DAYS:
        usual = statistics.median_low(sizes.values())
        large = [
            f"{day} ({size:,})" for day, size in sizes.items() if size > max(_SMALL_DAY, _UNUSUAL * usual)
        ]
        if large:
            yield f"days of unusual size, beside a usual {usual:,} characters: {_some(large)}"


def overdue(view: View, today: date) -> list[str]:
    late = due(view, today - GRACE)
    return [f"{period.tier} {period.name}" for period in late if period.last != UNDATED.last]


def _line_problems(diary: Diary, row: TierRow) -> Iterator[str]:
    citations = cited(row)
    if citations is None:
        yield f"the {row.tier} rollup {row.period} cannot be read"
    for number, group in groupby(citations or (), key=lambda citation: citation[0]):
        index = diary.index_of.get(number)
        if index is None or not all(could_have_held(diary.log.entries[index], line) for _, line in group):
            yield f"a line of the {row.tier} rollup {row.period} does not verify against entry {number}"


def _precedes(page: Page, before: Page) -> bool:
    (day, instant, _), (day_before, instant_before, _) = page.place, before.place
    has_clock = instant > float("-inf")
    return day < day_before or (has_clock and instant < instant_before - _CLOCKS_DIFFER)


def _some(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
