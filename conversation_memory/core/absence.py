"""Names and figures that a message attributes to the past, and that provably occur nowhere in it.

A false absence would make a model deny what it said, so whatever might be another spelling counts as an
occurrence. What is stated is only ever about a word, since a synonym cannot be ruled out.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace

from rapidfuzz import process
from rapidfuzz.distance import OSA

from ..text.lexicon import EN, foreign_words
from ..text.sentences import split_sentences
from ..text.terms import STOP_WORDS
from ..text.tokens import Tokens, english_evidence
from ..text.values import values_in
from .analysis import once
from .excerpt import Block, Count
from .rendering import NOWHERE, RECALL_FRAME

_EDGE = 1000  # characters read at each end of a long message
_MOST_STATED = 3
_SMALLEST_FIGURE = 13  # below it, too many words stand for a figure: "both", "a couple", "noon"

_ATTRIBUTES = re.compile(
    r"\b(?:(?:you|i|we)(?:['’](?:d|ve)| had| have)?(?: \w+ly| just| also| earlier)? "
    r"(?:said|told|mentioned|stated|wrote|quoted|promised|agreed|claimed|recommended|suggested)|"
    r"(?:did|didn['’]t) (?:you|i) (?:say|tell|mention)|according to you)\b",
    re.IGNORECASE,
)
_CLAIM_ENDS = re.compile(r";|\b(?:but|so|whereas)\b")
_CAPITALISED = r"[a-z]{0,2}[A-Z][^\W_]+"
_NAME = re.compile(rf"(?<=[\w,] ){_CAPITALISED}(?: {_CAPITALISED}){{0,3}}(?![\w-])")
# Not part of a date, a time, a version or a code, nor scaled by what follows it.
_FIGURE = re.compile(
    r"(?<![\w.,:/-])(?:[1-9]\d{0,2}(?:,\d{3}){1,4}|[1-9]\d{0,14})"
    r"(?![\w/-]|[.,:]\d| (?:hundred|thousand|grand|[mb]illion|dozen|k\b|m\b))"
)
_WORD = re.compile(r"[^\W\d_]+")
_ACCENT = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d]")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")


def attributed(text: str) -> list[str]:
    """The names and figures that the text says were said before."""
    text = text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]}\n{text[-_EDGE:]}"
    if not _ATTRIBUTES.search(text):
        return []
    found = []
    for start, end in split_sentences(text):
        if cue := _ATTRIBUTES.search(text, start, end):
            claim = _CLAIM_ENDS.split(text[cue.start() : end], 1)[0]
            found += [name for name in _NAME.findall(claim) if _is_name(name)]
            found += [one for one in _FIGURE.findall(claim) if _value(one) >= _SMALLEST_FIGURE]
    return list(dict.fromkeys(found))[:_MOST_STATED]


def absent(claimed: Sequence[str], earlier: Sequence[str]) -> list[str]:
    """Those of `attributed` that the earlier texts hold in no spelling."""
    past = _Past(earlier)
    if past.has_other_script:
        return []
    return [one for one in claimed if not (past.has_figure(one) if one[0].isdigit() else past.has_name(one))]


def statement(absentees: Sequence[str]) -> str:
    """A fact, and no order: a small model that is told to object denies true claims too."""
    return "\n".join(f'["{one}" {NOWHERE}]' for one in absentees)


def with_statement(stated: str, recall: Callable[[int], Block], room: int, count: Count) -> Block:
    """Recall, in what the statement leaves of `room`, and then the statement as the block's last lines."""
    opening, closing = RECALL_FRAME
    if stated and count(f"{opening}\n{stated}\n{closing}") <= room:
        block = recall(room - count(f"\n{stated}\n"))
        quoted = block.text.removesuffix(closing) or f"{opening}\n"
        text = f"{quoted}{stated}\n{closing}"
        if (tokens := count(text)) <= room:
            return replace(block, text=text, tokens=tokens)
    return recall(room)


class _Past:
    """All the text that came before, read for what could be a spelling of something."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        self._text = _unaccented(_ESCAPE.sub(_unescaped, "\n".join(texts)))
        self._written = set(_WORD.findall(" ".join(set(self._text.split()))))
        self._words = {word.casefold() for word in self._written}
        self.has_other_script = any(max(word) > "\u024f" and len(word) > 1 for word in self._words)

    def has_name(self, name: str) -> bool:
        parts = _WORD.findall(_unaccented(name))
        initials = "".join(part[0] for part in parts).upper()
        if len(parts) > 1 and any(word.startswith(initials) for word in self._written):
            return True
        return any(self._spells_out(part) or self._has_word(part.casefold()) for part in parts)

    def has_figure(self, figure: str) -> bool:
        value = _value(figure)
        in_short = 1900 <= value < 2100 and value % 100 in self._values  # as in "back in '19"
        return value in self._values or in_short or self._has_other_language

    def _has_word(self, word: str) -> bool:
        if any(word in other for other in self._words):
            return True
        # A short form: "Sam" for "Samantha", or "postgres" for "PostgreSQL".
        for start in (word[:end] for end in range(3, len(word))):
            named = start.title() in self._written and start not in STOP_WORDS
            if named or (start in self._words and len(start) > 0.6 * len(word)):
                return True
        slips = 1 if len(word) < 7 else 2
        near = process.extract_iter(word, self._words, scorer=OSA.distance, score_cutoff=slips)
        if any(other != word[1:] for other, _, _ in near):  # a phone is no iPhone
            return True
        return bool(re.search(r"\b" + r"[\W_]{0,2}".join(word), self._text, re.IGNORECASE))

    def _spells_out(self, word: str) -> bool:
        """Whether the word is the initials of something that was named in full."""
        between = r"\w*[ -](?:(?:of|and|for|the) )?"
        return word.isupper() and bool(re.search(r"\b" + between.join(word), self._text, re.IGNORECASE))

    @once
    def _values(self) -> set[float]:
        return values_in(self._text)

    @once
    def _has_other_language(self) -> bool:
        """Whose words for numbers we cannot read."""
        foreign = self._words & foreign_words("common_words")
        doubtful = (text for text in self._texts if not foreign.isdisjoint(text.lower().split()))
        return bool(foreign) and any(english_evidence(Tokens(text[:_EDGE])) < 0 for text in doubtful)


def _is_name(name: str) -> bool:
    """A day or a month may have been given as a date."""
    words = name.lower().split()
    return len(name) > 2 and EN.calendar.isdisjoint(words) and "may" not in words


def _value(figure: str) -> int:
    return int(figure.replace(",", ""))


def _unaccented(text: str) -> str:
    return text if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", text))


def _unescaped(escape: re.Match[str]) -> str:
    """Tools return JSON, which may write a letter as its code."""
    return chr(int(escape[1], 16)) if escape[1] else f" {escape[0][1]} "
