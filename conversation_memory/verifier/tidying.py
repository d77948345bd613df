"""Takes hesitations, stutters and false starts out of a sentence, with no model."""

import re

from ..text.grammar import is_verb
from ..text.lexicon import EN, union
from ..text.sentences import Span
from ..text.tokens import Tokens, english_evidence
from . import checks
from .checks.punctuation import pause_matters
from .cut import Cut
from .spans import spans_of

_LONGEST = 2000  # characters
_MOST_TRIES = 4
_CLOSE_ON = "determiners subjects prepositions auxiliaries coordinators subordinators"
# A hesitation, words that come twice running, or a pause where no phrase can end.
_STUMBLES = re.compile(
    r"\b(?:u[hm]++|erm?|[ae]h|h?mm++|([a-z']++(?: [a-z']++){0,2})[,-]? \1|"
    r"(?:i|we|they|the|an?|my|our|of|to|it's|there's|that's)(?=,|-? ?-)|[a-z]++(?=- ))\b"
)


def may_stumble(text: str) -> bool:
    """A quick test that spares most sentences a close reading."""
    return len(text) <= _LONGEST and _STUMBLES.search(text.lower()) is not None


def tidied(sentence: str, offset: int = 0) -> tuple[Span, ...] | None:
    """The offsets of what is left, or None if nothing can go."""
    if not may_stumble(sentence):
        return None
    said = Tokens(sentence)
    if english_evidence(said) <= 0:
        return None
    lost = _proposed(said)
    for _ in range(_MOST_TRIES):
        if not lost or len(lost) == len(said):
            break
        kept = [at for at in range(len(said)) if at not in lost]
        pauses = [True, *map(_pauses, [said] * len(kept), kept, kept[1:])]
        cut = Cut(said, kept, pauses, runs_on=False)
        refused, loses_phrase = checks.judge(cut)
        if refused:
            lost.difference_update(range(*refused))
            continue
        spans = tuple(spans_of(cut, offset))
        return None if loses_phrase or spans == ((offset, offset + len(sentence)),) else spans
    return None


def _proposed(said: Tokens) -> set[int]:
    """Each disfluency by itself. Whether they may all go together is for the checks to say."""
    whole, lost, at = Cut(said, list(range(len(said))), said.pauses[:-1], runs_on=False), set[int](), 0
    while at < len(said):
        ends = (end for rule in checks.DISFLUENCIES for end in rule(whole, at, len(said)))
        end = next(ends, at)
        # In "No, no, I meant ..." these show that a correction is coming.
        if end > at and EN.correcting.isdisjoint(said.keys[at:end]):
            lost.update(range(at, end))
        at = max(end, at + 1)
    return lost


def _pauses(said: Tokens, previous: int, at: int) -> bool:
    """Whether a pause stands between two kept words. One that only set off an "um" goes with it."""
    if previous + 1 == at or not said.pauses[previous + 1]:
        return said.pauses[previous + 1]
    if said.is_name(previous) and said.is_name(at):
        return False  # which the checks refuse, since "Tom, uh, Tim" is no list
    opens = said.keys[at] in union("subjects loose_subjects coordinators subordinators relatives")
    runs_on = said.keys[previous] in union(_CLOSE_ON) or (is_verb(said, previous) and not opens)
    return not runs_on or pause_matters(said, previous, at, added=False)
