"""The facts, their split, and the real interviews that they are planted in."""

import hashlib
import json
import re
from pathlib import Path

PER_COPY = 6  # facts in one copy of an interview
TURNED = {
    "I": "they",
    "we": "they",
    "We": "They",
    "my": "their",
    "My": "Their",
    "our": "their",
    "Our": "Their",
}
TURNED |= {"I'm": "they're", "we're": "they're", "We're": "They're", "I've": "they've", "we've": "they've"}
TURNED |= {"We've": "They've", "I'll": "they'll", "we'll": "they'll", "me": "them", "us": "them", "am": "are"}
FIRST_PERSON = re.compile(r"(?:I|We|My|Our)\b")
NUMBER = re.compile(r"(?<![\w.,:\[-])\d+(?![\w:\]-]|[.,]\d)")
DENIAL = re.compile(r"(?:(?<=\bdo)|(?<=\bdid)|(?<=\bwas)|(?<=\bhave)|(?<=\bwere))n't\b")


def half_of(text):
    return ("development", "held-out")[hashlib.sha256(text.encode()).digest()[0] % 2]


def facts(half):
    blocks = Path(__file__).with_name("facts.txt").read_text("utf-8").strip().split("\n\n")[1:]
    found = [dict(line.split(" ", 1) for line in block.splitlines()) for block in blocks]
    return [fact for fact in found if half_of(fact["said"]) == half]


def conversations(data, name):
    lines = (data / "conversations" / f"{name}.jsonl").read_text("utf-8").split("\n")
    return [json.loads(line) for line in lines if line.strip()]


def chat(conversation):
    return [
        {key: one[key] for key in ("role", "name", "content") if one.get(key)}
        for one in conversation["messages"]
    ]


def interviews(data, half):
    """Every other interview of each set."""
    sets = (conversations(data, name) for name in ("founders_talk", "research_interviews"))
    return [chat(one) for each in sets for one in each[half == "held-out" :: 2]]


def planted(messages, exchanges, rng):
    """`exchanges` holds lists of exchanges. Each is planted in order, before an interviewer's turn."""
    names = {one["role"]: one.get("name") for one in reversed(messages)}
    places = [
        at for at in range(1, len(messages)) if messages[at - 1]["role"] != messages[at]["role"] == "user"
    ]
    places = rng.sample(places, sum(map(len, exchanges)))
    added = {}
    for each in exchanges:
        added.update(zip(sorted(places.pop() for _ in each), each, strict=True))
    result = []
    for at, message in enumerate(messages):
        for turn, text in enumerate(added[at].split(" / ") if at in added else ()):
            role = ("user", "assistant")[turn % 2]
            result.append({"role": role, "name": names[role], "content": text})
        result.append(message)
    return result


def copies(hosts, some):
    """Each interview in turn, with the facts that one copy of it takes."""
    return [
        (hosts[n % len(hosts)], some[at : at + PER_COPY])
        for n, at in enumerate(range(0, len(some), PER_COPY))
    ]


def retold(sentence):
    """In the third person."""
    text = re.sub(
        r"[\w']+",
        lambda word: TURNED.get(word[0], word[0]),
        sentence.replace("I mean, ", "").replace("I was", "they were"),
    )
    return text[0].upper() + text[1:]


def real_claims(sentences, rng, each):
    """(kind, claim) for claims that a program makes from an interview's own sentences."""
    stated = [
        one for one in sentences if 6 <= len(one.split()) <= 30 and one.endswith(".") and ".." not in one
    ]
    own = [one for one in stated if FIRST_PERSON.match(one)]
    kinds = {
        "exact": [one for one in sentences if len(one.split()) >= 4],
        "retold": list(map(retold, own)),
        "refigured": [
            retold(NUMBER.sub(lambda n: str(int(n[0]) + 7 if len(n[0]) == 4 else int(n[0]) * 3 + 1), one, 1))
            for one in stated
            if NUMBER.search(one)
        ],
        "undenied": [retold(DENIAL.sub("", one, 1)) for one in own if DENIAL.search(one)],
    }
    return [(kind, one) for kind, found in kinds.items() for one in rng.sample(found, min(each, len(found)))]
