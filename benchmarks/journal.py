"""A simulated year of a journal: its context on every day, and what that costs.

python -m benchmarks.journal [--days 365] [--entries 6] [--budget 2000]
"""

import argparse
import random
import statistics
import tempfile
import time
from datetime import date, datetime, timedelta
from pathlib import Path

from conversation_memory import Memory, verify

FIRST_DAY = date(2025, 1, 1)
FACT = "My daughter Imke is allergic to cashews."
FACT_DAYS = (date(2025, 1, 4), date(2025, 1, 13), date(2025, 1, 27))

_PEOPLE = ["Ravi", "Marta", "Olu", "Chen", "Ingrid", "Tomas", "Bea", "Yusuf"]
_THINGS = ["boiler", "invoice", "roof", "grant", "van", "website", "lease", "kiln", "rota", "catalogue"]
_PLACES = ["Leeds", "Ghent", "Porto", "Bergen", "Lyon", "Cork"]
_SHAPES = [
    "Talked with {person} about the {thing} for {n} minutes.",
    "Paid ${n} for the {thing}. It was more than {person} expected.",
    "We decided to send the {thing} to {place} if {person} agrees.",
    "Slept badly, um, and the morning was slow. Walked {n} laps of the park with {person}.",
    "{person} said the {thing} would take {n} days. I doubt that.",
    "I love the light in {place}.",
    "Had coffee and answered mail.",
    "I did not finish the {thing}, because {person} was away in {place}.",
]


def entries_of(day, count):
    """The times and texts of one day, the same on every run. Much of it recurs, as routine does."""
    rng = random.Random(day.toordinal())
    choices = {"person": _PEOPLE, "thing": _THINGS, "place": _PLACES, "n": range(2, 90)}
    texts = [
        rng.choice(_SHAPES).format(**{name: rng.choice(among) for name, among in choices.items()})
        for _ in range(count)
    ]
    texts += [FACT] * (day in FACT_DAYS)
    return [(datetime(day.year, day.month, day.day, 8, at), text) for at, text in enumerate(texts)]


def timed(work, *args, **kwargs):
    start = time.process_time()
    result = work(*args, **kwargs)
    return result, (time.process_time() - start) * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--entries", type=int, default=6, help="a day, up to 59")
    parser.add_argument("--budget", type=int, default=2000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "journal.db")
        journal = Memory(budget=options.budget, store=store).journal("year")
        days = [FIRST_DAY + timedelta(n) for n in range(options.days)]
        sizes, rollups, contexts, with_fact = [], [], [], 0
        for day in days:
            rollups.append(timed(journal.rollup, day)[1])
            for at, text in entries_of(day, options.entries):
                journal.add(text, at=at)
            context, spent = timed(journal.context, now=day)
            sizes.append(context.tokens)
            contexts.append(spent)
            with_fact += day >= FACT_DAYS[-1] and FACT in context.text
        lines = journal.lines(days[-1])
        reopened = Memory(budget=options.budget, store=store).journal("year")
        cold = timed(reopened.context, now=days[-1])[1]
        print(f"entries: {len(journal.entries):,}; sticky notes: {len(journal.sticky_notes())}")
        print(f"largest context: {max(sizes):,} of {options.budget:,} tokens")
        print(f"January's fact is there on {with_fact} of {sum(day >= FACT_DAYS[-1] for day in days)} days")
        print(f"lines that verify: {sum(verify(x.text, x.original).ok for x in lines):,} of {len(lines):,}")
        rollup, context = statistics.median(rollups[-30:]), statistics.median(contexts[-30:])
        print(f"CPU in the last 30 days: rollup {rollup:.0f} ms, context {context:.0f} ms")
        print(f"CPU for the first context after reopening: {cold:.0f} ms")


if __name__ == "__main__":
    main()
