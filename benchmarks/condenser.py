"""How many planted facts the record holds per token, with each kind of condenser.

python -m benchmarks.condenser --data DIR [--tuning] [--only ID] [--base-url URL --model NAME --replies FILE]

It uses only public names, so it also measures another version:
PYTHONPATH=OTHER python -P benchmarks/condenser.py --data DIR

A model's replies are added to FILE, so a run can be resumed, and judged again without the model.
"""

import argparse
import json
import random
import re
import time
from collections import Counter
from pathlib import Path

from conversation_memory import ChatClient, Memory

BUDGETS = {"research_interviews": 2000, "founders_talk": 4000}
SHORTEST_ANSWER = 150  # characters; each longer one gets a fact

THINGS = """payroll, help desk, wiki, chat server, warehouse, newsletter, calendar, firewall, printer,
dashboard, booking form, phone line, archive, showroom, workshop, canteen, mailing list, test lab,
delivery van, ledger, storefront, forum, badge reader, scanner, kiosk, catalogue, intranet, timesheet,
studio, greenhouse, loading dock, boiler, podium, library, garage, courtyard, switchboard, laundry, pantry,
rooftop"""
NAMES = "Okafor Lindqvist Marchetti Dubois Tanaka Novak Haddad Oyelaran Brennan Kowalski Ferreira Sandhu"
TIMES = "at dawn, on weekends, in winter, after lunch, by hand, overnight, in pairs, from home"
# A sentence, and the words of it that must reach the record beside its thing.
FACTS = {
    "figure": [
        ("we pay ${number} a month for the {thing}", "${number}"),
        ("our {thing} broke {number} times last year", "{number} times"),
        ("about {number} people depend on the {thing}", "{number} people"),
    ],
    "name": [
        ("we bought the {thing} from {name}", "{name}"),
        ("our {thing} is run by {name}", "{name}"),
        ("I asked {name} to replace the {thing}", "{name}"),
    ],
    "plain": [
        ("we check the {thing} {time}", "{time}"),
        ("I prefer to clean the {thing} {time}", "{time}"),
        ("our {thing} gets repaired {time}", "{time}"),
    ],
}
OPENERS = ["", "", "So ", "Um, ", "And, you know, "]
SENTENCE_END = re.compile(r"(?<=[.?!])\s+")
FIGURE = re.compile(r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|hundred|thousand|million)\b", re.I)
FILLER = re.compile(
    r"\A(?:(?:so|and|but|well|yeah|um|uh|i mean|you know),? )+|,? \b(?:um|uh|you know),|"
    r" (?:actually|basically)\b|\b(\w+), (?=\1\b)",
    re.IGNORECASE,
)


def planted(interview):
    """Its messages with a fact between two sentences of each long answer, and the facts."""
    rng, messages, facts = random.Random(interview["id"]), [], []
    topics = [(thing, kind) for thing in re.split(r",\s", THINGS) for kind in FACTS]
    rng.shuffle(topics)
    for said in interview["messages"]:
        text = said["content"]
        if said["role"] == "assistant" and len(text) >= SHORTEST_ANSWER and topics:
            thing, kind = topics.pop()
            slots = {"number": rng.randint(11, 990), "name": rng.choice(NAMES.split())}
            slots |= {"thing": thing, "time": rng.choice(TIMES.split(", "))}
            fact, value = (part.format(**slots) for part in rng.choice(FACTS[kind]))
            sentence, sentences = f"{rng.choice(OPENERS)}{fact}.", SENTENCE_END.split(text)
            sentences.insert(rng.randrange(len(sentences)), sentence[0].upper() + sentence[1:])
            text = " ".join(sentences)
            facts.append((kind, fact.lower(), thing, value))
        messages.append({"role": said["role"], "content": text})
    return messages, facts


def scripted(facts):
    """Keeps the planted facts and every sentence with a figure, or else the first, less their fillers."""

    def condense(messages):
        sentences = SENTENCE_END.split(messages[-1]["content"].rpartition("\nAnswer: ")[2])
        kept = [one for one in sentences if FIGURE.search(one) or any(f[1] in one.lower() for f in facts)]
        return " ".join(FILLER.sub("", one) for one in kept or sentences[:1])

    return condense


def replayed(args):
    client = ChatClient(args.base_url, args.model, timeout=600, temperature=0, max_tokens=256)
    rows = args.replies.read_text("utf-8").splitlines() if args.replies.exists() else []
    replies = {row["asked"]: row["reply"] for row in map(json.loads, rows)}

    def condense(messages):
        asked, began = messages[-1]["content"], time.monotonic()
        if asked not in replies:
            if len(replies) >= args.calls:
                raise ConnectionError("No calls are left.")
            replies[asked] = client(messages)
            row = {"asked": asked, "reply": replies[asked], "seconds": time.monotonic() - began}
            with args.replies.open("a", encoding="utf-8") as file:
                print(json.dumps(row), file=file)
        return replies[asked]

    return condense


def measure(messages, facts, budget, condenser):
    """Sums over the records of the conversation's second half, each counted once."""
    memory = Memory(budget=budget, condenser=condenser, background=False, recall=False)
    totals, previous = Counter(), None
    for end in (at + 1 for at, said in enumerate(messages) if said["role"] == "user"):
        report = memory.prepare(messages[:end]).report
        totals.update(calls=report.condenser.calls, rejected=len(report.rejected))
        record = [quote.text for quote in report.record]
        noted = [*record, *(quote.text for quote in report.notes)]
        if noted != previous and end > len(messages) // 2:
            totals.update(tokens=report.tokens["record"], records=1)
            totals["their tokens"] += report.tokens["record"] + report.tokens["notes"]
            for kind, _, thing, value in facts:
                held = any(thing in text and value in text for text in record)
                totals.update({kind: held, "facts": held})
                totals["with notes"] += any(thing in text and value in text for text in noted)
        previous = noted
    return totals


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument(
        "--tuning", action="store_true", help="the half of the interviews that is not reported"
    )
    parser.add_argument("--only", metavar="ID")
    parser.add_argument("--base-url")
    parser.add_argument("--model")
    parser.add_argument("--replies", type=Path, default=Path("replies.jsonl"))
    parser.add_argument("--calls", type=int, default=100, help="the most that the model gets")
    args = parser.parse_args()
    condensers = {"rules": lambda _: "rules", "scripted": scripted}
    if args.base_url:
        condensers[args.model] = lambda _: replayed(args)
    columns = ["records", "tokens", "facts", *FACTS, "with notes", "their tokens", "calls", "rejected"]
    print(f"| Set | Condenser | Facts per 1,000 tokens | {' | '.join(columns)} |")
    print("|---" * (len(columns) + 3) + "|")
    for name, budget in BUDGETS.items():
        rows = (args.data / "conversations" / f"{name}.jsonl").read_text("utf-8").split("\n")
        interviews = [json.loads(row) for row in rows if row][not args.tuning :: 2]
        interviews = [planted(one) for one in interviews if args.only in (None, one["id"])]
        for label, make in condensers.items() if interviews else ():
            totals = sum((measure(said, facts, budget, make(facts)) for said, facts in interviews), Counter())
            figures = " | ".join(str(totals[column]) for column in columns)
            print(f"| {name} | {label} | {1000 * totals['facts'] / totals['tokens']:.1f} | {figures} |")


if __name__ == "__main__":
    main()
