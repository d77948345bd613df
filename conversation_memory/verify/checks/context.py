"""What a kept sentence needs from the sentences around it."""

from collections.abc import Iterator, Sequence

from ..bonds import EARLIER, Passage
from ..cut import Match
from ..grammar import is_acknowledgement
from ..lexicon import EN
from ..reasons import Reason


def faults_in(
    matches: Sequence[Match], source: Passage, *, others_stay: bool
) -> Iterator[tuple[int, Reason]]:
    """Each kept sentence that cannot stand as it does, and why.

    With `others_stay`, the sentences that the line does not match are still there, word for word.
    """
    kept = {match.sentence: match for match in matches}
    first = matches[0].sentence
    # A pronoun that opens the line points at nothing, which is vague but not false.
    pointing = [
        (sentence, needed)
        for sentence, needed in (source.antecedents if others_stay or len(kept) > 1 else ())
        if needed != EARLIER
        and (others_stay or sentence != first)
        and not is_acknowledgement(source.sentences[sentence])
    ]
    kinds = (Reason.REFERENCE, pointing), (Reason.QUOTATION, source.frames), (Reason.LIMIT, source.limits)
    for reason, bonds in kinds:
        for sentence, needed in bonds:
            if needed not in kept:
                if sentence in kept and not others_stay:
                    yield sentence, reason
            elif (others_stay or sentence in kept) and _is_blunted(kept[needed], corrects=needed > sentence):
                yield needed, reason


def _is_blunted(match: Match, *, corrects: bool) -> bool:
    """A sentence that another needs keeps all that it says, and the "Actually" that marks a correction."""
    cut = match.cut
    lost = (key for start, stop in cut.gaps for key in cut.keys[start:stop])
    return match.loses_phrase or (corrects and not EN.correcting.isdisjoint(lost))
