"""Judges what was deleted from one sentence. Each gap must be made up of deletions that a rule recognises."""

from typing import NamedTuple

from ..cut import Cut, Rule
from . import asides, clauses, disfluencies, events, function_words, markers

DISFLUENCIES: tuple[Rule, ...] = (disfluencies.hesitation, disfluencies.stutter, disfluencies.false_start)
# These look no further than a few words.
_SMALL: tuple[Rule, ...] = (*DISFLUENCIES, markers.marker, function_words.article)
# These delete nothing that a pronoun could point at.
_WORDS: tuple[Rule, ...] = (
    *_SMALL,
    disfluencies.trailing_off,
    markers.softener,
    markers.emphasis,
    markers.degree,
    function_words.speaker,
    function_words.connective,
    function_words.padding,
    events.detail,
)
_PHRASES: tuple[Rule, ...] = (
    clauses.leading,
    clauses.trailing,
    clauses.subordinate,
    clauses.factive,
    asides.aside,
    events.closing_phrase,
)
_LONGEST_PARSED = 150  # words; in a longer run-on sentence nobody can tell what governs what


class Finding(NamedTuple):
    unexplained: tuple[int, int] | None  # the first deleted words that no rule recognises
    loses_phrase: bool = False


def judge(cut: Cut) -> Finding:
    parsed = len(cut.keys) <= _LONGEST_PARSED
    loses_phrase = False
    for start, stop in cut.gaps:
        if _splits_a_word(cut, start, stop):
            return Finding((start, stop))
        reached = _reach(cut, start, stop, _WORDS if parsed else _SMALL)
        if stop not in reached and parsed:
            reached, loses_phrase = _reach(cut, start, stop, (*_PHRASES, *_WORDS)), True
        if stop not in reached:
            return Finding((max(reached), stop))
    return Finding(None, loses_phrase)


def _splits_a_word(cut: Cut, start: int, stop: int) -> bool:
    """As in "ex-wife" or "a.m.". "Super-busy" may lose its first half."""
    gaps = cut.said.gaps
    before = start > 0 and gaps[start] in ("-", "‐", "‑", ".", "_")
    after = stop < len(cut.keys) and gaps[stop] in ("-", "‐", "‑", ".", "_")
    return before or (after and cut.keys[stop - 1] not in ("super", cut.keys[stop]))


def _reach(cut: Cut, start: int, stop: int, rules: tuple[Rule, ...]) -> set[int]:
    reached, waiting = {start}, [start]
    while waiting:
        at = waiting.pop()
        for rule in rules:
            for end in rule(cut, at, stop):
                if end == stop:
                    return {stop}
                if end < stop and end not in reached:
                    reached.add(end)
                    waiting.append(end)
    return reached
