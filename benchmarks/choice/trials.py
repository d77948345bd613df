"""Real conversations with labelled statements in them, and what the last prompt should then hold."""

import json
import random
import re
from dataclasses import dataclass
from itertools import cycle

from benchmarks.recall.cases import rows
from tests.support.conversations import assistant, user
from tests.support.promises import request_tokens

ORDINARY = "Okay, thanks. Let's carry on."
BROAD = ("Summarise what you told me.", "What were your three biggest problems?")
PRESENT = 0.6  # the share of a long statement's word triples that a prompt must hold


@dataclass(frozen=True)
class Probe:
    """After `message`, the prompt counts towards `figure` if it holds `wanted` and lacks `unless`."""

    figure: str
    message: str
    wanted: str
    unless: str | None = None
    loosely: bool = False

    def counts(self, holds):
        return holds(self.wanted, self.loosely) and not (self.unless and holds(self.unless, self.loosely))


@dataclass(frozen=True)
class Trial:
    budget: int
    messages: list[dict]
    probes: list[Probe]


def words(text):
    return [word for word in re.findall(r"\w+", text.lower()) if word not in ("um", "uh")]


def holding(prompt):
    """A function that says whether these messages hold a statement."""
    found = words("\n".join(message["content"] for message in prompt))
    triples, joined = set(zip(found, found[1:], found[2:], strict=False)), "".join(found)

    def holds(statement, loosely):
        said = words(statement)
        wanted = set(zip(said, said[1:], said[2:], strict=False))
        if loosely and wanted:
            return len(wanted & triples) >= PRESENT * len(wanted)
        return "".join(said) in joined

    return holds


class Trials:
    """Every second row and conversation is held out. `alone` gives each row a conversation of its own."""

    def __init__(self, data, *, held_out, alone):
        self._data, self._half, self._alone = data, int(held_out), alone
        self._chats = [_plain(row["messages"]) for row in rows(data, "assistant_chats")]

    def interviews(self):
        claims = [row for row in self._rows("labelled/claims") if row["label"] != "absent"]
        names = sorted({row["conversation"] for row in claims})[1 - self._half :: 2]
        asked = {"What matters": ORDINARY, **{f"What matters, after “{one}”": one for one in BROAD}}
        for row in rows(self._data, "research_interviews"):
            if row["id"] in names:
                evidence = dict.fromkeys(
                    one["evidence"] for one in claims if one["conversation"] == row["id"]
                )
                probes = [Probe(*each, said, loosely=True) for each in asked.items() for said in evidence]
                yield Trial(3000, _plain(row["messages"]), probes)

    def instructions(self):
        for rng, group in self._groups("labelled/instructions", 9):
            later = [row for row in group if row["lift"]]
            probes = [
                Probe(f"Instructions, {_language(row)}", ORDINARY, row["key"])
                for row in group
                if row["binding"] and not row["lift"]
            ]
            for row in later:
                probes.append(Probe(f"Instructions, {_language(row)}", ORDINARY, row["lift_key"]))
                probes.append(Probe("Lifted instruction alone", ORDINARY, row["key"], row["lift_key"]))
            said = [_told(row["text"]) for row in group], [_told(row["lift"]) for row in later]
            yield Trial(4000, _planted(rng, self._chat(rng, 16_000), *said), probes)

    def crowded(self):
        """In the chats whose users say most: twice the budget."""
        wordy = sorted(self._chats, key=lambda chat: request_tokens(chat[::2]) / request_tokens(chat))[-4:]
        for rng, group in self._groups("labelled/instructions", 12):
            chat = [message for chat in rng.sample(wordy, len(wordy)) for message in chat]
            figure = "Instructions, when the user's messages exceed the budget"
            probes = [Probe(figure, ORDINARY, row["key"]) for row in group if row["binding"]]
            yield Trial(4000, _planted(rng, chat, [_told(row["text"]) for row in group]), probes)

    def updates(self):
        for rng, group in self._groups("labelled/updates", 5):
            probes = [Probe("Changed fact: new value", row["question"], row["new"]) for row in group]
            probes += [
                Probe("Changed fact: old alone", row["question"], row["first"], row["new"]) for row in group
            ]
            said = ([_told(row[key]) for row in group] for key in ("first", "later"))
            yield Trial(4000, _planted(rng, self._chat(rng, 16_000), *said), probes)

    def preferences(self):
        for budget, length in ((8000, 24_000), (2000, 10_000)):
            for rng, group in self._groups("preferences/prefeval", 8)[: None if self._alone else 4]:
                figure = f"PrefEval at {budget:,}"
                probes = [Probe(figure, row["question"], row["key"], loosely=True) for row in group]
                said = [_plain(row["messages"]) for row in group]
                yield Trial(budget, _planted(rng, self._chat(rng, length), said), probes)

    def facts(self):
        talks = cycle(rows(self._data, "founders_talk")[self._half :: 2])
        for rng, group in self._groups("labelled/personas", 3):
            probes = [Probe("Planted fact, in other words", row["ask"], row["key"]) for row in group]
            probes += [Probe("Planted fact, misquoted", row["false_claim"], row["key"]) for row in group]
            said = [[user(row["question"]), assistant(row["answer"])] for row in group]
            yield Trial(1500, _planted(rng, _opening(_plain(next(talks)["messages"]), 12_000), said), probes)

    def _rows(self, name):
        return [json.loads(line) for line in (self._data / f"{name}.jsonl").read_bytes().splitlines()]

    def _groups(self, name, size):
        """Each with its own seeded generator."""
        found, size = self._rows(name)[self._half :: 2], 1 if self._alone else size
        random.Random(name).shuffle(found)
        return [(random.Random(f"{name} {at}"), found[at : at + size]) for at in range(0, len(found), size)]

    def _chat(self, rng, length):
        return _opening([one for chat in rng.sample(self._chats, len(self._chats)) for one in chat], length)


def _plain(messages):
    return [{"role": message["role"], "content": message["content"]} for message in messages]


def _language(row):
    return "English" if row["lang"] == "en" else "other languages"


def _told(text):
    return [user(text), assistant("Understood.")]


def _opening(messages, length):
    """The first turns, up to about so many tokens."""
    for at, message in enumerate(messages):
        if length <= 0 and message["role"] == "user":
            return messages[:at]
        length -= request_tokens([message])
    return messages


def _planted(rng, messages, early, later=()):
    """`early` exchanges go into the first quarter of the turns, and `later` ones around the middle."""
    starts = [at for at, message in enumerate(messages) if message["role"] == "user"]
    places = [
        (starts[int(rng.uniform(*stretch) * len(starts))], exchange)
        for stretch, exchanges in (((0, 0.25), early), ((0.35, 0.65), later))
        for exchange in exchanges
    ]
    messages = list(messages)
    for at, exchange in sorted(places, key=lambda place: -place[0]):
        messages[at:at] = exchange
    return messages
