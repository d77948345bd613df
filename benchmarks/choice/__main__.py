"""Prints how often what should be remembered is in the prompt, beside truncation and a plain summary.

python -m benchmarks.choice --data DIR [--recorded DIR] [--base-url URL --model NAME]
"""

import argparse
import logging
import sys
from collections import Counter, defaultdict
from contextlib import suppress
from functools import partial
from pathlib import Path

from benchmarks.recorded import MissingReplyError, Recorded
from conversation_memory import ChatClient
from conversation_memory.core import condensing
from conversation_memory.runtime import condenser

from . import arms
from .trials import Trials

SETS = ("interviews", "instructions", "crowded", "updates", "preferences", "facts")
PATIENCE = 600  # seconds: a local model is slow, and it is its choice that is measured


def arguments():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.choice", description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--development", action="store_true", help="use the half that is not held out")
    parser.add_argument("--alone", action="store_true", help="give each row a conversation of its own")
    parser.add_argument("--recorded", type=Path, help="a folder of recorded replies")
    parser.add_argument("--base-url")
    parser.add_argument("--model")
    parser.add_argument("--summary", action="store_true", help="add a plain summary by the same model")
    parser.add_argument("--embedder", action="store_true", help='use embedder="local"')
    parser.add_argument("--no-search-words", action="store_true", help="ignore those in the replies")
    return parser.parse_args()


def main():
    args, costs = arguments(), defaultdict(Counter)
    logging.disable(logging.WARNING)
    if args.no_search_words:
        condensing._MOST_WORDS = 0
    model = None
    if args.base_url:
        model = ChatClient(args.base_url, args.model, temperature=0, max_tokens=400, timeout=PATIENCE)
        condenser.REPLY_TIMEOUT = PATIENCE
    if args.recorded:
        model = Recorded(args.recorded, model)
    remembered = partial(arms.remembered, embedder="local" if args.embedder else None)
    columns = {"Truncation": arms.truncated, "No model": partial(remembered, costs=costs["No model"])}
    if model:
        columns["With the model"] = partial(remembered, model=model, costs=costs["With the model"])
    if model and args.summary:
        columns["Its summary"] = partial(arms.summarised, model=model)
    trials = Trials(args.data, held_out=not args.development, alone=args.alone)
    figures = defaultdict(lambda: defaultdict(list))
    for trial in (trial for name in args.sets for trial in getattr(trials, name)()):
        for column, arm in columns.items():
            with suppress(MissingReplyError):
                for probe, counts in zip(trial.probes, arm(trial), strict=True):
                    figures[probe.figure][column].append(counts)
    if args.recorded and model.missing:
        sys.exit(f"{len(model.missing)} replies are missing. Their requests are in {args.recorded}/requests.")
    print("| |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    for figure, row in figures.items():
        cells = (f"{sum(one) / len(one):.0%} ({sum(one)} of {len(one)})" for one in row.values())
        print("|", " | ".join([figure, *cells]), "|")
    for column, cost in costs.items():
        print(
            f"\n{column}: an ordinary message uses {cost['used'] / cost['trials']:.0%} of the budget.",
            f"{cost['calls']} calls read {cost['read'] / cost['said']:.2f} tokens for each token said,",
            f"and wrote {cost['written'] / cost['said']:.2f}.",
            f"Of {cost['offered']} shorter wordings the verifier threw out {cost['rejected']}.",
        )


if __name__ == "__main__":
    main()
