"""The inspector on a long conversation: the replay, the file, and the page in Chromium."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from conversation_memory import Memory

from .systems import System
from .table import Table, figure
from .workload import BUDGET, MODEL, Message, Workload

TURNS = 2000

# Reading a size makes the browser lay the page out, so that this is part of each time.
_TIMED_INPUT = """([id, values]) => values.map((value) => {
  const input = document.getElementById(id), start = performance.now();
  input.value = value;
  input.dispatchEvent(new Event("input"));
  document.body.offsetHeight;
  return performance.now() - start;
})"""


_WRITE = f"""import json, sys
from conversation_memory import Memory
Memory(budget={BUDGET}).inspect(json.load(sys.stdin), sys.argv[1], model={MODEL!r})"""


def inspector(workload: Workload, peers: list[type[System]], release: Path | None = None) -> Iterator[Table]:
    messages = workload.conversation(TURNS, "inspector")
    table = Table(f"The inspector at {TURNS:,} turns", ["Measure", "Figure"])
    with TemporaryDirectory() as folder:
        path = Path(folder) / "page.html"
        before = _written(release, messages, path) if release else {}
        for name, seconds in _written(Path(__file__).parents[2], messages, path).items():
            table.add(f"Writing the page, {name} s", figure(seconds))
            if before:
                table.add(f"The last release, {name} s", figure(before[name]))
                table.add(f"Ratio, {name}", f"{seconds / before[name]:.2f}")
        for row in _without_a_page(messages):
            table.add(*row)
        table.add("Conversation text, MB", figure(sum(len(m["content"].encode()) for m in messages) / 1e6))
        table.add("Page, MB", figure(path.stat().st_size / 1e6))
        for row in _in_browser(path):
            table.add(*row)
    yield table


def _written(checkout: Path, messages: list[Message], path: Path) -> dict[str, float]:
    """By the code of that checkout, in a new process."""
    start, cpu = time.perf_counter(), sum(os.times()[2:4])
    command, given = [sys.executable, "-c", _WRITE, str(path)], json.dumps(messages).encode()
    subprocess.run(command, input=given, cwd=checkout, check=True)
    return {"elapsed": time.perf_counter() - start, "CPU": sum(os.times()[2:4]) - cpu}


def _without_a_page(messages: list[Message]) -> Iterator[tuple[str, str]]:
    """The work that any replay has to do."""
    memory, start = Memory(budget=BUDGET), time.process_time()
    for end in range(1, len(messages), 2):
        memory.prepare(messages[:end], model=MODEL)
    prepared = time.process_time()
    memory.conflicts(messages)
    finished = time.process_time()
    yield "The same requests with no page, CPU s", figure(prepared - start)
    yield "Finding conflicts with no page, CPU s", figure(finished - prepared)


def _in_browser(path: Path) -> list[tuple[str, str]]:
    if not (chromium := shutil.which("chromium")):
        return [("In the browser", "not measured: Chromium is not installed")]
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(offline=True)
        page.goto(path.as_uri())
        opened = page.evaluate("document.body.offsetHeight, performance.now()")
        steps = page.evaluate(_TIMED_INPUT, ["slider", list(range(TURNS - 50, TURNS))])
        searches = page.evaluate(_TIMED_INPUT, ["search", ["the", "company", "$49", "open source", "2016"]])
    return [
        ("Opening it, ms", figure(opened)),
        ("One step, median ms", figure(median(steps))),
        ("One search, median ms", figure(median(searches))),
    ]
