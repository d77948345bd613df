"""The offsets of what a cut keeps, drawn so that the source's own words and marks read well."""

import re
from collections.abc import Iterable

from .cut import Cut
from .lexicon import EN
from .sentences import Span

_ENCLOSING = re.compile(r"""["“”„«»‘’'()\[\]*_`]""")
_BRACKETED = re.compile(r"\\?[(\[]\s*\0\s*\\?[)\]]")
_COMMA = re.compile(r"[,;:]|\.{3}|…|\s*(?:--|[–—]|-(?=\s))")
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
    inner = "".join(said.gaps[first + 1 : stop])
    around = _BRACKETED.sub(
        "", f"{before}\0{after.removesuffix(chr(34)).removesuffix('“') if stop < len(said) else after}"
    )
    if _ENCLOSING.search(around) or inner.count('"') % 2 or inner.count("(") != inner.count(")"):
        return None
    if first == 0 or stop == len(said):
        return 0
    article = said.words[first - 1].lower()
    if article in ("a", "an") and (article == "an") != (said.keys[stop][0] in "aeiou"):
        return None
    comma = _COMMA.match(before)
    if not cut.line_pauses[stop]:
        return 1 if before.startswith(".") and not comma else 0
    if comma:
        return comma.end()
    return 0 if said.keys[stop] in EN.coordinators or said.keys[first - 1] in EN.coordinators else None


def read(source: str, spans: Iterable[Span]) -> str:
    """The text at these offsets. A full stop that closes a shortened sentence follows its last word."""
    pieces = [source[start:end] for start, end in spans]
    return "".join(
        piece if _CLOSING.match(piece) or not at else f" {piece}" for at, piece in enumerate(pieces)
    )
