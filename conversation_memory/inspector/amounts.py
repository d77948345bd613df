"""How a conversation spells its amounts, so that a search for 50,000 can offer "50k" or "fifty thousand"."""

import re
from collections import defaultdict
from collections.abc import Iterable

from ..claims.figures import DATES, figures_in
from ..text.tokens import Tokens
from ..text.values import NUMBERS

_NUMBER = rf"\d[\d.,]{{0,20}} ?[^\W\d]|(?:{'|'.join(NUMBERS)})\b"
# Only the few words from each number on are read, since most of a conversation is no number.
_FROM_A_NUMBER = re.compile(rf"(?<![\w.,])(?=([$€£¥]?(?:{_NUMBER})\w{{0,12}}(?:[ -]\w{{1,12}}){{0,6}}))")
_SPELLING = re.compile(r"\W?(.*[^\W\d].*)")


def spellings(texts: Iterable[str]) -> dict[str, list[str]]:
    """In lower case, by the amount in plain digits. A spelling without a letter needs no entry."""
    found = defaultdict[str, set[str]](set)
    for stretch in {stretch for text in texts for stretch in _FROM_A_NUMBER.findall(text.lower())}:
        amount, stop = _opening(said := Tokens(stretch))
        while stop > 1 and _opening(Tokens(stretch[: said.starts()[stop - 1]]))[0] == amount:
            stop -= 1  # a unit is no part of the number
        if stop and (spelt := _SPELLING.fullmatch(stretch[: said.starts()[stop]])):
            found[f"{amount:.15g}"].add(spelt[1])
    return {amount: sorted(spelt) for amount, spelt in sorted(found.items())}


def _opening(said: Tokens) -> tuple[float, int]:
    """The amount that the words open with, and where its figure stops."""
    figure = next(figures_in(said, list(said.keys)), None)
    is_amount = figure and figure.start == 0 and figure.kind not in DATES
    return (figure.amount, figure.stop) if figure and is_amount else (0, 0)
