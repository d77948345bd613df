"""Prints what each setting of `recall=` finds, and what it costs in provider caches.

python -m benchmarks.recall.trade --data DIR
"""

import argparse
import json
from functools import partial
from pathlib import Path
from statistics import fmean

from conversation_memory import Memory

from ..speed.prompts import CACHED_PRICES, against_whole_history, bills_of, repeated_tokens
from ..speed.systems import Ours
from ..speed.table import Table
from ..speed.workload import BUDGET, Workload, size
from .__main__ import SETS, scores_of, with_memory

SETTINGS = (True, 1500, 500, False)
ASKED = ("locomo", "realtalk", "beam_100k")
REPLAYED = ("founders_talk", "realtalk", "beam_100k")
MOST_MESSAGES = 500
COSTED_TURNS = 400


def replay(file, recall):
    """Of the requests past the budget: the share that repeats the one before, and their mean size."""
    sizes, repeated = [], 0
    for row in file.read_text("utf-8").splitlines():
        said = json.loads(row)["messages"][:MOST_MESSAGES]
        messages = [{"role": message["role"], "content": message["content"]} for message in said]
        memory, previous = Memory(budget=BUDGET, recall=recall), []
        for end in (end for end, message in enumerate(messages, 1) if message["role"] == "user"):
            sent = memory.prepare(messages[:end]).messages
            if sent != messages[:end]:
                sizes.append(size(sent))
                repeated += repeated_tokens(previous, sent)
            previous = sent
    return f"{repeated / sum(sizes):.0%} of {fmean(sizes):,.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    table = Table(f"Budget {BUDGET:,}", ["`recall=`", *map(str, SETTINGS)])
    for name in ASKED:
        cases = list(SETS[name](data, fields=["name", "time"]))
        arms = (partial(with_memory, recall=recall) for recall in SETTINGS)
        means = (fmean(score for case in cases for score in scores_of(case, arm, BUDGET)) for arm in arms)
        table.add(f"Evidence in the prompt, {name}", *(f"{mean:.2f}" for mean in means))
    for name in REPLAYED:
        file = data / "conversations" / f"{name}.jsonl"
        table.add(f"Cacheable share of the mean prompt, {name}", *(replay(file, each) for each in SETTINGS))
    workload = Workload.read(data)
    messages = workload.conversation(COSTED_TURNS, "cost")
    bills = (bills_of(type("Set", (Ours,), {"recall": recall}), workload, messages) for recall in SETTINGS)
    evens = (against_whole_history(each, messages, CACHED_PRICES[0])[1] for each in bills)
    table.add("Cheaper than the whole history from, tokens", *evens)
    print(table)


if __name__ == "__main__":
    main()
