"""Prints the identifiers that an agent's next call used and its prompt lacked, beside two baselines.

python -m benchmarks.agents --data DIR [--development] [--prompts DIR]
"""

import argparse
import json
import re
from collections import Counter
from pathlib import Path

from conversation_memory import Memory

from ..speed import workload
from ..speed.prompts import repeated_tokens
from ..speed.table import Table
from .baselines import size, texts_of, truncated, with_placeholders

BUDGETS = (4000, 8000)
WORD = re.compile(r"\w[\w./-]{2,}\w")
UNLIKE_PROSE = re.compile(r"[\d_./]|[a-z][A-Z]")


def strings_in(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)
    else:
        yield str(value)


def arguments_of(message):
    calls = message.get("tool_calls", ())
    return [text for call in calls for text in strings_in(json.loads(call["function"]["arguments"]))]


def identifiers(texts):
    return {word for text in texts for word in WORD.findall(text) if UNLIKE_PROSE.search(word)}


def readable(messages):
    """Call ids are left out, and arguments are unescaped if they are still JSON."""

    def arguments(message):
        try:
            return arguments_of(message)
        except ValueError:
            return texts_of(message)

    return "\n".join(text for one in messages for text in (one.get("content") or "", *arguments(one)))


def remembered(budget):
    memory = Memory(budget=budget, condenser="rules")
    return lambda history, _: memory.prepare(history, model="gpt-4o").messages


def replay(run, arm, budget, prompts=None):
    tally, previous, messages = Counter(), [], run["messages"]
    for end in (at for at, one in enumerate(messages) if one["role"] == "assistant"):
        history = messages[:end]
        sent = arm(history, budget)
        if size(history) + 3 > budget:
            assert size(sent) + 3 <= budget
            text, repeated = workload.size(sent), repeated_tokens(previous, sent)
            tally.update(steps=1, sent=size(sent), text=text, repeated=repeated)
            if history[-1]["role"] == "tool":
                tally.update(looped=text, repeated_in_loop=repeated)
            earlier, prompt, texts = readable(history), readable(sent), arguments_of(messages[end])
            for kind, some in (("short", [text for text in texts if "\n" not in text]), ("all", texts)):
                needed = [word for word in identifiers(some) if word in earlier]
                tally.update({kind: len(needed), f"{kind} missed": sum(one not in prompt for one in needed)})
            if prompts:
                file = prompts / f"{run['id']}-{budget}-{end}.json"
                file.write_text(json.dumps([*sent, messages[end]], indent=1, ensure_ascii=False), "utf-8")
        previous = sent
    return tally


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.agents", description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--development", action="store_true", help="use the half that is not held out")
    parser.add_argument("--prompts", type=Path, help="a folder for memory's prompts, each with its reply")
    args = parser.parse_args()
    if args.prompts:
        args.prompts.mkdir(parents=True, exist_ok=True)
    rows = (args.data / "conversations" / "agent_runs.jsonl").read_text("utf-8").splitlines()
    runs = list(map(json.loads, rows[not args.development :: 2]))
    for budget in BUDGETS:
        tallies = [
            *(
                sum((replay(run, arm, budget) for run in runs), Counter())
                for arm in (truncated, with_placeholders)
            ),
            sum((replay(run, remembered(budget), budget, args.prompts) for run in runs), Counter()),
        ]
        first = tallies[0]
        table = Table(
            f"Budget {budget:,}: {first['steps']} steps", ["", "Truncation", "Placeholders", "Memory"]
        )
        table.add(
            f"Missed of {first['short']} in one-line arguments",
            *(str(one["short missed"]) for one in tallies),
        )
        table.add(f"Missed of {first['all']} in all arguments", *(str(one["all missed"]) for one in tallies))
        table.add(
            "Prefix reused after a tool's result",
            *(f"{one['repeated_in_loop'] / one['looped']:.0%}" for one in tallies),
        )
        table.add("Prefix reused at any step", *(f"{one['repeated'] / one['text']:.0%}" for one in tallies))
        table.add("Mean prompt, tokens", *(f"{one['sent'] / one['steps']:,.0f}" for one in tallies))
        print(table)


if __name__ == "__main__":
    main()
