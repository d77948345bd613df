"""Runs the condenser: a bounded number of calls, off the request path, and never at the caller's cost."""

import logging
import threading
import time
import weakref
from collections.abc import Collection, Hashable
from dataclasses import dataclass
from functools import partial

from ..core.condensing import Job, judge, prompt_for
from ..core.report import CondenserUsage
from ..errors import InputError
from .expiring import Expiring
from .flow import Ask, Flow, Wait
from .lines import Lines
from .request import Condenser
from .tracks import Track

log = logging.getLogger("conversation_memory")

CALLS_PER_EVICTION = 4
MOST_BATCHES = 8  # running at once; an eviction that finds no place leaves its notes to the next
REPLY_TIMEOUT = 60.0
FAILURES_BEFORE_PAUSE = 3
PAUSE = 300.0
REJECTIONS_BEFORE_STOP = 12

_LONGEST_REPLY = 20_000
_MOST_UNREPORTED = 100


@dataclass
class _Health:
    failures: int = 0
    rejections: int = 0
    paused_until: float = 0.0

    @property
    def usable(self) -> bool:
        return self.rejections < REJECTIONS_BEFORE_STOP and time.monotonic() >= self.paused_until


@dataclass(eq=False)
class _Batch:
    track: Track
    jobs: list[Job]
    cancelled: bool = False


class Condensing:
    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self._lock = threading.Lock()
        self._health: Expiring[Hashable, _Health] = Expiring(1000, 24 * 3600.0)
        # Weak, because a task that is cancelled before it starts runs no clean-up.
        self._running: weakref.WeakSet[_Batch] = weakref.WeakSet()

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def start(
        self, condenser: Condenser, track: Track, jobs: list[Job], *, bounded: bool
    ) -> Flow[None] | None:
        """The flow that condenses the first few of these notes, or None if there is nothing to do."""
        with self._lock:
            health = self._health.get(condenser.key) or _Health()
            self._health.put(condenser.key, health)
            running = list(self._running)
            taken = {
                job.speech.digest
                for batch in running
                if batch.track.scope == track.scope
                for job in batch.jobs
            }
            untried = {
                job.speech.digest: job
                for job in jobs
                if job.speech.digest not in taken and self._lines.get(track.scope, job.speech) is None
            }
            if not untried or not health.usable or (bounded and len(running) >= MOST_BATCHES):
                return None
            batch = _Batch(track, list(untried.values())[:CALLS_PER_EVICTION])
            self._running.add(batch)
        return self._work(condenser, health, batch)

    def cancel(self, scope: str, digests: Collection[str] | None) -> None:
        with self._lock:
            for batch in self._running:
                concerned = digests is None or any(job.speech.digest in digests for job in batch.jobs)
                batch.cancelled |= batch.track.scope == scope and concerned

    def _work(self, condenser: Condenser, health: _Health, batch: _Batch) -> Flow[None]:
        try:
            for job in batch.jobs:
                if batch.cancelled or not health.usable:
                    return
                reply = yield from self._ask(condenser, health, batch.track, job)
                if reply is None:
                    return
                yield Wait(partial(self._take, health, batch, job, reply))
        finally:
            with self._lock:
                self._running.discard(batch)

    def _ask(self, condenser: Condenser, health: _Health, track: Track, job: Job) -> Flow[str | None]:
        prompt, count = prompt_for(job), track.derived.count
        prompt_tokens = sum(count(message["content"]) + 4 for message in prompt)
        try:
            reply: str = yield Ask(condenser.model, prompt, REPLY_TIMEOUT)
            if not reply.strip() or len(reply) > _LONGEST_REPLY:
                raise InputError("Its reply was empty or far too long.")
        except Exception as error:
            track.usage.append(CondenserUsage(1, 1, prompt_tokens, 0))
            _note_failure(health, error)
            return None
        health.failures = 0
        track.usage.append(CondenserUsage(1, 0, prompt_tokens, count(reply)))
        return reply

    def _take(self, health: _Health, batch: _Batch, job: Job, reply: str) -> None:
        lines, rejected = judge(job, reply)
        if batch.cancelled:
            return
        self._lines.put(batch.track.scope, job.speech, lines)
        if batch.cancelled:  # forgotten while it was being stored
            self._lines.forget(batch.track.scope, [job.speech.digest])
        batch.track.rejected.extend(rejected)
        del batch.track.rejected[:-_MOST_UNREPORTED]
        health.rejections = health.rejections + 1 if rejected and not lines else 0
        if health.rejections == REJECTIONS_BEFORE_STOP:
            log.warning(
                "The condenser's last %d lines all failed verification, so it will not be called again. "
                "Notes stay verbatim. A more capable model may do better.",
                REJECTIONS_BEFORE_STOP,
            )


def _note_failure(health: _Health, error: Exception) -> None:
    health.failures += 1
    if health.failures >= FAILURES_BEFORE_PAUSE:
        health.paused_until = time.monotonic() + PAUSE
    # Another library's error text may quote the prompt.
    cause = str(error) if isinstance(error, InputError) else type(error).__name__
    level = logging.WARNING if health.failures == 1 else logging.DEBUG
    log.log(level, "The condenser failed (%s). Notes stay verbatim.", cause)
