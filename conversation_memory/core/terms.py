"""Words and content stems, for scoring and search."""

import re
from functools import lru_cache

import Stemmer

_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\u0e00-\u0e7f"
_WORD = re.compile(rf"\d+(?:[.,]\d+)*|[{_UNSPACED}]+|[^\W\d_{_UNSPACED}]+")
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]")

_STOP_WORDS = """
a about above after again all also am an and any are aren as at be because been before being below between
both but by can could couldn d did didn do does doesn doing don down during each even few for from further
get got had hadn has hasn have haven having he her here hers herself him himself his how i if in into is isn
it its itself just kind know like ll m me mean more most much my myself no nor not now of off oh ok okay on
once only or other our ours ourselves out over own re really right s same she should shouldn so some sort
such t than that the their theirs them themselves then there these they thing things this those through to
too uh um under until up us ve very was wasn we well were weren what when where which while who whom why
will with won would wouldn yeah yes you your yours yourself
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())


def words(text: str) -> list[str]:
    """Lower-case words and figures. Scripts written without spaces give overlapping character pairs."""
    found = _WORD.findall(text.lower())
    if text.isascii() or not _UNSPACED_RUN.search(text):
        return found
    return [piece for word in found for piece in _pieces(word)]


def content_terms(text: str) -> list[str]:
    return [stem(word) for word in words(text) if word not in STOP_WORDS]


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    if word[0].isdigit():
        return word.replace(",", "")
    # A stemmer is not safe across threads, and is cheap to make.
    return str(Stemmer.Stemmer("english", 0).stemWord(word))


def _pieces(word: str) -> list[str]:
    if len(word) < 2 or not _UNSPACED_RUN.match(word):
        return [word]
    return [word[at : at + 2] for at in range(len(word) - 1)]
