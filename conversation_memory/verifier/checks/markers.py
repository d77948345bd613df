"""Words that manage the talk or stress a statement, and are no part of it."""

from collections.abc import Iterator, Sequence

from ...text.grammar import clause_start, count_verbs, is_past, is_verb, narrows, skip, verb_of_clause
from ...text.lexicon import EN, PHRASES, union
from ...text.tokens import Tokens, has_figure, is_figure
from ..cut import Cut

_REACH = 40  # words
_AWAITS_MORE = "determiners subjects prepositions auxiliaries coordinators subordinators relatives negations"


def marker(cut: Cut, at: int, stop: int) -> Iterator[int]:
    """Between pauses, or before a clause: "[Well,] we pay[, you know,] rent", "[so] we left"."""
    said, opens = cut.said, _opens(cut, at)
    if said.is_name(at) or cut.parts_two_values(at, stop):
        return
    for end in (*PHRASES.markers.ends(cut.keys, at), *PHRASES.comments.ends(cut.keys, at)):
        closed = said.pauses[end] or (
            cut.leads(at) and said.key(end) in union("asides_of_manner hesitations")
        )
        if (opens or said.pauses[at]) and closed and _is_idle(cut, at, end):
            yield end
    if opens:
        ends = PHRASES.bare_markers.ends(cut.keys, at)
        yield from (end for end in ends if verb_of_clause(said, end, len(said)) is not None)
        ends = PHRASES.lead_ins.ends(cut.keys, at) if cut.leads(at) else []
        yield from (end for end in ends if _pronoun_opens(said, skip(said, end, EN.hesitations)))
        yield from [at + 1] * _only_connects(cut, at)


def _pronoun_opens(said: Tokens, at: int) -> bool:
    return (
        said.key(at) in union("subjects loose_subjects") and verb_of_clause(said, at, len(said)) is not None
    )


def _opens(cut: Cut, at: int) -> bool:
    said, before = cut.said, cut.said.key(at - 1)
    if at == 0 or said.gaps[at].endswith((' "', "“")):
        return True
    if cut.leads(at) and (said.pauses[at] or before in union("interjections coordinators asides_of_manner")):
        return True
    # "So" is a conjunction only at the start of a clause: not in "it went so well".
    return before in ("and", "but") or (before == "so" and said.pauses[at - 1])


def _is_idle(cut: Cut, at: int, end: int) -> bool:
    said, key, before = cut.said, cut.keys[at], cut.said.key(at - 1)
    if "?" in said.gaps[end] or (key == "right" and before in ("yeah", "oh")):
        return False
    if key == "like":  # also "roughly", and "said"
        quotes = before in EN.copulas and said.key(end) not in union("articles intensifiers")
        return not quotes and not any(map(is_figure, cut.keys[end : end + 2]))
    if cut.keys[end - 1] in ("example", "instance"):  # which may also open a supposition
        return not (
            cut.leads(at) or has_figure(cut.keys) or cut.narrowed_around(at) or set(cut.keys) & EN.modals
        )
    if cut.leads(at) or _opens(cut, at):
        return True
    if key in EN.opening_markers or (key in EN.assents and before in EN.copulas and end == len(said)):
        return False
    # After a finished phrase it may bring a correction: "on Tuesday, well, Wednesday".
    after = said.key(end)
    goes_on = before in union(_AWAITS_MORE) or not cut.keeps(at - 1) or after in ("", "and", "but", "so")
    if after in union("subjects negations") and cut.keys[at] == "actually" and not count_verbs(said, 0, at):
        return True
    awaits_object = is_verb(said, at - 1) and (after in EN.bounds or after == "at" or is_figure(after))
    return cut.keys[end - 1] not in EN.repairs or goes_on or awaits_object


def _only_connects(cut: Cut, at: int) -> bool:
    said, key, after = cut.said, cut.keys[at], cut.said.key(at + 1)
    if key == "no":
        denies = said.pauses[at + 1] and cut.leads(at) and "not" in cut.keys[at + 2 : at + 7]
        return denies and cut.keeps(cut.keys.index("not", at))
    if key == "then":  # the order of the clauses tells the order of events, but not what follows from what
        near = set(cut.keys[max(0, at - _REACH) : at + _REACH])
        return said.key(at - 1) == "and" and not near & (EN.conditions | {"will", "would"})
    if said.pauses[at + 1] or key == "and":
        return key in ("and", "but", "so")
    if key == "so":
        purpose = not cut.leads(at) and not EN.modals.isdisjoint(cut.keys[at : at + 5])
        purpose = purpose or (after == "that" and not is_verb(said, skip(said, at + 2, EN.adverbs)))
        return not purpose and after not in EN.after_so
    return key == "but" and not (after == "for" and "would" in cut.keys[at : at + 20])


def softener(cut: Cut, at: int, stop: int) -> Iterator[int]:
    """A "like" or "let's say" where it cannot be a verb, a comparison, an estimate or a supposition."""
    said = cut.said
    for end in PHRASES.softeners.ends(cut.keys, at):
        before = next((key for key in reversed(cut.keys[:at]) if key not in EN.hesitations), "")
        rest = skip(said, end, EN.hesitations)
        measures = has_figure(cut.keys[rest : rest + 5]) or not union("units bounds").isdisjoint(
            cut.keys[rest : rest + 3]
        )
        compares = said.key(rest) in ("", "one", "minded") or said.key(at - 2) in EN.likenesses
        if measures or compares or said.is_name(rest):
            continue
        if cut.keys[at] == "let":
            supposes = _opens(cut, at) or cut.leads(at) or verb_of_clause(said, rest, len(said)) is not None
            yield from [end] * (not supposes and before not in union("subjects negations modals"))
        elif before in EN.adverbs and is_past(said.key(rest)):
            yield end
        elif before == "to":
            takes_an_object = said.key(rest + 1) in union("determiners objects")
            yield from [end] * (said.key(rest) in EN.verbs and takes_an_object)
        elif before in EN.prepositions or before in ("have", "has", "very"):
            yield from [end] * (before not in ("as", "like"))
        elif _opens(cut, at) and said.key(rest) in EN.subjects:
            yield from [end] * (said.key(rest + 1) not in EN.attributions)


def emphasis(cut: Cut, at: int, stop: int) -> Iterator[int]:
    """An adverb on the whole statement. "I honestly like it" holds one, "I answered honestly" a manner."""
    said, key = cut.said, cut.keys[at]
    before, opens = said.key(at - 1), _opens(cut, at)
    if said.is_name(at) or cut.parts_two_values(at, stop):
        return
    for end in PHRASES.comments.ends(cut.keys, at) or [at + 1] * (key in union("asides_of_manner emphatics")):
        after = said.key(end)
        on_a_verb = is_verb(said, end) or (
            before in ("to", "of") and (after in EN.verbs or after.endswith("ing"))
        )
        by_the_verb = before in union("subjects loose_subjects auxiliaries") or (at > 0 and on_a_verb)
        if after == "speaking" or (key in EN.repairs and said.pauses[at] and not (opens or end == len(said))):
            continue  # "we rent, actually own, it"
        if PHRASES.comments.ends(cut.keys, at):  # no "not" or "if" can govern these
            closes = end == at + 1 and before not in union("prepositions negations")
            inside = by_the_verb or before in union("negations adverbs")
            harmless = opens or (inside if after else closes)
            harmless = harmless and not (key == "finally" and before == "not")  # "not finally settled"
        elif said.pauses[end] or before in union("negations bounds hedges"):
            harmless = said.pauses[end] and (said.pauses[at] or opens) and key in EN.asides_of_manner
        elif key == "basically":  # "basically free" is a hedge
            rounds = narrows(cut.keys[end : end + 3]) or is_figure(after)
            harmless = not rounds and (opens or before in union("subjects modals"))
        elif key in EN.asides_of_manner:
            harmless = opens or by_the_verb
        else:
            harmless = by_the_verb and _only_stresses(cut, at)
        yield from [end] * harmless


def _only_stresses(cut: Cut, at: int) -> bool:
    """Not so in "just over 50", "even if", "not just a toy" or "it is clearly marked"."""
    said, key, after = cut.said, cut.keys[at], cut.said.key(at + 1)
    if said.key(at - 1) in union("prepositions articles first_possessives") and key != "just":
        return False
    if key in ("now", "currently"):  # the present tense says as much, unless another time is in play
        other_time = any(is_past(word) or word in ("was", "were", "but") for word in cut.keys)
        return not (other_time or cut.narrowed_around(at) or said.key(at - 1) in ("right", "just"))
    if after in union("bounds subordinators meta") or is_figure(after) or after in ("enough", "in"):
        return False
    if key in ("just", "simply", "even") and after in union("prepositions objects"):
        return False
    if key in ("clearly", "simply", "even") and said.key(at - 1) in EN.copulas:
        return after in union("articles intensifiers") or after in ("not", "too")
    return not cut.narrowed_before(at) and (key != "also" or not has_figure(cut.keys[at : at + 4]))


def degree(cut: Cut, at: int, stop: int) -> Sequence[int]:
    """ "Very good" is good, but "not very good" is not "not good"."""
    said, key = cut.said, cut.keys[at]
    before, after = said.key(at - 1), said.key(at + 1)
    if key in EN.intensifiers:
        grades = not (key == "very" and before == "the")
    elif key == "so":  # unless a consequence follows
        adjective = skip(said, at, frozenset({"so"}))
        grades = after not in EN.after_so and adjective < len(said) and said.pauses[adjective + 1]
        grades = grades and said.key(at - 1 - (before == "so")) in EN.copulas and "that" not in cut.keys[at:]
    else:
        grades = key in ("much", "far", "way") and (after in EN.comparatives or after == "too")
        grades = grades and before not in union("determiners relatives") and before not in ("so", "as")
    if not grades or said.is_name(at) or (said.pauses[at + 1] and after != key):
        return ()
    governed = before in union("bounds hedges") or cut.narrowed_before(at)
    return (at + 1,) if not governed and (key == "so" or _describes(said, at)) else ()


def _describes(said: Tokens, at: int) -> bool:
    """In "very large files crash it" and "we want a really cheap tool" the degree says which ones."""
    start, degrees = at, union("intensifiers emphatics asides_of_manner")
    while start and said.keys[start - 1] in degrees:
        start -= 1
    before, head = said.key(start - 1), skip(said, at, degrees)
    if not start or said.text.endswith("?"):
        return False
    on_a_verb = is_verb(said, head) and not is_verb(said, start - 1)
    if before in union("subjects modals") or (on_a_verb and before not in union("determiners prepositions")):
        return True
    clause = said.keys[clause_start(said, at) : start]
    if not union("modals intentions").isdisjoint(clause) or {"need", "needs", "be"} & set(clause):
        return False
    verb = said.key(start - 1 - (before == "a"))
    last = head >= len(said) - 1 or said.pauses[head + 1] or said.key(head + 1) in union(_AWAITS_MORE)
    return verb in union("auxiliaries copulas linking_verbs") or (
        (last or before == "a") and any(map(is_past, clause))
    )
