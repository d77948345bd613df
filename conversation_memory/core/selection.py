"""The one scorer: picks the sentences that carry most of what is not yet carried, per token."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from .cues import WEIGHTS
from .message import Sentence

_PLAIN_WEIGHT = 0.3  # what a sentence with no figure, name or stance is worth
_REPEAT_DISCOUNT = 0.3  # what a term is worth each time that it is carried again
_KIND_SATURATION = 0.3  # so that a conversation full of dates leaves room for its one price


class Scorer:
    """Scores by content terms, weighted by `importance`, with a slight preference for short sentences."""

    def __init__(
        self, importance: Mapping[str, float], bonus: Mapping[Sentence, float] | None = None
    ) -> None:
        self._bonus = bonus or {}
        self._importance = dict(importance)
        self._kinds: Counter[str] = Counter()

    def score(self, sentence: Sentence, cost: float) -> float:
        emphasis = _PLAIN_WEIGHT + self._bonus.get(sentence, 0.0)
        for kind in sorted(sentence.kinds):
            emphasis += WEIGHTS[kind] / (1 + _KIND_SATURATION * self._kinds[kind])
        coverage = sum(sorted(self._importance.get(term, 0.0) for term in sentence.terms))
        return float(emphasis * coverage / (len(sentence.terms) + 1) ** 0.5 / (cost + 4))

    def carry(self, sentence: Sentence) -> None:
        self._kinds.update(sentence.kinds)
        for term in sentence.terms & self._importance.keys():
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
) -> None:
    """Call `take` with positions, best first. `cost` is None for a sentence that cannot be taken now.

    Scores mostly fall as sentences are taken, so each is brought up to date only when it reaches the top.
    """
    queue = [(-scorer.score(sentence, len(sentence.text) / 6), at) for at, sentence in enumerate(sentences)]
    heapq.heapify(queue)
    while queue:
        _, at = heapq.heappop(queue)
        price = cost(at)
        if price is None or (score := scorer.score(sentences[at], price)) <= 0:
            continue
        if queue and score < -queue[0][0]:
            heapq.heappush(queue, (-score, at))
        else:
            take(at)
            scorer.carry(sentences[at])
