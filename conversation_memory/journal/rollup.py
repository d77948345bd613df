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
from ..core.analysis import Ref
from ..core.condensing import Job
from ..core.rendering import Line
from ..core.shortening import shortens
from ..errors import StoreError
from ..runtime.condenser import Ledger
from ..runtime.flow import Flow, Wait
from ..runtime.request import Condenser
from ..store.chain import Chain
from ..store.lines import scope_of
from ..store.records import Head
from ..store.tiers import TierKey, TierRow, save_tiers, tiers_of
from .tiers import sentence_of
from .times import Period, When, moment, month_of
from .view import View, viewing

log = logging.getLogger("conversation_memory")

CALLS_PER_MONTH = 8
CALLS_PER_ROLLUP = 32
_WORTH_A_CALL = range(50, 601)  # characters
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
        ledger, jobs = yield Wait(partial(_jobs, repository, name, now))
        # Each round takes the first few jobs that are still untried. A failing model ends them.
        for _ in jobs:
            if not (work := repository.engine.condensing.start(condenser, ledger, jobs, bounded=False)):
                break
            yield from work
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


def _jobs(repository: Repository, name: str, now: When | None) -> tuple[Ledger, list[Job]]:
    """The longest sentences of each month that is due, newest month first, in their original words."""
    with viewing(repository, name) as view:
        if view.head is None:
            return Ledger("", view.tiers.count), []
        log, jobs = view.diary.log, []
        for month in reversed(due(view, moment(now, view.settings.zone).date())):
            refs = view.tiers.kept(month) if month.tier == "month" else ()
            lengths = {ref: len(log.sentence(ref).text) for ref in refs}
            worthwhile = [ref for ref in lengths if lengths[ref] in _WORTH_A_CALL]
            for ref in sorted(worthwhile, key=lengths.__getitem__, reverse=True)[:CALLS_PER_MONTH]:
                speech = log.entries[ref.entry]
                note = " ".join(speech.sentences[at].text for at in speech.with_needs([ref.sentence]))
                if not speech.structured:
                    jobs.append(Job(view.diary.pages[ref.entry].entry.number, speech, note))
        scope, lines = scope_of(view.head), repository.engine.lines
        lines.load(scope, [job.speech for job in jobs])
        return Ledger(scope, view.tiers.count), jobs[:CALLS_PER_ROLLUP]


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
            shorter = _shortenings(repository, head, view, period) if period.tier == "month" else {}
            kept = tiers.make(period, shorter) if shorter else tiers.kept(period)
            rows.append(tiers.row(head.uid, period, kept))
            tiers.rows[period.tier, period.name] = rows[-1]
        obsolete = [*altered, *_obsolete(view, rows)]
    if rows or obsolete:
        with repository.store.transcripts.editing(name, "journal", uid=head.uid) as edit:
            if edit.head.revision != head.revision or tiers_of(edit.connection, head) != seen:
                return None
            save_tiers(edit, rows, obsolete)
    made = Counter(row.tier for row in rows)
    return Rollup(made["day"], made["week"], made["month"], made["core"])


def _shortenings(repository: Repository, head: Head, view: View, month: Period) -> dict[Ref, Line]:
    diary, found = view.diary, {}
    for index in diary.span(month.first, month.last):
        for line in repository.engine.lines.get(scope_of(head), diary.log.entries[index]) or ():
            if (ref := sentence_of(diary, index, line)) and shortens(diary.log.sentence(ref), line):
                found[ref] = line
    return found


def _obsolete(view: View, new: list[TierRow]) -> list[TierKey]:
    """The core that a new one replaces, and periods that another time zone has left empty."""
    wanted = {(period.tier, period.name) for period in view.tiers.finished(date.max)}
    core = {row.period for row in new if row.tier == "core"}
    return [
        (tier, name)
        for tier, name in view.tiers.rows
        if (bool(core) and name not in core if tier == "core" else (tier, name) not in wanted)
    ]
