"""Which sentences of one message must stay together. The verifier, notes and recall share these rules."""

import re
from collections.abc import Sequence

from .lexicon import word_list
from .sentences import Span, is_question

# In a list of needs: the sentence leans on whatever was said before this message.
EARLIER = -1

_WORD = re.compile(r"[^\W\d_]+")
_QUOTE_MARK = re.compile('["“”]')
_FRAGMENT_WORDS = 3
_POINTER_REACH = 6


def limits(text: str, sentences: Sequence[Span]) -> list[set[int]]:
    """For each sentence, the others without which it would be untrue."""
    needs: list[set[int]] = [set() for _ in sentences]
    openers = tuple(word_list("limiting_openers"))
    quotation: int | None = None
    for index, (start, end) in enumerate(sentences):
        sentence = text[start:end]
        if index and sentence.lower().startswith(openers):
            needs[index - 1].add(index)
            needs[index].add(index - 1)
        if quotation is not None:
            needs[index].add(quotation)
            needs[index - 1].add(index)
        if len(_QUOTE_MARK.findall(sentence)) % 2:
            quotation = index if quotation is None else None
    return needs


def bonds(text: str, sentences: Sequence[Span]) -> list[set[int]]:
    """For each sentence, the others without which it would be untrue or could be misread."""
    needs = limits(text, sentences)
    for index, (start, end) in enumerate(sentences):
        follows_question = index > 0 and is_question(text[slice(*sentences[index - 1])])
        if follows_question or _points_back(text[start:end]):
            needs[index].add(index - 1)
    return needs


def _points_back(sentence: str) -> bool:
    words = _WORD.findall(sentence.lower())
    if len(words) < _FRAGMENT_WORDS:
        return len(sentence) < 24 or sentence.isascii()
    pointers = word_list("pointers")
    return (
        words[0] in word_list("pointing_openers")
        or words[-1] in pointers
        or not pointers.isdisjoint(words[:_POINTER_REACH])
    )
