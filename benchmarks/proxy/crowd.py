"""How long one client waits while others bring long histories that the proxy has never seen."""

import asyncio
import json
import time
from dataclasses import dataclass

from .latency import Conversations
from .wire import connect

COLD_CLIENTS, COLD_TURNS, WARM_TURNS = 6, 2000, 100
_IDLE_REQUESTS, _PAUSE = 30, 0.1


@dataclass
class Waits:
    """In milliseconds."""

    idle: list[float]
    crowded: list[float]
    cold: list[float]


async def measure_crowd(port: int, conversation: Conversations) -> Waits:
    """The warm client's conversation grows by a turn with each request, so it also evicts."""
    history, turn = conversation(WARM_TURNS + 1000, "warm"), WARM_TURNS
    long_ones = [_body(conversation(COLD_TURNS, f"cold {n}")[:-1]) for n in range(COLD_CLIENTS)]

    async def timed(body: bytes) -> float:
        async with connect(port) as connection:
            start = time.perf_counter()
            await connection.post("/chat/completions", body)
            return (time.perf_counter() - start) * 1000

    async def next_turn() -> float:
        nonlocal turn
        turn += 1
        await asyncio.sleep(_PAUSE)
        return await timed(_body(history[: 2 * turn - 1]))

    await next_turn()
    idle = [await next_turn() for _ in range(_IDLE_REQUESTS)]
    cold, crowded = asyncio.gather(*map(timed, long_ones)), []
    while not cold.done():
        crowded.append(await next_turn())
    return Waits(idle, crowded, await cold)


def _body(messages: list[dict[str, str]]) -> bytes:
    return json.dumps({"model": "gpt-4o", "messages": messages}).encode()
