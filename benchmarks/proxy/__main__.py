"""Measures the latency that `serve` adds, and holds 200 streams open through it. Prints Markdown tables."""

import argparse
import asyncio
import os
import sys
import time
from pathlib import Path
from statistics import mean, median, quantiles

from benchmarks.speed.table import Table, figure
from benchmarks.speed.workload import Workload
from tests.proxy.support import proxy_process
from tests.support.conversations import filler

from .crowd import COLD_CLIENTS, COLD_TURNS, measure_crowd
from .latency import FIELDS, TURNS, Conversations, cpu_ms, measure
from .load import hold_streams
from .upstream import mock_upstream

CHAT = ["/chat/completions"]
SETUPS = {
    "--budget 8000": list(FIELDS),
    "--budget 8000 --no-recall": CHAT,
    "--budget 100000": CHAT,  # the history fits
}
STREAMS, ROUNDS, EVENTS, LOAD_TURNS = 200, 3, 40, 40


async def latency(conversation: Conversations, count: int) -> Table:
    columns = ["Direct", "Added, median", "Added, p95", "CPU, median", "CPU, mean", "First sight"]
    table = Table(f"Milliseconds at {TURNS} turns, {count * 20} requests a row", ["Route", "Flags", *columns])
    async with mock_upstream() as upstream:
        for flags, paths in SETUPS.items():
            with proxy_process(upstream.url, *flags.split()) as proxy:
                for path in paths:
                    times = await measure(
                        upstream.port, proxy.port, proxy.process.pid, path, conversation, count
                    )
                    added = median(times.added)
                    figures = [median(times.direct), added, quantiles(times.added, n=20)[-1]]
                    figures += [median(times.cpu), mean(times.cpu), median(times.first_sight)]
                    table.add(f"`{path}`", f"`{flags}`", *map(figure, figures))
    return table


async def crowd(conversation: Conversations) -> Table:
    async with mock_upstream() as upstream:
        with proxy_process(upstream.url, "--budget", 8000) as proxy:
            waits = await measure_crowd(proxy.port, conversation)
    cells = {
        "Idle, median": median(waits.idle),
        "Idle, worst": max(waits.idle),
        "Crowded, median": median(waits.crowded),
        "Crowded, worst": max(waits.crowded),
        "Worst over idle median": max(waits.crowded) / median(waits.idle),
        "First long one": min(waits.cold),
        "Last long one": max(waits.cold),
    }
    table = Table(f"Milliseconds beside {COLD_CLIENTS} new histories of {COLD_TURNS} turns", list(cells))
    table.add(*map(figure, cells.values()))
    return table


async def load() -> tuple[Table, bool]:
    async with mock_upstream() as upstream:
        with proxy_process(upstream.url, "--budget", 1500) as proxy:
            start, cpu = time.monotonic(), cpu_ms(proxy.process.pid)
            result = await hold_streams(
                upstream, proxy.port, streams=STREAMS, rounds=ROUNDS, turns=LOAD_TURNS, events=EVENTS
            )
            seconds, cpu = time.monotonic() - start, cpu_ms(proxy.process.pid) - cpu
    cells = {
        "Open at once": result.most_open,
        "Completed": result.completed,
        "With notes": result.with_memory,
        "Condenser calls": result.condenser_calls,
        "Errors": result.errors,
        "Crossings": result.crossings,
        "Seconds": figure(seconds),
        "Proxy's CPU seconds": figure(cpu / 1000),
    }
    table = Table(f"{STREAMS} conversations, {ROUNDS} streams of {EVENTS} events each", list(cells))
    table.add(*cells.values())
    return table, result.most_open == STREAMS and not result.errors and not result.crossings


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.proxy", description=__doc__)
    parser.add_argument(
        "--data", type=Path, help="holds conversations/founders_talk.jsonl; else text is made up"
    )
    parser.add_argument("--only", choices=["latency", "crowd", "load"])
    parser.add_argument("--conversations", type=int, default=8, help="for each row of latencies")
    args = parser.parse_args()
    os.environ.setdefault("TIKTOKEN_CACHE_DIR", str(Path(__file__).parents[2] / ".cache" / "tiktoken"))
    try:
        conversation = Workload.read(args.data).conversation if args.data else filler
    except OSError as error:
        parser.error(f"cannot read {error.filename}: {error.strerror}")
    if args.only in (None, "latency"):
        print(asyncio.run(latency(conversation, args.conversations)), end="\n\n", flush=True)
    if args.only in (None, "crowd"):
        print(asyncio.run(crowd(conversation)), end="\n\n", flush=True)
    if args.only in (None, "load"):
        table, passed = asyncio.run(load())
        print(table)
        sys.exit(0 if passed else "The load was not held.")


if __name__ == "__main__":
    main()
