"""How many of a real model's lines pass, and how many tokens they save, on notes from real interviews.

python -m benchmarks.condenser --data DIR --replies FILE [--base-url URL --model NAME] [--minutes N]

Replies are added to FILE, so a run can be resumed, and judged again without the model.
"""

import argparse
import json
import random
import time
from collections import Counter
from pathlib import Path

from conversation_memory import ChatClient
from conversation_memory.core.analysis import Analysis, Message
from conversation_memory.core.condensing import Job, jobs_for, judge, prompt_for, verdicts
from conversation_memory.core.log import Log
from conversation_memory.core.record import build_digest
from conversation_memory.core.shortening import holds
from conversation_memory.llm.counting import DEFAULT_ENCODING, VOCABULARIES
from conversation_memory.runtime.models import condenser_for
from conversation_memory.verifier import Verifier
from conversation_memory.verifier.spans import read

TUNING_INTERVIEWS = 2  # the prompt was tuned on the first ones, so they are left out
ROOM = 1500


def notes(data, count):
    """The notes that the record of each interview would send to the condenser, in a fixed random order."""
    jobs = []
    rows = (data / "conversations" / "founders_talk.jsonl").read_text("utf-8").split("\n")
    for row in filter(None, rows[TUNING_INTERVIEWS:]):
        history = Log()
        for said in json.loads(row)["messages"]:
            history.append(
                Message(said["role"], count(said["content"]), Analysis(said["content"]), said["name"])
            )
        jobs += jobs_for(
            build_digest(history, len(history.messages), ROOM, count, lambda _: None, frozenset())
        )
    random.Random(0).shuffle(jobs)
    return jobs


def saved_replies(path):
    return [json.loads(row) for row in path.read_text("utf-8").split("\n") if row] if path.exists() else []


def collect(args, count):
    done = {row["source"] for row in saved_replies(args.replies)}
    waiting = [job for job in notes(args.data, count) if job.speech.text not in done]
    ask = condenser_for(ChatClient(args.base_url, args.model, timeout=600)).model
    deadline = time.monotonic() + 60 * args.minutes
    for job in waiting[: max(0, args.notes - len(done))]:
        start = time.monotonic()
        if start > deadline:
            return
        reply = ask(prompt_for(job))
        row = {
            "source": job.speech.text,
            "note": job.note,
            "reply": reply,
            "seconds": time.monotonic() - start,
        }
        with args.replies.open("a", encoding="utf-8") as file:
            print(json.dumps(row), file=file)


def tokens_saved(job, lines, count):
    """By the lines that would take the place of the note's sentences."""
    saved = 0
    for line in lines:
        sentence = next(each for each in job.speech.sentences if each.span[1] > line[0][0])
        if sentence.text in job.note and holds(job.speech, line):
            saved += count(sentence.text) - count(read(job.speech.text, line))
    return saved


def shortest_passing(job):
    """What a perfect condenser could do, by a greedy search for runs of words whose deletion passes."""
    verifier, lines = Verifier(job.speech.text), []
    for sentence in job.speech.sentences:
        words, at = sentence.text.split(), 0
        while sentence.text in job.note and at < len(words):
            tries = (words[:at] + words[end:] for end in range(len(words), at, -1))
            shorter = next((line for line in tries if verifier.in_place(" ".join(line)).ok), None)
            words, at = (shorter, at) if shorter else (words, at + 1)
        if sentence.text in job.note:
            lines += judge(job, " ".join(words))[0]
    return lines


def report(rows, count):
    totals, reasons = Counter(), Counter()
    for row in rows:
        job = Job(1, Analysis(row["source"]), row["note"])
        judged = [verdict for _, verdict in verdicts(job, row["reply"])]
        lines = judge(job, row["reply"])[0]
        totals.update(
            lines=len(judged),
            accepted=sum(verdict.ok for verdict in judged),
            shortened=len(lines),
            tokens=count(job.note),
            written=count(row["reply"]),
            saved=tokens_saved(job, lines, count),
            ceiling=tokens_saved(job, shortest_passing(job), count),
        )
        reasons.update(verdict.reasons[0] for verdict in judged if not verdict.ok)
    tokens = totals["tokens"]
    seconds = sum(row["seconds"] for row in rows) / len(rows)
    print(f"{len(rows)} notes, {tokens:,} tokens, {seconds:.1f} s a note")
    accepted, written = totals["accepted"], totals["lines"]
    print(f"lines accepted: {accepted}/{written} ({accepted / written:.0%})")
    print(f"accepted, shorter, and keeping every figure and name: {totals['shortened']}")
    print(f"tokens saved: {totals['saved'] / tokens:.1%}")
    print(f"  if every reply were believed: {1 - totals['written'] / tokens:.1%}")
    print(f"  by a greedy search for the shortest lines that pass: {totals['ceiling'] / tokens:.1%}")
    for reason, times in reasons.most_common():
        print(f"{times:4} {reason}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--replies", type=Path, required=True)
    parser.add_argument("--base-url")
    parser.add_argument("--model")
    parser.add_argument("--notes", type=int, default=100)
    parser.add_argument("--minutes", type=float, default=float("inf"))
    args = parser.parse_args()
    count = VOCABULARIES[DEFAULT_ENCODING].load()
    if args.base_url:
        collect(args, count)
    rows = saved_replies(args.replies)
    if not rows:
        raise SystemExit("There are no replies yet. Give --base-url and --model.")
    report(rows, count)


if __name__ == "__main__":
    main()
