"""A companion that keeps one conversation for months.

    python examples/journal_agent.py --base-url http://127.0.0.1:11434/v1 --model llama3.2

It replays a few months of entries, as if they had been written day by day, and then answers a question in
December. A real agent leaves out `at` and `now`, and runs the rollup from cron.
"""

import argparse
import os

from conversation_memory import ChatClient, Memory

ENTRIES = [
    ("2025-01-04T08:10", "I'm allergic to cashews."),
    ("2025-01-13T19:30", "Tried the new bakery on Mill Lane. I'm allergic to cashews, so I had the rye."),
    ("2025-01-27T12:00", "Remember, I'm allergic to cashews."),
    ("2025-03-08T17:45", "We signed the lease for the studio at $900 a month."),
    ("2025-06-21T21:00", "Marta and I decided to open the shop in October."),
    ("2025-12-02T09:00", "We sold 40 bowls at the winter market."),
]
NOW = "2025-12-04T18:00"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--base-url", required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--store", default="conversation-memory.db")
    parser.add_argument("question", nargs="?", default="Which food am I allergic to?")
    args = parser.parse_args()

    key = os.environ.get("CONVERSATION_MEMORY_API_KEY")
    model = ChatClient(args.base_url, args.model, api_key=key, max_tokens=40)
    memory = Memory(budget=2000, store=args.store, condenser="rules")
    journal = memory.journal(
        "example-companion",
        model=model,
        system="You are a companion. Be brief.",
        timezone="Europe/London",
        categories={"health": ["allergic", "doctor"]},
    )
    for at, text in ENTRIES:
        journal.add(text, at=at, key=at)  # the key makes a second run harmless
    journal.rollup(now=NOW)

    print(journal.context(now=NOW).text)
    print(f"\nYou: {args.question}\nCompanion: {journal.ask(args.question, at=NOW)}")
    memory.close()


if __name__ == "__main__":
    main()
