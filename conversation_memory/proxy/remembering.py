"""A request in one of the three formats: through the engine, to the upstream, and its reply back."""

import asyncio
import math
import time
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import httpx

from ..core.report import Report
from ..errors import BudgetError, InputError, ProviderError
from ..formats.anthropic import ANTHROPIC
from ..formats.base import Wire, WireFormat
from ..formats.chat import CHAT
from ..formats.responses import RESPONSES
from ..llm.counting import DEFAULT_ENCODING, VOCABULARIES
from ..runtime.engine import Engine, Observe
from ..runtime.flow import Flow, Step, Wait, arun
from ..runtime.options import take_options
from ..runtime.pointer import Pace, Pointer
from ..runtime.request import Condenser, Prepared, Request, check_budget, request_for
from .bodies import parse, serialise
from .exchange import Exchange
from .headers import Headers, for_new_body, for_own_call, value_of, with_readable_reply
from .metrics import Metrics
from .routes import Route
from .settings import ProxySettings
from .upstream import Reply, Upstream
from .watching import relay_watched
from .windows import Windows

T = TypeVar("T")

_FORMATS: dict[Route, WireFormat] = {
    "chat": CHAT,
    "responses": RESPONSES,
    "messages": ANTHROPIC,
}
_LONGEST_MODEL_NAME = 2048  # names are kept as keys of caches; Bedrock's may be this long
_ERROR_PEEK = 64 * 1024
LARGE_BODY = 256 * 1024  # counting the tokens of more would hold up every other stream


@dataclass(frozen=True)
class Caller:
    """Holds the caller's key, and is itself held only by the request and the condensing that it began."""

    url: httpx.URL = field(repr=False)
    headers: Headers = field(repr=False)
    scope: str


class Remembering:
    """Serves the routes that have memory."""

    def __init__(self, settings: ProxySettings, engine: Engine, upstream: Upstream, metrics: Metrics) -> None:
        self._settings, self._engine, self._upstream, self._metrics = settings, engine, upstream, metrics
        self._windows = Windows(upstream)

    async def warm_up(self) -> None:
        await asyncio.to_thread(VOCABULARIES[DEFAULT_ENCODING].load)

    async def serve(self, exchange: Exchange, route: Route, caller: Caller) -> None:
        raw = await exchange.read(self._settings.max_body)
        sender = _Sender(self._upstream, self._metrics, route, caller, raw, exchange.facts)
        body, size = parse(raw, value_of(exchange.headers, b"content-encoding"), self._settings.max_body)
        try:
            observe = await self._send(sender, _FORMATS[route], caller, body, large=size > LARGE_BODY)
            await relay_watched(exchange, sender.reply, observe, known_format=True)
        finally:
            await sender.close()

    async def pointer(self, format: WireFormat, caller: Caller, settings: dict[str, Any]) -> Pointer:
        """The caller's model as a reader of passages, within the limits that its own requests have."""
        request, _ = await self._request(format, caller, {**settings, "messages": [{}]}, {})
        assert request  # the settings are carried ones, so the server holds no history
        count, budget = await arun(self._engine.counter_and_budget(request))
        model = partial(self._ask, format, caller, settings)
        return Pointer(model, count, budget, Pace(self._engine.settings.concurrency))

    async def _send(
        self, sender: "_Sender", format: WireFormat, caller: Caller, given: dict[str, Any], *, large: bool
    ) -> Observe | None:
        """Leaves the upstream's last word in `sender.reply`, be it an answer or an error."""
        options, body = take_options(given)
        request, guessed = await self._request(format, caller, body, options)

        async def send(prepared: Prepared) -> None:
            sender.facts.update(_facts(prepared.report))
            outgoing = format.body(body, prepared.messages)
            await sender.send(None if outgoing == given else serialise(outgoing))

        async def exchange(request: Request) -> Observe:
            flow = self._engine.exchange(request, send)
            return (await arun(_off_the_loop(flow) if large else flow))[1]

        try:
            if request is None:
                await sender.send(None if len(body) == len(given) else serialise(body))
                return None
            try:
                return await exchange(request)
            except BudgetError as error:
                if not guessed:
                    raise
                return await exchange(_with_room(request, error))  # whether it fits is the upstream's to say
        except ProviderError:
            return None

    async def _request(
        self, format: WireFormat, caller: Caller, body: dict[str, Any], options: dict[str, Any]
    ) -> tuple[Request | None, bool]:
        """And whether its budget is only a guess. A caller may lower a known budget, but not raise it."""
        model = body.get("model")
        if model is not None and (not isinstance(model, str) or len(model) > _LONGEST_MODEL_NAME):
            raise InputError("model must be a model's name.")
        # OpenRouter takes a prompt in place of messages, and Anthropic a thread that it holds.
        if format.field == "messages" and not any(map(body.get, ("messages", "prompt", "thread"))):
            raise InputError("messages must be a list of at least one message.")
        endpoint = f"{caller.scope} {hash(caller.url.path)}"  # Azure names the model in the path
        condenser = Condenser(partial(self._condense, format, caller, body), (endpoint, model))
        request = request_for(
            format, body, scope=caller.scope, endpoint=endpoint, condenser=condenser, **options
        )
        if request is None:
            return None, False
        budget, guessed = self._settings.budget, False
        if not budget:
            headers = for_own_call(caller.headers)
            window = await self._windows.of(caller.scope, model, headers, anthropic=format is ANTHROPIC)
            budget, guessed = window.budget(request.reply_tokens), window.is_guess
        if request.budget is None:
            return replace(request, budget=budget), guessed
        asked = check_budget(request.budget)
        return replace(request, budget=asked if guessed else min(asked, budget)), False

    async def _condense(
        self, format: WireFormat, caller: Caller, body: dict[str, Any], prompt: list[Wire]
    ) -> str:
        answered = False
        try:
            text, answered = await self._ask(format, caller, body, prompt), True
        finally:
            self._metrics.count_condenser_call(answered=answered)
        return text

    async def _ask(self, format: WireFormat, caller: Caller, body: dict[str, Any], prompt: list[Wire]) -> str:
        asking = format.condenser_body(body, str(self._upstream.base), prompt)
        reply = await self._upstream.fetch(caller.url, for_own_call(caller.headers), asking)
        return format.condenser_text(reply)


class _Sender:
    """Each attempt at one request. An error stays open, unread, in case it is the last."""

    reply: Reply

    def __init__(
        self,
        upstream: Upstream,
        metrics: Metrics,
        route: Route,
        caller: Caller,
        raw: bytes,
        facts: dict[str, object],
    ) -> None:
        self._upstream, self._metrics, self._route, self._caller = upstream, metrics, route, caller
        self._raw, self.facts = raw, facts
        self._began = time.perf_counter()
        self._attempts, self._changed = 0, False

    async def send(self, changed: bytes | None) -> None:
        """None sends the caller's own bytes. Raises ProviderError, for the engine to read, on a refusal."""
        await self.close()
        self._count(changed=changed is not None)
        headers = with_readable_reply(self._caller.headers)
        headers, content = (headers, self._raw) if changed is None else (for_new_body(headers), changed)
        self.reply = await self._upstream.open("POST", self._caller.url, headers, content)
        if self.reply.status >= 400:
            text = (await self.reply.peek(_ERROR_PEEK)).decode("utf-8", "replace")
            raise ProviderError("The upstream refused the request.", self.reply.status, text)

    async def close(self) -> None:
        if hasattr(self, "reply"):
            await self.reply.close()

    def _count(self, *, changed: bool) -> None:
        if self._attempts:
            self._metrics.resends.inc()
        else:
            self._metrics.preparation.labels(self._route).observe(time.perf_counter() - self._began)
        if changed and not self._changed:
            self._metrics.shortened.inc()
        self._attempts, self._changed = self._attempts + 1, self._changed or changed


def _facts(report: Report) -> dict[str, object]:
    return {
        "budget": report.budget,
        "tokens-before": report.history_tokens,
        "tokens-after": report.total_tokens,
        "turns-seen": report.seen,
        "turns-window": report.in_window,
        "turns-notes": report.noted,
        "turns-record": report.condensed,
        "turns-dropped": report.dropped,
        "turns-recalled": len({quote.turn for quote in report.recall}),
    }


def _with_room(request: Request, error: BudgetError) -> Request:
    """Raises a guessed budget past the smallest request, in whole steps so that the cut stays where it is.

    At least half a step is left for the history, or a long system prompt would cost all of it.
    """
    step = request.budget or error.budget
    return replace(request, budget=step * math.ceil(error.needed / max(1, error.budget) + 0.5))


def _off_the_loop(flow: Flow[T]) -> Flow[T]:
    """The same flow, with its own work between steps done in a thread."""

    def advance(outcome: Any, failed: bool) -> Step | StopIteration:
        try:
            return flow.throw(outcome) if failed else flow.send(outcome)
        except StopIteration as done:
            return done

    outcome, failed = None, False
    while not isinstance(step := (yield Wait(partial(advance, outcome, failed))), StopIteration):
        try:
            outcome, failed = (yield step), False
        except Exception as error:
            outcome, failed = error, True
    return step.value  # type: ignore[no-any-return]
