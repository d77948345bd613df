"""Sentence boundaries, as offsets. In doubt two sentences stay one: a longer quote is still true."""

import re

from .lexicon import word_list

Span = tuple[int, int]

_BOUNDARY = re.compile(
    r"""(?P<fence>```)|(?<![.!?…])[.!?…]++["'”’)\]*]*+(?=\s)|[。！？]++[」』”）]*+|(?P<line>\n)"""
)
_LAST_WORD = re.compile(r"[\w.]+\Z")
_NEXT = re.compile(r"\s*+(.?)", re.DOTALL)
_QUESTION_END = re.compile(r"""[?？؟][!.…"'”’)\]*」』]*\Z""")


def split_sentences(text: str) -> list[Span]:
    spans: list[Span] = []
    start, in_code = 0, False
    for mark in _BOUNDARY.finditer(text):
        if mark["fence"]:
            in_code = not in_code
        elif not in_code and _ends_sentence(text, start, mark):
            _add_trimmed(spans, text, start, mark.end())
            start = mark.end()
    _add_trimmed(spans, text, start, len(text))
    return spans


def is_question(sentence: str) -> bool:
    return bool(_QUESTION_END.search(sentence[-8:]))


def _ends_sentence(text: str, start: int, mark: re.Match[str]) -> bool:
    following = _NEXT.match(text, mark.end(), mark.end() + 20)
    runs_on = bool(following and following[1].islower())
    if mark["line"]:
        return not runs_on or text[mark.end()] == "\n"
    if mark[0] != ".":
        return not runs_on
    word = _LAST_WORD.search(text, max(start, mark.start() - 12), mark.start())
    if word is None:
        return True
    initials = len(word[0].rpartition(".")[2]) == 1 and word[0][-1].isalpha() and word[0] != "I"
    list_number = word[0].isdigit() and len(word[0]) <= 2 and text[word.start() - 1 : word.start()] == "\n"
    return not (initials or list_number or word[0].lower() in word_list("abbreviations"))


def _add_trimmed(spans: list[Span], text: str, start: int, end: int) -> None:
    piece = text[start:end]
    if stripped := piece.strip():
        start += len(piece) - len(piece.lstrip())
        spans.append((start, start + len(stripped)))
