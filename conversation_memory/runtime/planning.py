"""One request's way through the core: find its log, plan, write, and set the condenser to work."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

from ..core.absence import with_statement
from ..core.analysis import Ref
from ..core.condensing import jobs_for
from ..core.excerpt import Block
from ..core.log import Log
from ..core.record import Digest, KnownLines, build_digest
from ..core.traces import trace_block
from ..recall import Embed, Search
from .absences import absences
from .assembly import Front, assemble, read_front
from .condenser import Condensing
from .drift import with_conflicts
from .flow import Flow, Spawn, Wait
from .lines import Lines
from .reader import Reader
from .request import Prepared, Request
from .settings import Settings
from .tracks import Match, Track, Tracks

T = TypeVar("T")

_DIGESTS_KEPT = 6
_TRACES_KEPT = 8
_DEEPEST = 8
_LIGHT = 64, 20_000  # unseen messages, and their characters, that are read on the event loop
_HEAVY = 400, 200_000  # and that take their turn behind other such work


class _Draft(NamedTuple):
    """A request that could go out, and the digest that was made for it, if it began an eviction."""

    prepared: Prepared
    match: Match
    track: Track
    new_digest: Digest | None
    embedding: Flow[None] | None  # of messages that recall will soon search


@dataclass(frozen=True)
class Planning:
    """The caches that planning draws on."""

    settings: Settings
    tracks: Tracks
    lines: Lines
    condensing: Condensing

    def prepare(self, request: Request, reader: Reader, budget: int) -> Flow[Prepared]:
        front = read_front(request, reader)
        history = request.messages[len(front.wires) :]
        match = self.tracks.find(request.scope, reader, history)
        plan = partial(self._draft, request, reader, budget, front, history)
        light = self.settings.embed is None and _is_light(match, history, budget)
        draft: _Draft = (
            plan(match) if light else (yield Wait(partial(plan, match), self._is_heavy(match, history)))
        )
        # Lines from a store or a foreground condenser go into this very request, by planning it again.
        if draft.new_digest and (yield from self._condense(request, draft.track, draft.new_digest)):
            draft = yield Wait(partial(plan, draft.match, draft.new_digest))
        if draft.embedding:
            yield Spawn(draft.embedding)
        return _with_condenser_news(draft.prepared, draft.track)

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
        match: Match,
        stale: Digest | None = None,
    ) -> _Draft:
        with self.tracks.synced(request.scope, reader, history, len(front.wires), match) as track:
            track.digests = {key: digest for key, digest in track.digests.items() if digest is not stale}
            stated = partial(absences, request, reader, front, track.log)
            quoting = _Quoting(track, partial(self.lines.get, request.scope), self.settings.embed, stated)
            prepared = assemble(request, reader, front, track.log, quoting, budget, self.settings.recall)
            prepared = with_conflicts(prepared, track)
            embed, filling = self.settings.embed, track.log.totals[-1] > budget // 2
            embedding = embed.ahead(track.log) if embed and filling and self.settings.background else None
            match = Match(track, len(history), track.revision)
            return _Draft(prepared, match, track, quoting.new_digest, embedding)

    def _condense(self, request: Request, track: Track, digest: Digest) -> Flow[bool]:
        """Says whether there are now lines that the digest was made without."""
        loaded = self.lines.store and (
            yield Wait(partial(self.lines.load, request.scope, digest.record_sources))
        )
        condenser, background = self.settings.choose_condenser(request.condenser), self.settings.background
        eviction = digest.start if request.stored else None
        work = condenser and self.condensing.start(
            condenser,
            track.ledger,
            jobs_for(digest, partial(self.lines.get, request.scope)),
            bounded=background,
            eviction=eviction,
        )
        if work and background:
            yield Spawn(work)
        elif work:
            yield from work
        return bool(loaded or (work and not background))


@dataclass
class _Quoting:
    """The plan's `Quoting`. What was quoted before is quoted again, so that providers' caches hit."""

    track: Track
    known_lines: KnownLines
    embed: Embed | None
    absences: Callable[[int], str]
    new_digest: Digest | None = None

    def steady(self, room: int) -> int:
        play, known = min(32, max(0, room) // 50), self.track.room
        self.track.room = known if known is not None and known <= room <= known + 2 * play else room - play
        return self.track.room

    def looks_back(self, head: int) -> bool:
        return self._search(head).looks_back

    def digest(self, start: int, room: int, kept: frozenset[int]) -> Digest:
        """Made once per eviction, so that lines condensed since then do not disturb the prefix."""
        track, key = self.track, (start, room, kept)
        digest = track.digests.pop(key, None)
        if digest is None:
            digest = build_digest(track.log, start, room, track.ledger.count, self.known_lines, kept)
            self.new_digest = digest
        track.digests = {**dict(list(track.digests.items())[1 - _DIGESTS_KEPT :]), key: digest}
        return digest

    def recall(self, head: int, start: int, room: int, carried: frozenset[Ref]) -> Block:
        end, count = self.track.log.first_entries[start], self.track.ledger.count
        fill = partial(self._search(head).recall, end, count=count, carried=carried)
        stated = self.absences(head)
        key = (head, start, room, carried, stated)
        return self._latest("recall", key, 1, partial(with_statement, stated, fill, room, count))

    def traces(self, start: int, stop: int, room: int, kept: frozenset[int]) -> Block:
        log, count = self.track.log, self.track.ledger.count
        make = partial(trace_block, log, log.entries_of(start, stop), kept, room, count)
        return self._latest("trace blocks", (start, stop, room, kept), _TRACES_KEPT, make)

    def _search(self, head: int) -> Search:
        log = self.track.log
        entries = log.entries_of(head, head + 1)
        text = " ".join(log.entries[entry].body for entry in {*entries[:1], *entries[-1:]})
        return self._latest("search", head, 1, lambda: Search(log, text, entries.start, self.embed))

    def _latest(self, name: str, key: Hashable, most: int, make: Callable[[], T]) -> T:
        """Kept, so that each tool round of a turn repeats the answer, even if an embedder would not."""
        memo = self.track.latest.setdefault(name, {})
        if key not in memo:
            if len(memo) >= most:
                del memo[next(iter(memo))]
            memo[key] = make()
        return memo[key]  # type: ignore[no-any-return]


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
