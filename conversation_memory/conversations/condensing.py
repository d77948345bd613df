"""Condenses each eviction once, whichever process sees it.

To a process that resumes a conversation, the latest eviction looks new. It would spend another round of calls
on it, and change a prefix that the provider may still have cached.
"""

import copy
from contextlib import closing, suppress
from functools import partial

from ..core.condensing import Job
from ..errors import StoreError
from ..runtime.condenser import Condensing
from ..runtime.engine import Engine
from ..runtime.flow import Flow, Wait
from ..runtime.lines import LineStore
from ..runtime.request import Condenser
from ..runtime.tracks import Track


def resuming(engine: Engine) -> Engine:
    """The same engine and caches, for conversations that other processes may have worked on."""
    if engine.lines.store is None:
        return engine
    twin = copy.copy(engine)
    twin.condensing = _OncePerEviction(engine.condensing, engine.lines.store)
    return twin


class _OncePerEviction(Condensing):
    def __init__(self, shared: Condensing, store: LineStore) -> None:
        vars(self).update(vars(shared))
        self._store = store

    def start(
        self, condenser: Condenser, track: Track, jobs: list[Job], *, bounded: bool
    ) -> Flow[None] | None:
        work = super().start(condenser, track, jobs, bounded=bounded)
        # The mark is kept as a source that gave no lines.
        return work and self._unless_done(work, track.scope, f"eviction {len(track.derived.archive)}")

    def _unless_done(self, work: Flow[None], scope: str, mark: str) -> Flow[None]:
        done = False
        with closing(work), suppress(StoreError):
            with suppress(StoreError):
                done = bool((yield Wait(partial(self._store.load_lines, scope, [mark]))))
            if not done:
                yield from work
                yield Wait(partial(self._store.save_lines, scope, mark, []))
