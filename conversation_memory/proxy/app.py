"""The ASGI application: health and metrics here, the three formats through memory, and the rest passed on."""

import asyncio
import logging
import secrets
import time
import traceback
import weakref
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress

from prometheus_client import CONTENT_TYPE_LATEST
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route as Endpoint
from starlette.routing import Router
from starlette.types import Receive, Scope, Send

from ..errors import BudgetError, InputError
from ..formats import ANTHROPIC, CHAT
from ..memory import Memory, engine_for
from .collecting import collect_now_and_then
from .exchange import CallerLeft, Exchange
from .headers import check_host, for_upstream, scope_of, token_holders, value_of
from .lookups import Lookups
from .metrics import Metrics
from .refusals import Refusal
from .remembering import Caller, Remembering
from .routes import OWN_ROUTES, Route, route_of, target
from .settings import ProxySettings
from .upstream import Upstream
from .watching import relay_watched
from .windows import FALLBACK_BUDGET

log = logging.getLogger("conversation_memory.proxy")

# Not TRACE, whose answer would show the proxy's own key to the caller.
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
_CALLER_LEFT = 499  # nginx's name for it
_CONDENSER_GRACE = 3.0  # seconds at shutdown, in which marks that were paid for may reach the store


def salt_for(settings: ProxySettings) -> bytes:
    """What keys are hashed with. Proxies on one store must agree on it, so there it is the store's own."""
    if not settings.store:
        return secrets.token_bytes(32)
    from ..store import Store

    with closing(Store(settings.store)) as store:
        return store.marks.salt()


class Proxy:
    """One worker's application, with its memory and its upstream."""

    def __init__(self, settings: ProxySettings, salt: bytes) -> None:
        self._settings, self._salt = settings, salt
        self._metrics = Metrics()
        self._open = weakref.WeakSet[Exchange]()
        self._upstream = Upstream(settings.base, settings.timeout)
        self._memory = Memory(
            budget=settings.budget or FALLBACK_BUDGET,
            condenser=settings.condenser,
            recall=settings.recall,
            tool_results=settings.tool_results,
            store=settings.store,
            on_report=self._metrics.count_report,
        )
        self.engine = engine_for(self._memory, {})
        self._remembering = Remembering(settings, self.engine, self._upstream, self._metrics)
        self._lookups = Lookups(self.engine, self._remembering, settings.max_body, salt)
        endpoints = [Endpoint("/health", self._health), Endpoint("/metrics", self._scrape)]
        self.app = Router(endpoints, redirect_slashes=False, default=self._handle, lifespan=self._lifespan)

    @asynccontextmanager
    async def _lifespan(self, app: object) -> AsyncIterator[None]:
        await self._remembering.warm_up()
        collecting = asyncio.create_task(collect_now_and_then(lambda: bool(self._open)))
        with self._lookups.siblings.listening():
            yield
        collecting.cancel()
        deadline = time.monotonic() + _CONDENSER_GRACE
        while self._settings.store and self.engine.condensing.busy and time.monotonic() < deadline:
            await asyncio.sleep(0.05)
        await self._upstream.close()
        self._memory.close()

    async def _health(self, request: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def _scrape(self, request: Request) -> Response:
        try:
            check_host(request.scope["headers"], self._settings)
            if self._settings.token:
                token_holders(request.scope["headers"], self._settings.token)
        except Refusal as refusal:
            return refusal.response(anthropic=False)
        return Response(self._metrics.exposition(), media_type=CONTENT_TYPE_LATEST)

    async def _handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        exchange, metrics = Exchange(scope, receive, send), self._metrics
        self._open.add(exchange)
        route = route_of(self._upstream.base, exchange.path) if exchange.method == "POST" else "other"
        anthropic = route == "messages" or bool(value_of(exchange.headers, b"anthropic-version"))
        with metrics.in_flight.track_inprogress(), metrics.duration.labels(route).time():
            try:
                with suppress(CallerLeft):
                    await exchange.attend(self._forward(exchange, route, anthropic))
                    await exchange.finish()
            except asyncio.CancelledError:
                await self._fail(exchange, Refusal(503, "shutting_down", "The proxy has stopped."), anthropic)
            except Exception as error:
                await self._fail(exchange, _refusal_for(error), anthropic)
            status = exchange.status or _CALLER_LEFT
            metrics.requests.labels(route, status).inc()
        self._open.discard(exchange)
        if route != "other":
            line = {"request-id": exchange.id, "route": route, "status": status, **exchange.facts}
            log.info("%s", " ".join(f"{name}={value}" for name, value in line.items()))

    async def _forward(self, exchange: Exchange, route: Route, anthropic: bool) -> None:
        check_host(exchange.headers, self._settings)
        headers = for_upstream(exchange.headers, self._settings)
        if exchange.method not in _METHODS:
            raise Refusal(405, "method_not_allowed", "This method is not passed on.")
        if b"websocket" in value_of(exchange.headers, b"upgrade").lower():
            raise Refusal(426, "websocket_unsupported", "WebSockets are not passed on. Use HTTP.")
        url = target(self._upstream.base, exchange.path, exchange.query, anthropic=anthropic)
        if route != "other":
            scope = scope_of(exchange.headers, exchange.query, self._salt)
            if route in OWN_ROUTES:
                format = ANTHROPIC if anthropic else CHAT
                url = target(self._upstream.base, f"/v1{format.path}", exchange.query, anthropic=anthropic)
                return await self._lookups.serve(exchange, route, format, Caller(url, headers, scope))
            return await self._remembering.serve(exchange, route, Caller(url, headers, scope))
        reply = await self._upstream.open(exchange.method, url, headers, await exchange.unread_body())
        try:
            await relay_watched(exchange, reply, None, known_format=False)
        finally:
            await reply.close()

    async def _fail(self, exchange: Exchange, refusal: Refusal, anthropic: bool) -> None:
        if refusal.status > 500:
            log.warning("%s", refusal)
        if exchange.status is None:
            await exchange.refuse(refusal, anthropic=anthropic)
        else:
            self._metrics.broken.inc()  # left unfinished, so that it cannot pass for a whole reply


def _refusal_for(error: Exception) -> Refusal:
    if isinstance(error, BudgetError):
        return Refusal(400, "context_length_exceeded", str(error))
    if isinstance(error, InputError):
        return Refusal(400, "invalid_request", str(error))
    return error if isinstance(error, Refusal) else _bug(error)


def _bug(error: Exception) -> Refusal:
    """Logs where it happened, but not its message, which may quote the request."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("A request failed with %s:\n%s", type(error).__name__, frames)
    return Refusal(500, "internal_error", "The proxy failed. Its log says where.")
