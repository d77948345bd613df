"""Details of one thing that happened: "she [quietly] met a [young] designer [in Oslo] [yesterday]".

The shorter statement follows only from a deed. It does not follow from a rule ("it works [in Chrome]"), a
figure ("we hired five [in Oslo]") or anything under "not", "all" or "best".
"""

from collections.abc import Iterator

from ...text.grammar import clause_end, clause_start, count_verbs, is_past, is_verb, may_limit, skip
from ...text.lexicon import EN, PHRASES, union
from ...text.tokens import Tokens, has_figure
from ..cut import Cut

_LONGEST_PHRASE = 9
_ENDS_A_PHRASE = "prepositions coordinators subordinators relatives auxiliaries"


def detail(cut: Cut, at: int, stop: int) -> Iterator[int]:
    """A manner, a time or an adjective."""
    said, key = cut.said, cut.keys[at]
    before, after = said.key(at - 1), said.key(at + 1)
    if said.is_name(at) and key not in EN.calendar:
        return
    if key in EN.manners and before not in union("hedges bounds coordinators determiners"):
        joined = after in ("and", "but", "enough") and not said.pauses[at + 1]
        ends = [] if joined else [at + 1]
        at += 2 * (is_past(after) and not said.pauses[at + 1])  # its verb follows
    elif key in union("adjectives epithets"):
        on_a_noun = after.isalpha() and not said.pauses[at + 1] and not said.is_name(at + 1)
        on_a_noun = on_a_noun and after not in union(_ENDS_A_PHRASE) and after not in ("enough", "one")
        indefinite = before in ("a", "some") or (before in EN.prepositions and before not in ("of", "for"))
        fixed = not EN.bound_nouns.isdisjoint(cut.keys[at + 1 : at + 3]) or said.key(at - 2) == "for"
        ends = [at + 1] * (on_a_noun and indefinite and not fixed)
    else:
        ends = [] if before in union("prepositions determiners") else PHRASES.times.ends(cut.keys, at)
        ends = [end for end in ends if said.pauses[end] or said.keys[end] in union(_ENDS_A_PHRASE)]
    if ends and _deed_before(cut, at) is not None:
        yield from ends


def closing_phrase(cut: Cut, at: int, stop: int) -> Iterator[int]:
    """A place or a relative clause that ends its clause, and does not say which ones are meant."""
    said, key, words = cut.said, cut.keys[at], cut.keys[at + 1 : stop]
    if key not in EN.circumstances and key not in ("who", "that", "which"):
        return
    closes = stop == len(said) or (said.pauses[stop] and said.key(stop) in ("and", "but"))
    if not closes or not 0 < len(words) <= _LONGEST_PHRASE or may_limit(words, cut.keys[:at]):
        return
    verb = _deed_before(cut, at)
    if verb is None or _singles_out(said, at) or not union("unreal relatives subjects").isdisjoint(words):
        return
    if key in EN.circumstances:
        start = max(PHRASES.positions.ends(cut.keys, at), default=at + 1)
        # Straight after the verb it may belong to it: "insisted on a refund", "invested in a bakery".
        completes = verb == at - 1 and not (key in ("in", "during", "near") and cut.keys[verb] in EN.events)
        is_idiom = not (said.key(start) in EN.determiners or said.is_name(start))  # "at cost", "on credit"
        harmless = not (completes or is_idiom or "for" in words or count_verbs(said, at, stop))
    else:
        harmless = _is_person(cut.keys[at - 1]) and not any(said.pauses[at:stop])
        harmless = (
            harmless and is_verb(said, skip(said, at + 1, EN.adverbs)) and count_verbs(said, at, stop) == 1
        )
    yield from [stop] * harmless


def _deed_before(cut: Cut, at: int) -> int | None:
    """The nearest verb, if it tells of one thing that happened, in a clause that nothing qualifies."""
    said, at = cut.said, min(at, len(cut.keys))
    start = clause_start(said, at - 1) if at else 0
    clause = cut.keys[start : clause_end(said, at)]
    if cut.narrowed_around(at - 1) or has_figure(clause) or not union("modals intentions").isdisjoint(clause):
        return None
    for verb in range(at - 1, start - 1, -1):
        key, before = cut.keys[verb], said.key(verb - 1)
        under_way = key.endswith("ing") and before in EN.copulas
        completed = key in EN.participles and before in union("auxiliaries copulas")
        if under_way or completed or is_verb(said, verb):
            happened = under_way or ((completed or is_past(key)) and before not in ("am", "is", "are"))
            return verb if happened and key not in union("states shifts embedding copulas") else None
    return None


def _is_person(noun: str) -> bool:
    return noun in EN.persons or noun.endswith(("ist", "ian", "or", "er", "ent", "ee"))


def _singles_out(said: Tokens, at: int) -> bool:
    """ "The engineers" without "in Oslo" are all the engineers, and there may be another Tom."""
    noun = said.key(at - 1)
    if said.is_name(at - 1) or noun in union("prepositions adverbs bounds coordinators determiners"):
        return True
    plural = (noun.endswith("s") and not noun.endswith("ss")) or noun in EN.groups
    return plural and not {"the", "our", "my"}.isdisjoint(said.keys[max(0, at - 4) : at])
