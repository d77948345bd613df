"""First sight of a long history, growth with its length, the caches' bounds, and import time."""

import gc
import mmap
import multiprocessing
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from conversation_memory import Memory
from conversation_memory.runtime import tracks

from .systems import System
from .table import Table, figure
from .workload import BUDGET, MODEL, Message, Workload, tokens

FIRST_SIGHT_TURNS = 10_000
GROWTH_TURNS = (1000, 10_000, 100_000)

_LATER_TURNS = 30
_SERVED_TURNS = 120
_PEER_IMPORTS = ("langchain.agents.middleware", "langmem.short_term", "llama_index.core.memory")


def first_sight(workload: Workload, peers: list[type[System]]) -> Iterator[Table]:
    _warm_up(workload)
    histories = (workload.conversation(FIRST_SIGHT_TURNS, ("first sight", run))[:-1] for run in range(3))
    runs = [
        (_time_counting(history), _time_first_sight(Memory(budget=BUDGET), history)) for history in histories
    ]
    counting, ours = sorted(runs, key=lambda run: run[1] / run[0])[1]
    table = Table(
        f"First sight of {FIRST_SIGHT_TURNS:,} turns, CPU s, the middle of three runs",
        ["tiktoken counts them", "`prepare`", "Ratio"],
    )
    table.add(f"{counting:.2f}", f"{ours:.2f}", f"**{ours / counting:.1f}**")
    yield table


def growth(workload: Workload, peers: list[type[System]]) -> Iterator[Table]:
    runs = [_in_new_process(_grow, workload, turns) for turns in GROWTH_TURNS]
    table = Table(
        "Growth, per 1,000 turns of history",
        ["Turns of history", *(f"{turns:,}" for turns in GROWTH_TURNS)],
    )
    names = ("First sight, CPU ms", "Each later turn, CPU ms", "Resident memory, MB")
    for name, totals in zip(names, zip(*runs, strict=True), strict=True):
        rates = [1000 * total / turns for total, turns in zip(totals, GROWTH_TURNS, strict=True)]
        table.add(name, *map(figure, rates))
    yield table


def caches(workload: Workload, peers: list[type[System]]) -> Iterator[Table]:
    table = Table(
        f"One `Memory` that has served twice what it holds, with a bound of {tracks.MOST_BYTES / 1e6:.0f} MB",
        ["Text", "Conversations served", "Held", "Resident memory added, MB"],
    )
    for kind in TEXTS:
        served, held, megabytes = _in_new_process(_serve_many, workload, kind)
        table.add(kind, served, held, figure(megabytes))
    yield table


def import_time(workload: Workload, peers: list[type[System]]) -> Iterator[Table]:
    table = Table("Import in a new process, s", ["Module", "Elapsed", "CPU"])
    with TemporaryDirectory() as bytecode:
        for module in ("conversation_memory", *(_PEER_IMPORTS if peers else ())):
            ours = module not in _PEER_IMPORTS
            _time_import(module, bytecode)  # compiles it, as installing with pip does
            runs = [_time_import(module, bytecode) for _ in range(5 if ours else 1)]
            elapsed, cpu = map(median, zip(*runs, strict=True))
            table.add(f"`{module}`", f"{elapsed:.2f}", f"{cpu:.2f}")
    yield table


def _time_import(module: str, bytecode: str) -> tuple[float, ...]:
    program = (
        "from time import perf_counter as wall, process_time as cpu; a, b = wall(), cpu(); "
        f"import {module}; print(wall() - a, cpu() - b)"
    )
    variables = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": bytecode}
    return tuple(map(float, subprocess.check_output([sys.executable, "-c", program], env=variables).split()))


def _in_new_process(function: Callable[..., Any], *arguments: object) -> Any:
    """Memory that an earlier section freed would hide what this one takes."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _grow(workload: Workload, turns: int) -> tuple[float, float, float]:
    _warm_up(workload)
    messages = workload.conversation(turns + _LATER_TURNS, ("growth", turns))
    history, memory = messages[: 2 * turns - 1], Memory(budget=BUDGET)
    before = _resident_megabytes()
    first = _time_first_sight(memory, history)
    start = time.process_time()
    for _ in range(_LATER_TURNS):
        history += messages[len(history) : len(history) + 2]
        memory.prepare(history, model=MODEL)
    later = (time.process_time() - start) / _LATER_TURNS
    return 1000 * first, 1000 * later, _resident_megabytes() - before


def _serve_many(workload: Workload, kind: str) -> tuple[int, int, float]:
    _warm_up(workload)
    memory, before, served = Memory(budget=BUDGET), _resident_megabytes(), 0
    while served <= 2 * len(memory._engine.tracks):
        messages = TEXTS[kind](workload, random.Random(served))
        for end in (len(messages) // 2, len(messages)):
            memory.prepare([*messages[:end], {"role": "user", "content": "Go on."}], model=MODEL)
        served += 1
    return served, len(memory._engine.tracks), _resident_megabytes() - before


def _turns(say: Callable[[], str]) -> list[Message]:
    return [
        {"role": role, "content": say()[:length]}
        for _ in range(_SERVED_TURNS)
        for role, length in (("user", 30), ("assistant", None))
    ]


def _table(rng: random.Random) -> str:
    rows = (
        f"| {rng.randrange(10**6)} | {rng.random() * 1e4:.2f} | k{rng.randrange(10**5):x} |"
        for _ in range(20)
    )
    return "\n".join(["| id | sum | code |", "|---|---|---|", *rows])


def _chinese(rng: random.Random) -> str:
    """Not real words, but 3,000 characters that recur as unevenly as real ones do."""
    return "".join("。" if at % 20 == 19 else chr(0x4E00 + int(3000 ** rng.random())) for at in range(160))


TEXTS: dict[str, Callable[[Workload, random.Random], list[Message]]] = {
    "Speech": lambda workload, rng: workload.conversation(_SERVED_TURNS, rng.random()),
    "Tables": lambda _, rng: _turns(lambda: _table(rng)),
    "Chinese": lambda _, rng: _turns(lambda: _chinese(rng)),
}


def _resident_megabytes() -> float:
    """Linux only."""
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE / 1e6


def _warm_up(workload: Workload) -> None:
    """Loads the vocabulary and the word lists, which happens once in a process."""
    Memory(budget=BUDGET).prepare(workload.conversation(100, "warm-up")[:-1], model=MODEL)


def _time_counting(history: list[Message]) -> float:
    start = time.process_time()
    for message in history:
        tokens(message["content"])
    return time.process_time() - start


def _time_first_sight(memory: Memory, history: list[Message]) -> float:
    gc.collect()
    start = time.process_time()
    memory.prepare(history, model=MODEL)
    return time.process_time() - start
