"""Come back to finished interviews and ask each about its first minutes.

    python examples/follow_up_questions.py --base-url http://127.0.0.1:11434/v1 --model llama3.2

The first run stores two short interviews. Every run asks both a follow-up, and shows the passages of the
interview that the model was given in place of the turns that did not fit.
"""

import argparse
import os

from conversation_memory import ChatClient, Memory

FIRST_ANSWERS = {
    "baker": "We pay $49 a month for Crumbline, and we started in 2019.",
    "florist": "We pay $85 a month for Stemware, because it prints our labels.",
}
TOPICS = ["mornings", "suppliers", "staff", "holidays", "deliveries", "customers", "paperwork", "weekends"]
QUESTION = "What did you say you pay for your ordering software?"


def interview_of(first_answer):
    yield {"role": "user", "content": "What do you pay for ordering software?"}
    yield {"role": "assistant", "content": first_answer}
    for topic in TOPICS:
        yield {"role": "user", "content": f"How do you handle {topic}?"}
        answer = f"There is not much to say about {topic}. It varies, and we mostly work it out as we go."
        yield {"role": "assistant", "content": answer}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--base-url", required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--store", default="conversation-memory.db")
    args = parser.parse_args()

    key = os.environ.get("CONVERSATION_MEMORY_API_KEY")
    model = ChatClient(args.base_url, args.model, api_key=key, max_tokens=40)
    memory = Memory(budget=300, store=args.store, condenser="rules")
    for name, first_answer in FIRST_ANSWERS.items():
        interview = memory.conversation(f"example-{name}", model=model, system=f"You are a {name}. Be brief.")
        interview.extend(interview_of(first_answer), key="interview")  # the key makes a second run harmless
        interview.end()

        # An independent follow-up sees the interview, but not the follow-ups of earlier runs.
        answer = interview.follow_up(QUESTION, independent=True)
        report = interview.last_report
        print(f"{interview.id}: {answer}")
        print(f"  {report.in_window} of {report.seen} turns were sent whole. From the others:")
        for quote in (*report.record, *report.notes, *report.recall):
            print(f"  turn {quote.turn}, {quote.speaker}: {quote.text}")
        print(
            f"  {len(interview.transcript)} messages in the transcript, {len(interview.follow_ups)} apart\n"
        )
    memory.close()


if __name__ == "__main__":
    main()
