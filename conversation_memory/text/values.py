"""The one reader of numbers, in digits or in English words."""

import re

from .tokens import Tokens

_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBERS = {word: at for at, word in enumerate(_UNITS.split())} | {
    word: 20 + 10 * at for at, word in enumerate(_TENS.split())
}
SCALES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "k": 1e3, "million": 1e6, "billion": 1e9}
_SCALES_OF_MONEY = {"m": 1e6, "b": 1e9, "bn": 1e9, "grand": 1e3}
_DECIMAL = re.compile(r"\d{0,18}\.?\d{1,18}", re.ASCII)


def number_at(said: Tokens, start: int, *, money: bool = False) -> tuple[float, int] | None:
    """The value of the number that starts at this token, and where it stops."""
    key, at = said.key(start), start + 1
    if key == "twice":
        return 2, at
    if key == "a" and (said.key(at) in SCALES or said.keys[at + 1 : at + 4] == ["and", "a", "half"]):
        group = 1.0
    elif key in NUMBERS or _DECIMAL.fullmatch(key):
        group = NUMBERS[key] if key in NUMBERS else float(key)
    else:
        return None
    total, scales = 0.0, SCALES | _SCALES_OF_MONEY if money else SCALES
    while not said.pauses[at]:
        key, before = said.keys[at], said.keys[at - 1]
        if key in scales and group:
            group *= scales[key]
            if scales[key] > 100:
                total, group = total + group, 0
        elif key in NUMBERS and (
            before in scales or before == "and" or (NUMBERS.get(before, 0) >= 20 and NUMBERS[key] < 10)
        ):
            group += NUMBERS[key]
        elif not (key == "and" and before in ("hundred", "thousand") and said.key(at + 1) in NUMBERS):
            break
        at += 1
    return total + group, at


def numbers_in(text: str) -> set[float]:
    """ "Twenty-five thousand", "25k" and "25,000" are one. A time or a version gives each of its parts."""
    said, found, at = Tokens(text), set[float](), 0
    while at < len(said):
        key = said.keys[at]
        if number := number_at(said, at, money=said.key(at - 1) in ("$", "€", "£")):
            found.add(round(number[0], 6))
        elif key in SCALES and key != "k":
            found.add(SCALES[key])
        else:
            found.update(map(float, re.findall(r"\d{1,18}", key)))
        at = number[1] if number else at + 1
    return found
