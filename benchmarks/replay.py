"""Replays real interviews turn by turn through a wrapped SDK client, and checks the promises at each turn.

python -m benchmarks.replay --data DIR
"""

import argparse
import copy
import json
from pathlib import Path

from openai import OpenAI

from conversation_memory.core.rendering import MEMORY_FRAME
from conversation_memory_adapters.openai import wrap
from tests.support.chat_server import ChatServer
from tests.support.conversations import dropping_fillers, system
from tests.support.promises import block, check_promises, tokens

SWAPPED = {"user": "assistant", "assistant": "user"}


def check_prefix(*requests):
    """Between evictions, record and notes change only to make room for a long exchange."""
    (short, squeezed), (long, roomy) = sorted(requests, key=lambda request: tokens(request[0]))
    evicted = squeezed.seen - squeezed.in_window != roomy.seen - roomy.in_window
    forced = squeezed.total_tokens - tokens(short) + tokens(long) > squeezed.budget
    assert short == long or evicted or forced, "the prefix changed between evictions"


def replay(messages, budget):
    """The number of requests checked. A broken promise raises."""
    reports, history, previous = [], [system("You are taking part in an interview.")], None
    with ChatServer() as server:
        server.reply = lambda body: dropping_fillers(body["messages"])
        sdk = OpenAI(base_url=server.url, api_key="none")
        client = wrap(sdk, budget=budget, background=False, on_report=reports.append)
        for message in messages:
            history.append(message)
            if message["role"] != "user":
                continue
            before = copy.deepcopy(history)
            client.chat.completions.create(model="gpt-4o", messages=history)
            sent, report = server.requests[-1]["messages"], reports[-1]
            assert history == before
            check_promises(history, sent, report, budget)
            if not report.recall:  # which may borrow the record's room for this one request
                current = block(sent, MEMORY_FRAME), report
                if previous:
                    check_prefix(previous, current)
                previous = current
    return len(reports)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--budget", type=int, default=2000)
    args = parser.parse_args()
    rows = (args.data / "conversations" / "founders_talk.jsonl").read_text("utf-8").splitlines()
    interviews = [json.loads(row)["messages"] for row in rows]
    for title, role in (("as recorded", str), ("roles swapped", SWAPPED.get)):
        requests = sum(
            replay(
                [{"role": role(m["role"]), "name": m["name"], "content": m["content"]} for m in messages],
                args.budget,
            )
            for messages in interviews
        )
        print(f"{title}: {len(interviews)} interviews, {requests} requests, no promise broken")


if __name__ == "__main__":
    main()
