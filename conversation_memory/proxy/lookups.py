"""The routes that never reach the upstream: `Memory`'s search, check and forget, within one key's caches."""

import asyncio
import copy
from collections.abc import Iterable
from functools import partial
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.responses import Response

from ..core.rendering import Quote
from ..errors import InputError
from ..memory import Memory, engine_for
from ..runtime.flow import Flow, Wait, arun
from .bodies import parse, serialise
from .exchange import Exchange
from .headers import value_of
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

    def __init__(self, memory: Memory, max_body: int, salt: bytes) -> None:
        self._memory, self._max_body = memory, max_body
        self.siblings = Siblings(salt, lambda scope, messages: self._within(scope).forget(messages))

    async def serve(self, exchange: Exchange, route: Route, scope: str) -> None:
        raw = await exchange.read(self._max_body)
        body, size = parse(raw, value_of(exchange.headers, b"content-encoding"), self._max_body)
        asked = _checked(_BODIES[route], body)

        def flow() -> Flow[dict[str, Any]]:
            return (yield Wait(partial(self._answer, asked, scope), heavy=size > LARGE_BODY))  # type: ignore[no-any-return]

        answer = await arun(flow())
        if route == "forget":
            await asyncio.to_thread(self.siblings.tell, scope, asked.messages)
        await exchange.answer(Response(serialise(answer), media_type="application/json"))

    def _answer(self, asked: _Forget, scope: str) -> dict[str, Any]:
        memory = self._within(scope)
        if isinstance(asked, _Search):
            return {"quotes": _as_data(memory.search(asked.messages, asked.query, asked.limit))}
        if isinstance(asked, _Check):
            found = memory.check(asked.messages, asked.claim, asked.speaker)
            return {"status": found.status, "verbatim": found.verbatim, "quotes": _as_data(found.quotes)}
        memory.forget(asked.messages)
        return {"forgotten": True}

    def _within(self, scope: str) -> Memory:
        memory = copy.copy(self._memory)
        memory._engine = engine_for(self._memory, {}).within(scope)
        return memory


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
