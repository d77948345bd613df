"""Prints how often the evidence for a question is in the prompt, beside truncation and plain BM25.

python -m benchmarks.recall --data DIR
"""

import argparse
from functools import partial
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

from conversation_memory import Memory
from conversation_memory.evaluation.interviews import build_interviews
from conversation_memory.evaluation.presence import in_prompt
from conversation_memory.recall.weights import WEIGHTS

from . import baselines
from .cases import labelled, long_answers, planted, share_present

SETS = {
    "locomo": partial(labelled, name="locomo"),
    "realtalk": partial(labelled, name="realtalk"),
    "planted": partial(planted, changed=False),
    "changed": partial(planted, changed=True),
    "beam_100k": partial(labelled, name="beam_100k"),
    "long_answers": long_answers,
}
EVAL_SEEDS = range(3)


def with_memory(messages, budget, **options):
    memory = Memory(budget=budget, **options)
    return lambda question: memory.prepare([*messages, {"role": "user", "content": question}]).messages


def scores_of(case, arm, budget):
    prompt, scores = arm(case.messages, budget), []
    for question, evidence in case.questions:
        *earlier, newest = prompt(question)
        # The question's own words are no evidence.
        scores.append(
            share_present(evidence, [*earlier, {"content": newest["content"].removesuffix(question)}])
        )
    return scores


def set_row(cases, arms, budget):
    scores = {name: [scores_of(case, arm, budget) for case in cases] for name, arm in arms.items()}
    scores["held out"] = [found for case, found in zip(cases, scores["Memory"], strict=True) if case.held_out]
    means = [fmean(score for found in column for score in found) for column in scores.values()]
    return [sum(len(case.questions) for case in cases), *(f"{mean:.3f}" for mean in means)]


def eval_row(arms, budget):
    """The interviews of `conversation-memory eval`, which are built to fit the budget."""
    scores = {name: [] for name in arms}
    for seed in EVAL_SEEDS:
        for interview in build_interviews(budget, seed=seed, claims=0):
            for name, arm in arms.items():
                prompt = arm(interview.asking(interview.probes[0])[:-1], budget)
                scores[name] += [in_prompt(probe, prompt(probe.text)) for probe in interview.probes]
    return [len(scores["Memory"]), *(f"{fmean(column):.3f}" for column in scores.values()), ""]


# Each weight at the value that switches its rule off.
OFF = {
    **dict.fromkeys(("sharpness", "preface", "other_speaker", "advice", "only_asks", "reach"), 1),
    **dict.fromkeys(("variant", "borrowed", "date", "unknown", "length", "before", "after", "nearby"), 0),
    **dict.fromkeys(("echo", "recent", "returns", "follows", "chance", "borrowing_floor", "restated"), 0),
    **dict.fromkeys(("short_of_user", "rest", "focus", "traced"), 0),
}


def ablate(sets, budget):
    """On the development part, the change in each figure when one rule is switched off."""
    developed = [[case for case in cases if not case.held_out] for cases in sets.values()]
    prompts = [[(case, with_memory(case.messages, budget)) for case in cases] for cases in developed]

    def figures():
        return [
            fmean(
                score for case, prompt in cases for score in scores_of(case, lambda *_, p=prompt: p, budget)
            )
            for cases in prompts
        ]

    base = figures()
    print("|", " | ".join(["Switched off", *sets]), "|\n" + "|---" * (len(sets) + 1) + "|")
    for name, off in OFF.items():
        with patch.object(WEIGHTS, name, off):
            changes = (f"{100 * (now - was):+.1f}" for now, was in zip(figures(), base, strict=True))
            print("|", " | ".join([f"`{name}`", *changes]), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--budgets", type=int, nargs="+", default=[2000, 8000, 32000])
    parser.add_argument("--sets", nargs="+", choices=[*SETS, "eval"], default=[*SETS, "eval"])
    parser.add_argument(
        "--without", nargs="+", choices=["time", "name"], default=[], help="message keys to drop"
    )
    parser.add_argument("--embedder", action="store_true", help="add a column with all-MiniLM-L6-v2")
    parser.add_argument("--ablate", action="store_true", help="switch off each of recall's rules in turn")
    args = parser.parse_args()
    fields = [field for field in ("name", "time") if field not in args.without]
    if args.ablate:
        sets = {name: list(SETS[name](args.data, fields=fields)) for name in args.sets if name in SETS}
        ablate(sets, args.budgets[0])
        return
    arms = {
        "Truncation": baselines.truncation,
        "Plain BM25": baselines.plain_bm25,
        "Memory": with_memory,
    }
    if args.embedder:
        from .embedder import MiniLM

        arms["With embedder"] = partial(with_memory, embedder=MiniLM())
    print(f"Messages carry: {', '.join(['role', 'content', *fields])}\n")
    head = ["Set", "Budget", "Questions", *arms, "Memory, held-out part"]
    print("|", " | ".join(head), "|\n" + "|---" * len(head) + "|")
    for name in args.sets:
        cases = [] if name == "eval" else list(SETS[name](args.data, fields=fields))
        for budget in args.budgets:
            row = set_row(cases, arms, budget) if cases else eval_row(arms, budget)
            print("|", " | ".join(map(str, [name, f"{budget:,}", *row])), "|", flush=True)
    for budget in args.budgets if "eval" in args.sets else ():
        _, share, _ = eval_row({"Memory": partial(with_memory, recall=False)}, budget)
        print(f"\neval without recall, budget {budget:,}: {share}", flush=True)


if __name__ == "__main__":
    main()
