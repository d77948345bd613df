"""Why a line was refused. Reasons name a kind of fault, and never quote the conversation."""

from collections.abc import Iterable
from enum import StrEnum

from ..text.lexicon import EN, PHRASES
from ..text.tokens import Tokens, is_figure
from .cut import Cut


class Reason(StrEnum):
    EMPTY = "the line is empty"
    ADDED = "a word was added or replaced"
    ORDER = "words were reordered, or joined from separate statements"
    FIGURE = "a figure, sign, currency or unit was changed or lost"
    BOUND = "a bound or an approximation was lost"
    NAME = "a name, owner or role was changed or lost"
    NEGATION = "a negation was added, lost or moved"
    SCOPE = "a deletion widens the scope of a negation, a quantifier or a condition"
    CONDITION = "a condition or an exception was lost"
    ALTERNATIVE = "an alternative was lost"
    HEDGE = "a hedge was lost"
    ATTRIBUTION = "an attribution was lost"
    INTENTION = "an intention was turned into a fact"
    PAST = "a past time frame was lost"
    QUESTION = "a question was turned into a statement, or the reverse"
    PUNCTUATION = "a change of punctuation changes the meaning"
    LIMIT = "a statement was parted from the sentence that retracts or limits it"
    QUOTATION = "a sentence was lifted out of a quotation, a supposition or a list"
    REFERENCE = "a pronoun was parted from what it refers to"
    LANGUAGE = "in a language without word lists, only whole sentences pass"
    UNRECOGNISED = "a deletion is not recognised as safe"


_LOST = {
    "negations": Reason.NEGATION,
    "conditions": Reason.CONDITION,
    "alternatives": Reason.ALTERNATIVE,
    "hedges": Reason.HEDGE,
    "attributions": Reason.ATTRIBUTION,
    "intentions": Reason.INTENTION,
    "past_frames": Reason.PAST,
    "rates": Reason.FIGURE,
    "bounds": Reason.BOUND,
}
_LOST_PHRASES = {
    "condition_phrases": Reason.CONDITION,
    "hedge_phrases": Reason.HEDGE,
    "past_frame_phrases": Reason.PAST,
}


def guards_in(keys: list[str], reason: Reason) -> set[str]:
    """The words, and the kinds of phrase, whose loss would be this fault. Claims are compared by them too."""
    words = (getattr(EN, name).intersection(keys) for name in _LOST if _LOST[name] is reason)
    phrases = (name for name in _LOST_PHRASES if _LOST_PHRASES[name] is reason)
    return {name for name in phrases if getattr(PHRASES, name).within(keys)}.union(*words)


def for_deletion(cut: Cut, start: int, stop: int) -> list[Reason]:
    said, lost = cut.said, cut.keys[start:stop]
    reasons = [reason for reason in dict.fromkeys(_LOST.values()) if guards_in(lost, reason)]
    if lost[:2] == ["used", "to"]:
        reasons.append(Reason.PAST)
    if any(map(is_figure, lost)) or (start and (is_figure(cut.keys[start - 1]) or lost[-1] in EN.units)):
        reasons.append(Reason.FIGURE)
    if any(map(said.is_name, range(start, stop))) or any(key.endswith("'s") for key in lost):
        reasons.append(Reason.NAME)
    if not reasons and cut.narrowed_before(start):
        return [Reason.SCOPE]
    return reasons or [Reason.UNRECOGNISED]


def for_mismatch(line: Tokens, sentences: Iterable[Tokens]) -> list[Reason]:
    """For a line that is not the source with words deleted."""
    spoken = set[str]().union(*(said.keys for said in sentences))
    added = [at for at, key in enumerate(line.keys) if key not in spoken]
    if not added:
        return [Reason.ORDER]
    reasons = [Reason.ADDED]
    for at in added:
        if is_figure(line.keys[at]):
            reasons.append(Reason.FIGURE)
        elif line.keys[at] in EN.negations:
            reasons.append(Reason.NEGATION)
        elif line.is_name(at) or (line.words[at].istitle() and line.keys[at] in EN.given_names):
            reasons.append(Reason.NAME)
    return reasons
