"""Checks a shortened line against the words that it came from. Pure and deterministic."""

import re
from dataclasses import dataclass

from rapidfuzz.distance import LCSseq

from ..errors import InputError
from .bonds import limits
from .lexicon import word_list
from .sentences import Span, is_question, split_sentences

__all__ = ["Verdict", "verify"]

_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|\w+(?:['’]\w+)*|[^\w\s.,;:!\"“”…]")


@dataclass(frozen=True)
class Verdict:
    """`reasons` is empty when the line passes; `spans` are the offsets of the source that it keeps."""

    ok: bool
    reasons: tuple[str, ...] = ()
    spans: tuple[Span, ...] = ()

    def __bool__(self) -> bool:
        return self.ok


def verify(line: str, source: str) -> Verdict:
    """Say whether `line` is `source` with only harmless words and sentences deleted."""
    if not isinstance(line, str) or not isinstance(source, str):
        raise InputError("verify(line, source) takes two strings.")
    sentences = split_sentences(source)
    said = [_words(source[start:end]) for start, end in sentences]
    kept: list[int] = []
    for start, end in split_sentences(line):
        words = _words(line[start:end])
        later = range(kept[-1] + 1 if kept else 0, len(sentences))
        match = next((i for i in later if LCSseq.distance(words, said[i]) == 0), None)
        if match is None or is_question(line[start:end]) != is_question(source[slice(*sentences[match])]):
            return Verdict(False, ("a figure, name, negation, condition or other word was changed or lost",))
        kept.append(match)
    if not kept:
        return Verdict(False, ("the line is empty",))
    needs = limits(source, sentences)
    if not all(needs[index] <= set(kept) for index in kept):
        return Verdict(False, ("a sentence was parted from one that limits it",))
    return Verdict(True, (), tuple(span for i in kept for span in _without_fillers(source, sentences[i])))


def _words(text: str) -> list[str]:
    fillers = word_list("fillers")
    return [word for word in _TOKEN.findall(text.lower().replace("’", "'")) if word not in fillers]


def _without_fillers(source: str, sentence: Span) -> list[Span]:
    start, end = sentence
    spans = []
    for word in re.finditer(r"(?<!\S)(\w+),? ", source[start:end]):
        if word[1].lower() in word_list("fillers"):
            spans.append((start, sentence[0] + word.start() - 1))
            start = sentence[0] + word.end()
    return [(a, b) for a, b in [*spans, (start, end)] if a < b]
