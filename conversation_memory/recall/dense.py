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

from ..core.archive import Archive, Ref

Embedder = Callable[[list[str]], Sequence[Sequence[float]]]
Embed = Callable[[list[str]], list[list[float]] | None]  # an embedder that gives None rather than fail

MOST_VECTORS = 5000  # per conversation, the newest; older speech is found by its words alone
_LEAST_SIMILARITY = 0.3
_FUSION_K = 20
_DENSE_SHARE = 0.7
_BATCH = 64
_PIECE = 400  # characters, about: a longer message is embedded in runs of sentences
_LONGEST_TEXT = 1500
_SHORTLIST = 150
_MOST_HITS = 40


class Hit(NamedTuple):
    entry: int
    refs: list[Ref]


class _Vector(NamedTuple):
    signs: int
    values: "array[int]"
    length: float


class _Piece(NamedTuple):
    sentences: range
    text: str


class Vectors:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._known: dict[int, list[tuple[range, _Vector]]] = {}

    def nearest(self, text: str, size: int, embed: Embed) -> list[Hit]:
        """The entries nearest in meaning, best first. Nothing, if the embedder fails."""
        if not self._fill(size, embed) or not (embedded := embed([text[-_LONGEST_TEXT:]])):
            return []
        asked = _packed(embedded[0])
        pieces = [(entry, *piece) for entry, known in sorted(self._known.items()) for piece in known]
        distances = [(asked.signs ^ vector.signs).bit_count() for *_, vector in pieces]
        scored = []
        for at in heapq.nsmallest(_SHORTLIST, range(len(pieces)), key=distances.__getitem__):
            vector = pieces[at][2]
            scored.append((sum(map(mul, asked.values, vector.values)) / (asked.length * vector.length), at))
        hits: dict[int, Hit] = {}
        for similarity, at in sorted(scored, reverse=True)[:_MOST_HITS]:
            entry, sentences, _ = pieces[at]
            if similarity >= _LEAST_SIMILARITY:
                message = self._archive.index.messages[entry]
                hits.setdefault(entry, Hit(entry, [Ref(message, sentence) for sentence in sentences]))
        return list(hits.values())

    def _fill(self, size: int, embed: Embed) -> bool:
        kept: dict[int, list[tuple[range, _Vector]]] = {}
        missing: list[tuple[int, _Piece]] = []
        left = MOST_VECTORS
        for entry in reversed(range(size)):
            if known := self._known.get(entry):
                kept[entry] = known
                left -= len(known)
            else:
                pieces = self._pieces(entry)[:MOST_VECTORS]
                missing += [(entry, piece) for piece in pieces]
                left -= len(pieces)
            if left <= 0:
                break
        self._known = kept
        for start in range(0, len(missing), _BATCH):
            batch = missing[start : start + _BATCH]
            vectors = embed([piece.text for _, piece in batch])
            if vectors is None:
                kept.pop(batch[0][0], None)  # it may have been begun in the batch before
                return False
            for (entry, piece), vector in zip(batch, vectors, strict=True):
                kept.setdefault(entry, []).append((piece.sentences, _packed(vector)))
        return True

    def _pieces(self, entry: int) -> list[_Piece]:
        message = self._archive.history.messages[self._archive.index.messages[entry]]
        sentences, pieces, first = message.speech.sentences, [], 0
        speaker = f"{message.name}: " if message.name else ""
        for at, sentence in enumerate(sentences):
            start = sentences[first].span[0]
            if at + 1 == len(sentences) or sentences[at + 1].span[1] - start > _PIECE:
                text = speaker + message.speech.text[start : sentence.span[1]]
                pieces.append(_Piece(range(first, at + 1), text[:_LONGEST_TEXT]))
                first = at + 1
        return pieces


def fuse(ranked: list[tuple[float, int]], near: list[Hit]) -> list[tuple[float, int]]:
    """Reciprocal rank fusion."""
    scores = {entry: 1 / (_FUSION_K + place) for place, (_, entry) in enumerate(ranked)}
    for place, hit in enumerate(near):
        scores[hit.entry] = scores.get(hit.entry, 0.0) + _DENSE_SHARE / (_FUSION_K + place)
    return sorted(((score, entry) for entry, score in scores.items()), reverse=True)


def _packed(vector: list[float]) -> _Vector:
    scale = 127 / (max(map(abs, vector)) or 1)
    values = array("b", [round(value * scale) for value in vector])
    signs = int("".join(["1" if value > 0 else "0" for value in vector]), 2)
    return _Vector(signs, values, math.hypot(*values) or 1.0)
