"""Where, how and with whom one thing happened: "she [quietly] signed the lease [at the notary's]"."""

from collections.abc import Sequence

from ...text.grammar import clause_end, clause_start, is_past, is_verb, may_limit, verb_of_clause
from ...text.lexicon import EN, union
from ...text.tokens import has_figure
from ..cut import Cut
from .modifiers import singles_out_a_group

_LONGEST_PHRASE = 9


def _deed_before(cut: Cut, at: int) -> int | None:
    """The nearest verb, if it tells of one thing that happened, in a clause that nothing qualifies."""
    said = cut.said
    start = clause_start(said, at)
    clause = cut.keys[start : clause_end(said, at)]
    if cut.narrowed_around(at) or has_figure(clause) or not union("modals intentions").isdisjoint(clause):
        return None
    for verb in range(at - 1, start - 1, -1):
        key, before = cut.keys[verb], said.key(verb - 1)
        under_way = key.endswith("ing") and before in EN.copulas
        if (
            under_way
            or is_verb(said, verb)
            or (key in EN.participles and before in union("auxiliaries copulas"))
        ):
            happened = under_way or (
                (is_past(key) or key in EN.participles) and before not in ("am", "is", "are")
            )
            return verb if happened and key not in union("states shifts embedding copulas") else None
    return None


def _is_whole_phrase(cut: Cut, start: int, end: int) -> bool:
    """Whether these words hold no verb and no limit, and close their clause."""
    said, words = cut.said, cut.keys[start:end]
    closes = end == len(said) or (said.pauses[end] and said.key(end) in ("and", "but"))
    if not closes or not 0 < len(words) <= _LONGEST_PHRASE or may_limit(words, []):
        return False
    if not union("unreal relatives subjects objects").isdisjoint(words) or "for" in words:
        return False
    return not any(is_verb(said, word) for word in range(start, end))


def closing_phrase(cut: Cut, at: int, stop: int) -> Sequence[int]:
    said, key = cut.said, cut.keys[at]
    if key not in EN.circumstances or cut.leads(at) or not _is_whole_phrase(cut, at + 1, stop):
        return ()
    verb = _deed_before(cut, at)
    # After a name it may say which one: "Tom in the Berlin office".
    if verb is None or singles_out_a_group(said, at) or said.is_name(at - 1):
        return ()
    if said.key(at - 1) in union("prepositions adverbs bounds coordinators determiners"):
        return ()
    # Straight after the verb it may belong to it: "insisted on a refund", "invested in a bakery".
    completes = verb == at - 1 and not (key in ("in", "during", "near") and cut.keys[verb] in EN.events)
    is_idiom = not (said.key(at + 1) in EN.determiners or said.is_name(at + 1))  # "at cost", "on credit"
    return () if completes or is_idiom else (stop,)


def manner(cut: Cut, at: int, stop: int) -> Sequence[int]:
    said = cut.said
    if (
        cut.keys[at] not in EN.manners
        or said.is_name(at)
        or said.key(at - 1) in union("hedges bounds coordinators")
    ):
        return ()
    if said.key(at + 1) in ("and", "but", "enough") and not said.pauses[at + 1]:
        return ()
    before_its_verb = (
        is_past(said.key(at + 1)) and not said.pauses[at + 1] and said.key(at - 1) not in EN.determiners
    )
    return (at + 1,) if _deed_before(cut, at + 2 if before_its_verb else at) is not None else ()


def description(cut: Cut, at: int, stop: int) -> Sequence[int]:
    """An adjective on something that took part in the event, and that it does not single out."""
    said, key = cut.said, cut.keys[at]
    known = key in EN.adjectives or (
        key.endswith(("ful", "ous")) and key not in union("not_descriptive meta epithets")
    )
    after, before = said.key(at + 1), said.key(at - 1)
    if not known or said.is_name(at) or said.pauses[at + 1] or not after.isalpha() or said.is_name(at + 1):
        return ()
    if after in union("prepositions coordinators subordinators relatives determiners") or after in (
        "enough",
        "one",
    ):
        return ()
    verb = _deed_before(cut, at)
    if verb is None or not EN.bound_nouns.isdisjoint(cut.keys[at + 1 : at + 3]) or "for" in cut.keys[verb:at]:
        return ()
    indefinite = before in ("a", "some") or (before in EN.prepositions and before != "of")
    return (at + 1,) if indefinite else ()


def title(cut: Cut, at: int, stop: int) -> Sequence[int]:
    """[Senator] Okafor spoke. Not in "former Senator Okafor", or where two people share the name."""
    said = cut.said
    if cut.keys[at] not in EN.titles or not said.words[at].istitle() or not said.is_name(at + 1):
        return ()
    before = said.key(at - 1)
    free = at == 0 or said.pauses[at] or before in union("prepositions coordinators subordinators relatives")
    free = (free or is_verb(said, at - 1)) and before not in ("as", "and")
    shared = cut.keys.count(cut.keys[at + 1]) > 1 or not {"mrs", "ms"}.isdisjoint(cut.keys)
    return (at + 1,) if free and not shared and cut.keeps(at + 1) and said.gaps[at + 1] in (" ", ". ") else ()


def role_after_a_name(cut: Cut, at: int, stop: int) -> Sequence[int]:
    """Ana Ruiz[, head of the bakery,] signed. And: our analyst[, Ana Ruiz,] signed."""
    said = cut.said
    if said.gaps[at] != ", " or cut.leads(at) or stop == len(said) or "," not in said.gaps[stop]:
        return ()
    words = cut.keys[at:stop]
    if not is_verb(said, stop) or any(is_verb(said, word) for word in range(stop)) or may_limit(words, []):
        return ()
    if words[0] in union("prepositions coordinators subordinators") or words[0].endswith(("ing", "ly")):
        return ()
    is_role = (
        said.is_name(at - 1)
        and not said.is_name(at)
        and "of" in words
        and verb_of_clause(said, at, stop) is None
    )
    is_person = (
        words[0] in EN.given_names and not said.is_name(at - 1) and all(map(said.is_name, range(at, stop)))
    )
    return (stop,) if (is_role or is_person) and not cut.narrowed_before(at) and not has_figure(words) else ()
