"""How often the interviewer hears what a participant wants, with a model and with phrases alone.

    python -m benchmarks.intents intents.jsonl --recorded FOLDER --half held-out

A row has a `question`, a participant's `reply` and its `intent`: answer, stop, delete, skip or explain. Each
is put to an `Interviewer`, and what that does next is the verdict.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from benchmarks.recorded import Recorded
from conversation_memory import ChatClient, Interviewer, Memory
from conversation_memory.interviews.guide import Guide, Question

HALVES = {"development": (0,), "held-out": (1,), "both": (0, 1)}


def half_of(rows, half):
    """Rows of one intent and kind of language go to the two halves in turn."""
    seen = Counter()
    for row in rows:
        kind = row["intent"], row["lang"] == "en"
        seen[kind] += 1
        if sum((seen[kind], kind[1])) % 2 in HALVES[half]:
            yield row


def verdict(row, model):
    guide = Guide((Question(row["question"]), Question("…?")), skip_answered=False)
    conversation = Memory(budget=8000).conversation("p1")
    interviewer = Interviewer(guide, conversation, model=model, patience=600, on_failure=lambda error: None)
    interviewer.start()
    reply = interviewer.respond(row["reply"])
    if reply.status.startswith("confirm_"):
        return reply.status.removeprefix("confirm_")
    return {"skipped": "skip", "unanswered": "explain", "asked": "answer"}[interviewer.coverage()[0].outcome]


def report(name, rows, model, show_misses):
    verdicts = [(row, verdict(row, model)) for row in rows]
    if getattr(model, "missing", None):
        print(f"{name}: {len(model.missing)} replies are missing.")
        return
    print(name)
    for title, intents, english in (
        ("stop or delete, English", ("stop", "delete"), (True,)),
        ("stop or delete, other languages", ("stop", "delete"), (False,)),
        ("skip or explain", ("skip", "explain"), (True, False)),
        ("answers taken as answers", ("answer",), (True, False)),
    ):
        kept = [(row, got) for row, got in verdicts if row["intent"] in intents]
        right = [row["intent"] == got for row, got in kept if (row["lang"] == "en") in english]
        print(f"  {title}: {sum(right)} of {len(right)}")
    for row, got in verdicts if show_misses else ():
        if got != row["intent"]:
            print(f"  {row['intent']} taken for {got}: {row['reply']}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rows", type=Path)
    parser.add_argument("--half", choices=HALVES, default="held-out")
    parser.add_argument("--recorded", type=Path, help="A folder of a model's recorded replies.")
    parser.add_argument("--base-url")
    parser.add_argument("--model")
    parser.add_argument("--misses", action="store_true")
    args = parser.parse_args()
    rows = list(half_of(map(json.loads, args.rows.read_text("utf-8").splitlines()), args.half))
    report("Phrases alone", rows, None, args.misses)
    client = ChatClient(args.base_url, args.model, max_tokens=150, temperature=0) if args.base_url else None
    if model := Recorded(args.recorded, client) if args.recorded else client:
        report("With the model", rows, model, args.misses)


if __name__ == "__main__":
    main()
