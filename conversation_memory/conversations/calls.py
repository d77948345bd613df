"""Calls a model for a whole reply or a stream, whichever it gives by nature.

A stream's first piece is fetched before it is handed on, since that is when a provider refuses a prompt as
too long, and the engine can still send a shorter one.
"""

import asyncio
import inspect
from collections.abc import AsyncGenerator, AsyncIterable, Generator, Iterable, Mapping
from typing import Any

from ..errors import InputError
from ..formats.base import Wire
from ..llm.replies import joined
from ..runtime.flow import Model, not_async
from ..runtime.models import chat_client_of

_END = object()


def whole(model: Model, messages: list[Wire]) -> str:
    return joined(_pieces(not_async(model(messages))))


async def awhole(model: Model, messages: list[Wire]) -> str:
    client = chat_client_of(model)
    return joined([piece async for piece in _apieces(client.acall if client else model, messages)])


def streamed(model: Model, messages: list[Wire]) -> tuple[str, Generator[str, None, None]]:
    client = chat_client_of(model)
    pieces = _pieces(not_async((client.stream if client else model)(messages)))
    return next(pieces, ""), pieces


async def astreamed(model: Model, messages: list[Wire]) -> tuple[str, AsyncGenerator[str, None]]:
    client = chat_client_of(model)
    pieces = _apieces(client.astream if client else model, messages)
    return await anext(pieces, ""), pieces


def _pieces(reply: object) -> Generator[str, None, None]:
    try:
        whole_reply = isinstance(reply, str | Mapping)
        yield from map(_text, reply if isinstance(reply, Iterable) and not whole_reply else [reply])
    finally:
        if inspect.isgenerator(reply):
            reply.close()


async def _apieces(model: Model, messages: list[Wire]) -> AsyncGenerator[str, None]:
    # Whether a model is async shows only in what it returns, so it is called where it may block.
    certain = inspect.iscoroutinefunction(model) or inspect.isasyncgenfunction(model)
    reply: Any = model(messages) if certain else await asyncio.to_thread(model, messages)
    if inspect.isawaitable(reply):
        reply = await reply
    if isinstance(reply, str):
        yield reply
    elif isinstance(reply, AsyncIterable):
        try:
            async for piece in reply:
                yield _text(piece)
        finally:
            if inspect.isasyncgen(reply):
                await reply.aclose()
    else:
        pieces = _pieces(reply)
        while (piece := await asyncio.to_thread(next, pieces, _END)) is not _END:
            yield _text(piece)


def _text(piece: object) -> str:
    if not isinstance(piece, str):
        raise InputError(
            f"A model must return a string or an iterator of strings, not {type(piece).__name__}."
        )
    return piece
