"""Runs the condenser: a bounded number of calls, off the request path, and never at the caller's cost."""

import logging
import threading
import time
import weakref
from collections import Counter, deque
from collections.abc import Collection, Hashable
from dataclasses import astuple, dataclass, field
from functools import partial

from ..core.analysis import Count
from ..core.assignment import Assignment, Job
from ..core.condensing import RejectedLine, judge, prompt_for
from ..core.marks import Judgement
from ..core.pointing import UnusableReplyError
from ..core.report import CondenserUsage
from ..errors import InputError
from ..forks import after_fork
from .expiring import Expiring
from .flow import Ask, Flow, Wait
from .request import Condenser
from .shelf import Shelf, digest_in

log = logging.getLogger("conversation_memory")

MOST_RUNNING = 8  # assignments at once; an eviction that finds no place leaves its notes to a later request
REPLY_TIMEOUT = 60.0
FAILURES_BEFORE_PAUSE = 3
PAUSE = 300.0
CALLS_ON_TRIAL = 6  # before a condenser is judged by its replies
RECENT_CALLS = 24
MOST_UNUSABLE = 2 / 3

_MOST_TRIES = 2  # for one message, so that one which a model cannot judge is not paid for at every eviction
_LONGEST_REPLY = 100_000  # characters, with any reasoning
_MOST_UNREPORTED = 100


@dataclass(frozen=True)
class Ledger:
    """The condenser's work for one conversation, waiting for its next request."""

    scope: str
    count: Count
    rejected: list[RejectedLine] = field(default_factory=list)
    usage: list[CondenserUsage] = field(default_factory=list)
    news: deque[tuple[int, str, Judgement]] = field(default_factory=deque)  # with a position and a key
    failed: Counter[int] = field(default_factory=Counter)  # calls, by the messages that they were to read

    def drain(self) -> tuple[tuple[RejectedLine, ...], CondenserUsage]:
        """The condenser may append meanwhile; only what was taken is removed."""
        rejected, usage = self.rejected[:], self.usage[:]
        del self.rejected[: len(rejected)], self.usage[: len(usage)]
        return tuple(rejected), CondenserUsage(*map(sum, zip(*map(astuple, usage), strict=True)))

    def given_up(self) -> set[int]:
        return {position for position, tries in list(self.failed.items()) if tries >= _MOST_TRIES}


@dataclass
class _Health:
    """How one condenser has fared lately."""

    failures: int = 0
    paused_until: float = 0.0
    unusable: deque[bool] = field(default_factory=lambda: deque(maxlen=RECENT_CALLS))
    stopped: bool = False

    @property
    def usable(self) -> bool:
        return not self.stopped and time.monotonic() >= self.paused_until


@dataclass(eq=False)
class _Run:
    """An assignment under way."""

    ledger: Ledger
    assignment: Assignment
    cancelled: bool = False

    @property
    def reading(self) -> tuple[str, ...]:
        keys = self.assignment.keys
        return self.ledger.scope, *(
            keys[part[end].position] for part in self.assignment.parts for end in (0, -1)
        )


class Condensing:
    """The condenser's schedule."""

    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf
        self._health: Expiring[Hashable, _Health] = Expiring(1000, 24 * 3600.0)
        self._reset()
        after_fork(self._reset)

    def _reset(self) -> None:
        self._lock = threading.Lock()
        # Weak, because a task that is cancelled before it starts runs no clean-up.
        self._running: weakref.WeakSet[_Run] = weakref.WeakSet()

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def is_free(self, condenser: Condenser, ledger: Ledger, *, bounded: bool) -> bool:
        """Whether it is worth making an assignment for this conversation now."""
        with self._lock:
            health, running = self._health.get(condenser.key), list(self._running)
        crowded = (bounded and len(running) >= MOST_RUNNING) or any(run.ledger is ledger for run in running)
        return not crowded and (health is None or health.usable)

    def start(
        self, condenser: Condenser, ledger: Ledger, assignment: Assignment, done: str | None = None
    ) -> Flow[None] | None:
        """The flow that carries it out and then shelves the key `done`, or None if one is at it already."""
        with self._lock:
            health, run = self._health.get(condenser.key) or _Health(), _Run(ledger, assignment)
            self._health.put(condenser.key, health)
            if any(other.reading == run.reading for other in self._running):
                return None
            self._running.add(run)
        return self._work(condenser, health, run, done)

    def cancel(self, scope: str, digests: Collection[str] | None) -> None:
        with self._lock:
            for run in self._running:
                concerned = digests is None or any(
                    digest_in(key) in digests for key in run.assignment.keys.values()
                )
                run.cancelled |= run.ledger.scope == scope and concerned

    def _work(self, condenser: Condenser, health: _Health, run: _Run, done: str | None) -> Flow[None]:
        try:
            for number in range(len(run.assignment.parts)):
                if run.cancelled or not health.usable:
                    return
                job = run.assignment.job(number)
                if not (yield from self._ask(condenser, health, run, job)):
                    run.ledger.failed.update({one.position for one in job.unread})
                    break
            if done and self._shelf.store:
                yield Wait(partial(self._shelve, run, {done: Judgement()}))
        finally:
            with self._lock:
                self._running.discard(run)

    def _ask(self, condenser: Condenser, health: _Health, run: _Run, job: Job) -> Flow[bool]:
        prompt, count, reply = prompt_for(job), run.ledger.count, ""
        read = sum(count(message["content"]) + 4 for message in prompt)
        try:
            reply = yield Ask(condenser.model, prompt, REPLY_TIMEOUT)
            if len(reply) > _LONGEST_REPLY:
                raise UnusableReplyError("Its reply was far too long.")
            yield Wait(partial(self._take, run, job, reply))
        except Exception as error:
            run.ledger.usage.append(CondenserUsage(1, 1, read, count(reply)))
            with self._lock:
                _note_failure(health, error)
            return False
        run.ledger.usage.append(CondenserUsage(1, 0, read, count(reply)))
        with self._lock:
            health.failures = 0
            health.unusable.append(False)
        return True

    def _take(self, run: _Run, job: Job, reply: str) -> None:
        marks, rejected = judge(job, reply)
        changed, keys, ledger = run.assignment.take(job, marks), run.assignment.keys, run.ledger
        if self._shelve(run, {keys[position]: judgement for position, judgement in changed.items()}):
            ledger.news.extend((position, keys[position], one) for position, one in changed.items())
            ledger.rejected.extend(rejected)
            del ledger.rejected[:-_MOST_UNREPORTED]

    def _shelve(self, run: _Run, judgements: dict[str, Judgement]) -> bool:
        if run.cancelled:
            return False
        self._shelf.put(run.ledger.scope, judgements)
        if run.cancelled:  # forgotten while it was being stored
            self._shelf.forget(run.ledger.scope, set(map(digest_in, judgements)))
        return not run.cancelled


def _note_failure(health: _Health, error: Exception) -> None:
    """A model that does not answer may be back soon. One whose answers are of no use will not improve."""
    # Another library's error text may quote the prompt.
    cause = str(error) if isinstance(error, InputError | UnusableReplyError) else type(error).__name__
    if isinstance(error, UnusableReplyError):
        first = not any(health.unusable)
        health.unusable.append(True)
    else:
        health.failures += 1
        first = health.failures == 1
        if health.failures >= FAILURES_BEFORE_PAUSE:
            health.paused_until = time.monotonic() + PAUSE
    log.log(
        logging.WARNING if first else logging.DEBUG,
        "The condenser failed (%s). Rules rank those turns.",
        cause,
    )
    calls, unusable = len(health.unusable), sum(health.unusable)
    if calls >= CALLS_ON_TRIAL and unusable > MOST_UNUSABLE * calls and not health.stopped:
        health.stopped = True
        log.warning(
            "%d of the condenser's last %d replies were of no use, so it will not be called again. "
            "Rules choose the record. A more capable model may do better.",
            unusable,
            calls,
        )
