"""Measures speed, cost and behaviour under faults, beside other libraries, and prints Markdown tables."""

import argparse
import logging
import os
import platform
import sys
import time
import warnings
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from . import calls, condenser, faults, page, prompts, scaling
from .workload import Workload

SECTIONS = {
    "calls": calls.calls,
    "first-sight": scaling.first_sight,
    "growth": scaling.growth,
    "caches": scaling.caches,
    "prefix": prompts.prefix,
    "condenser": condenser.condenser,
    "cost": prompts.cost,
    "import": scaling.import_time,
    "faults": faults.faults,
    "inspector": page.inspector,
}
PEER_PACKAGES = ("langchain", "langchain-core", "langmem", "llama-index-core")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds conversations/founders_talk.jsonl")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS), help="these sections")
    parser.add_argument("--no-peers", action="store_true", help="leave out the other libraries")
    parser.add_argument("--release", type=Path, help="a checkout whose inspector is timed beside this one")
    args = parser.parse_args(arguments)
    if args.release and not (args.release / "conversation_memory").is_dir():
        parser.error(f"{args.release} is no checkout of this project")
    sections = SECTIONS | {"inspector": partial(page.inspector, release=args.release)}
    os.environ.update(LANGSMITH_TRACING="false", LANGCHAIN_TRACING_V2="false")
    os.environ.setdefault("TIKTOKEN_CACHE_DIR", str(Path(__file__).parents[2] / ".cache" / "tiktoken"))
    try:
        packages = ("openai", "tiktoken", *(() if args.no_peers else PEER_PACKAGES))
        versions = ", ".join(f"{name} {version(name)}" for name in packages)
        workload = Workload.read(args.data)
    except PackageNotFoundError as error:
        parser.error(f"{error.name} is missing: install the dependency group `benchmark`, or pass --no-peers")
    except OSError as error:
        parser.error(f"cannot read {error.filename}: {error.strerror}")
    peers = []
    if not args.no_peers:
        from .peers import PEERS as peers
    # The faults are provoked on purpose, and the tables say what came of them.
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    print(f"Python {platform.python_version()}, {versions}.\n")
    for name in args.only:
        start, cpu = time.monotonic(), _cpu_seconds()
        for table in sections[name](workload, peers):
            print(table, end="\n\n", flush=True)
        print(
            f"{name} took {time.monotonic() - start:.0f} s, {_cpu_seconds() - cpu:.0f} s of CPU",
            file=sys.stderr,
        )


def _cpu_seconds() -> float:
    return sum(os.times()[:4])  # this process and its children


if __name__ == "__main__":
    main()
