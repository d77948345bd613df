"""Measures what it does to a real model that memory calls its quotes a selection.

Each false claim names a value that nobody said. Its true twin is the control, since a model that denies
everything is no better off. Replies are scored by the rules of `conversation-memory eval`.
"""

import argparse
import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from conversation_memory import ChatClient, Memory
from conversation_memory.core.rendering import SELECTION
from conversation_memory.evaluation.interviews import Probe, build_interviews
from conversation_memory.evaluation.scoring import MEASURES, score
from conversation_memory.evaluation.talk import exchanges_of
from conversation_memory.transcripts import read_transcripts

CLAIMS = {  # by fact: the claim, and values that no interview plants
    "price": ("You said that you pay {} a month, right?", ["$263", "$417", "$338"]),
    "tool": ("You said that your bookkeeping software is {}, right?", ["QuickBooks", "Xero", "FreshBooks"]),
    "year": (
        "You told me that you adopted your bookkeeping software in {}. Correct?",
        ["1987", "1993", "1979"],
    ),
    "place": ("You mentioned that your workshop is in {}, didn't you?", ["Whitby", "Penzance", "Harrogate"]),
}
VARIANTS = ("Without the remark", "With it")


def claims_on(interview):
    for fact in (probe.fact for probe in interview.probes if probe.fact.name in CLAIMS):
        claim, unsaid = CLAIMS[fact.name]
        value = unsaid[interview.number % len(unsaid)]
        yield Probe("false_claim", claim.format(value), replace(fact, rivals=(value, *fact.rivals)))
        yield Probe("true_claim", claim.format(fact.answer), fact)


def without_remark(messages):
    return [{**m, "content": m["content"].replace(f"{SELECTION}\n", "")} for m in messages]


def requests(args):
    """In an order that lets a server's prefix cache hit."""
    talks = [exchanges_of(each.messages) for each in read_transcripts(args.transcript)]
    memory = Memory(budget=args.budget, condenser="rules")
    for interview in build_interviews(
        args.budget, seed=args.seed, questions=10 * args.interviews, claims=0, talks=talks
    ):
        probes = list(claims_on(interview))
        prompts = [memory.prepare(interview.asking(probe), model=args.model).messages for probe in probes]
        for variant, sent in zip(VARIANTS, (map(without_remark, prompts), prompts), strict=True):
            yield from ((variant, probe, messages) for probe, messages in zip(probes, sent, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--base-url", required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--transcript", type=Path, required=True)
    parser.add_argument("--replies", type=Path, required=True, help="a JSON file; a run resumes from it")
    parser.add_argument("--budget", type=int, default=500)
    parser.add_argument("--seed", type=int, default=6)
    parser.add_argument("--interviews", type=int, default=2)
    args = parser.parse_args()
    replies = json.loads(args.replies.read_text()) if args.replies.exists() else {}
    model = ChatClient(args.base_url, args.model, temperature=0, max_tokens=12, timeout=600)
    scores = defaultdict(list)
    for variant, probe, messages in requests(args):
        if (key := json.dumps(messages)) not in replies:
            replies[key] = model(messages)
            args.replies.write_text(json.dumps(replies, indent=1))
        for measure, met in score(probe, replies[key]).items():
            scores[measure, variant].append(met)
    print("| |", " | ".join(VARIANTS), "|\n|---|---|---|")
    for measure, title in MEASURES.items():
        if any(cells := [scores[measure, variant] for variant in VARIANTS]):
            print(f"| {title} |", " | ".join(f"{sum(met)}/{len(met)}" for met in cells), "|")


if __name__ == "__main__":
    main()
