"""What a kept sentence needs from the sentences around it."""

from collections.abc import Iterator, Sequence

from ...text.bonds import EARLIER, Bonds
from ...text.grammar import is_acknowledgement
from ...text.lexicon import EN
from ..cut import Match
from ..reasons import Reason

_REACH = 32  # sentences


def faults_in(matches: Sequence[Match], source: Bonds, *, others_stay: bool) -> Iterator[tuple[int, Reason]]:
    """Each kept sentence that cannot stand as it does, and why.

    With `others_stay`, the sentences that the line does not match are still there, word for word.
    """
    all_there = others_stay or len(matches) == len(source)
    if all_there and not any(match.loses_phrase or _loses_a_marker(match) for match in matches):
        return
    kept = {match.sentence: match for match in matches}
    first = matches[0].sentence
    # No bond but a frame reaches further, and a frame is needed by the sentence after it too.
    nearby = range(max(0, first - _REACH), min(len(source), matches[-1].sentence + _REACH))
    for at in nearby if others_stay else kept:
        for reason, needed in _needs(source, at, opens_line=at == first and not others_stay):
            if needed not in kept:
                if not others_stay:
                    yield at, reason
            # A sentence that another needs keeps all that it says.
            elif kept[needed].loses_phrase or (needed > at and _loses_a_marker(kept[needed])):
                yield needed, reason


def _needs(source: Bonds, at: int, *, opens_line: bool) -> Iterator[tuple[Reason, int]]:
    # A pronoun that opens the line points at nothing, which is vague but not false.
    if not opens_line and not is_acknowledgement(source[at]):
        yield from ((Reason.REFERENCE, needed) for needed in source.antecedents(at) if needed != EARLIER)
    yield from ((Reason.QUOTATION, needed) for needed in source.frames(at))
    yield from ((Reason.LIMIT, needed) for needed in source.limits(at))


def _loses_a_marker(match: Match) -> bool:
    """Such as the "Actually" that shows a sentence to be a correction."""
    cut = match.cut
    return any(not EN.correcting.isdisjoint(cut.keys[start:stop]) for start, stop in cut.gaps)
