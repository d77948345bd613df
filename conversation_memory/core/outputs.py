"""What a tool returned, or was given at length: its lines, which of them tell most, and the names in them."""

import heapq
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..text.layout import Layout, lines, pieces
from ..text.sentences import Span
from ..text.terms import terms_in
from .analysis import LONGEST_PART, Analysis, Part, Sentence, once
from .names import find_names, names_in

_PIECE = 240  # characters of a line
_COMMON = 3, 10  # a term of a template stands in so many lines, and in one of so many
_MOST_ODD, _STANDS_OUT = 5, 4
_PLAIN_TERM = 0.4  # beside a name
_AROUND_A_LINE = 24  # bytes


class Name(NamedTuple):
    """A name, where it first stands."""

    line: int
    span: Span
    mentions: int


class Output(Part):
    """A stretch of such a text. All of it is literal, and each line stands alone."""

    def __init__(self, source: Analysis, span: Span, failed: bool = False, value: int | None = None) -> None:
        super().__init__(source, span)
        self.failed = failed
        self.value = value  # which long value of the call's arguments it is of, if not of its result

    @once
    def layout(self) -> Layout:
        body = self.body
        spans = [piece for line in lines(body) for piece in pieces(body, *line, _PIECE)] or [(0, 0)]
        return Layout(spans, frozenset(range(len(spans))))

    @once
    def names(self) -> dict[str, Name]:
        first, mentions = dict[str, tuple[int, Span]](), Counter[str]()
        for at, line in enumerate(self.sentences):
            for word in find_names(self.text, self.label(at)[1], line.span[1], in_json=self.structured):
                first.setdefault(word[0], (at, word.span()))
                mentions[word[0]] += 1
        return {name: Name(*place, mentions[name]) for name, place in first.items()}

    @once
    def telling(self) -> list[tuple[float, int]]:
        """Each line's worth and position, best first. It is worth what it adds to better ones."""
        values = (self.text[self.label(at)[1] : line.span[1]] for at, line in enumerate(self.sentences))
        words = [terms_in(value).union(names_in(value)) for value in values]
        weights = {word: 1 if word in self.names else _PLAIN_TERM for word in set().union(*words)}
        scales = [
            oddness * self._plainness(line)
            for oddness, line in zip(self._oddness(), self.sentences, strict=True)
        ]

        def worth(at: int) -> float:
            return scales[at] * round(sum(weights[word] for word in words[at]), 3)

        found, waiting = [], sorted((-worth(at), at) for at in range(len(words)))
        while waiting:
            before, at = heapq.heappop(waiting)
            if (now := worth(at)) < -before:
                heapq.heappush(waiting, (-now, at))
            elif now:
                found.append((now, at))
                weights.update(dict.fromkeys(words[at], 0))
        return found

    @property
    def odd(self) -> list[int]:
        """The few lines that tell far more than the rest, as a failure does among tests that passed."""
        best = self.telling[: _MOST_ODD + 1]
        usual = best[-1][0] if len(best) > _MOST_ODD else 0
        return [at for worth, at in best if worth > _STANDS_OUT * usual]

    def label(self, at: int) -> Span:
        """The key that opens a line of JSON, without which a value means nothing."""
        start, end = self.sentences[at].span
        return start, (self.text.find(": ", start, end) + 1 or start) if self.structured else start

    def _oddness(self) -> list[float]:
        """Lines that hold the same common terms follow one template, as the tests that passed do."""
        counts = Counter(term for line in self.sentences for term in line.terms if not term.isdigit())
        least = max(_COMMON[0], len(self.sentences) / _COMMON[1])
        common = frozenset(term for term, count in counts.items() if count >= least)
        templates = [line.terms & common for line in self.sentences]
        alike = Counter(filter(None, templates))
        return [(alike[template] or 1) ** -0.75 for template in templates]

    def _plainness(self, line: Sentence) -> float:
        """A short line costs little, and one that is not indented says what those under it are."""
        start = line.span[0]
        before = self.text[max(0, start - 16) : start].rpartition("\n")[2]
        depth = len(before.expandtabs(4)) / 4 if before.isspace() else 0
        return 1 / (line.size + _AROUND_A_LINE) / (1 + depth / 2)


def output_parts(text: str, failed: bool = False) -> tuple[Output, ...]:
    """Short output stays as it was written. Longer JSON is quoted by values, each beside its key."""
    source = Analysis(text if len(text) > _PIECE else "")
    if not source.structured:
        source.text = text
    return tuple(Output(source, span, failed) for span in _spans(source.text))


def value_parts(text: str, value: int = 0) -> tuple[Output, ...]:
    source = Analysis("")
    source.text = text
    return tuple(Output(source, span, value=value) for span in _spans(text))


def judged(speech: Analysis, results: Sequence[tuple[Output, ...]]) -> Analysis:
    """The text that a message's marks point into: its speech or, if it has none, its results."""
    if speech.text or not results:
        return speech
    return results[0][0] if len(results) == 1 else value_parts("\n".join(one[0].text for one in results))[0]


def _spans(text: str) -> list[Span]:
    return pieces(text, 0, len(text), LONGEST_PART) or [(0, 0)]
