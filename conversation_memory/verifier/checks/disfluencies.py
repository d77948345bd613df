"""What a speaker says on the way to a sentence: hesitations, stutters and false starts."""

from collections.abc import Iterator, Sequence

from ...text.grammar import is_verb, may_limit, narrows, skip, verb_of_clause
from ...text.lexicon import EN, PHRASES, union
from ...text.tokens import Tokens, is_figure
from ..cut import Cut

_LONGEST = 7  # words that are abandoned at once
_NEEDS_MORE = "articles first_possessives subjects coordinators unfinishing"
_FUNCTION_WORDS = "determiners subjects loose_subjects prepositions auxiliaries coordinators"


def hesitation(cut: Cut, at: int, stop: int) -> Sequence[int]:
    said = cut.said
    if cut.keys[at] not in EN.hesitations or said.is_name(at) or cut.parts_two_values(at, stop):
        return ()
    is_unit = is_figure(said.key(at - 1)) and not said.pauses[at]  # "5 mm"
    is_answer = "-" in (said.gaps[at], said.gaps[at + 1])  # "uh-uh", "mm-hmm"
    return () if is_unit or is_answer else (at + 1,)


def stutter(cut: Cut, at: int, stop: int) -> Iterator[int]:
    """Words that are said twice running, of which either saying may go."""
    said, keys = cut.said, cut.keys
    if said.gaps[at + 1].startswith("-") and said.pauses[at + 1] and said.key(at + 1).startswith(keys[at]):
        yield from [at + 1] * keys[at].isalpha()  # "the fi- finance team"
    if keys[at] in EN.hesitations or keys[max(0, at - 2 * _LONGEST) : at + 2 * _LONGEST].count(keys[at]) < 2:
        return
    behind = cut.kept_before(at, _LONGEST)
    for size in range(1, min(_LONGEST, stop - at) + 1):
        words, again = keys[at : at + size], _resumption(said, at + size)
        if words == keys[again : again + size] and _is_restart(said, at, size, again):
            yield at + size
        elif size <= len(behind) and behind[-1] - (first := behind[-size]) == size - 1:
            yield from [at + size] * (
                words == keys[first : first + size] and _is_restart(said, first, size, at)
            )


def _is_restart(said: Tokens, at: int, size: int, again: int) -> bool:
    """As opposed to "20 20", "Bora Bora", "not not", "if it works, it works" or "we use it, it is good"."""
    words, paused = said.keys[at : at + size], said.pauses[at + size]
    if any(is_figure(word) or not word.isalpha() for word in words) or _stops(said, at, again):
        return False
    if words[-1] in union(_NEEDS_MORE) or (size == 1 and words[0] in EN.intensifiers):
        return True
    opens = _opens_a_clause(said, at)
    if size == 1 and not paused:
        grammatical = words[0] in ("had", "do", "her") or (words[0] in ("that", "it", "you") and not opens)
        return words[0] in union(_FUNCTION_WORDS) and not grammatical
    if opens:
        return paused or words[0] in union("subjects loose_subjects")
    if size > 1 and said.key(at - 1) in union("subordinators relatives"):
        return False
    # Words that could close one clause and open the next may be doing both.
    hinges = is_verb(said, skip(said, again + size, EN.adverbs)) and said.key(at - 1) not in EN.subordinators
    return words[-1] in union("auxiliaries prepositions") or (paused and not hinges)


def _stops(said: Tokens, at: int, again: int) -> bool:
    return any(gap.strip() in (".", "?", "!") for gap in said.gaps[at + 1 : again + 1])


def false_start(cut: Cut, at: int, stop: int) -> Iterator[int]:
    """Words that break off before they assert anything, after which the speaker starts again."""
    said, keys = cut.said, cut.keys
    if keys[at] in EN.hesitations or not any(
        said.pauses[at + 1 : min(stop + 1, at + _LONGEST + 1, len(keys))]
    ):
        return
    opens = _opens_a_clause(said, at)
    if not opens and keys[at] not in union("subordinators prepositions"):
        return
    for end in range(at + 1, min(stop, at + _LONGEST) + 1):
        if not said.pauses[end] or (again := _resumption(said, end)) == len(said):
            continue
        last, ahead = keys[end - 1], keys[again : again + end - at + 3]
        # A "not" or an "if" counts as said again only in its old place.
        ahead = [key for key in ahead if key in ahead[: end - at - 1] or not narrows([key])]
        if not EN.modals.isdisjoint(ahead[:2]):  # "that might, that could"
            ahead += EN.modals
        lost = [key for key in keys[at:end] if key not in ahead and key not in EN.hesitations]
        breaks_off = last in union(_NEEDS_MORE) or not said.words[end - 1]  # as "it's" does
        if not (breaks_off or (opens and last in EN.auxiliaries and keys[again] == keys[at])):
            continue
        if _says_something(said, at, end, lost) or _stops(said, at, again):
            return
        bare = union(_FUNCTION_WORDS).issuperset(lost)
        if keys[again] == keys[at]:
            yield from [end] * (bare or (opens and keys[at] in union("subjects loose_subjects coordinators")))
        elif (
            bare
            and opens
            and (cut.leads(at) or not (keys[at] == "i" or said.words[max(0, at - 2)].istitle()))
            and _starts_afresh(said, again)
        ):
            yield from [end] * (keys[at] not in EN.prepositions)


def trailing_off(cut: Cut, at: int, stop: int) -> Sequence[int]:
    """The first words of a clause that never came: "we hired a driver [and the]"."""
    said, key = cut.said, cut.keys[at]
    opens = key in ("and", "but", "or", "because") or (key in ("so", "like") and said.pauses[at])
    if not opens or stop < len(said) or cut.leads(at) or said.is_name(stop - 1):
        return ()
    return [stop] * (union("hesitations articles first_possessives") | {"your", "their"}).issuperset(
        cut.keys[at + 1 :]
    )


def _says_something(said: Tokens, at: int, end: int, lost: list[str]) -> bool:
    named = any(said.is_name(word) and said.keys[word] in lost for word in range(at, end))
    frames = not union("modals intentions embedding").isdisjoint(lost) or narrows(lost)
    limits = may_limit(lost, []) or PHRASES.limiting_phrases.within(said.keys[at:end])
    return named or frames or limits or any(map(is_figure, lost))


def _starts_afresh(said: Tokens, at: int) -> bool:
    """Whether a clause starts here that is no insertion, as "I think" is in "they, I think, pay"."""
    verb = verb_of_clause(said, at, len(said)) if said.keys[at] in union("subjects loose_subjects") else None
    if verb is None or said.keys[verb] in union("hedges attributions embedding"):
        return False
    pause = said.next_pause(at)
    return pause == len(said) or (pause - at > 4 and not is_verb(said, skip(said, pause, EN.adverbs)))


def _opens_a_clause(said: Tokens, at: int) -> bool:
    earliest = max(0, at - _LONGEST)
    while at > earliest and said.keys[at - 1] in EN.hesitations:
        at -= 1
    before = said.key(at - 1)
    governed = before in union("subordinators relatives prepositions determiners")
    return not governed and (said.pauses[at] or before in union("coordinators interjections"))


def _resumption(said: Tokens, at: int) -> int:
    """Where the speaker goes on, after any "um" or "you know"."""
    for _ in range(_LONGEST):
        ends = PHRASES.editing_terms.ends(said.keys, at) if said.pauses[at] else []
        if not ends and said.key(at) not in EN.hesitations:
            break
        at = max(ends, default=at + 1)
    return at
