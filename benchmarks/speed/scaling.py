"""First sight of a long history, growth with its length, the caches' bounds, and import time."""

import gc
import time
from collections.abc import Iterator

from conversation_memory import Memory

from .systems import System
from .table import Table, verdict
from .workload import BUDGET, MODEL, Message, Workload, tokens

FIRST_SIGHT_TURNS = 10_000
FIRST_SIGHT_TARGET = 3


def first_sight(workload: Workload, peers: list[type[System]]) -> Iterator[Table]:
    _warm_up(workload)
    histories = (workload.conversation(FIRST_SIGHT_TURNS, ("first sight", run))[:-1] for run in range(3))
    runs = [
        (_time_counting(history), _time_first_sight(Memory(budget=BUDGET), history)) for history in histories
    ]
    counting, ours = sorted(runs, key=lambda run: run[1] / run[0])[1]
    table = Table(
        f"First sight of {FIRST_SIGHT_TURNS:,} turns, CPU s, the middle of three runs",
        ["tiktoken counts them", "`prepare`", "Ratio", "Target"],
    )
    target = verdict(f"at most {FIRST_SIGHT_TARGET}", ours <= FIRST_SIGHT_TARGET * counting)
    table.add(f"{counting:.2f}", f"{ours:.2f}", f"**{ours / counting:.2f}**", target)
    yield table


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
