"""Articles, the speaker's own "I" and "my", connectives, and other words that grammar supplies."""

from collections.abc import Sequence

from ...text.grammar import (
    clause_start,
    count_verbs,
    is_past,
    is_present,
    is_verb,
    narrows,
    skip,
    verb_of_clause,
)
from ...text.lexicon import EN, PHRASES, union
from ...text.tokens import Tokens, has_figure, is_figure
from ..cut import Cut

_SPEAKER = ("i", "we")
_OTHERS = frozenset({"he", "she", "they", "you", "him", "them", "his", "her", "their", "your"})
_CONNECTIVES = ("and", "but", "so", "because", "since", "as", "although", "though", "whereas")


def article(cut: Cut, at: int, stop: int) -> Sequence[int]:
    said, key = cut.said, cut.keys[at]
    if key not in EN.articles or said.is_name(at):
        return ()
    before, after = said.key(at - 1), said.key(at + 1)
    if said.key(at + 2) == "not" and said.key(at + 3) in EN.articles:
        return ()
    if not after or (key == "a" and said.pauses[at + 1] and after not in union("hesitations articles")):
        return ()
    if after in ("few", "little", "most", "number", "least") or (before in EN.labels and not said.pauses[at]):
        return () if key == "a" or after in ("few", "little", "most", "number") else (at + 1,)
    if key == "the" and after == "one":
        return ()
    if key == "the":  # "the next day" is not "next day"
        return () if after in ("next", "last") and said.key(at + 2) in EN.units else (at + 1,)
    if before in EN.prepositions or before in EN.coordinators:
        is_rate = False
    else:
        is_rate = any(map(is_figure, cut.keys[max(0, at - 3) : at])) and not is_verb(said, at - 1)
    counts = after in EN.units and after not in ("second", "user", "person", "page", "call", "ticket")
    is_letter = after in union("auxiliaries coordinators") or (
        at == 0 and after[-1] == "s" and is_present(after)
    )
    is_fraction = after in ("third", "fifth", "tenth") and (said.pauses[at + 2] or said.key(at + 2) == "of")
    harmful = counts or is_letter or is_fraction or is_rate or before == "once" or is_figure(after)
    return () if harmful else (at + 1,)


def speaker(cut: Cut, at: int, stop: int) -> Sequence[int]:
    """A line without a subject or an owner is read as the speaker's, if nobody else could be meant."""
    said, key = cut.said, cut.keys[at]
    if key in EN.first_possessives:
        return _owner(cut, at)
    if key == "it" and cut.leads(at) and not cut.runs_on and cut.keeps(at + 1):
        word = said.key(skip(said, at + 1, EN.adverbs))  # its ending shows that the speaker is not meant
        return (at + 1,) if word.endswith("s") and (word == "has" or is_present(word)) else ()
    if (
        key not in _SPEAKER
        or verb_of_clause(said, at, len(said)) is None
        or (key == "we" and said.is_name(at))
    ):
        return ()
    if not (_opens_the_line(cut, at) or _repeats_the_subject(cut, at)):
        return ()
    verb = skip(said, at + 1, EN.adverbs)
    if said.key(at + 1) in ("all", "both") or is_figure(said.key(verb)):
        return ()
    if verb == at + 1 and stop > verb and _needs_no_auxiliary(said, verb):
        return at + 1, at + 2
    known = said.keys[verb] in union("auxiliaries verbs") or is_past(said.keys[verb])
    return (at + 1,) if known or not said.keys[verb].endswith("s") else ()


def _opens_the_line(cut: Cut, at: int) -> bool:
    if cut.runs_on:
        return False
    openers = union("interjections coordinators polar asides_of_manner")
    return cut.leads(at) or (all(cut.keys[kept] in openers or kept > at for kept in cut.kept[:4]) and at < 5)


def _repeats_the_subject(cut: Cut, at: int) -> bool:
    said = cut.said
    first = skip(said, 0, union("interjections coordinators polar asides_of_manner"))
    if first >= at or cut.keys[first] != cut.keys[at] or cut.runs_on:
        return False
    joint = at - (said.key(at - 1) in EN.adverbs)
    connected = said.key(joint - 1) in (*_CONNECTIVES, "unless", "if", "when") and said.pauses[joint - 1]
    if not (said.pauses[joint] or connected or said.key(joint - 1) in ("and", "but")):
        return False
    between = range(first + 1, joint - 1)
    if not union("attributions embedding relatives").isdisjoint(cut.keys[first:at]):
        return False
    return _OTHERS.isdisjoint(cut.keys[first:at]) and all(
        verb_of_clause(said, start, joint) is None or cut.keys[start] == cut.keys[at]
        for start in between
        if said.pauses[start] or cut.keys[start - 1] in union("coordinators subordinators hedges")
    )


def _needs_no_auxiliary(said: Tokens, at: int) -> bool:
    """ "Based in Turin" and "hiring" stand alone. "Fired" could be done by or to the speaker."""
    after = said.key(skip(said, at + 1, EN.adverbs))
    describes = after.endswith(("ing", "ic", "ble", "ous", "ful")) or after in EN.adjectives
    return (
        said.keys[at] in ("am", "are")
        and (describes or after in ("based", "located", "sure", "in"))
        and after not in EN.verbs
    )


def _owner(cut: Cut, at: int) -> Sequence[int]:
    said = cut.said
    if said.is_name(at) or said.pauses[at + 1]:
        return ()
    if said.key(at + 1) in ("own", "and", "or", "/", "last", "next"):
        return ()
    if _opens_the_line(cut, at) or (cut.leads(at) and cut.runs_on):
        return (at + 1,)
    # Further on, the speaker must be the only owner in sight.
    before = cut.keys[:at]
    speaks = said.key(skip(said, 0, union("interjections coordinators asides_of_manner"))) in _SPEAKER
    alone = (
        _OTHERS.isdisjoint(before) and EN.persons.isdisjoint(before) and not any(map(said.is_name, range(at)))
    )
    phrase = at - next(back for back in range(at + 1) if said.pauses[at - back])
    start = phrase if cut.keys[phrase] in EN.subordinators else clause_start(said, at)
    widens = not union("negations narrowing").isdisjoint(cut.keys[start:at])
    return (at + 1,) if speaks and alone and not widens else ()


def connective(cut: Cut, at: int, stop: int) -> Sequence[int]:
    """Both clauses were asserted, so they may stand side by side, as long as a pause keeps them apart."""
    said, key = cut.said, cut.keys[at]
    if key not in _CONNECTIVES or not cut.line_pauses.get(stop) or cut.leads(at):
        return ()
    if said.key(at - 1) in union("adverbs hedges negations copulas bounds") and not said.pauses[at]:
        return ()
    start = skip(said, at + 1, union("hesitations asides_of_manner"))
    start += said.key(start) == "then"
    is_clause = verb_of_clause(said, start, len(said)) is not None
    is_clause = is_clause or (
        key in ("because", "although") and said.key(start) != "of" and len(said) > start + 2
    )
    if not EN.conditions.isdisjoint(cut.keys[:at]):
        return ()
    if key in ("and", "but"):
        first = said.key(skip(said, 0, EN.interjections))
        between_clauses = is_clause and first != "you" and first not in EN.verbs and "between" not in cut.keys
        return (at + 1,) if between_clauses or (said.pauses[at] and is_verb(said, start)) else ()
    if key == "so" and not EN.modals.isdisjoint(cut.keys[at : at + 5]):
        return ()
    set_off = said.pauses[at] or (key == "because" and not narrows(cut.keys[:at]))
    reports = key in ("as", "so", "since") and not union("attributions embedding hedges").isdisjoint(
        cut.keys[at : at + 5]
    )
    return (at + 1,) if is_clause and set_off and not reports else ()


def padding(cut: Cut, at: int, stop: int) -> Sequence[int]:
    """What a reader supplies: "said [that] we", "[back] in 2021", "20 mg [of] iron", "rent [is] $900"."""
    said, key = cut.said, cut.keys[at]
    before, after = said.key(at - 1), said.key(at + 1)
    if key in EN.titles and said.is_name(at + 1) and cut.keeps(at + 1) and said.gaps[at + 1] in (" ", ". "):
        shared = cut.keys.count(after) > 1 or not {"mrs", "ms"}.isdisjoint(cut.keys)
        free = said.pauses[at] or is_verb(said, at - 1) or (before in EN.prepositions and before != "as")
        return [at + 1] * (free and not shared and said.words[at].istitle())  # not "former Senator Okafor"
    if said.is_name(at):
        return ()
    if ends := PHRASES.idle_phrases.ends(cut.keys, at):
        return ends if key == "manage" or not cut.narrowed_before(at) else ()
    if ends := PHRASES.idle_endings.ends(cut.keys, at):
        alone = union("conditions modals").isdisjoint(cut.keys) and not cut.leads(at)
        alone = alone and before not in EN.prepositions and cut.narrowed_before(at) == (after == "all")
        return [end for end in ends if alone and said.pauses[end]]
    if said.pauses[at + 1] or "?" in said.gaps[-1]:
        return ()
    match key:
        case "that":
            reports = before in union("attributions embedding hedges factives complement_takers intentions")
            opens = after in union("determiners loose_subjects") or said.is_name(at + 1)
            governed = before in union("prepositions coordinators") or before in ("now", "not", "given")
            idle = not (said.pauses[at] or governed) and (after in EN.subjects or (reports and opens))
        case "of":
            idle = before in EN.measures or (before in ("all", "both", "half") and after in EN.determiners)
        case "back":  # but not "moved back in 2021"
            dated = after == "in" and (said.key(at + 2).isdigit() or said.key(at + 2) in EN.calendar)
            idle = dated and cut.keeps(at + 1) and EN.returning.isdisjoint(cut.keys[max(0, at - 4) : at])
        case "all":
            whole = after == "the" and said.key(at + 2) not in ("time", "way", "same", "more")
            governed = before in union("hedges bounds prepositions") and not said.pauses[at - 1]
            idle = whole and not (governed or cut.narrowed_before(at) or has_figure(cut.keys))
        case "own":
            idle = before in EN.determiners and not cut.narrowed_around(at)
        case "do":
            idle = before in EN.subjects and (after in EN.verbs or after == "have")
        case "have":
            idle = after == "got" and not cut.keeps(at - 1) and has_figure(cut.keys[at + 2 : at + 4])
        case "is" | "are":
            if before == "which" and after == "something" and said.key(at + 2) in EN.subjects:
                return (at + 2,)
            idle = _only_links(cut, at)
        case _:
            idle = bool(PHRASES.padding.ends(cut.keys, at)) and cut.keeps(at + 1)
            idle = idle and before not in union("articles negations")
    return (at + 1,) if idle else ()


def _only_links(cut: Cut, at: int) -> bool:
    """Not before a participle: "Tom fired" is not "Tom is fired"."""
    said, before = cut.said, cut.said.key(at - 1)
    if not cut.keeps(at - 1) or said.pauses[at] or not said.words[at] or is_figure(before):
        return False
    if before in union("subjects loose_subjects relatives coordinators") or count_verbs(
        said, max(0, at - 3), at
    ):
        return False
    after = said.key(skip(said, at + 1, EN.intensifiers))
    describes = after in union("adjectives epithets bounds") or after in ("too", "only", "$", "€", "£")
    return describes and not is_past(after) and not is_present(after)
