"""The offsets of what a cut keeps, drawn so that the source's own words and marks read well."""

import re
from collections.abc import Iterable

from ..text.lexicon import EN
from ..text.sentences import Span
from .cut import Cut

_ENCLOSING = re.compile(r"""["“”„«»‘’'()\[\]*_`]""")
_ENCLOSED = re.compile(r'\([^()]*\)|\[[^\[\]]*\]|“[^“”]*”|"\0[^"]*"')
_PAUSE = re.compile(r"[,;:]|\.{3}|…|\s*(?:--|[–—]|-(?=\s))")
_CLOSING = re.compile(r"[.!?…]+\Z")


def spans_of(cut: Cut, offset: int) -> list[Span]:
    """Deleted words stay where the text would break without them, as inside a pair of quotation marks."""
    said, starts = cut.said, cut.said.starts()
    spans, start = [], 0
    for first, stop in cut.gaps:
        # A contraction is one word, and stays whole.
        while first < stop and not said.words[first]:
            first += 1
        while first < stop < len(said) and not said.words[stop]:
            stop -= 1
        if first == stop or (left := _left_end(cut, first, stop)) is None:
            continue
        spans.append((start, starts[first] + left))
        start = starts[stop + 1] - len(said.words[stop]) if stop < len(said) else len(said.text)
        if stop == len(said) and (closing := _CLOSING.search(said.gaps[stop])):
            start -= len(closing[0])
        elif stop < len(said) and (quote := said.gaps[stop].rpartition(" ")[2]) in ('"', "“"):
            start -= len(quote)
    spans.append((start, len(said.text)))
    return [(offset + a, offset + b) for a, b in spans if a < b]


def _left_end(cut: Cut, first: int, stop: int) -> int | None:
    """How much of the punctuation before a deletion stays, or None if the deletion cannot be shown."""
    said = cut.said
    before, after = said.gaps[first], said.gaps[stop]
    inside = stop < len(said)
    marks = "\0".join([*said.gaps[first:stop], after.rstrip('"“') if inside else after])
    if _ENCLOSING.search(_ENCLOSED.sub("", marks)):
        return None
    if first == 0 or not inside:
        return 0
    article = said.words[first - 1].lower()
    if article in ("a", "an") and (article == "an") != (said.keys[stop][0] in "aeiou"):
        return None
    left, right = _PAUSE.match(before), _PAUSE.search(after)
    if left:
        paired = right and right[0].strip() == left[0].strip() and left[0] != ";"
        if right and not paired and right[0] != ",":
            return None
        stutter = said.keys[stop - 1] == said.keys[first - 1]
        return 0 if (paired or stutter) and not cut.line_pauses.get(stop) else left.end()
    if not right and not cut.line_pauses.get(stop):
        return int(before.startswith("."))
    by_conjunction = not EN.coordinators.isdisjoint((said.keys[first - 1], said.keys[stop]))
    repeated = (
        said.keys[first] in (said.keys[stop], said.keys[first - 1]) or said.keys[first] in EN.hesitations
    )
    return 0 if by_conjunction or repeated or after.startswith("- ") else None


def read(source: str, spans: Iterable[Span]) -> str:
    """The text at these offsets. A full stop that closes a shortened sentence follows its last word."""
    pieces = [source[start:end] for start, end in spans]
    return "".join(
        piece if _CLOSING.match(piece) or not at else f" {piece}" for at, piece in enumerate(pieces)
    )
