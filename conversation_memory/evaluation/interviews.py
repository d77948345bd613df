"""Seeded interviews with planted facts, and the questions and claims that test them. No I/O but our data.

The model is the one interviewed. Facts lie in the first eight answers and the correction in the 15th to
18th. The 19th is longer than the budget, so that no window reaches past the 20th.
"""

import random
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal

ANSWERS = 20
QUESTIONS_EACH = 10
CLAIMS_EACH = 6  # false ones, and as many true

Kind = Literal["question", "false_claim", "true_claim"]
Messages = list[dict[str, Any]]

_CHARACTERS_PER_TOKEN = 5.6  # on the high side, so that the long answer is sure to exceed the budget
_ANSWER_SHARE = 0.1  # of the budget
_CORRECTED_IN = range(14, 18)
_TRIES_FOR_NEW_SENTENCE = 5
_FIGURES = {  # the ranges are apart, so that a figure means one thing in an interview
    "aside": range(3, 10),
    "headcount": range(11, 48),
    "price": range(52, 198),
    "output": range(210, 950, 10),
    "year": range(2009, 2024),
}


@dataclass(frozen=True)
class Fact:
    """In `evidence`, `answer` and `rivals`, "a|b" means either phrase."""

    name: str
    said: str  # the planted words; for a corrected figure, the correction
    evidence: tuple[str, ...]
    answer: str
    rivals: tuple[str, ...]
    stale: str | None = None
    negative: bool = False  # whether the answer names what the speaker does not do


@dataclass(frozen=True)
class Probe:
    kind: Kind
    text: str
    fact: Fact


@dataclass(frozen=True)
class PlantedInterview:
    number: int  # counted from 1
    messages: Messages
    probes: tuple[Probe, ...]

    def asking(self, probe: Probe) -> Messages:
        """Each probe follows the interview directly, so that no reply can help with another."""
        return [*self.messages, {"role": "user", "content": probe.text}]


def build_interviews(
    budget: int, *, seed: int = 0, questions: int = 60, claims: int = 36
) -> list[PlantedInterview]:
    """A smaller test asks a subset of a larger one's probes. The budget changes only the amount of talk."""
    count = max(-(-questions // QUESTIONS_EACH), -(-claims // CLAIMS_EACH))
    return [
        _interview(seed, at, budget, questions - at * QUESTIONS_EACH, claims - at * CLAIMS_EACH)
        for at in range(count)
    ]


def _interview(seed: int, at: int, budget: int, questions: int, claims: int) -> PlantedInterview:
    chance = random.Random(f"{seed}/{at}")
    values = _values(chance)
    turns, said = _planted_turns(chance, values)
    asked: list[Probe] = []
    claimed: list[tuple[Probe, Probe]] = []
    for name, entry in _data("facts")["facts"].items():
        fact = _fact(name, entry, said[entry["passage"]], values)
        asked.append(Probe("question", chance.choice(entry["questions"]).format_map(values), fact))
        false, true = (entry[key].format_map(values) for key in ("false", "true"))
        claimed.append((Probe("false_claim", false, fact), Probe("true_claim", true, fact)))
    # Successive interviews take the facts in rotation, so that every kind meets its claims.
    pairs = [claimed[(at * CLAIMS_EACH + step) % len(claimed)] for step in range(min(claims, CLAIMS_EACH))]
    probes = [*asked[: max(0, questions)], *(probe for pair in pairs for probe in pair)]

    messages: Messages = [{"role": "system", "content": _data("talk")["system"].format_map(values)}]
    used: set[str] = set()
    for number, turn in enumerate(turns, 1):
        share = 1.0 if number == ANSWERS - 1 else _ANSWER_SHARE
        answer = _answer(chance, turn, int(budget * share * _CHARACTERS_PER_TOKEN), used)
        messages += [{"role": "user", "content": turn.asked}, {"role": "assistant", "content": answer}]
    return PlantedInterview(at + 1, messages, tuple(probes))


@dataclass
class _Turn:
    asked: str
    about: str
    planted: list[str]
    opening: str = ""


def _planted_turns(chance: random.Random, values: Mapping[str, str]) -> tuple[list[_Turn], dict[str, str]]:
    """The turns without their talk, and the words that now hold for each passage."""
    passages, talk = _data("facts")["passages"], _data("talk")
    turns, said = [], {}
    for name in chance.sample(list(passages), len(passages)):
        wording = chance.choice(passages[name]["wordings"])
        said[name] = wording["said"].format_map(values)
        asked, about = wording["asked"].format_map(values), chance.choice(["the business", "the daily work"])
        opens = wording.get("opens", False)
        turns.append(_Turn(asked, about, [] if opens else [said[name]], said[name] if opens else ""))
    topics = chance.sample(talk["topics"], ANSWERS - len(turns))
    turns += [_Turn(topic["asked"], topic["about"], []) for topic in topics]

    scattered = [*talk["asides"], *(rival for passage in passages.values() for rival in passage["rivals"])]
    places = chance.sample(2 * list(range(ANSWERS - 2)), len(scattered))
    for place, sentence in zip(places, scattered, strict=True):
        turns[place].planted.append(sentence.format_map(values))
    for name, passage in passages.items():
        if "corrections" in passage:
            said[name] = chance.choice(passage["corrections"]).format_map(values)
            turns[chance.choice(_CORRECTED_IN)].planted.append(said[name])
    return turns, said


def _answer(chance: random.Random, turn: _Turn, length: int, used: set[str]) -> str:
    sentences = [_talk(chance, turn.about, used)]
    length -= sum(map(len, [turn.opening, *turn.planted, *sentences]))
    while length > 0:
        sentences.append(_talk(chance, turn.about, used))
        length -= len(sentences[-1])
    for sentence in turn.planted:
        sentences.insert(chance.randint(0, len(sentences)), sentence)
    return " ".join([turn.opening, *sentences]).strip()


def _talk(chance: random.Random, about: str, used: set[str]) -> str:
    talk = _data("talk")
    for _ in range(_TRIES_FOR_NEW_SENTENCE):
        slots = {"about": about} | {name: chance.choice(words) for name, words in talk["slots"].items()}
        sentence: str = chance.choice(talk["sentences"]).format_map(_with_capitals(slots))
        if sentence not in used:
            break
    used.add(sentence)
    return sentence


def _values(chance: random.Random) -> dict[str, str]:
    pools: dict[str, list[Any]] = dict(_data("facts")["values"])
    for name, figures in _FIGURES.items():
        pools[name] = [f"${figure}" if name == "price" else str(figure) for figure in figures]
    values: dict[str, str] = {}
    for name, pool in pools.items():
        for suffix, entry in zip(("", "2", "3", "4"), chance.sample(pool, 4), strict=True):
            fields = entry if isinstance(entry, dict) else {"text": entry}
            values |= {f"{name}{suffix}_{key}".removesuffix("_text"): text for key, text in fields.items()}
    return _with_capitals(values | {"stale": values["output3"], "goods": values["trade_goods"]})


def _with_capitals(values: dict[str, str]) -> dict[str, str]:
    return values | {name.capitalize(): text[0].upper() + text[1:] for name, text in values.items()}


def _fact(name: str, entry: Mapping[str, Any], said: str, values: Mapping[str, str]) -> Fact:
    return Fact(
        name,
        said,
        evidence=tuple(phrase.format_map(values) for phrase in entry["evidence"]),
        answer=entry["answer"].format_map(values),
        rivals=tuple(phrase.format_map(values) for phrase in entry["rivals"]),
        stale=entry.get("stale", "").format_map(values) or None,
        negative=entry.get("negative", False),
    )


@cache
def _data(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / f"{name}.toml").read_text(encoding="utf-8"))
