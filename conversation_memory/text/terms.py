"""The terms of a text: its stems and figures, for ranking and search."""

import re
from collections.abc import Callable
from itertools import chain

import Stemmer

from .lexicon import table
from .tokens import TOKEN

UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\u0e00-\u0e7f"
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]")
_PIECE = re.compile(rf"[{UNSPACED}]+|[^'’ʼ{UNSPACED}]+")
_HIRAGANA = re.compile("[\u3040-\u309f]+")
_HAN = re.compile("[\u3400-\u4dbf\u4e00-\u9fff]")
_DIGIT = re.compile(r"\d")
_STAGE_DIRECTION = re.compile(r"\\?\[[\d:.]{3,12}\\?\]")

_CACHED_TOKENS = 150_000
_LONGEST_CACHED = 24

STOP_WORDS = table("search")["stop_words"]
_HAN_STOP_WORDS = table("search")["han_stop_words"]
_IRREGULAR = {form: forms.split("/")[0] for forms in table("search")["forms"] for form in forms.split("/")}


class _ByToken(dict[str, tuple[str, ...]]):
    """What `read` makes of each space-delimited token. Unlike with a library's cache, a hit stays in C."""

    def __init__(self, read: Callable[[str], tuple[str, ...]]) -> None:
        self._read = read

    def __missing__(self, token: str) -> tuple[str, ...]:
        bare = token.lower().strip(',.!?;:"()')
        found = self._read(token) if bare == token else self[bare]
        if len(token) <= _LONGEST_CACHED:
            if len(self) >= _CACHED_TOKENS:
                self.clear()
            self[token] = found
        return found


def words(text: str) -> list[str]:
    """Lower-case words and figures. Scripts written without spaces give overlapping character pairs."""
    return list(chain.from_iterable(map(_WORDS.__getitem__, text.split())))


def terms_in(text: str) -> set[str]:
    return set(chain.from_iterable(map(_TOKENS.__getitem__, text.split())))


def content_terms(text: str) -> list[str]:
    """In the order said."""
    return list(chain.from_iterable(map(_TOKENS.__getitem__, text.split())))


def has_digit(text: str) -> bool:
    return _DIGIT.search(text) is not None


def forget_words() -> None:
    """Empty the process's cache of single words."""
    _TOKENS.clear()
    _WORDS.clear()


def _pieces(text: str) -> list[str]:
    """The tokeniser's words and figures, divided at apostrophes and where the script changes."""
    if text.isalpha() and text.isascii():
        return [text]
    found = [token for token in TOKEN.findall(text) if token[0].isalnum() or token[-1].isdigit()]
    return _PIECE.findall("'".join(found))


def _read(token: str) -> tuple[str, ...]:
    if token.startswith(("won't", "won’t")) or _STAGE_DIRECTION.fullmatch(token):  # not the past of "win"
        return ()
    found = []
    for word in _pieces(token):
        if word[-1].isdigit():
            found.append(word.replace(",", "").lstrip("0") or "0")
        elif _UNSPACED_RUN.match(word):
            found += _unspaced_terms(word)
        elif word not in STOP_WORDS:
            # A stemmer is not safe across threads, and is cheap to make.
            found.append(Stemmer.Stemmer("english", 0).stemWord(_IRREGULAR.get(word, word)))
    return tuple(found)


def _unspaced_terms(run: str) -> list[str]:
    """Character pairs, and each Han character, which is often a word. Hiragana alone is mostly grammar."""
    pairs = (pair for pair in _pairs(run) if len(pair) > 1 and not _HAN_STOP_WORDS.issuperset(pair))
    pieces = _HIRAGANA.split(run)
    if any(pieces):
        pairs = (pair for pair in pairs if not _HIRAGANA.search(pair))
    return [*pairs, *(han for han in _HAN.findall(run) if han not in _HAN_STOP_WORDS)]


def _pairs(word: str) -> list[str]:
    if len(word) < 2 or not _UNSPACED_RUN.match(word):
        return [word]
    return [word[at : at + 2] for at in range(len(word) - 1)]


_TOKENS = _ByToken(_read)
_WORDS = _ByToken(lambda token: tuple(pair for word in _pieces(token) for pair in _pairs(word)))
