"""Every number that a text could be read to hold, in digits or in English words."""

import re
from collections.abc import Iterator

_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBERS = {word: at for at, word in enumerate(_UNITS.split())} | {
    word: 20 + 10 * at for at, word in enumerate(_TENS.split())
}

_ORDINALS = {"first": 1, "second": 2, "third": 3, "fifth": 5, "eighth": 8, "ninth": 9, "twelfth": 12}
_COUNTS = (
    NUMBERS
    | {word.replace("ty", "tie") + end: value for word, value in NUMBERS.items() for end in ("th", "s")}
    | _ORDINALS
    | {"fortnight": 14, "oh": 0}
)
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "grand": 1e3, "k": 1e3, "million": 1e6, "m": 1e6}
_SCALES |= {"mil": 1e6, "billion": 1e9, "b": 1e9, "bn": 1e9}
_LINKS = ("and", "a", "half", "point")
_KNOWN = frozenset([*_COUNTS, *_SCALES, *_LINKS])
_PIECE = re.compile(r"\d+(?:[.,'’]\d+)*|[a-z]+")
_LONGEST_NUMBER = 8  # words
_MOST_DIGITS = 18


def values_in(text: str) -> set[float]:
    """It errs towards more: "nineteen ninety" gives 19, 90, 109 and 1990."""
    pieces = _PIECE.findall(text.lower())
    numeric = [piece[0].isdigit() or piece in _KNOWN for piece in pieces]
    runs = set()
    for start, is_numeric in enumerate(numeric):
        if is_numeric:
            end = start + 1
            while end < min(len(pieces), start + _LONGEST_NUMBER) and numeric[end]:
                end += 1
            runs.add(tuple(pieces[start:end]))
    return {round(value, 6) for run in runs for value in _readings(run)}


def _readings(run: tuple[str, ...]) -> Iterator[float]:
    """What the run comes to after each of its pieces, as a sum and as digits read out in groups."""
    total, group, scale, digits, tenths = 0.0, 0.0, 1.0, "", False
    for piece in run:
        if piece in _SCALES:
            scale = _SCALES[piece]
            group = (group or 1) * scale
            total, group = (total + group, 0) if scale >= 1000 else (total, group)
        elif piece == "half":
            yield from (50, total + group + scale / 2)
            group += 0.5
        elif piece[0].isdigit():
            forms = _forms(piece)
            yield from forms
            # A price in cents, or a share as a fraction.
            yield from (form * factor for form in forms for factor in (0.01, 100) if form >= 1000 or form < 1)
            group, digits = group + forms[0], digits + re.sub(r"\D", "", piece)
        elif piece in _COUNTS:
            count = _COUNTS[piece]
            group += count / 10 if tenths else count
            digits = (
                digits[:-1] if 0 < count < 10 and digits.endswith("0") and group >= 20 else digits
            ) + str(count)
        tenths = piece == "point"
        yield from (total + group, int(digits[:_MOST_DIGITS] or 0))


def _forms(written: str) -> list[float]:
    """ "1,500" and "1.500" may be either of two numbers, or a list of two."""
    groups = [group[:_MOST_DIGITS] for group in re.split(r"\D", written)]
    whole = float("".join(groups)[:_MOST_DIGITS])
    if len(groups) == 1:
        return [whole]
    decimal = float(f"{''.join(groups[:-1])[:_MOST_DIGITS]}.{groups[-1]}")
    likelier = [whole, decimal] if len(groups[-1]) == 3 else [decimal, whole]
    return [*likelier, *map(float, groups), int(decimal), round(decimal)]
