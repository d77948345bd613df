"""Amounts, measures and dates, however they are written: "$1.2 million", "twice a week", "31st of March"."""

import re
from collections.abc import Iterator
from functools import cache
from math import isclose
from typing import NamedTuple

from ..text.lexicon import EN, table
from ..text.tokens import Tokens
from ..text.values import NUMBERS, number_at
from .vocabulary import term_of

DATES = frozenset({"year", "month", "day", "weekday", "clock"})

_CLOCK = re.compile(r"(\d\d?)(?::(\d\d))?", re.ASCII)
_YEAR = re.compile(r"(?:19|20)\d\d")
_ORDINAL = ("st", "nd", "rd", "th")
_PERIODS_IN_ANOTHER = (12, 30, 52, 365)
_ROUGHLY = 0.2  # how far "about" reaches, and how far two units may round the same amount apart


class Figure(NamedTuple):
    """A number with all that gives it meaning. `start` and `stop` are positions among the tokens."""

    kind: str  # "money", "%", "count", a dimension such as "time", or one of DATES
    amount: float
    start: int
    stop: int
    unit: str = ""  # a currency's sign, "am" or "pm", or the term of what is counted
    size: float = 1  # of a measure's unit
    period: float = 0  # in seconds, as in "a month"
    per: str = ""  # as in "per seat"
    bound: str = ""  # "about", "over", "under" or "range"
    lead: str = ""  # the word before it

    def is_like(self, other: "Figure") -> bool:
        """Whether the two could be answers to one question."""
        units = {self.unit, other.unit} - {"", "peopl"}
        return self.kind == other.kind and (self.kind != "count" or len(units) < 2)

    def bears_out(self, claimed: "Figure") -> bool:
        return (
            self.is_like(claimed)
            and isclose(self.amount * self.size, claimed.amount * claimed.size)
            and (self.kind == "count" or claimed.unit in ("", self.unit))
            and claimed.period in (0, self.period)
            and claimed.per in ("", self.per)
            and (self.bound == claimed.bound or {self.bound, claimed.bound} == {"", "about"})
        )

    def excludes(self, other: "Figure") -> bool:
        """Whether both cannot be right, allowing for rounding and for other units."""
        bounds = {self.bound, other.bound} - {"", "about"}
        if not self.is_like(other) or "range" in bounds or (bounds and self.bound != other.bound):
            return False
        if self.kind == "money" and self.unit != other.unit:
            return self.amount == other.amount  # or else one may be the other, converted
        ours, theirs = self.amount * self.size, other.amount * other.size
        converted = self.size != other.size
        if self.period and other.period:
            ours, theirs = ours / self.period, theirs / other.period
            converted |= self.period != other.period
        elif self.period or other.period or self.per != other.per:
            times = max(ours, theirs) / (min(ours, theirs) or 1)
            if times in _PERIODS_IN_ANOTHER or (self.per != other.per and times % 1 == 0):
                return False  # one may be the total of the other
        if self.kind in DATES:
            return ours != theirs
        rough = converted or "about" in (self.bound, other.bound)
        return not isclose(ours, theirs, rel_tol=_ROUGHLY if rough else _rounding(self.amount, other.amount))


def _rounding(one: float, other: float) -> float:
    """How far apart two amounts may be if one is the other rounded: $49.99 and $50, 12,400 and 12,000."""
    if any(amount and amount % 1000 == 0 for amount in (one, other)) and (one % 1000 or other % 1000):
        return 0.05
    return 0.01 if bool(one % 1) != bool(other % 1) else 1e-9


def figures_of(text: str) -> list[Figure]:
    said = Tokens(text)
    return list(figures_in(said, list(map(term_of, said.keys))))


def without_figures(text: str) -> str:
    read = {at for figure in figures_of(text) for at in range(figure.start, figure.stop)}
    return " ".join(key for at, key in enumerate(Tokens(text).keys) if at not in read)


def figures_in(said: Tokens, terms: list[str]) -> Iterator[Figure]:
    """`terms` holds each token's term, or nothing."""
    at = 0
    while at < len(said):
        figure = _date(said, at) or _quantity(said, terms, at)
        if figure:
            yield figure._replace(lead=said.key(figure.start - 1))
        at = figure.stop if figure else at + 1


def period_of(key: str) -> float:
    """The seconds that "monthly" or "annual" stands for, or 0."""
    return _measures()[key][1] if key in EN.rates and key in _measures() else 0


def _date(said: Tokens, at: int) -> Figure | None:
    key = said.keys[at]
    if (name := key.removesuffix("s")) in EN.calendar:
        if name.endswith("day"):
            return Figure("weekday", sorted(EN.calendar).index(name), at, at + 1)
        if name == key and (key != "march" or said.words[at].istitle()):
            return Figure("month", sorted(EN.calendar).index(name), at, at + 1)
    if not key[0].isdigit():
        return None
    half = said.key(at + 1) if said.key(at + 1) in ("am", "pm") else ""
    if (clock := _CLOCK.fullmatch(key)) and (half or clock[2]):
        hour, stop = int(clock[1]), at + 1 + bool(half)
        return Figure("clock", hour % 12 * 60 + int(clock[2] or 0), at, stop, "pm" if hour > 12 else half)
    if len(key) <= 2 and key.isdecimal():
        stop = at + 1 + (said.key(at + 1) in _ORDINAL)
        beside = {said.key(at - 1), said.key(stop + (said.key(stop) == "of"))}
        if any(word in EN.calendar and not word.endswith("day") for word in beside):
            return Figure("day", int(key), at, stop)
    following = "" if said.pauses[at + 1] else said.key(at + 1)
    counts = following in _signs() or (following.endswith("s") and following not in EN.auxiliaries)
    return Figure("year", int(key), at, at + 1) if _YEAR.fullmatch(said.words[at]) and not counts else None


def _quantity(said: Tokens, terms: list[str], start: int) -> Figure | None:
    sign = said.keys[start] if said.keys[start] in table("currencies") else ""
    number = number_at(said, start + bool(sign), money=bool(sign))
    if number is None:
        return None
    amount, at = number
    before = "" if said.pauses[start] or sign else said.key(start - 1)
    labels = before in table("claims")["numbered"] or before in EN.labels
    if (labels and said.pauses[at]) or said.key(at) in _ORDINAL:
        return None
    if said.key(start - 1) == "-" and not said.key(start - 2)[-1:].isdigit():
        amount = -amount
    at += said.key(at) == "square"
    following = "" if said.pauses[at] else said.key(at)
    if following in _signs():
        sign, at = sign or _signs()[following], at + 1
    if sign:
        figure = Figure("%" if sign == "%" else "money", amount, start, at, sign)
    elif following in _measures() and following not in EN.rates:
        kind, size = _measures()[following]
        half = said.keys[at + 1 : at + 4] == ["and", "a", "half"]
        figure = Figure(kind, amount + half / 2, start, at + 1 + 3 * half, size=size)
    elif said.keys[start:at] == ["one"] and not (following and terms[at]):
        return None  # a pronoun
    elif said.keys[start] == "twice" or following == "times":
        figure = Figure("count", amount, start, at + (following == "times"), "time")
    else:
        figure = Figure("count", amount, start, at, _counted(said, terms, at))
    return _with_rate(said, terms, _with_bound(said, figure))


def _counted(said: Tokens, terms: list[str], at: int) -> str:
    """The noun of "14 new pickers": the first plural, or else the first word."""
    stop = at
    while stop < at + 3 and not said.pauses[stop] and terms[stop]:
        if said.keys[stop].endswith("s"):
            return terms[stop]
        stop += 1
    return terms[at] if stop > at else ""


def _with_bound(said: Tokens, figure: Figure) -> Figure:
    words, start, stop = table("claims"), figure.start, figure.stop
    for joint, other in ((start - 1, start - 2), (stop, stop + 1)):
        joined = said.key(joint) in ("to", "or", "-") and said.key(start - 3) != "from"
        if joined and (said.key(other) in NUMBERS or said.key(other)[-1:].isdigit()):
            return figure._replace(bound="range")
    if said.key(start - 1) in ("half", "point") or said.keys[stop : stop + 3] == ["and", "a", "half"]:
        return figure._replace(bound="range")  # a fraction that is not read
    if said.key(stop) in ("+", "plus"):
        return figure._replace(bound="over", stop=stop + 1)
    at = start - 1 - (said.key(start - 1) == "than" or said.keys[max(0, start - 2) : start] == ["up", "to"])
    for bound, name in (("about", "approximations"), ("over", "lower_bounds"), ("under", "upper_bounds")):
        if said.key(at) in words[name] and figure.kind not in DATES:
            return figure._replace(bound=bound, start=at)
    return figure


def _with_rate(said: Tokens, terms: list[str], figure: Figure) -> Figure:
    """The rate may follow what is counted, as in "200 tickets a day", which stays a term."""
    at = figure.stop
    while figure.kind == "count" and at < figure.stop + 2 and not said.pauses[at] and terms[at]:
        at += 1
    while said.key(at) in ("a", "per", "each", "every", "/"):
        kind, size = _measures().get(said.key(at + 1), ("", 0))
        if kind == "time":
            figure = figure._replace(period=size)
        elif said.key(at + 1) in EN.units or (said.key(at) == "per" and at + 1 < len(said)):
            figure = figure._replace(per=terms[at + 1])
        else:
            break
        terms[at + 1] = ""
        at += 2
    return figure


@cache
def _signs() -> dict[str, str]:
    return {word: sign for sign, words in table("currencies").items() for word in (sign, *words)}


@cache
def _measures() -> dict[str, tuple[str, float]]:
    return {
        word + ending: (name.split()[0], float(name.split()[1]))
        for name, words in table("measure_sizes").items()
        for word in words
        for ending in ("", "s")
    }
