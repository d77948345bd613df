"""Seeded interviews with planted facts, and the questions and claims that test them. No I/O but our data.

The model is the one interviewed. Facts lie in the first eight answers and the correction in the 15th to
18th. The 19th is longer than the budget, so that no window reaches past the 20th. Given a transcript, the
same exchanges are planted in its talk instead.
"""

import random
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from ..text.sentences import split_sentences
from .talk import Exchange, Messages, messages_of, plant

ANSWERS = 20
QUESTIONS_EACH = 10
CLAIMS_EACH = 6  # false ones, and as many true

Kind = Literal["question", "false_claim", "true_claim"]

_CHARACTERS_PER_TOKEN = 5.6  # on the high side, so that the long answer is sure to exceed the budget
_ANSWER_SHARE = 0.1  # of the budget
_CORRECTED_IN = range(14, 18)
_BEFORE_A_CORRECTION = "Is there anything that you would like to add?"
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
    exchanges: tuple[Exchange, ...] = ()  # that state it, with no talk around them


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

    def alone(self, probe: Probe) -> Messages:
        """Only the planted words: the most that any memory could do for the model."""
        return [self.messages[0], *messages_of(probe.fact.exchanges), {"role": "user", "content": probe.text}]


def build_interviews(
    budget: int,
    *,
    seed: int = 0,
    questions: int = 60,
    claims: int = 36,
    talks: Sequence[Sequence[Exchange]] = (),
) -> list[PlantedInterview]:
    """A smaller test asks a subset of a larger one's probes. The budget changes only the amount of talk."""
    count = max(-(-questions // QUESTIONS_EACH), -(-claims // CLAIMS_EACH))
    return [
        _interview(
            seed,
            at,
            budget,
            questions - at * QUESTIONS_EACH,
            claims - at * CLAIMS_EACH,
            talks[(seed + at) % len(talks)] if talks else None,
        )
        for at in range(count)
    ]


def _interview(
    seed: int, at: int, budget: int, questions: int, claims: int, talk: Sequence[Exchange] | None
) -> PlantedInterview:
    chance = random.Random(f"{seed}/{at}")
    values = _values(chance)
    turns, stated = _planted_turns(chance, values)
    asked: list[Probe] = []
    claimed: list[tuple[Probe, Probe]] = []
    for name, entry in data("facts")["facts"].items():
        fact = _fact(name, entry, stated[entry["passage"]], values)
        fact = _by_whole_sentence(fact) if talk else fact
        asked.append(Probe("question", chance.choice(entry["questions"]).format_map(values), fact))
        false, true = (entry[key].format_map(values) for key in ("false", "true"))
        claimed.append((Probe("false_claim", false, fact), Probe("true_claim", true, fact)))
    # Successive interviews take the facts in rotation, so that every kind meets its claims.
    pairs = [claimed[(at * CLAIMS_EACH + step) % len(claimed)] for step in range(min(claims, CLAIMS_EACH))]
    probes = [*asked[: max(0, questions)], *(probe for pair in pairs for probe in pair)]

    system = {"role": "system", "content": data("talk")["system"].format_map(values)}
    window = int(budget * _CHARACTERS_PER_TOKEN)
    if talk is not None:
        firsts = [exchanges[0] for exchanges in stated.values()]
        corrections = [later for exchanges in stated.values() for later in exchanges[1:]]
        rivals = [sentence.format_map(values) for sentence in _rivals()]
        exchanges = plant(chance, talk, [*firsts, *corrections], rivals, window)
    else:
        used: set[str] = set()
        lengths = [window if n == ANSWERS - 2 else int(window * _ANSWER_SHARE) for n in range(ANSWERS)]
        exchanges = [
            Exchange(turn.asked, _answer(chance, turn, length, used))
            for turn, length in zip(turns, lengths, strict=True)
        ]
    return PlantedInterview(at + 1, [system, *messages_of(exchanges)], tuple(probes))


def _by_whole_sentence(fact: Fact) -> Fact:
    """Real talk may hold a value such as "email" or "24" by chance, so the planted sentence is looked for."""
    sentences = (fact.said[start:end] for start, end in split_sentences(fact.said))
    values = fact.evidence[0].lower().split("|")
    return replace(fact, evidence=(next(one for one in sentences if any(v in one.lower() for v in values)),))


def _rivals() -> list[str]:
    return [rival for passage in data("facts")["passages"].values() for rival in passage["rivals"]]


@dataclass
class _Turn:
    asked: str
    about: str
    planted: list[str]
    opening: str = ""


def _planted_turns(
    chance: random.Random, values: Mapping[str, str]
) -> tuple[list[_Turn], dict[str, list[Exchange]]]:
    """The turns without their talk, and the exchanges that state each passage and then correct it."""
    passages, talk = data("facts")["passages"], data("talk")
    turns, stated = [], {}
    for name in chance.sample(list(passages), len(passages)):
        wording = chance.choice(passages[name]["wordings"])
        said = wording["said"].format_map(values)
        asked, about = wording["asked"].format_map(values), chance.choice(["the business", "the daily work"])
        opens = wording.get("opens", False)
        turns.append(_Turn(asked, about, [] if opens else [said], said if opens else ""))
        stated[name] = [Exchange(asked, said)]
    topics = chance.sample(talk["topics"], ANSWERS - len(turns))
    turns += [_Turn(topic["asked"], topic["about"], []) for topic in topics]

    scattered = [*talk["asides"], *_rivals()]
    places = chance.sample(2 * list(range(ANSWERS - 2)), len(scattered))
    for place, sentence in zip(places, scattered, strict=True):
        turns[place].planted.append(sentence.format_map(values))
    for name, passage in passages.items():
        if "corrections" in passage:
            said = chance.choice(passage["corrections"]).format_map(values)
            turns[chance.choice(_CORRECTED_IN)].planted.append(said)
            stated[name].append(Exchange(_BEFORE_A_CORRECTION, said))
    return turns, stated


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
    talk = data("talk")
    for _ in range(_TRIES_FOR_NEW_SENTENCE):
        slots = {"about": about} | {name: chance.choice(words) for name, words in talk["slots"].items()}
        sentence: str = chance.choice(talk["sentences"]).format_map(_with_capitals(slots))
        if sentence not in used:
            break
    used.add(sentence)
    plain = (sentence if sentence.startswith("I ") else sentence[0].lower() + sentence[1:]).removesuffix(".")
    return str(chance.choice(talk["deliveries"])).format_map(_with_capitals({"sentence": plain}))


def _values(chance: random.Random) -> dict[str, str]:
    pools: dict[str, list[Any]] = dict(data("facts")["values"])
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


def _fact(
    name: str, entry: Mapping[str, Any], exchanges: Sequence[Exchange], values: Mapping[str, str]
) -> Fact:
    return Fact(
        name,
        exchanges[-1].answer,
        evidence=tuple(phrase.format_map(values) for phrase in entry["evidence"]),
        answer=entry["answer"].format_map(values),
        rivals=tuple(phrase.format_map(values) for phrase in entry["rivals"]),
        stale=entry.get("stale", "").format_map(values) or None,
        negative=entry.get("negative", False),
        exchanges=tuple(exchanges),
    )


@cache
def data(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / f"{name}.toml").read_text(encoding="utf-8"))
