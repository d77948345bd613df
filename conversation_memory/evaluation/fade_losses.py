"""The figures, names and hedges of a passage, and which of them a recollection has lost."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from ..text.grammar import is_verb
from ..text.lexicon import EN, PHRASES, english_words
from ..text.sentences import split_sentences
from ..text.tokens import Tokens, is_figure

_FIGURE = re.compile(r"[$€£¥₹]?\d+(?:[.,:]\d+)*(?:%|[kKM]\b|st\b|nd\b|rd\b|th\b)?")
_ROUNDING = ("about", "around", "roughly", "approximately", "almost", "nearly")


@dataclass(frozen=True)
class Details:
    """Each as first written, in order."""

    figures: tuple[str, ...]
    names: tuple[str, ...]
    hedges: tuple[str, ...]

    def missing_from(self, text: str) -> "Details":
        found, words = details_in(text), {key.removesuffix("'s") for key in Tokens(text).keys}
        figures = {_plain(figure) for figure in found.figures}
        return Details(
            tuple(figure for figure in self.figures if _plain(figure) not in figures),
            tuple(name for name in self.names if not words.issuperset(Tokens(name).keys)),
            tuple(hedge for hedge in self.hedges if hedge not in found.hedges),
        )


def details_in(text: str) -> Details:
    sentences = [Tokens(text[start:end]) for start, end in split_sentences(text)]
    spelled = (key for said in sentences for key in said.keys if key in EN.number_words and key != "one")
    return Details(
        _distinct([*_FIGURE.findall(text), *spelled]),
        _distinct(name for said in sentences for name in _names(said)),
        _distinct(hedge for said in sentences for hedge in _hedges(said)),
    )


def _names(said: Tokens) -> Iterator[str]:
    """Runs of capitalised words. The first word of a sentence counts only if it looks like a name."""
    opens = bool(said.keys) and said.words[0].istitle() and said.keys[0] not in english_words()
    opens = (
        opens
        and len(said.keys[0]) > 2
        and not said.keys[0].endswith("ing")
        and (said.keys[0] in EN.given_names or is_verb(said, 1) or (said.is_name(1) and not said.pauses[1]))
    )
    phrase, places = 0, []
    for at in range(len(said)):
        phrase += said.pauses[at]
        places.append((phrase, said.is_name(at) or (at == 0 and opens), said.words[at]))
    for (_, is_name), run in groupby(places, key=lambda place: place[:2]):
        if is_name:
            yield re.sub(r"['’]s\Z", "", " ".join(word for _, _, word in run))


def _hedges(said: Tokens) -> Iterator[str]:
    for at, key in enumerate(said.keys):
        if ends := PHRASES.hedge_phrases.ends(said.keys, at):
            yield " ".join(said.keys[at : ends[0]])
        elif key in EN.hedges and not said.is_name(at):
            yield f"I {key}" if said.key(at - 1) == "i" else key
        elif key in _ROUNDING and is_figure(said.key(at + 1)):
            yield key


def _plain(figure: str) -> str:
    return figure.replace(",", "").lower()


def _distinct(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items))
