"""The routes that never reach the upstream: `Memory`'s search, check and forget, within one key's caches."""

import asyncio
from collections.abc import Iterable
from functools import partial
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.responses import Response

from ..claims.checking import check
from ..core.rendering import Quote
from ..errors import InputError, StoreError
from ..formats import format_of
from ..recall.lookup import search
from ..runtime.engine import Engine
from ..runtime.flow import Flow, Wait, arun, run
from ..runtime.request import request_of
from .bodies import parse, serialise
from .exchange import Exchange
from .headers import value_of
from .refusals import Refusal
from .remembering import LARGE_BODY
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


_BODIES: dict[Route, type[_Forget]] = {"search": _Search, "check": _Check, "forget": _Forget}


class Lookups:
    """Serves the proxy's own routes. None of them calls a model."""

    def __init__(self, engine: Engine, max_body: int, salt: bytes) -> None:
        self._engine, self._max_body = engine, max_body
        self.siblings = Siblings(salt, self._forget)

    async def serve(self, exchange: Exchange, route: Route, scope: str) -> None:
        raw = await exchange.read(self._max_body)
        body, size = parse(raw, value_of(exchange.headers, b"content-encoding"), self._max_body)
        asked = _checked(_BODIES[route], body)
        if isinstance(asked, _Search | _Check):
            answer = await arun(self._look_up(asked, scope, heavy=size > LARGE_BODY))
        else:
            await asyncio.to_thread(self._forget_everywhere, scope, asked.messages)
            answer = {"forgotten": True}
        await exchange.answer(Response(serialise(answer), media_type="application/json"))

    def _look_up(self, asked: _Search | _Check, scope: str, *, heavy: bool) -> Flow[dict[str, Any]]:
        answer: dict[str, Any] = yield Wait(lambda: run(self._answer(asked, scope)), heavy)
        return answer

    def _answer(self, asked: _Search | _Check, scope: str) -> Flow[dict[str, Any]]:
        request = request_of(format_of(asked.messages), asked.messages, {}, scope=scope)
        if isinstance(asked, _Search):
            quotes = yield from self._engine.read(
                request, lambda log: search(log, asked.query, asked.limit, None)
            )
            return {"quotes": _as_data(quotes)}
        found = yield from self._engine.read(
            request, partial(check, claim=asked.claim, speaker=asked.speaker)
        )
        return {"status": found.status, "verbatim": found.verbatim, "quotes": _as_data(found.quotes)}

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
