"""Search by meaning, with the caller's embedder, and its fusion with the search by words.

Vectors are kept as bytes, and their signs as one integer. Counting differing signs makes a shortlist, so
plain Python is fast enough.
"""

import heapq
import math
from array import array
from collections.abc import Callable, Sequence
from operator import mul
from typing import NamedTuple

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
        self._known: dict[int, list[tuple[range, _Vector]]] = log.memo["vectors"]

    def rank(self, end: int, most: int) -> list[Hit]:
        if not self._fill(end) or not (embedded := self._embed([self._text[-_LONGEST_TEXT:]])):
            return []
        asked = _packed(embedded[0])
        pieces = [(entry, *piece) for entry, known in sorted(self._known.items()) for piece in known]
        distances = [(asked.signs ^ vector.signs).bit_count() for *_, vector in pieces]
        scored = []
        for at in heapq.nsmallest(_SHORTLIST, range(len(pieces)), key=distances.__getitem__):
            vector = pieces[at][2]
            scored.append((sum(map(mul, asked.values, vector.values)) / (asked.length * vector.length), at))
        hits: dict[int, Hit] = {}
        for similarity, at in sorted(scored, reverse=True)[:most]:
            if similarity >= WEIGHTS.least_similarity:
                hits.setdefault(pieces[at][0], Hit(similarity, *pieces[at][:2]))
        return list(hits.values())

    def _fill(self, end: int) -> bool:
        kept: dict[int, list[tuple[range, _Vector]]] = {}
        missing: list[tuple[int, _Piece]] = []
        left = MOST_VECTORS
        self._log.read_up_to(end)
        for entry in reversed(range(end)):
            if known := self._known.get(entry):
                kept[entry] = known
                left -= len(known)
            elif self._log.index.length(entry):
                pieces = self._pieces(entry)[:MOST_VECTORS]
                missing += [(entry, piece) for piece in pieces]
                left -= len(pieces)
            if left <= 0:
                break
        self._known = self._log.memo["vectors"] = kept
        for start in range(0, len(missing), _BATCH):
            batch = missing[start : start + _BATCH]
            vectors = self._embed([piece.text for _, piece in batch])
            if vectors is None:
                kept.pop(batch[0][0], None)  # it may have been begun in the batch before
                return False
            for (entry, piece), vector in zip(batch, vectors, strict=True):
                kept.setdefault(entry, []).append((piece.sentences, _packed(vector)))
        return True

    def _pieces(self, entry: int) -> list[_Piece]:
        said, name = self._log.entries[entry], self._log.message_of(entry).name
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
