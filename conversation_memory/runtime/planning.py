"""Plans one request from what is known of its conversation, and sets the condenser to work."""

from dataclasses import dataclass
from functools import partial

from ..core.condensing import jobs_for
from ..core.record import Digest
from .assembly import Assembly, read_front
from .condenser import Condensing
from .flow import Flow, Spawn, Wait
from .lines import Lines
from .reader import Reader
from .request import Prepared, Request
from .settings import Settings
from .tracks import Track, Tracks

_READ_ON_THE_LOOP = 64  # unseen messages; more are read in a thread


@dataclass(frozen=True)
class Planning:
    settings: Settings
    tracks: Tracks
    lines: Lines
    condensing: Condensing

    def prepare(self, request: Request, reader: Reader, budget: int) -> Flow[Prepared]:
        scope, front = request.scope, read_front(request, reader)
        history = request.messages[len(front.wires) :]
        found = self.tracks.find(scope, reader, history)
        condenser = self.settings.choose_condenser(request.condenser)
        # Lines from a store or a foreground condenser go into this very request, by planning it again.
        may_replan = self.lines.store is not None or (condenser is not None and not self.settings.background)

        def attempt(stale: Digest | None, final: bool) -> tuple[Prepared | None, Track, Digest | None]:
            nonlocal found
            known_lines = partial(self.lines.get, scope)
            with self.tracks.synced(scope, reader, history, len(front.wires), known_lines, found) as track:
                found = (track, len(history), track.revision + 1)
                if stale:
                    track.derived.discard(stale)
                track.derived.new_digest = None
                assembly = Assembly(request, reader, front, track, budget)
                assembly.write(recall=self.settings.recall, embed=self.settings.embed)
                digest = track.derived.new_digest
                wait_for_lines = not final and digest is not None and bool(digest.record_sources)
                return None if wait_for_lines else assembly.prepared(), track, digest

        first = partial(attempt, None, not may_replan)
        light = self.settings.embed is None and _is_light(found[0], len(history) - found[1], budget)
        prepared, track, digest = first() if light else (yield Wait(first))
        stale = None
        if (
            digest
            and self.lines.store
            and (yield Wait(partial(self.lines.load, scope, digest.record_sources)))
        ):
            stale = digest
        if digest and condenser:
            background = self.settings.background
            eviction = len(track.derived.archive) if request.stored else None
            jobs = jobs_for(digest)
            if work := self.condensing.start(
                condenser, track.ledger, jobs, bounded=background, eviction=eviction
            ):
                if background:
                    yield Spawn(work)
                else:
                    yield from work
                    stale = digest
        while prepared is None:
            prepared, _, _ = yield Wait(partial(attempt, stale, True))
        return prepared


def _is_light(track: Track | None, unseen: int, budget: int) -> bool:
    """Whether planning may run on the event loop. An eviction takes long enough to stall other streams."""
    if unseen > _READ_ON_THE_LOOP:
        return False
    return track is None or not (track.lock.locked() or track.derived.history.totals[-1] > budget // 2)
