"""The logic behind every way in, written once as flows."""

import logging
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import Any, TypeVar

from ..claims.vocabulary import forget_terms
from ..core.log import Log
from ..core.rendering import JOINER
from ..errors import BudgetError, InputError
from ..formats.base import Wire, WireFormat
from ..llm.counting import VOCABULARIES, TokenCounter, encoding_for, estimate
from ..llm.usage import LISTENER
from ..text.terms import forget_words
from .condenser import Condensing
from .echoes import refuse_to_lose_a_record
from .exchange import Exchange
from .exchange import Observe as Observe
from .flow import Call, Flow, Wait
from .limits import Allowance, Limits
from .outgoing import conform
from .planning import Planning
from .reader import Reader
from .request import Prepared, Request, check_budget
from .resuming import Resuming, with_reply
from .settings import Settings
from .shelf import MarkStore, Shelf
from .thinking import ThinkingGuard
from .tracks import Track, Tracks

T = TypeVar("T")

log = logging.getLogger("conversation_memory")

_DISTINCTIVE = 40  # characters; shorter messages, such as "Yes.", are in every conversation


class Engine:
    """Prepares and sends requests. One serves all of a Memory's conversations."""

    def __init__(self, settings: Settings, mark_store: MarkStore | None = None) -> None:
        self.settings = settings
        self.tracks = Tracks()
        self.shelf = Shelf(mark_store)
        self.condensing = Condensing(self.shelf)
        self._planning = Planning(settings, self.tracks, self.shelf, self.condensing)
        self._limits = Limits()
        self._thinking = ThinkingGuard()
        self._resuming = Resuming()

    def prepare(self, request: Request, most: Allowance | None = None) -> Flow[Prepared]:
        started = perf_counter()
        planned, allowance = self._resuming.earlier(request) if request.continues else (request, None)
        counter, margin = yield from self._counter(planned)
        allowance = allowance or self._allowance(planned, margin)
        allowance = allowance.within(most) if most else allowance
        reader = Reader(planned.format, counter, self.settings.speech_field, self.settings.tool_results)
        prepared = yield from self._prepare(planned, reader, allowance.tokens)
        refuse_to_lose_a_record(planned, prepared)
        prepared = self._conformed(planned, prepared, allowance)
        self._resuming.note(planned, allowance)
        if request.continues:
            prepared = with_reply(prepared, request, len(planned.messages), reader)
        report = replace(
            prepared.report,
            budget_source=allowance.source,
            conversation_id=request.conversation_id,
            seconds=perf_counter() - started,
            reading=request.reading,
            condenser=prepared.report.condenser.with_reading(request.reading),
        )
        prepared = replace(prepared, report=report)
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
            listening = LISTENER.get()
            LISTENER.set(exchange.overhear)
            try:
                result = yield Call(partial(send, prepared))
            except Exception as error:
                if not exchange.may_resend(error):
                    raise
            else:
                exchange.accepted()
                return result, exchange.observe
            finally:
                LISTENER.set(listening)

    def begin(self, request: Request) -> Exchange:
        """`exchange`, step by step, for a host that does the sending itself."""
        return Exchange(request, self._counter, self.prepare, self._limits, self._thinking)

    def read(self, request: Request, use: Callable[[Log], T]) -> Flow[T]:
        """What `use` makes of the log of a request's messages, for searches and checks."""
        counter, _ = yield from self._counter(request)
        reader = Reader(request.format, counter, self.settings.speech_field, self.settings.tool_results)
        found: T = yield Wait(partial(self._planning.read, request, reader, use))
        return found

    def forget(self, scope: str, format: WireFormat, messages: list[Any]) -> None:
        reader = Reader(format, estimate, self.settings.speech_field)
        readings = [reader.parse(message, position)[1] for position, message in enumerate(messages)]
        spoken = [speech for speech in map(reader.speech, readings) if speech.text]
        texts = {speech.text for speech in spoken}
        telling = {text for text in texts if len(text) >= _DISTINCTIVE} or texts

        def derived_from_them(track: Track) -> bool:
            theirs = {message.speech.text for message in track.log.messages} - {""}
            return track.ledger.scope == scope and (theirs <= texts or not telling.isdisjoint(theirs))

        self._forget(
            scope, {text.digest for text in map(reader.judged, readings) if text.text}, derived_from_them
        )

    def forget_scope(self, scope: str) -> None:
        """Drop all that this process derived within a scope. Stored marks are the store's to delete."""
        self._forget(scope, None, lambda track: track.ledger.scope == scope)

    def _forget(self, scope: str, digests: Collection[str] | None, unwanted: Callable[[Track], bool]) -> None:
        self.condensing.cancel(scope, digests)
        self.tracks.discard(unwanted)
        self.shelf.forget(scope, digests)
        forget_words()
        forget_terms()

    def counter_and_budget(self, request: Request) -> Flow[tuple[TokenCounter, int]]:
        counter, margin = yield from self._counter(request)
        return counter, self._allowance(request, margin).tokens

    def _counter(self, request: Request) -> Flow[tuple[TokenCounter, float | None]]:
        """And the margin to allow for the model's own tokeniser. The caller's counter needs none."""
        if self.settings.counter:
            return self.settings.counter, None
        encoding, margin = encoding_for(request.model)
        vocabulary = VOCABULARIES[encoding]
        return vocabulary.counter or (yield Wait(vocabulary.load)), margin

    def _allowance(self, request: Request, margin: float | None) -> Allowance:
        budget = self.settings.budget if request.budget is None else check_budget(request.budget)
        return self._limits.allowance(request, budget, margin)

    def _conformed(self, request: Request, prepared: Prepared, allowance: Allowance) -> Prepared:
        thinking = self._thinking if request.format.holds_thinking(prepared.messages) else None
        marks = request.marks
        if not (thinking or request.pin or marks.markers or marks.automatic or allowance.limits_media):
            return prepared
        return conform(request, prepared, allowance, thinking, recall=bool(self.settings.recall))

    def _prepare(self, request: Request, reader: Reader, budget: int) -> Flow[Prepared]:
        if not isinstance(request.context, str | None):
            raise InputError("context must be a string.")
        if request.source is None:
            return (yield from self._planning.prepare(request, reader, budget))
        most = budget
        while True:
            text, account = yield Wait(partial(request.source.remember, request, reader, budget, most))
            context = JOINER.join(filter(None, (text, request.context)))
            try:
                prepared = yield from self._planning.prepare(
                    replace(request, context=context), reader, budget
                )
            except BudgetError as error:
                if not text:
                    raise
                most = min(most, reader.count(text)) - max(1, error.needed - error.budget)
            else:
                return replace(prepared, report=account(prepared.report))
