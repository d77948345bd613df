"""Runs the condenser: a bounded number of calls, off the request path, and never at the caller's cost."""

import logging
import threading
import time
import weakref
from collections import deque
from collections.abc import Collection, Hashable
from contextlib import closing, suppress
from dataclasses import astuple, dataclass, field
from functools import partial

from ..core.condensing import Job, RejectedLine, Saving, judge, prompt_for, saving_of
from ..core.excerpt import Count
from ..core.report import CondenserUsage
from ..errors import InputError, StoreError
from ..forks import after_fork
from .expiring import Expiring
from .flow import Ask, Flow, Wait
from .lines import Lines
from .request import Condenser

log = logging.getLogger("conversation_memory")

CALLS_PER_EVICTION = 4
MOST_BATCHES = 8  # running at once; an eviction that finds no place leaves its notes to the next
REPLY_TIMEOUT = 60.0
FAILURES_BEFORE_PAUSE = 3
PAUSE = 300.0
LEAST_SAVING = 0.05
CALLS_ON_TRIAL = 12  # before a condenser is judged by what it saves
RECENT_CALLS = 48  # enough that a run of terse answers does not stop a good one

_LONGEST_REPLY = 20_000
_MOST_UNREPORTED = 100


@dataclass(frozen=True)
class Ledger:
    """The condenser's work for one conversation, waiting for its next report."""

    scope: str
    count: Count
    rejected: list[RejectedLine] = field(default_factory=list)
    usage: list[CondenserUsage] = field(default_factory=list)

    def drain(self) -> tuple[tuple[RejectedLine, ...], CondenserUsage]:
        """The condenser may append meanwhile; only what was taken is removed."""
        rejected, usage = self.rejected[:], self.usage[:]
        del self.rejected[: len(rejected)], self.usage[: len(usage)]
        return tuple(rejected), CondenserUsage(*map(sum, zip(*map(astuple, usage), strict=True)))


@dataclass
class _Health:
    """How one condenser has fared lately."""

    failures: int = 0
    paused_until: float = 0.0
    savings: deque[Saving] = field(default_factory=lambda: deque(maxlen=RECENT_CALLS))
    stopped: bool = False

    @property
    def usable(self) -> bool:
        return not self.stopped and time.monotonic() >= self.paused_until


@dataclass(eq=False)
class _Batch:
    """The jobs of one eviction."""

    ledger: Ledger
    jobs: list[Job]
    cancelled: bool = False


class Condensing:
    """The condenser's schedule."""

    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self._health: Expiring[Hashable, _Health] = Expiring(1000, 24 * 3600.0)
        self._reset()
        after_fork(self._reset)

    def _reset(self) -> None:
        self._lock = threading.Lock()
        # Weak, because a task that is cancelled before it starts runs no clean-up.
        self._running: weakref.WeakSet[_Batch] = weakref.WeakSet()

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def start(
        self,
        condenser: Condenser,
        ledger: Ledger,
        jobs: list[Job],
        *,
        bounded: bool,
        eviction: int | None = None,
    ) -> Flow[None] | None:
        """The flow that condenses the first few of these notes, or None if there is nothing to do.

        A numbered `eviction` is condensed once, whichever process sees it. To one that resumes a conversation
        the latest looks new, and more calls would change a prefix that the provider may still have cached.
        """
        with self._lock:
            health = self._health.get(condenser.key) or _Health()
            self._health.put(condenser.key, health)
            running = list(self._running)
            taken = {
                job.speech.digest
                for batch in running
                if batch.ledger.scope == ledger.scope
                for job in batch.jobs
            }
            untried = {
                job.speech.digest: job
                for job in jobs
                if job.speech.digest not in taken and self._lines.get(ledger.scope, job.speech) is None
            }
            if not untried or not health.usable or (bounded and len(running) >= MOST_BATCHES):
                return None
            batch = _Batch(ledger, list(untried.values())[:CALLS_PER_EVICTION])
            self._running.add(batch)
        work = self._work(condenser, health, batch)
        return work if eviction is None else self._once(work, ledger.scope, f"eviction {eviction}")

    def cancel(self, scope: str, digests: Collection[str] | None) -> None:
        with self._lock:
            for batch in self._running:
                concerned = digests is None or any(job.speech.digest in digests for job in batch.jobs)
                batch.cancelled |= batch.ledger.scope == scope and concerned

    def _once(self, work: Flow[None], scope: str, mark: str) -> Flow[None]:
        """The mark is kept in the store, as a source that gave no lines."""
        store, done = self._lines.store, False
        with closing(work), suppress(StoreError):
            with suppress(StoreError):
                done = bool(store and (yield Wait(partial(store.load_lines, scope, [mark]))))
            if not done:
                yield from work
                if store:
                    yield Wait(partial(store.save_lines, scope, mark, []))

    def _work(self, condenser: Condenser, health: _Health, batch: _Batch) -> Flow[None]:
        try:
            for job in batch.jobs:
                if batch.cancelled or not health.usable:
                    return
                reply = yield from self._ask(condenser, health, batch.ledger, job)
                if reply is None:
                    return
                yield Wait(partial(self._take, health, batch, job, reply))
        finally:
            with self._lock:
                self._running.discard(batch)

    def _ask(self, condenser: Condenser, health: _Health, ledger: Ledger, job: Job) -> Flow[str | None]:
        prompt, count = prompt_for(job), ledger.count
        prompt_tokens = sum(count(message["content"]) + 4 for message in prompt)
        try:
            reply: str = yield Ask(condenser.model, prompt, REPLY_TIMEOUT)
            if not reply.strip() or len(reply) > _LONGEST_REPLY:
                raise InputError("Its reply was empty or far too long.")
        except Exception as error:
            ledger.usage.append(CondenserUsage(1, 1, prompt_tokens, 0))
            _note_failure(health, error)
            return None
        health.failures = 0
        ledger.usage.append(CondenserUsage(1, 0, prompt_tokens, count(reply)))
        return reply

    def _take(self, health: _Health, batch: _Batch, job: Job, reply: str) -> None:
        lines, rejected = judge(job, reply)
        if batch.cancelled:
            return
        self._lines.put(batch.ledger.scope, job.speech, lines)
        if batch.cancelled:  # forgotten while it was being stored
            self._lines.forget(batch.ledger.scope, [job.speech.digest])
        batch.ledger.rejected.extend(rejected)
        del batch.ledger.rejected[:-_MOST_UNREPORTED]
        saving = saving_of(job, lines)
        with self._lock:
            _note_saving(health, saving)


def _note_saving(health: _Health, saving: Saving) -> None:
    health.savings.append(saving)
    saved, size = map(sum, zip(*health.savings, strict=True))
    if len(health.savings) >= CALLS_ON_TRIAL and saved < LEAST_SAVING * size and not health.stopped:
        health.stopped = True
        log.warning(
            "The condenser's last %d calls saved %.1f%% of what it was to shorten, so it will not be called "
            "again. Rules still tidy the record. A more capable model may do better.",
            len(health.savings),
            100 * saved / size,
        )


def _note_failure(health: _Health, error: Exception) -> None:
    health.failures += 1
    if health.failures >= FAILURES_BEFORE_PAUSE:
        health.paused_until = time.monotonic() + PAUSE
    # Another library's error text may quote the prompt.
    cause = str(error) if isinstance(error, InputError) else type(error).__name__
    level = logging.WARNING if health.failures == 1 else logging.DEBUG
    log.log(level, "The condenser failed (%s). Notes stay verbatim.", cause)
