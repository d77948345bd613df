"""The proxy's own routes: `Memory`'s search, check and forget, within one key's caches."""

import asyncio
from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.responses import Response

from ..core.rendering import Quote
from ..errors import InputError, ProviderError, StoreError
from ..formats import format_of
from ..formats.base import WireFormat
from ..formats.condenser import carried
from ..recall.lookup import search
from ..runtime import consulting
from ..runtime.engine import Engine
from ..runtime.flow import Flow, Wait, arun, run
from ..runtime.pointer import Pointer
from ..runtime.request import Request, request_of
from .bodies import parse, serialise
from .exchange import Exchange
from .headers import value_of
from .refusals import Refusal
from .remembering import LARGE_BODY, Caller, Remembering
from .routes import Route
from .siblings import Siblings

_QUOTE_FIELDS = ("turn", "speaker", "text", "original", "spans", "shortened", "time", "arguments")


class _Forget(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")
    messages: list[Any]


class _Search(_Forget):
    query: str
    limit: int = 5


class _Check(_Forget):
    claim: str
    speaker: str | None = None
    model: str | None = None


_BODIES: dict[Route, type[_Forget]] = {"search": _Search, "check": _Check, "forget": _Forget}


class Lookups:
    """Serves the proxy's own routes. Only a check that names a model reaches the upstream."""

    def __init__(self, engine: Engine, remembering: Remembering, max_body: int, salt: bytes) -> None:
        self._engine, self._remembering, self._max_body = engine, remembering, max_body
        self.siblings = Siblings(salt, self._forget)

    async def serve(self, exchange: Exchange, route: Route, format: WireFormat, caller: Caller) -> None:
        """`format` and the caller's URL are those in which a model would be asked."""
        raw = await exchange.read(self._max_body)
        body, size = parse(raw, value_of(exchange.headers, b"content-encoding"), self._max_body)
        settings = carried(body) if route == "check" and body.get("model") else {}
        asked = _checked(_BODIES[route], {name: body[name] for name in body if name not in settings})
        answer: dict[str, Any] = {"forgotten": True}
        if isinstance(asked, _Search | _Check):
            request = request_of(format_of(asked.messages), asked.messages, {}, scope=caller.scope)
            if size > LARGE_BODY:
                await arun(self._read_in_turn(request))
        if isinstance(asked, _Search):
            searching = partial(search, query=asked.query, limit=asked.limit, embed=None)
            answer = {"quotes": _as_data(await arun(self._engine.read(request, searching)))}
        elif isinstance(asked, _Check):
            pointer = await self._remembering.pointer(format, caller, settings) if settings else None
            answer = await self._check(request, asked, pointer)
        else:
            await asyncio.to_thread(self._forget_everywhere, caller.scope, asked.messages)
        await exchange.answer(Response(serialise(answer), media_type="application/json"))

    def _read_in_turn(self, request: Request) -> Flow[None]:
        """A long history that is new waits behind other such work, as it does on the routes with memory."""
        yield Wait(lambda: run(self._engine.read(request, lambda log: None)), heavy=True)

    async def _check(self, request: Request, asked: _Check, pointer: Pointer | None) -> dict[str, Any]:
        try:
            found = await arun(consulting.check(self._engine, request, asked.claim, asked.speaker, pointer))
        except ProviderError as error:
            raise Refusal(502, "upstream_failed", str(error)) from None
        return {
            "status": found.status,
            "verbatim": found.verbatim,
            "quotes": _as_data(found.quotes),
            "reading": found.reading and asdict(found.reading),
        }

    def _forget_everywhere(self, scope: str, messages: list[Any]) -> None:
        """One piece of work, which a caller who leaves cannot stop halfway."""
        try:
            self._forget(scope, messages)
        except StoreError:  # whose message may name the store's address
            self.siblings.tell(scope, messages)
            raise Refusal(503, "not_forgotten", "The store may still hold marks. Try again.") from None
        self.siblings.tell(scope, messages)

    def _forget(self, scope: str, messages: list[Any]) -> None:
        self._engine.forget(scope, format_of(messages), messages)


def _checked(shape: type[_Forget], body: dict[str, Any]) -> _Forget:
    try:
        return shape.model_validate(body)
    except ValidationError as error:
        fault = error.errors()[0]
        if (name := next(iter(fault["loc"]), None)) in shape.model_fields:
            raise InputError(f"{name}: {fault['msg']}.") from None
        raise InputError(f"This route takes only {', '.join(shape.model_fields)}.") from None


def _as_data(quotes: Iterable[Quote]) -> list[dict[str, Any]]:
    return [{name: getattr(quote, name) for name in _QUOTE_FIELDS} for quote in quotes]
