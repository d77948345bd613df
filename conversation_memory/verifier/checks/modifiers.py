"""Descriptions of one thing or one event: "met a [young] designer [in Oslo] [yesterday]".

The shorter statement follows only when it reports something that happened. It does not follow for a rule
("it works [in Chrome]"), a figure ("we hired five [in Oslo]") or anything under "not", "all" or "best".
"""

from collections.abc import Iterator, Sequence

from ...text.grammar import (
    clause_end,
    clause_start,
    count_verbs,
    is_past,
    is_verb,
    may_limit,
    skip,
    verb_of_clause,
)
from ...text.lexicon import EN, PHRASES, union
from ...text.tokens import Tokens, has_figure, is_figure
from ..cut import Cut

_LONGEST_PLACE = 7
_ENDS_A_PHRASE = "prepositions coordinators subordinators relatives auxiliaries"


def adjective(cut: Cut, at: int, stop: int) -> Sequence[int]:
    said, key = cut.said, cut.keys[at]
    if key not in union("epithets adjectives") or said.is_name(at) or not _precedes_a_noun(said, at):
        return ()
    start = at
    while (
        start
        and cut.keys[start - 1] in union("epithets adjectives intensifiers")
        and not cut.keeps(start - 1)
    ):
        start -= 1
    before = said.key(start - 1)
    if said.key(start - 2 - (said.key(start - 2) in union("adverbs intensifiers"))) in union(
        "copulas linking_verbs"
    ):
        return ()  # in "it was a terrible product" the adjective is the point
    if cut.narrowed_around(at) or not EN.bound_nouns.isdisjoint(cut.keys[at + 1 : at + 3]):
        return ()
    if key in EN.epithets and before in ("the", "my", "our", "this", "that", "his", "her", "their"):
        return (at + 1,) if key not in ("whole", "entire", "actual") or not _has_figure_near(cut, at) else ()
    if before not in ("a", "some") or _has_figure_near(cut, at):
        return ()
    clause = cut.keys[clause_start(said, at) : at]
    wished = not union("modals intentions embedding").isdisjoint(clause) or not {
        "for",
        "like",
        "prefer",
    }.isdisjoint(clause)
    verbs = [cut.keys[verb] for verb in range(at - len(clause), start) if is_verb(said, verb)]
    if not verbs:  # a subject: "a small team can do it" is about all small teams
        verb = verb_of_clause(said, start - 1, len(said))
        return (at + 1,) if verb is not None and cut.keys[verb] in EN.events and not wished else ()
    return (
        (at + 1,)
        if verbs[-1] in EN.events and verbs[-1] not in ("made", "took", "got") and not wished
        else ()
    )


def _precedes_a_noun(said: Tokens, at: int) -> bool:
    after = said.key(at + 1)
    if said.pauses[at + 1] and not (said.gaps[at + 1] == ", " and after in union("epithets adjectives")):
        return False
    return after.isalpha() and after not in union(_ENDS_A_PHRASE) and after not in ("enough", "one", "many")


def _has_figure_near(cut: Cut, at: int) -> bool:
    return has_figure(cut.keys[clause_start(cut.said, at) : clause_end(cut.said, at)])


def _reports_an_event(cut: Cut, at: int, verbs: frozenset[str] | None) -> bool:
    """Whether the nearest verb is one of these, or else any deed, in a clause that nothing qualifies."""
    said = cut.said
    start, end = clause_start(said, at), clause_end(said, at)
    clause = cut.keys[start:end]
    if cut.narrowed_around(at) or has_figure(clause) or not union("modals intentions").isdisjoint(clause):
        return False
    order = range(at - 1, start - 1, -1) if count_verbs(said, start, at) else range(at, end)
    verb = next((verb for verb in order if is_verb(said, verb) or cut.keys[verb] in EN.events), None)
    if verb is None:
        return False
    key = cut.keys[verb]
    if said.key(verb - 1) in ("am", "is", "are") and not key.endswith("ing"):
        return False  # "we are closed today"
    return key in (verbs or EN.events) or (
        not verbs and is_past(key) and key not in union("states embedding")
    )


def time(cut: Cut, at: int, stop: int) -> Iterator[int]:
    said = cut.said
    if cut.keys[at] in PHRASES.times.first_words and said.key(at - 1) not in union(
        "prepositions determiners"
    ):
        for end in PHRASES.times.ends(cut.keys, at):
            stands_alone = said.pauses[end] or said.key(end) in union(_ENDS_A_PHRASE) or is_verb(said, end)
            if stands_alone and not (at == 0 and is_verb(said, end)) and _reports_an_event(cut, at, None):
                yield end
    for end in PHRASES.periods.ends(cut.keys, at):
        set_off = said.pauses[end] and said.key(at - 1) not in union("prepositions determiners bounds")
        rest = cut.keys[:at] + cut.keys[end:]
        if (
            set_off
            and not cut.leads(at)
            and not may_limit(rest, [])
            and _reports_an_event(cut, at, EN.events)
        ):
            yield end
    for end in PHRASES.present_times.ends(cut.keys, at):
        if _is_plainly_present(cut, at, end):
            yield end


def _is_plainly_present(cut: Cut, at: int, end: int) -> bool:
    """The present tense says "now" already, unless another time is in play."""
    said = cut.said
    if said.key(at - 1) in union("prepositions adverbs") or said.key(end) == "that" or said.is_name(at):
        return False
    rest = cut.keys[:at] + cut.keys[end:]
    if (
        may_limit(rest, [])
        or not EN.modals.isdisjoint(rest)
        or not {"but", "was", "were", "had"}.isdisjoint(rest)
    ):
        return False
    return not any(is_verb(said, verb) and is_past(cut.keys[verb]) for verb in range(len(said)))


def place(cut: Cut, at: int, stop: int) -> Iterator[int]:
    said = cut.said
    starts = PHRASES.places.ends(cut.keys, at)
    if not starts or cut.leads(at) or said.key(at - 1) in union("prepositions adverbs bounds auxiliaries"):
        return
    start = starts[0]
    if not (said.key(start) in union("articles first_possessives") or said.is_name(start)):
        return
    beside_a_person = PHRASES.positions.ends(cut.keys, at) and _is_person(said.key(at - 1))
    if singles_out_a_group(said, at) or not _reports_an_event(
        cut, at, None if beside_a_person else EN.encounters
    ):
        return
    for end in range(start + 1, min(stop, start + _LONGEST_PLACE) + 1):
        lost = cut.keys[start:end]
        if may_limit(lost, []) or not EN.unreal.isdisjoint(lost) or is_verb(said, end - 1):
            return
        closes = (
            end == len(said)
            or (said.pauses[end] and not said.is_name(end))
            or said.key(end) in ("in", "at", "on")
        )
        if closes and lost[-1] not in EN.determiners and said.key(end) not in EN.relatives:
            yield end


def _is_person(noun: str) -> bool:
    return noun in EN.persons or noun.endswith(("ist", "ian", "or", "er", "ent", "ee"))


def singles_out_a_group(said: Tokens, at: int) -> bool:
    """ "The engineers" without "in Oslo" are all the engineers."""
    noun = said.key(at - 1)
    plural = (noun.endswith("s") and not noun.endswith("ss")) or noun in (
        "people",
        "staff",
        "children",
        "team",
    )
    return (
        plural
        and not said.is_name(at - 1)
        and not {"the", "our", "my"}.isdisjoint(said.keys[max(0, at - 4) : at])
    )


def relative(cut: Cut, at: int, stop: int) -> Sequence[int]:
    """We hired a designer [who lives in Porto]."""
    said = cut.said
    if cut.keys[at] not in ("who", "that", "which") or stop < len(said) or said.pauses[at] or at < 3:
        return ()
    verb = skip(said, at + 1, EN.adverbs)
    noun_phrase = cut.keys[max(0, at - 3) : at - 1]
    if (
        not _is_person(cut.keys[at - 1])
        or not is_verb(said, verb)
        or EN.articles.isdisjoint(noun_phrase)
        or singles_out_a_group(said, at)
    ):
        return ()
    if (
        may_limit(cut.keys[at:], cut.keys[:at])
        or any(said.pauses[at + 1 : -1])
        or is_figure(cut.keys[at - 1])
    ):
        return ()
    if count_verbs(said, at, len(said)) != 1 or count_verbs(said, 0, at) != 1 or cut.narrowed_around(at):
        return ()
    main = next(cut.keys[verb] for verb in range(at) if is_verb(said, verb) or cut.keys[verb] in EN.copulas)
    happened = is_past(main) and main not in union("states intentions embedding")
    return (stop,) if happened and not has_figure(cut.keys[:at]) else ()
