"""Real talk as the surroundings of planted facts."""

import random
from collections.abc import Iterable, Sequence
from itertools import accumulate, groupby
from typing import Any, NamedTuple

from ..errors import InputError

Messages = list[dict[str, Any]]

FEWEST_EXCHANGES = 8  # before the window, to plant among


class Exchange(NamedTuple):
    """What the user said, and what the model's side answered."""

    asked: str
    answer: str


def messages_of(exchanges: Iterable[Exchange]) -> Messages:
    return [
        {"role": role, "content": text}
        for exchange in exchanges
        for role, text in zip(("user", "assistant"), exchange, strict=True)
    ]


def exchanges_of(messages: Messages) -> list[Exchange]:
    """A transcript's speech in strict alternation, without names or times, which servers may refuse."""
    spoken = (m for m in messages if m["role"] in ("user", "assistant") and isinstance(m.get("content"), str))
    runs = groupby((m for m in spoken if m["content"].strip()), key=lambda message: message["role"])
    said = [(role, "\n".join(message["content"] for message in run)) for role, run in runs]
    texts = [text for _, text in said[bool(said) and said[0][0] == "assistant" :]]
    return list(map(Exchange, texts[::2], texts[1::2]))


def plant(
    chance: random.Random, talk: Sequence[Exchange], facts: list[Exchange], asides: list[str], window: int
) -> list[Exchange]:
    """Facts stay in order. Nothing is planted in the last `window` characters, which a request may hold."""
    behind = accumulate(len(asked) + len(answer) for asked, answer in reversed(talk))
    room = sum(length >= window for length in behind) - 1
    if room < FEWEST_EXCHANGES:
        raise InputError(
            f"A transcript is too short for this budget. It needs {FEWEST_EXCHANGES} exchanges of a user and "
            f"an assistant, and then {window:,} characters more. Lower --budget, or give a longer one."
        )
    exchanges = list(talk)
    for aside in asides:
        asked, answer = exchanges[at := chance.randrange(room)]
        exchanges[at] = Exchange(asked, f"{answer}\n{aside}")
    places = sorted(chance.randint(1, room) for _ in facts)
    for place, fact in reversed(list(zip(places, facts, strict=True))):
        exchanges.insert(place, fact)
    return exchanges
