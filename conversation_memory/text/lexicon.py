"""Word lists, loaded on first use from `words/<language>/*.toml`. `en/grammar.toml` gives the format."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise, product
from pathlib import Path
from typing import Any

_FOLDER = Path(__file__).parent / "words"
_UNSPACED_FROM = "\u2e80"  # from here on, scripts put no space after a word or a stem


class Phrases:
    """Finds listed phrases in a list of words."""

    def __init__(self, patterns: Iterable[str]) -> None:
        phrases = {phrase for pattern in patterns for phrase in _expand(pattern)}
        self._words = {phrase[0] for phrase in phrases if len(phrase) == 1}
        self._by_pair: dict[tuple[str, ...], list[list[str]]] = {}
        for phrase in sorted(phrases, key=len, reverse=True):
            if len(phrase) > 1:
                self._by_pair.setdefault(phrase[:2], []).append(list(phrase))
        # One word of each phrase, so that a single set test clears most sentences.
        common = union("determiners subjects loose_subjects objects auxiliaries prepositions relatives")
        self.cues = frozenset(
            max(phrase, key=lambda word: (word not in common and word != "not", len(word)))
            for phrase in phrases
        )
        self.first_words = frozenset(phrase[0] for phrase in phrases)

    def ends(self, keys: list[str], at: int) -> list[int]:
        """Where the phrases that start at this position end, the longest first."""
        if at >= len(keys) or keys[at] not in self.first_words:
            return []
        longer = self._by_pair.get(tuple(keys[at : at + 2]), ())
        ends = [at + len(phrase) for phrase in longer if keys[at : at + len(phrase)] == phrase]
        return [*ends, at + 1] if keys[at] in self._words else ends

    def within(self, keys: list[str]) -> bool:
        if not self._words.isdisjoint(keys):
            return True
        if self.cues.isdisjoint(keys) or self._by_pair.keys().isdisjoint(pairwise(keys)):
            return False
        return any(pair in self._by_pair and self.ends(keys, at) for at, pair in enumerate(pairwise(keys)))


class _WordSets:
    """`EN.hedges` is the set of that name."""

    def __getattr__(self, name: str) -> frozenset[str]:
        words = frozenset(_english(name).split())
        setattr(self, name, words)
        return words


class _PhraseSets:
    def __getattr__(self, name: str) -> Phrases:
        phrases = Phrases(_english(name))
        setattr(self, name, phrases)
        return phrases


EN = _WordSets()
PHRASES = _PhraseSets()


@cache
def union(names: str) -> frozenset[str]:
    """The words of several English lists, whose names are given with spaces between them."""
    return frozenset[str]().union(*(getattr(EN, name) for name in names.split()))


@cache
def table(name: str) -> dict[str, frozenset[str]]:
    """The word sets of an English table."""
    return {key: frozenset(words.split()) for key, words in _english(name).items()}


@cache
def contractions() -> dict[str, list[str]]:
    return {short: full.split() for short, full in _english("contractions").items()}


@cache
def english_words() -> frozenset[str]:
    names = [name for name, entry in _lists("en").items() if isinstance(entry, str)]
    ours = union(" ".join(name for name in names if "abbreviations" not in name))
    return ours - union("shared_words given_names measures cased_units") - foreign_words("common_words")


@cache
def foreign_words(name: str) -> frozenset[str]:
    return frozenset(word for entry in _foreign(name) for word in entry.split())


@cache
def foreign_phrases(name: str) -> re.Pattern[str]:
    """One pattern for the phrases of this name in all other languages."""
    phrases = [phrase for entry in _foreign(name) for phrase in entry]
    spaced = "|".join(re.escape(phrase) for phrase in phrases if phrase[0] < _UNSPACED_FROM)
    unspaced = "|".join(re.escape(phrase) for phrase in phrases if phrase[0] >= _UNSPACED_FROM)
    return re.compile(rf"\b(?:{spaced})(?!\w)|{unspaced}")


def foreign_cues(name: str) -> frozenset[str]:
    """The longest word of each of those phrases."""
    return frozenset(max(re.findall(r"\w+", phrase), key=len) for entry in _foreign(name) for phrase in entry)


def _english(name: str) -> Any:
    try:
        return _lists("en")[name]
    except KeyError:
        raise AttributeError(name) from None


def _foreign(name: str) -> list[Any]:
    languages = sorted(folder.name for folder in _FOLDER.iterdir() if folder.name != "en")
    return [_lists(language)[name] for language in languages if name in _lists(language)]


@cache
def _lists(language: str) -> dict[str, Any]:
    files = sorted((_FOLDER / language).glob("*.toml"))
    return {name: entry for file in files for name, entry in tomllib.loads(file.read_text("utf-8")).items()}


def _expand(pattern: str) -> Iterable[tuple[str, ...]]:
    slots: list[Sequence[str]] = [
        [*slot.rstrip("?").split("|"), *([""] if slot.endswith("?") else [])] for slot in pattern.split()
    ]
    return (tuple(filter(None, choice)) for choice in product(*slots))
