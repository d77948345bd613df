"""Search by meaning, with the caller's embedder, and its fusion with the search by words.

Vectors are kept as bytes, and their signs as one integer. Counting differing signs makes a shortlist, so
plain Python is fast enough.
"""

import heapq
import math
from array import array
from collections.abc import Callable, Iterable, Sequence
from operator import mul
from typing import NamedTuple

from ..core.analysis import Analysis
from ..core.log import Log
from .ranking import Hit
from .weights import WEIGHTS

Embedder = Callable[[list[str]], Sequence[Sequence[float]]]
Embed = Callable[[list[str]], list[list[float]] | None]  # an embedder that gives None rather than fail

MOST_VECTORS = 5000  # per conversation, the newest; older speech is found by its words alone
_FUSION_K = 20
_BATCH = 64
_PIECE = 400  # characters, about: a longer message is embedded in runs of sentences
_LONGEST_TEXT = 1500
_SHORTLIST = 150


class _Vector(NamedTuple):
    """One embedding, at a byte a dimension."""

    signs: int
    values: "array[int]"
    length: float


class _Piece(NamedTuple):
    """Sentences that are embedded together."""

    sentences: range
    text: str


class MeaningRanker:
    """Ranks entries by the likeness of their vectors to a text's. It finds nothing if the embedder fails."""

    def __init__(self, log: Log, text: str, embed: Embed) -> None:
        self._log, self._text, self._embed = log, text, embed

    def rank(self, end: int, most: int) -> list[Hit]:
        entries = _newest(self._log, end)
        if not embed_all(unembedded(self._log, entries), self._embed):
            return []
        if not (embedded := self._embed([self._text[-_LONGEST_TEXT:]])):
            return []
        asked = _packed(embedded[0])
        pieces: list[tuple[int, range, _Vector]] = [
            (entry, sentences, vector)
            for entry in entries
            for sentences, vector in self._log.entries[entry].vectors or ()
        ]
        distances = [(asked.signs ^ vector.signs).bit_count() for *_, vector in pieces]
        scored = []
        for at in heapq.nsmallest(max(_SHORTLIST, 2 * most), range(len(pieces)), key=distances.__getitem__):
            vector = pieces[at][2]
            scored.append((sum(map(mul, asked.values, vector.values)) / (asked.length * vector.length), at))
        hits: dict[int, Hit] = {}
        for similarity, at in sorted(scored, reverse=True)[:most]:
            if similarity >= WEIGHTS.least_similarity:
                hits.setdefault(pieces[at][0], Hit(similarity, *pieces[at][:2]))
        return list(hits.values())


def unembedded(log: Log, entries: Iterable[int] | None = None) -> list[tuple[Analysis, str | None]]:
    """With their speakers' names. The list needs no lock on the log."""
    entries = _newest(log, len(log.entries)) if entries is None else entries
    return [(log.entries[at], log.message_of(at).name) for at in entries if log.entries[at].vectors is None]


def embed_all(entries: list[tuple[Analysis, str | None]], embed: Embed) -> bool:
    """Give each its vectors, and say whether the embedder worked."""
    for start in range(0, len(entries), _BATCH):
        batch = [
            (said, _pieces(said, name))
            for said, name in entries[start : start + _BATCH]
            if said.vectors is None
        ]
        texts, vectors = [piece.text for _, pieces in batch for piece in pieces], list[list[float]]()
        for at in range(0, len(texts), _BATCH):
            if (embedded := embed(texts[at : at + _BATCH])) is None:
                return False
            vectors += embedded
        packed = map(_packed, vectors)
        for said, pieces in batch:
            said.vectors = [(piece.sentences, next(packed)) for piece in pieces]
    return True


def _newest(log: Log, end: int) -> list[int]:
    """As many of the entries before `end` as may have vectors. Older ones give theirs up."""
    found, left = [], MOST_VECTORS
    for entry in filter(log.index.length, reversed(range(end))):
        said = log.entries[entry]
        if left > 0:
            found.append(entry)
            left -= 1 + len(said.body) // _PIECE
        elif said.vectors is None:
            break
        else:
            said.vectors = None
    return found[::-1]


def _pieces(said: Analysis, name: str | None) -> list[_Piece]:
    sentences, pieces, first = said.sentences, [], 0
    for at, sentence in enumerate(sentences):
        start = sentences[first].span[0]
        if at + 1 == len(sentences) or sentences[at + 1].span[1] - start > _PIECE:
            text = (f"{name}: " if name else "") + said.text[start : sentence.span[1]]
            pieces.append(_Piece(range(first, at + 1), text[:_LONGEST_TEXT]))
            first = at + 1
    return pieces


def fuse(by_words: list[Hit], by_meaning: list[Hit]) -> list[Hit]:
    """Reciprocal rank fusion."""
    hits = {hit.entry: Hit(1 / (_FUSION_K + place), hit.entry) for place, hit in enumerate(by_words)}
    for place, hit in enumerate(by_meaning):
        score = hits[hit.entry].score if hit.entry in hits else 0.0
        hits[hit.entry] = hit._replace(score=score + WEIGHTS.meaning / (_FUSION_K + place))
    return sorted(hits.values(), key=lambda hit: hit[:2], reverse=True)


def _packed(vector: list[float]) -> _Vector:
    scale = 127 / (max(map(abs, vector)) or 1)
    values = array("b", [round(value * scale) for value in vector])
    signs = int("".join(["1" if value > 0 else "0" for value in vector]), 2)
    return _Vector(signs, values, math.hypot(*values) or 1.0)
