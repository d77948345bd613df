"""Stores every finished period that is missing or out of date, in one transaction.

The work is done with no lock on the store. It is saved only if no other run has saved meanwhile; if one has,
it is done again from what that run left, which is usually everything.
"""

import logging
from collections import Counter
from dataclasses import dataclass
from datetime import date
from functools import partial

from ..conversations.repository import Repository
from ..core.assignment import Assignment, assign
from ..errors import StoreError
from ..runtime.condenser import Ledger
from ..runtime.flow import Flow, Wait
from ..runtime.request import Condenser
from ..store.chain import Chain
from ..store.marks import scope_of
from ..store.tiers import TierKey, TierRow, save_tiers, tiers_of
from .marking import take_up_marks
from .times import Period, When, moment, month_of
from .view import View, viewing

log = logging.getLogger("conversation_memory")

_ROUNDS_PER_ROLLUP = 8  # each of one eviction's calls
_MOST_ATTEMPTS = 5


@dataclass(frozen=True)
class Rollup:
    """How many periods one run stored. All are 0 if the journal was up to date."""

    days: int = 0
    weeks: int = 0
    months: int = 0
    core: int = 0


def rollup(repository: Repository, name: str, now: When | None, condenser: Condenser | None) -> Flow[Rollup]:
    if condenser:
        yield from _condense(repository, name, now, condenser)
    for _ in range(_MOST_ATTEMPTS):
        if (done := (yield Wait(partial(_attempt, repository, name, now)))) is not None:
            return done  # type: ignore[no-any-return]
    raise StoreError(f"{name!r} kept changing during its rollup, so nothing was stored. Run it again.")


def due(view: View, today: date) -> list[Period]:
    """The finished periods whose stored row is missing, out of date or does not verify."""
    tiers = view.tiers
    # A run for an earlier time does not take the core back.
    cores = {name for tier, name in tiers.rows if tier == "core"}
    later = {month.name for month in map(month_of, view.diary.days) if month.last >= today}
    periods = [p for p in tiers.finished(today) if p.tier != "core" or cores.isdisjoint(later)]
    return [period for period in periods if tiers.stored(period) is None]


def _condense(repository: Repository, name: str, now: When | None, condenser: Condenser) -> Flow[None]:
    """Have the months that are due read, oldest first. A failed call ends it."""
    condensing = repository.engine.condensing
    for _ in range(_ROUNDS_PER_ROLLUP):
        if not (found := (yield Wait(partial(_assignment, repository, name, now)))):
            return
        ledger, assignment = found
        if not condensing.is_free(condenser, ledger, bounded=False):
            return
        yield from condensing.start(condenser, ledger, assignment) or ()
        if ledger.failed or not ledger.news:
            return


def _assignment(repository: Repository, name: str, now: When | None) -> tuple[Ledger, Assignment] | None:
    with viewing(repository, name) as view:
        diary, count, budget = view.diary, view.tiers.count, repository.engine.settings.budget
        months = [one for one in due(view, moment(now, view.settings.zone).date()) if one.tier == "month"]
        for span in (diary.span(month.first, month.last) for month in months):
            if view.head:
                take_up_marks(repository, view.head, diary, span)
                redacted = {index for index in span if diary.pages[index].entry.redacted}
                if assignment := assign(
                    diary.log, span, budget, view.settings.budgets["core"], count, redacted
                ):
                    return Ledger(scope_of(view.head), count), assignment
    return None


def _attempt(repository: Repository, name: str, now: When | None) -> Rollup | None:
    with viewing(repository, name) as view:
        head, tiers = view.head, view.tiers
        if head is None:
            return Rollup()
        seen, chain = dict(tiers.rows), Chain.of(head, repository.store.transcripts.secret)
        if altered := [key for key, row in seen.items() if row.seal != row.seal_under(chain)]:
            log.warning("%d rollups of journal %r had been altered, and are made afresh.", len(altered), name)
            tiers.rows = {key: row for key, row in seen.items() if key not in altered}
        rows = []
        for period in due(view, moment(now, view.settings.zone).date()):
            if period.tier == "month":
                take_up_marks(repository, head, view.diary, view.diary.span(period.first, period.last))
            rows.append(tiers.row(head.uid, period, tiers.kept(period)))
            tiers.rows[period.tier, period.name] = rows[-1]
        obsolete = [*altered, *_obsolete(view, rows)]
    if rows or obsolete:
        with repository.store.transcripts.editing(name, "journal", uid=head.uid) as edit:
            if edit.head.revision != head.revision or tiers_of(edit.connection, head) != seen:
                return None
            save_tiers(edit, rows, obsolete)
    made = Counter(row.tier for row in rows)
    return Rollup(made["day"], made["week"], made["month"], made["core"])


def _obsolete(view: View, new: list[TierRow]) -> list[TierKey]:
    """The core that a new one replaces, and periods that another time zone has left empty."""
    wanted = {(period.tier, period.name) for period in view.tiers.finished(date.max)}
    core = {row.period for row in new if row.tier == "core"}
    return [
        (tier, name)
        for tier, name in view.tiers.rows
        if (bool(core) and name not in core if tier == "core" else (tier, name) not in wanted)
    ]
