"""The one scorer: picks the sentences that carry most of what is not yet carried, per token."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import repeat
from math import fsum

from ..text.cues import WEIGHTS
from .analysis import Sentence

_PLAIN_WEIGHT = 0.3  # what a sentence with no figure, name or stance is worth
_REPEAT_DISCOUNT = 0.3  # what a term is worth each time that it is carried again
_KIND_SATURATION = 0.3  # so that a conversation full of dates leaves room for its one price
_CHARACTERS_PER_TOKEN = 6  # more than most text has, so that a first guess at a score errs high


class Scorer:
    """Scores by content terms, weighted by `importance`, with a slight preference for short sentences.

    `worth` replaces what a sentence's kinds would make it worth.
    Sums are exact, so that the order of a set cannot change a choice.
    """

    def __init__(
        self, importance: Mapping[str, float], worth: Mapping[Sentence, float] | None = None
    ) -> None:
        self._importance = dict(importance)
        self._given = worth or {}
        self._carried: Counter[str] = Counter()
        self._worth = dict(WEIGHTS)

    def score(self, sentence: Sentence, cost: float) -> float:
        plain = _PLAIN_WEIGHT + sentence.weight
        left = (_PLAIN_WEIGHT + fsum(map(self._worth.__getitem__, sentence.kinds))) / plain
        emphasis = self._given.get(sentence, plain) * left
        coverage = fsum(map(self._importance.get, sentence.terms, repeat(0.0)))
        return float(emphasis * coverage / (len(sentence.terms) + 1) ** 0.5 / (cost + 4))

    def carry(self, sentence: Sentence) -> None:
        for kind in sentence.kinds:
            self._carried[kind] += 1
            self._worth[kind] = WEIGHTS[kind] / (1 + _KIND_SATURATION * self._carried[kind])
        for term in self._importance.keys() & sentence.terms:
            self._importance[term] *= _REPEAT_DISCOUNT


def rarity(sentences: Iterable[Sentence]) -> dict[str, float]:
    """Term weights for one conversation: what is said in every answer tells little."""
    seen = Counter(term for sentence in sentences for term in sentence.terms)
    return {term: count**-0.5 for term, count in seen.items()}


def choose(
    sentences: Sequence[Sentence],
    scorer: Scorer,
    cost: Callable[[int], float | None],
    take: Callable[[int], None],
    *,
    full: Callable[[], bool] = lambda: False,
    slack: float = 0.0,
) -> None:
    """Call `take` with positions, best first. `cost` is None for a sentence that cannot be taken now.

    Scores mostly fall as sentences are taken, so each is brought up to date only when it reaches the top.
    With `slack`, one that is within that share of the best is taken at once, which saves most of the work.
    """
    guesses = [len(sentence.text) / _CHARACTERS_PER_TOKEN for sentence in sentences]
    queue = [(-scorer.score(sentence, guesses[at]), at) for at, sentence in enumerate(sentences)]
    heapq.heapify(queue)
    while queue and not full():
        _, at = heapq.heappop(queue)
        rival = -queue[0][0] * (1 - slack) if queue else 0.0
        # The true cost is dear to find, so the guess must first show that it could be worth it.
        if not slack or (score := scorer.score(sentences[at], guesses[at])) >= rival:
            price = cost(at)
            if price is None or (score := scorer.score(sentences[at], price)) <= 0:
                continue
            guesses[at] = price
        if score < rival:
            heapq.heappush(queue, (-score, at))
        else:
            take(at)
            scorer.carry(sentences[at])
