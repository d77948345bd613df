"""Saves the requests that real conversations give, or compares them with those saved before a change.

python -m benchmarks.requests --data DIR --save FILE
python -m benchmarks.requests --data DIR --compare FILE

The file holds the conversations' words, so keep it out of the repository.
"""

import argparse
import difflib
import itertools
import json
import re
import sys
from pathlib import Path

from conversation_memory import BudgetError, Memory

SETS = ("founders_talk", "research_interviews", "locomo", "realtalk", "beam_100k")
BUDGETS = (2000, 8000)
MOST_MESSAGES = 160  # of one conversation


def requests(data):
    for name, budget in itertools.product(SETS, BUDGETS):
        with (data / "conversations" / f"{name}.jsonl").open(encoding="utf-8") as rows:
            conversation = json.loads(next(rows))["messages"][:MOST_MESSAGES]
        history = [{key: value for key, value in message.items() if key != "id"} for message in conversation]
        memory = Memory(budget=budget, condenser=_without_fillers, background=False)
        for end, message in enumerate(history, 1):
            if message["role"] == "user":
                try:
                    sent = memory.prepare(history[:end]).messages
                except BudgetError as error:
                    sent = str(error)
                yield (
                    f"{name}, budget {budget}, message {end}",
                    json.dumps(sent, indent=1, ensure_ascii=False),
                )


def _without_fillers(prompt):
    return re.sub(r"\b(?:[Uu][mh]|you know|basically|really),? ", "", prompt[-1]["content"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--save", type=Path)
    action.add_argument("--compare", type=Path)
    args = parser.parse_args()
    now = dict(requests(args.data))
    if args.save:
        args.save.write_text(json.dumps(now), "utf-8")
        return
    before = json.loads(args.compare.read_text("utf-8"))
    changed = [name for name in now if now[name] != before.get(name)]
    print(f"{len(changed)} of {len(now)} requests differ.")
    if changed:
        old, new = (run.get(changed[0], "").replace("\\n", "\n").splitlines() for run in (before, now))
        sys.exit("\n".join(difflib.unified_diff(old, new, changed[0], "now", lineterm="", n=1)))


if __name__ == "__main__":
    main()
