"""A research interview bot of your own, on the public API: a model interviews the personas of a guide.

    python examples/research_interview_bot.py --base-url http://127.0.0.1:11434/v1 --model llama3.2

With `--person NAME` it interviews you instead, through `Interviewer`, which handles consent, requests to stop
or delete, and the checks on probes. Stop it at any time; running it again resumes.
"""

import argparse
import os
import tomllib
from pathlib import Path

from conversation_memory import ChatClient, Interviewer, Memory, read_guide

INTERVIEWER = "You are a research interviewer. Ask one short, open question at a time."
PROBE = "Ask one follow-up question about the answer below. Draw on earlier answers, and repeat no question."


def probe(interviewer, transcript):
    """The interviewer sees the same interview from the other side, within the same budget."""
    other = {"user": "assistant", "assistant": "user"}
    messages = [{"role": "system", "content": INTERVIEWER}, {"role": "user", "content": "Hello."}]
    messages += [{"role": other[each["role"]], "content": each["content"]} for each in transcript]
    return interviewer(messages, context=PROBE).strip() or "Can you say more about that?"


def interview_person(interviewer):
    """In a chat bot, `print` sends a message, and `respond` belongs in the handler of incoming ones."""
    reply = interviewer.start()
    while not reply.over:
        print(f"[{reply.covered}/{reply.total}] {reply.text}")
        if text := input("> ").strip():
            reply = interviewer.respond(text)
    print(reply.text)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--base-url", required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--guide", type=Path, default=Path(__file__).with_name("bakery_guide.toml"))
    parser.add_argument("--store", default="conversation-memory.db")
    parser.add_argument("--budget", type=int, default=2000)
    parser.add_argument("--person")
    args = parser.parse_args()

    key = os.environ.get("CONVERSATION_MEMORY_API_KEY")
    model = ChatClient(args.base_url, args.model, api_key=key, max_tokens=200)
    memory = Memory(budget=args.budget, store=args.store, background=False)
    if args.person:
        conversation = memory.conversation(f"example-{args.person}")
        options = {"model": model, "budget": args.budget, "metadata": {"study": "example"}}
        interview_person(Interviewer(read_guide(args.guide), conversation, **options))
        memory.close()
        return

    guide = tomllib.loads(args.guide.read_text(encoding="utf-8-sig"))
    interviewer = memory.wrap(model)
    # Each question of the guide, then a place for a probe.
    steps = [
        step for topic in guide["topics"] for question in topic["questions"] for step in (question, None)
    ]

    for persona in guide["personas"]:
        interview = memory.conversation(
            f"example-{persona['id']}",
            model=model,
            system=f"You are being interviewed. Answer briefly, as this person: {persona['description']}",
            metadata={"study": "example"},
        )
        # `ask` stores a question and its answer together, so the transcript's length is the progress.
        for step in steps[len(interview.transcript) // 2 :]:
            question = step or probe(interviewer, interview.transcript)
            print(f"Interviewer: {question}\n{persona['id']}: {interview.ask(question)}\n")
        interview.end()
        recalled = interview.follow_up("Remind me: what did you tell me at the very start?", independent=True)
        print(f"Follow-up for {persona['id']}: {recalled}\n")
    memory.close()


if __name__ == "__main__":
    main()
