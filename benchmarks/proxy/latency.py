"""Each request goes to the upstream both directly and through the proxy, in alternating order."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from .wire import connect

TURNS = 100
FIELDS = {"/chat/completions": "messages", "/responses": "input", "/messages": "messages"}

Conversations = Callable[[int, str], list[dict[str, str]]]


@dataclass
class Timings:
    """In milliseconds."""

    direct: list[float] = field(default_factory=list)
    added: list[float] = field(default_factory=list)
    first_sight: list[float] = field(default_factory=list)
    cpu: list[float] = field(default_factory=list)


def cpu_ms(pid: int) -> float:
    """All threads of a process, ended ones too, by the clock that Linux keeps for it; elsewhere NaN."""
    return time.clock_gettime(~pid << 3 | 2) * 1000 if Path("/proc/self/stat").exists() else float("nan")


async def measure(
    upstream_port: int, port: int, pid: int, path: str, conversation: Conversations, count: int
) -> Timings:
    """Conversations are first seen at 90 turns and then grow to 110, so evictions come as they would."""
    timings = Timings()
    async with connect(upstream_port) as direct, connect(port) as proxied:
        for number in range(count):
            messages = conversation(TURNS + 10, f"{path} {number}")
            for turn in range(TURNS - 10, TURNS + 11):
                body = {"model": "gpt-4o", "max_tokens": 100, FIELDS[path]: messages[: 2 * turn - 1]}
                data, took, cpu = json.dumps(body).encode(), {}, cpu_ms(pid)
                for connection in (direct, proxied) if turn % 2 else (proxied, direct):
                    start = time.perf_counter()
                    await connection.post(path, data)
                    took[connection] = (time.perf_counter() - start) * 1000
                if turn == TURNS - 10:
                    timings.first_sight.append(took[proxied] - took[direct])
                else:
                    timings.direct.append(took[direct])
                    timings.added.append(took[proxied] - took[direct])
                    timings.cpu.append(cpu_ms(pid) - cpu)
    return timings
