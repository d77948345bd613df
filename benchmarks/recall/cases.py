"""Conversations with questions, and the rule that says whether a prompt holds the evidence."""

import json
import random
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

PRESENT = 0.8  # the share of a message's word triples that the prompt must hold
FACTS_PER_INTERVIEW = 6
SECTIONS_PER_CHAT = 30
SECTION = re.compile(
    r"^#+ (?:\d+\. |Step \d+: )?\**((?:[A-Za-z-]+ ){2,5}[A-Za-z-]+)\**\n+((?:[^#\n].*\n){1,4})", re.M
)


@dataclass(frozen=True)
class Case:
    messages: list[dict]
    questions: list[tuple[str, list[str]]]  # each with its evidence
    held_out: bool


def words(text):
    return re.findall(r"\w+", text.lower())


@lru_cache(maxsize=5000)
def triples(text):
    found = words(text)
    return frozenset(zip(found, found[1:], found[2:], strict=False))


def share_present(evidence, sent):
    """The share of the evidence that the outgoing messages hold. Under three words, all must be there."""
    texts = [message["content"] for message in sent]
    held = frozenset().union(*map(triples, texts))

    def present(text):
        if wanted := triples(text):
            return len(wanted & held) >= PRESENT * len(wanted)
        return any(f" {' '.join(words(text))} " in f" {' '.join(words(other))} " for other in texts)

    return sum(map(present, evidence)) / len(evidence)


def rows(data: Path, name):
    text = (data / "conversations" / f"{name}.jsonl").read_text("utf-8")
    return [json.loads(line) for line in text.split("\n") if line]


def labelled(data, name, fields) -> Iterator[Case]:
    """Every second conversation is held out from tuning."""
    for number, row in enumerate(rows(data, name)):
        said = {message["id"]: message["content"] for message in row["messages"]}
        questions = [
            (question["question"], evidence)
            for question in row["questions"]
            if question["category"] != "adversarial"
            and (evidence := [said[id] for id in question["evidence"] if id in said])
        ]
        yield Case(_with_fields(row["messages"], fields), questions, number % 2 == 1)


def planted(data, fields, *, changed) -> Iterator[Case]:
    """Facts go into the first third of an interview, and their changes between its half and its last fifth.

    Half are turns of their own, and half are buried in one of the guest's long answers.
    """
    facts = tomllib.loads(Path(__file__).with_name("facts.toml").read_text("utf-8"))["facts"]
    parts = facts[: len(facts) * 2 // 3], facts[len(facts) * 2 // 3 :]
    for number, row in enumerate(rows(data, "founders_talk")):
        rng, held_out = random.Random(number), number % 3 == 2
        for _ in range(2):
            messages, questions = [dict(message) for message in row["messages"]], []
            for fact in rng.sample(parts[held_out], FACTS_PER_INTERVIEW):
                _plant(messages, rng, (0.02, 0.33), fact["asked"], fact["said"])
                if changed:
                    _plant(messages, rng, (0.5, 0.8), "Is there any other news?", fact["change"])
                evidence = [fact["change" if changed else "said"]]
                questions += [(fact["reworded"], evidence), (fact["misquoted"], evidence)]
            yield Case(_with_fields(messages, fields), questions, held_out)


def _plant(messages, rng, stretch, asked, said):
    places = range(*(int(share * len(messages)) for share in stretch))
    answers = [at for at in places if messages[at]["role"] == "assistant" and "planted" not in messages[at]]
    long = [at for at in answers if messages[at]["content"].count(". ") >= 4]
    if long and rng.random() < 0.5:
        message = messages[rng.choice(long)]
        cut = rng.choice([found.end() for found in re.finditer(r"\w\. (?=[A-Z])", message["content"])] or [0])
        message.update(content=f"{message['content'][:cut]}{said} {message['content'][cut:]}", planted=True)
    else:
        at = rng.choice(answers)
        host = next(message for message in messages if message["role"] == "user")
        messages[at + 1 : at + 1] = [
            {**host, "content": asked},
            {**messages[at], "content": said, "planted": True},
        ]


def _with_fields(messages, fields):
    return [
        {key: message[key] for key in ("role", "content", *fields) if message.get(key)}
        for message in messages
    ]


def long_answers(data, fields) -> Iterator[Case]:
    """ "What did you tell me about ...?", of a heading in a long answer. Its section is the evidence."""
    for number, row in enumerate(rows(data, "beam_100k")):
        answers = [message["content"] for message in row["messages"][:-20] if message["role"] == "assistant"]
        sections = [found for answer in answers for found in SECTION.findall(answer)]
        times = Counter(heading for heading, _ in sections)
        unique = [(heading, text) for heading, text in sections if times[heading] == 1]
        chosen = random.Random(number).sample(unique, min(SECTIONS_PER_CHAT, len(unique)))
        questions = [(f"What did you tell me about {heading.lower()}?", [text]) for heading, text in chosen]
        yield Case(_with_fields(row["messages"], fields), questions, number % 2 == 1)
