"""One request's way through the core: find its log, plan, write, and set the condenser to work."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

from ..core.filling import Evicted
from ..core.log import Log
from ..core.marks import Judgement
from .assembly import Front, assemble, read_front
from .condenser import Condensing
from .cutting import Cutter
from .drift import with_conflicts
from .flow import Flow, Spawn, Wait
from .marking import assignment_for, done_key, stretch_of, take_up_news, take_up_shelved
from .quoting import Quoter
from .reader import Reader
from .request import Condenser, Prepared, Request
from .settings import Settings
from .shelf import Shelf
from .tracks import Match, Track, Tracks

T = TypeVar("T")

_DEEPEST = 8
_LIGHT = 64, 20_000  # unseen messages, and their characters, that are read on the event loop
_HEAVY = 400, 200_000  # and that take their turn behind other such work


class _Draft(NamedTuple):
    """A request that could go out, and what is to be done about it."""

    prepared: Prepared
    match: Match
    quoter: Quoter
    done: str | None  # if the condenser is due: the key that says that another process has seen to it
    embedding: Flow[None] | None  # of messages that recall will soon search


@dataclass(frozen=True)
class Planning:
    """The caches that planning draws on."""

    settings: Settings
    tracks: Tracks
    shelf: Shelf
    condensing: Condensing

    def prepare(self, request: Request, reader: Reader, budget: int) -> Flow[Prepared]:
        front = read_front(request, reader)
        history = request.messages[len(front.wires) :]
        match = self.tracks.find(request.scope, reader, history)
        condenser = self.settings.choose_condenser(request.condenser) if request.may_condense else None
        # With no store, a process that sees a conversation only once would never use the marks.
        would_use = self.shelf.store or not self.settings.background or 2 * match.shared >= len(history)
        plan = partial(self._draft, request, reader, budget, front, history, condenser if would_use else None)
        light = self.settings.embed is None and _is_light(match, history, budget)
        draft: _Draft = (
            plan(match) if light else (yield Wait(partial(plan, match), self._is_heavy(match, history)))
        )
        # Marks from a store or a foreground condenser go into this very request, by planning it again.
        embedding, made = draft.embedding, draft.quoter.made
        if (yield from self._load(request, draft)):
            draft = yield Wait(partial(plan, draft.match, made, draft.quoter.looked_up))
        if condenser and (yield from self._condense(request, condenser, draft, budget)):
            draft = yield Wait(partial(plan, draft.match, made))
        if embedding:
            yield Spawn(embedding)
        return _with_condenser_news(draft.prepared, draft.quoter.track)

    def _is_heavy(self, match: Match, history: list[Any]) -> bool:
        """An embedder may be waiting for a server, which should hold up nobody."""
        unseen = history[match.shared : match.shared + _HEAVY[0] + 1]
        return self.settings.embed is None and (len(unseen) > _HEAVY[0] or _length(unseen) > _HEAVY[1])

    def read(self, request: Request, reader: Reader, use: Callable[[Log], T]) -> T:
        """What `use` makes of the log of a request's messages. It blocks."""
        offset = len(read_front(request, reader).wires)
        history = request.messages[offset:]
        match = self.tracks.find(request.scope, reader, history)
        with self.tracks.synced(request.scope, reader, history, offset, match) as track:
            return use(track.log)

    def _draft(
        self,
        request: Request,
        reader: Reader,
        budget: int,
        front: Front,
        history: list[Any],
        condenser: Condenser | None,
        match: Match,
        stale: Collection[Evicted] = (),
        loaded: dict[int, str] | None = None,
    ) -> _Draft:
        with self.tracks.synced(request.scope, reader, history, len(front.wires), match) as track:
            log, background = track.log, self.settings.background
            take_up_news(track)
            take_up_shelved(log, self.shelf, request.scope, loaded or {})
            if stale:
                track.digests = {key: digest for key, digest in track.digests.items() if key not in stale}
                track.latest.clear()
            quoter = Quoter(track, self.shelf, self.settings.embed, request.chosen)
            cutter = Cutter(reader, track.cuts)
            prepared = assemble(request, reader, front, log, quoter, cutter, budget, self.settings.recall)
            track.cuts = cutter.made
            prepared, evicted = with_conflicts(prepared, track), quoter.evicted
            due = evicted and condenser and stretch_of(log, evicted.start) != track.stretch
            due = due and condenser and self.condensing.is_free(condenser, track.ledger, bounded=background)
            embed, filling = self.settings.embed, log.totals[-1] > budget // 2
            embedding = embed.ahead(log) if embed and filling and background else None
            done = done_key(log, evicted.start) if due and evicted else None
            return _Draft(prepared, Match(track, len(history), track.revision), quoter, done, embedding)

    def _load(self, request: Request, draft: _Draft) -> Flow[bool]:
        """Says whether the store had marks that the draft's digest was made without."""
        keys = set(draft.quoter.looked_up.values())
        if not (self.shelf.store and (keys or draft.done)):
            return False
        news = yield Wait(partial(self.shelf.load, request.scope, [*keys, *filter(None, [draft.done])]))
        return not keys.isdisjoint(news)

    def _condense(self, request: Request, condenser: Condenser, draft: _Draft, budget: int) -> Flow[bool]:
        """Says whether there are now marks that the draft's digest was made without."""
        track, evicted = draft.quoter.track, draft.quoter.evicted
        if not (draft.done and evicted):
            return False

        def start() -> Flow[None] | None:
            with track.lock:
                if track.revision != draft.match.revision or not draft.done:
                    return None  # another request has moved on, and sees to it
                track.stretch = stretch_of(track.log, evicted.start)
                # To a process that resumes a conversation its latest eviction looks new.
                if self.shelf.get(request.scope, draft.done) == Judgement():
                    return None
                assignment = assignment_for(track, evicted, budget)
            if assignment is None:
                return None
            return self.condensing.start(condenser, track.ledger, assignment, draft.done)

        work = yield Wait(start)
        if work and self.settings.background:
            yield Spawn(work)
        elif work:
            yield from work
        return bool(work) and not self.settings.background


def _with_condenser_news(prepared: Prepared, track: Track) -> Prepared:
    if not track.ledger.usage and not track.ledger.rejected:
        return prepared
    rejected, usage = track.ledger.drain()
    return replace(prepared, report=replace(prepared.report, rejected=rejected, condenser=usage))


def _is_light(match: Match, history: list[Any], budget: int) -> bool:
    """Whether planning may run on the event loop. An eviction takes long enough to stall other streams."""
    track, unseen = match.track, history[match.shared : match.shared + _LIGHT[0] + 1]
    if len(unseen) > _LIGHT[0] or _length(unseen) > min(_LIGHT[1], budget):
        return False
    return track is None or not (track.lock.locked() or track.log.totals[-1] > budget // 2)


def _length(value: object, depth: int = 0) -> int:
    if isinstance(value, str | bytes):
        return len(value)
    fields = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    items = value if isinstance(value, list | tuple) else fields.values()
    return sum(_length(item, depth + 1) for item in items) if depth < _DEEPEST else 0
