"""What one turn costs in a conversation of 100 turns, and in one of 10,000.

python -m benchmarks.append [--store URL]
"""

import argparse
import secrets
import statistics
import tempfile
import time
from pathlib import Path

from conversation_memory import Memory

SIZES = (100, 10_000)
ANSWER = "We ordered the usual stock from the same supplier, and most of it came on time for order {n}."


def turns(count):
    for n in range(count):
        yield {"role": "user", "content": "And what happened the week after that?"}
        yield {"role": "assistant", "content": ANSWER.format(n=n)}


def measure(work, subjects, repeats):
    """Median CPU and wall milliseconds for each subject. They take turns, so that load falls on all alike."""
    samples = [[] for _ in subjects]
    for n in range(repeats):
        for subject, times in zip(subjects, samples, strict=True):
            cpu, wall = time.process_time(), time.perf_counter()
            work(subject, n)
            times.append((time.process_time() - cpu, time.perf_counter() - wall))
    return [[1000 * statistics.median(column) for column in zip(*times, strict=True)] for times in samples]


def append(interview, n):
    interview.append({"role": ("user", "assistant")[n % 2], "content": ANSWER.format(n=n)}, key=f"key {n}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", help="the default is a SQLite file for each size")
    parser.add_argument("--repeats", type=int, default=60)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        interviews = []
        try:
            for size in SIZES:
                memory = Memory(
                    budget=2000, store=options.store or Path(folder, f"{size}.db"), condenser="rules"
                )
                name = f"benchmark-{secrets.token_hex(4)}"
                interviews.append(memory.conversation(name, model=lambda _: ANSWER.format(n=0)))
                interviews[-1].extend(turns(size))
            for name, work in (("append", append), ("ask", lambda interview, _: interview.ask("And then?"))):
                small, large = measure(work, interviews, options.repeats)
                for clock, few, many in zip(("CPU", "wall"), small, large, strict=True):
                    costs = f"{few:.2f} ms at {SIZES[0]} turns, {many:.2f} ms at {SIZES[1]:,}"
                    print(f"{name}, {clock}: {costs}; ratio {many / few:.2f}")
        finally:
            for interview in interviews:
                interview.erase()


if __name__ == "__main__":
    main()
