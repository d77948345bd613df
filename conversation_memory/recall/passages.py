"""Which sentences of a message to quote: all of a short one, and of a long one those that bear."""

from collections import Counter
from typing import NamedTuple

from ..core.archive import Archive, Ref
from .query import Query
from .ranking import Weights

_MOST_SENTENCES = 8


class Passage(NamedTuple):
    main: list[Ref]  # the most relevant first
    extras: list[tuple[float, Ref]]  # each with its relevance beside that of the main sentence
    focus: float  # the share of the message's match that one spot of it holds


def passage_of(archive: Archive, message: int, query: Query, weights: Weights, *, short: bool) -> Passage:
    sentences = archive.speech(message).sentences
    if len(sentences) == 1:
        return Passage([Ref(message, 0)], [], 1.0)
    masks = [0, *(weights.mask(sentence.said) for sentence in sentences), 0]
    question, asked = 0, set[str]()
    for ref in archive.question_of(message):
        question |= weights.mask(archive.sentence(ref).terms)
        asked |= archive.sentence(ref).terms
    repeats = Counter(masks)
    scores, everywhere, best_spot = [], 0, 0.0
    for at, sentence in enumerate(sentences):
        mask = masks[at + 1]
        spot = masks[at] | mask | masks[at + 2]
        # What the message says over and over marks no place in it.
        score = weights[mask] / repeats[mask] ** 0.3 + 0.35 * (weights[spot] - weights[mask])
        if question:  # its answer comes first, or takes up its words, or is where the facts are
            answers = 0.7 if at == 0 else 0.5 if at == 1 or not asked.isdisjoint(sentence.terms) else 0.25
            score += (
                answers * (weights[spot | question] - weights[spot])
                + 0.4 * (at < 2) * weights[question & spot]
            )
        if not sentence.said.isdisjoint(query.wants):
            score = 1.5 * score + 0.01
        if score and not short:
            score *= 1 + 0.15 * min(sentence.weight, 5)
        scores.append((score * (0.6 if sentence.asks else 1), -at))
        everywhere, best_spot = everywhere | mask, max(best_spot, weights[spot])
    scores.sort(reverse=True)
    if short:
        return Passage([Ref(message, -at) for _, at in scores], [], 1.0)
    (best, first), *others = scores[:_MOST_SENTENCES]
    extras = [(score / best, Ref(message, -at)) for score, at in others if score]
    return Passage(
        [Ref(message, -first)], extras, best_spot / weights[everywhere] if weights[everywhere] else 1.0
    )
