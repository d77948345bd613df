"""Punctuation may differ, apart from the few marks that change what a sentence says."""

from ...text.lexicon import EN, union
from ...text.tokens import Tokens, is_figure
from ..cut import Cut
from ..reasons import Reason

_QUESTION_MARKS = frozenset("?？؟")
_FULL_STOPS = frozenset(".!?。")


def fault_in(cut: Cut, line: Tokens, start: int) -> Reason | None:
    """`start` is where the words that the cut keeps begin in the line."""
    said, stop = cut.said, start + len(cut.kept)
    if _asks(said.gaps[-1]) != _asks(line.gaps[stop]):
        return Reason.QUESTION
    for index, at in enumerate(cut.kept[1:], 1):
        spoken, written = said.gaps[at], line.gaps[start + index]
        if spoken != written:
            previous = cut.kept[index - 1]
            if _asks("".join(said.gaps[previous + 1 : at + 1])) != _asks(written):
                return Reason.QUESTION
            paused = any(said.pauses[previous + 1 : at + 1])
            if paused != line.pauses[start + index] and pause_matters(said, previous, at, added=not paused):
                return Reason.PUNCTUATION
            if _stops(written) and not _stops(spoken) and not _may_stop(said, previous, at):
                return Reason.PUNCTUATION
    return _changed_case(cut, line, start)


def _asks(gap: str) -> bool:
    return not _QUESTION_MARKS.isdisjoint(gap)


def _stops(gap: str) -> bool:
    return not _FULL_STOPS.isdisjoint(gap) and gap[-1].isspace()


def pause_matters(said: Tokens, previous: int, at: int, *, added: bool) -> bool:
    """ "No, problems came up", "engineers, who work remotely", "twenty, five", "we didn't go, because"."""
    before, after = said.keys[previous], said.keys[at]
    if (
        before in EN.negations
        and after not in EN.coordinators
        and (added or before == "no" or previous + 1 == at)
    ):
        return before != "no" or after not in union("subjects loose_subjects articles first_possessives")
    if is_figure(before) and is_figure(after):
        return True
    if after in ("who", "which", "that", "whose") and previous + 1 == at:
        return added or (not said.is_name(previous) and before.endswith("s"))
    negated = (
        after in ("because", "for", "in", "on", "with", "at", "to")
        and "not" in said.keys[max(0, at - 20) : at]
    )
    return negated and previous + 1 == at and (added or after == "because")


def _may_stop(said: Tokens, previous: int, at: int) -> bool:
    """A full stop may replace a pause, unless it cuts what follows loose from an "if" or a "he said"."""
    parted = any(said.pauses[previous + 1 : at + 1]) or not EN.coordinators.isdisjoint(
        said.keys[previous : at + 1]
    )
    abbreviated = len(said.keys[previous]) == 1 or said.keys[previous] in union(
        "abbreviations closing_abbreviations"
    )
    governs = union("conditions attributions embedding hedges")
    return abbreviated or (parted and governs.isdisjoint(said.keys[max(0, at - 40) : at]))


def _changed_case(cut: Cut, line: Tokens, start: int) -> Reason | None:
    if EN.cased_units.isdisjoint(cut.keys):
        return None
    for index, at in enumerate(cut.kept):
        spoken, written = cut.said.words[at], line.words[start + index]
        if (
            cut.keys[at] in EN.cased_units
            and spoken != written
            and not (spoken.islower() or written.islower())
        ):
            return Reason.FIGURE
    return None
