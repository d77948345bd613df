"""Whole clauses. One may go if the rest was asserted without it, and it says nothing about the rest."""

from collections.abc import Iterator, Sequence

from ...text.grammar import (
    count_verbs,
    is_harmless_comment,
    is_past,
    is_verb,
    may_limit,
    narrows,
    skip,
    verb_of_clause,
)
from ...text.lexicon import EN, union
from ...text.tokens import Tokens, has_figure
from ..cut import Cut

_OPENERS = "interjections asides_of_manner coordinators"
_CONCESSIONS = ("because", "although", "though")
_SEQUENCE = ("after", "since", "while")
_UNASSERTED = ("before", "case")  # "before we signed" does not say that we did


def leading(cut: Cut, at: int, stop: int) -> Iterator[int]:
    """[We signed in May, and] the team moved in."""
    said = cut.said
    verb = verb_of_clause(said, at, stop) if cut.leads(at) else None
    if verb is None or cut.keys[at] == "you" or (at and cut.keys[at - 1] in EN.subordinators):
        return
    for joint in range(verb + 1, stop + 1):
        word = said.key(joint) if said.key(joint) in ("and", "but", "so") else ""
        rest = joint + bool(word)
        if not (word or ";" in said.gaps[joint]) or not _is_new_clause(said, joint, rest, len(said)):
            continue
        lost, others = cut.keys[at:joint], cut.keys[rest:]
        if word == "but":  # what comes before it is too often a disclaimer, in words that no list holds
            if not _is_a_liking(lost):
                return
            lost = [key for key in lost if key not in ("not", "like")]
        frames = not union("embedding intentions modals").isdisjoint(lost)
        frames = frames or (word != "but" and _sets_the_scene(said, verb, rest))
        follows = not EN.modals.isdisjoint(others[:5]) or not EN.pointers.isdisjoint(others)
        if count_verbs(said, at, joint) == 1 and not (frames or follows or may_limit(lost, others)):
            yield from (joint, rest)
        return


def _sets_the_scene(said: Tokens, verb: int, rest: int) -> bool:
    """ "I joined Nokia, and we used Perforce" tells when, and "the deal closes, and we get paid" tells if."""
    first = said.keys[verb]
    second = said.key(verb_of_clause(said, skip(said, rest, union(_OPENERS)), len(said)) or rest)
    if is_past(first) or first in ("was", "were", "had"):
        return second in EN.states and (first in EN.states or said.keys[verb - 1] in ("i", "we"))
    return first != second and first not in (*EN.likings, "is", "are", "am", "costs", "cost")


def _is_a_liking(keys: list[str]) -> bool:
    """ "I do not like the editor" says nothing about any other statement."""
    verb = keys[3:] if keys[1:3] == ["do", "not"] else keys[1:]
    return keys[0] in ("i", "we") and bool(verb) and verb[0] in EN.likings and EN.pointers.isdisjoint(keys)


def _is_new_clause(said: Tokens, joint: int, start: int, stop: int) -> bool:
    start = skip(said, start, union("hesitations asides_of_manner"))
    verb = verb_of_clause(said, start, stop)
    if verb is None:
        return False
    if (
        said.pauses[joint]
        or said.keys[joint] == "because"
        or said.keys[start] in union("subjects loose_subjects")
    ):
        return True
    # In "I agree that roads and schools are key" the subject starts before the "and".
    if not union("relatives embedding attributions hedges factives").isdisjoint(said.keys[:joint]):
        return False
    # Without a comma, "and engineers based in Porto" must not pass for a clause.
    after = said.key(verb + 1)
    return said.keys[verb] in EN.auxiliaries or after in EN.determiners or has_figure([after])


def trailing(cut: Cut, at: int, stop: int) -> Iterator[int]:
    """The team moved in[, and everyone was happy]."""
    said, key = cut.said, cut.keys[at]
    word = key if key in ("and", "so", "because", "but", "whereas") else ""
    if not (word or ";" in said.gaps[at]) or cut.leads(at) or not _is_complete(cut, at, word):
        return
    start = at + bool(word)
    start += word == "and" and said.key(start) in ("so", "then")
    others = cut.keys[:at]
    for end in range(start + 2, stop + 1):
        if end < len(said) and not _opens_next_clause(said, end):
            continue
        lost = cut.keys[start:end]
        if not (_is_new_clause(said, at, start, end) or (word == "and" and _is_next_deed(cut, at, start))):
            return
        if word == "but":
            if not (_is_a_liking(lost) and _is_a_liking(others[skip(said, 0, union(_OPENERS)) :])):
                return
            lost = [key for key in lost if key != "not"]
        if lost[0] in ("it", "that", "this") and word != "because" and not is_harmless_comment(lost):
            return
        # "So" also brings a purpose or a source: "so it stays dry", "so the story goes".
        purpose = word == "so" and not (
            said.pauses[at] and any(is_past(key) or key in ("was", "were", "had") for key in lost)
        )
        purpose = purpose or ("would" in lost and "would" in others)
        respectively = "respectively" in lost or (has_figure(lost) and _adds_to_a_figure(said, start, others))
        if (
            purpose
            or respectively
            or {"but", "although", "though", "however"} & set(lost)
            or may_limit(lost, others)
        ):
            return
        # What follows may point into the lost clause.
        if end == len(said) or EN.pointers.isdisjoint(cut.keys[end:]):
            yield end


def _adds_to_a_figure(said: Tokens, start: int, others: list[str]) -> bool:
    """ "It is $10, and it is $15 with support". A clause with a subject of its own prices something else."""
    subject = said.keys[start]
    return has_figure(others) and (subject in union("loose_subjects subjects") or is_verb(said, start))


def _opens_next_clause(said: Tokens, at: int) -> bool:
    return said.pauses[at] and said.keys[at] in ("and", "but") and _is_new_clause(said, at, at + 1, len(said))


def _is_complete(cut: Cut, joint: int, word: str) -> bool:
    """Whether the words before the joint are a statement that does not reach across it."""
    said, before = cut.said, cut.keys[:joint]
    first = skip(said, 0, union(_OPENERS))
    if said.key(first) in EN.verbs or said.key(first) == "you" or not count_verbs(said, first, joint):
        return False
    if said.key(first) in EN.subordinators and not any(said.pauses[first + 2 : joint]):
        return False
    if not EN.conditions.isdisjoint(before) or {"between", "both", "either", "only"} & set(before):
        return False
    if not said.pauses[joint]:
        dangles = before[-1] in union("adverbs hedges copulas determiners") or before[-1] in (
            "simply",
            "purely",
        )
        if dangles or narrows(before):
            return word == "but" and not dangles
        if word == "because" and not union("hedges attributions embedding").isdisjoint(before):
            return False
    return True


def _is_next_deed(cut: Cut, joint: int, start: int) -> bool:
    """ "She flew to Oslo [and signed the lease]"."""
    said, verb = cut.said, skip(cut.said, start, EN.adverbs)
    earlier = any(is_verb(said, at) and is_past(cut.keys[at]) for at in range(joint))
    done = is_past(said.key(verb)) and said.key(verb + 1) in union("determiners prepositions")
    return earlier and done and not narrows(cut.keys[:joint]) and EN.pointers.isdisjoint(cut.keys[verb:])


def subordinate(cut: Cut, at: int, stop: int) -> Sequence[int]:
    """In "Although X, Y" both are asserted, so either may stand alone."""
    said = cut.said
    first = skip(said, 0, union(_OPENERS))
    opener = cut.keys[first : first + 3]
    size = (
        3
        if opener == ["whether", "or", "not"]
        else 2
        if opener[:2] in (["even", "though"], ["in", "case"])
        else 1
    )
    word, start = said.key(first + size - 1), first + size
    if start >= len(said) or not (size == 3 or word in (*_CONCESSIONS, *_SEQUENCE, *_UNASSERTED)):
        return ()
    comma = said.next_pause(start)
    verb, main_verb = verb_of_clause(said, start, comma), verb_of_clause(said, comma, len(said))
    if verb is None or main_verb is None or at not in (first, comma):
        return ()
    side, main = cut.keys[start:comma], cut.keys[comma:]
    happened = is_past(cut.keys[verb]) and is_past(cut.keys[main_verb])
    if size != 3 and word not in _CONCESSIONS and not happened:
        return ()
    if at == first and stop >= comma:
        timeless = size == 3 or word in _CONCESSIONS
        bounded = (
            (word == "while" and cut.keys[verb] in EN.states)
            or narrows(main)
            or has_figure(main)
            or cut.keys[main_verb] in EN.states
        )
        # "Before we merged, we employed contractors" tells of a habit, and of when it held.
        once = said.pauses[main_verb + 1] or said.key(main_verb + 1) == "the" or said.is_name(main_verb + 1)
        bounded = (
            bounded or not once or (word in ("before", "while") and not {"i", "we"}.isdisjoint(cut.keys))
        )
        doubts = not union("embedding intentions").isdisjoint(side) or may_limit(side, main)
        return (comma,) if (timeless or not bounded) and not doubts and EN.pointers.isdisjoint(main) else ()
    alone = size != 3 and word not in _UNASSERTED and not cut.keeps(first) and cut.kept[-1] < comma
    if alone and EN.modals.isdisjoint(side) and not may_limit(main, side):
        return (start,) if at == first else (len(said),)
    return ()


def factive(cut: Cut, at: int, stop: int) -> Sequence[int]:
    """[We noticed that] the invoice was late."""
    said = cut.said
    verb = verb_of_clause(said, at, stop) if cut.leads(at) else None
    if verb is None or cut.keys[verb] not in EN.factives or said.key(verb + 1) != "that":
        return ()
    frame, rest = cut.keys[at:verb], cut.keys[verb + 2 :]
    if may_limit(frame, rest) or narrows(frame) or not union("pointers modals").isdisjoint(rest):
        return ()
    opens = said.key(verb + 2) in union("determiners subjects") or said.is_name(verb + 2)
    return (verb + 2,) if opens and verb_of_clause(said, verb + 2, len(said)) is not None else ()
