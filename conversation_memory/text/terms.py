"""Words, content stems and marks, for scoring and search."""

import re
from collections import deque
from itertools import chain

import Stemmer

from . import marks
from .marks import FIGURE, MONEY, NEGATION, YEAR, word_set

_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\u0e00-\u0e7f"
_WORD = re.compile(rf"\d+(?:[.,]\d+)*|[{_UNSPACED}]+|[^\W\d_{_UNSPACED}]+")
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]")
_HIRAGANA = re.compile("[\u3040-\u309f]+")
_HAN = re.compile("[\u3400-\u4dbf\u4e00-\u9fff]")
_CURRENCY = re.compile(r"[$€£¥₹₽₩]|\d[円元]")
_UNSPACED_AMENDS = re.compile(marks.UNSPACED_AMENDS)
_YEAR = re.compile(r"(?:19|20)\d\d")
_STAGE_DIRECTION = re.compile(r"\\?\[[\d:]{3,12}\\?\]")

_CACHED_TOKENS = 150_000
_LONGEST_CACHED = 24


STOP_WORDS = word_set("""
a about above after again all also am an and any are aren as at be because been before being below between
both but by can could couldn d did didn do does doesn doing don down during each even few for from further
get got had hadn has hasn have haven having he her here hers herself him himself his how i if in into is isn
it its itself just kind know like ll m me mean more most much my myself no nor not now of off oh ok okay on
once only or other our ours ourselves out over own re really right s same she should shouldn so some sort
such t than that the their theirs them themselves then there these they thing things this those through to
too uh um under until up us ve very was wasn we well were weren what when where which while who whom why
will with would wouldn yeah yes you your yours yourself
""")
_HAN_STOP_WORDS = frozenset("的了是在我你您他她它们们吗呢吧啊这那个和与也都就很有不什么么一私何")

# What a suffix stemmer cannot join.
_FORMS = """
go/went/gone buy/bought pay/paid make/made take/took/taken give/gave/given see/saw/seen meet/met run/ran
write/wrote/written eat/ate/eaten drive/drove/driven fly/flew/flown swim/swam sing/sang/sung teach/taught
catch/caught bring/brought think/thought feel/felt find/found lose/lost leave/left begin/began/begun
build/built choose/chose/chosen sell/sold spend/spent send/sent speak/spoke/spoken tell/told say/said
grow/grew/grown draw/drew/drawn break/broke/broken come/came become/became keep/kept hold/held hear/heard
ride/rode/ridden sleep/slept throw/threw/thrown wear/wore/worn learn/learnt fall/fell/fallen fight/fought
lead/led drink/drank forget/forgot/forgotten win/won child/children person/people woman/women man/men
foot/feet tooth/teeth mouse/mice wife/wives mother/mom/mum/moms father/dad/dads favorite/favourite/fave/fav
color/colour picture/pic/pics
"""
_IRREGULAR = {form: forms.partition("/")[0] for forms in _FORMS.split() for form in forms.split("/")}


class _Tokens(dict[str, tuple[str, ...]]):
    """The terms and marks of each space-delimited token. A hit costs no Python call."""

    def __missing__(self, token: str) -> tuple[str, ...]:
        lower = token.lower()
        found = _read(token) if lower == token else self[lower]
        if token[0] != lower[0] and token[:2] not in ("I", "I'", "I’"):
            found = (marks.CAPITAL, *found)
        if len(token) <= _LONGEST_CACHED:
            if len(self) >= _CACHED_TOKENS:
                self.clear()
            self[token] = found
        return found


_TOKENS = _Tokens()


def words(text: str) -> list[str]:
    """Lower-case words and figures. Scripts written without spaces give overlapping character pairs."""
    found = _WORD.findall(text.lower())
    if text.isascii() or not _UNSPACED_RUN.search(text):
        return found
    return [piece for word in found for piece in _pairs(word)]


def terms_and_marks(text: str) -> set[str]:
    return set(chain.from_iterable(map(_TOKENS.__getitem__, text.split())))


def in_order(text: str) -> list[str]:
    """Terms and marks as they come."""
    found: list[str] = []
    deque(map(found.extend, map(_TOKENS.__getitem__, text.split())), maxlen=0)
    return found


def content_terms(text: str) -> list[str]:
    return [term for term in in_order(text) if term not in marks.ALL]


def forget_words() -> None:
    """Empty the process's cache of single words."""
    _TOKENS.clear()


def stem(word: str) -> str:
    if word[0].isdigit():
        return word.replace(",", "").lstrip("0") or "0"
    # A stemmer is not safe across threads, and is cheap to make.
    return str(Stemmer.Stemmer("english", 0).stemWord(_IRREGULAR.get(word, word)))


def _read(token: str) -> tuple[str, ...]:
    if token.startswith(("won't", "won’t")):  # not the past of "win"
        return (NEGATION,)
    if _STAGE_DIRECTION.fullmatch(token):
        return ()
    found = [MONEY] if _CURRENCY.search(token) else []
    for word in _WORD.findall(token):
        if word[0].isdigit():
            found += (stem(word), YEAR if _YEAR.fullmatch(word) else FIGURE)
        elif not word.isascii() and _UNSPACED_RUN.match(word):
            found += _unspaced_terms(word)
            found += [marks.AMENDS] if _UNSPACED_AMENDS.search(word) else []
        else:
            found += marks.OF_WORD.get(word, ())
            if word not in STOP_WORDS:
                found.append(stem(word))
    return (*found, marks.END) if token[-1] in ".?!" else tuple(found)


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
