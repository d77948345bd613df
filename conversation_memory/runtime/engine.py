"""The logic behind every way in, written once as flows."""

import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..core.condensing import jobs_for
from ..core.record import Digest
from ..core.report import Report
from ..formats.base import Dialect, Wire
from ..llm.counting import VOCABULARIES, TokenCounter, encoding_for, estimate
from ..recall import Embed
from ..text.terms import forget_words
from .assembly import Assembly, read_front
from .condenser import Condensing
from .exchange import Exchange
from .exchange import Observe as Observe
from .finishing import Finishing
from .flow import Call, Flow, Spawn, Wait
from .limits import Limits
from .lines import Lines, LineStore
from .reader import Reader
from .request import Condenser, Prepared, Request, check_budget
from .tracks import Track, Tracks

log = logging.getLogger("conversation_memory")

_READ_ON_THE_LOOP = 64  # unseen messages; more are read in a thread
_DISTINCTIVE = 40  # characters; shorter messages, such as "Yes.", are in every conversation


@dataclass(frozen=True)
class Settings:
    budget: int
    condenser: Condenser | str
    background: bool
    recall: bool
    counter: TokenCounter | None
    speech_field: str | None
    on_report: Callable[[Report], object] | None
    embed: Embed | None = None


class Engine:
    def __init__(self, settings: Settings, line_store: LineStore | None = None) -> None:
        self.settings = settings
        self.tracks = Tracks()
        self.lines = Lines(line_store)
        self.condensing = Condensing(self.lines)
        self._limits = Limits()
        self._finishing = Finishing()

    def prepare(self, request: Request, ceiling: int | None = None) -> Flow[Prepared]:
        counter, budget = yield from self._counter_and_budget(request)
        reader = Reader(request.dialect, counter, self.settings.speech_field)
        prepared = yield from self._prepare(request, reader, min(budget, ceiling or budget))
        prepared = self._finishing.finish(request, prepared, recall=self.settings.recall)
        if on_report := self.settings.on_report:
            try:
                yield Call(partial(on_report, prepared.report))
            except Exception as error:
                log.warning("on_report raised %s, which was ignored.", type(error).__name__)
        return prepared

    def call(self, request: Request, send: Callable[[list[Wire]], Any]) -> Flow[Any]:
        """Prepare and send. If the provider finds the prompt too long, shrink, resend and remember."""
        result, observe = yield from self.exchange(request, lambda prepared: send(prepared.messages))
        observe(result)
        return result

    def exchange(self, request: Request, send: Callable[[Prepared], Any]) -> Flow[tuple[Any, Observe]]:
        """`call`, for results whose usage shows only later or deeper, such as streams."""
        exchange = self.begin(request)
        while True:
            prepared = yield from exchange.prepare()
            try:
                result = yield Call(partial(send, prepared))
            except Exception as error:
                if not exchange.may_resend(error):
                    raise
            else:
                exchange.accepted()
                return result, exchange.observe

    def begin(self, request: Request) -> Exchange:
        """`exchange`, step by step, for a host that does the sending itself."""
        return Exchange(
            request, self.prepare, self._limits, self._finishing, self.settings.counter is not None
        )

    def forget(self, scope: str, dialect: Dialect, messages: list[Any]) -> None:
        reader = Reader(dialect, estimate, self.settings.speech_field)
        readings = (reader.parse(message, position)[1] for position, message in enumerate(messages))
        spoken = [speech for speech in map(reader.speech, readings) if speech.text]
        texts = {speech.text for speech in spoken}
        telling = {text for text in texts if len(text) >= _DISTINCTIVE} or texts

        def derived_from_them(track: Track) -> bool:
            theirs = {message.speech.text for message in track.derived.history.messages} - {""}
            return track.scope == scope and (theirs <= texts or not telling.isdisjoint(theirs))

        self._forget(scope, {speech.digest for speech in spoken}, derived_from_them)

    def forget_scope(self, scope: str) -> None:
        """Drop all that this process derived within a scope. Stored lines are the store's to delete."""
        self._forget(scope, None, lambda track: track.scope == scope)

    def _forget(self, scope: str, digests: Collection[str] | None, unwanted: Callable[[Track], bool]) -> None:
        self.condensing.cancel(scope, digests)
        self.tracks.discard(unwanted)
        self.lines.forget(scope, digests)
        forget_words()

    def _counter_and_budget(self, request: Request) -> Flow[tuple[TokenCounter, int]]:
        budget = self.settings.budget if request.budget is None else check_budget(request.budget)
        counter, margin = self.settings.counter, None
        if counter is None:
            encoding, margin = encoding_for(request.model)
            vocabulary = VOCABULARIES[encoding]
            counter = vocabulary.counter or (yield Wait(vocabulary.load))
        return counter, self._limits.budget(request, budget, margin)

    def _prepare(self, request: Request, reader: Reader, budget: int) -> Flow[Prepared]:
        scope, front = request.scope, read_front(request, reader)
        history = request.messages[len(front.wires) :]
        found = self.tracks.find(scope, reader, history)
        condenser = self._condenser(request)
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
            if work := self.condensing.start(condenser, track, jobs_for(digest), bounded=background):
                if background:
                    yield Spawn(work)
                else:
                    yield from work
                    stale = digest
        while prepared is None:
            prepared, _, _ = yield Wait(partial(attempt, stale, True))
        return prepared

    def _condenser(self, request: Request) -> Condenser | None:
        chosen = self.settings.condenser
        return chosen if isinstance(chosen, Condenser) else request.condenser if chosen == "auto" else None


def _is_light(track: Track | None, unseen: int, budget: int) -> bool:
    """Whether planning may run on the event loop. An eviction takes long enough to stall other streams."""
    if unseen > _READ_ON_THE_LOOP:
        return False
    return track is None or not (track.lock.locked() or track.derived.history.totals[-1] > budget // 2)
