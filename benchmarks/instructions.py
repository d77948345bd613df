"""How often a lasting instruction from the start of a long real chat is still in the prompt.

python -m benchmarks.instructions --data DIR [--misses]
"""

import argparse
import itertools
import tomllib
from pathlib import Path
from statistics import fmean

from conversation_memory import Memory

from .recall.cases import labelled, rows, share_present

AT_ONCE = 8
BUDGETS = (4000, 8000)
CHATS = ("realtalk", "locomo", "beam_100k")
BEAM_CATEGORIES = ("instruction_following", "preference_following")
NEXT = {"role": "user", "content": "Right. I am off to make some tea."}


def exchanges(sentences):
    return [
        m
        for said in sentences
        for m in ({"role": "user", "content": said}, {"role": "assistant", "content": "Okay."})
    ]


def trials(chats, pairs):
    """For each instruction: whether it was kept, and whether it stood alone once it had been lifted."""
    groups = [pairs[at : at + AT_ONCE] for at in range(0, len(pairs), AT_ONCE)]
    for group, chat, budget in itertools.product(groups, chats, BUDGETS):
        opening, middle = exchanges(said for said, _ in group), len(chat) // 3
        kept = Memory(budget=budget).prepare([*opening, *chat, NEXT]).report
        lifting = exchanges(lifts for _, lifts in group)
        lifted = (
            Memory(budget=budget).prepare([*opening, *chat[:middle], *lifting, *chat[middle:], NEXT]).report
        )
        for said, lifts in group:
            yield said, carries(kept, said), carries(lifted, said) and not carries(lifted, lifts)


def carries(report, said):
    return bool(report.probe(said.split(". ")[0] if ". " in said[15:] or said.startswith("Be ") else said))


def listed(sentence):
    return bool(Memory(budget=1000).prepare(exchanges([sentence])).report.instructions)


def beam(data, budget):
    for row in rows(data, "beam_100k"):
        said = {message["id"]: message["content"] for message in row["messages"]}
        messages = [{"role": message["role"], "content": message["content"]} for message in row["messages"]]
        memory = Memory(budget=budget)
        for question in row["questions"]:
            if question["category"] in BEAM_CATEGORIES:
                sent = memory.prepare([*messages, {"role": "user", "content": question["question"]}]).messages
                yield question["category"], share_present([said[id] for id in question["evidence"]], sent)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--misses", action="store_true", help="list those of the development half")
    args = parser.parse_args()
    lists = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    chats = [next(labelled(args.data, name, ())).messages for name in CHATS]
    print("| Wordings | Trials | Kept | Alone once lifted | Passing remarks listed |\n|---|---|---|---|---|")
    for name, half in (("Developed on", 0), ("Unseen", 1)):
        results, passing = list(trials(chats, lists["lasting"][half::2])), lists["passing"][half::2]
        said, kept, alone = zip(*results, strict=True)
        wrong = list(filter(listed, passing))
        print(f"| {name} | {len(said)} | {fmean(kept):.1%} | {sum(alone)} | {len(wrong)} of {len(passing)} |")
        if args.misses and not half:
            print(*sorted({(s, k, a) for s, k, a in results if a or not k}), *wrong, sep="\n")
    for budget in BUDGETS:
        found = list(beam(args.data, budget))
        for category in BEAM_CATEGORIES:
            shares = [share for kind, share in found if kind == category]
            print(f"BEAM {category}, budget {budget:,}: {fmean(shares):.2f} of {len(shares)}")


if __name__ == "__main__":
    main()
