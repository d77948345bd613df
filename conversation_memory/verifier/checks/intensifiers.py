"""Words of degree and emphasis. "Very good" is good, but "not very good" is not "not good"."""

from collections.abc import Sequence

from ...text.grammar import clause_start, is_past, is_verb, skip
from ...text.lexicon import EN, union
from ...text.tokens import Tokens, is_figure
from ..cut import Cut

_QUALIFIERS = "bounds hedges"


def intensifier(cut: Cut, at: int, stop: int) -> Sequence[int]:
    said, key = cut.said, cut.keys[at]
    if key not in union("intensifiers emphatics") and key not in ("so", "much", "far", "way", "too"):
        return ()
    before, after = said.key(at - 1), said.key(at + 1)
    if key in ("very", "so") and after == "much" and said.pauses[at + 2]:
        thanks = not {"thanks", "thank"}.isdisjoint(cut.keys[max(0, at - 2) : at])
        return (at + 2,) if thanks else ()
    if said.is_name(at) or (said.pauses[at + 1] and after != key) or before in union(_QUALIFIERS):
        return ()
    if key in ("also", "finally", "already", "personally") and before in union("subjects auxiliaries"):
        return (at + 1,) if not cut.narrowed_before(at) and EN.modals.isdisjoint(cut.keys[:at]) else ()
    if cut.narrowed_before(at):
        return ()
    if key in EN.emphatics:
        harmless = _is_emphatic(said, at)
    elif key in EN.intensifiers:
        harmless = _describes(said, at) and not (key == "very" and before == "the")
    elif key == "so":
        consequence = not {"that", "as"}.isdisjoint(cut.keys[at : at + 8]) or after in EN.after_so
        adjective = skip(said, at, frozenset({"so"}))
        copula = said.key(at - 1 - (before == "so")) in EN.copulas
        harmless = copula and adjective < len(said) and said.pauses[adjective + 1] and not consequence
    else:
        harmless = (
            key != "too" and (after in EN.comparatives or after == "too") and before not in EN.determiners
        )
        harmless = harmless and before not in ("how", "so", "as") and _describes(said, at)
    return (at + 1,) if harmless else ()


def _is_emphatic(said: Tokens, at: int) -> bool:
    before, after = said.key(at - 1), said.key(at + 1)
    if after in union("bounds subordinators meta") or is_figure(after) or after in ("enough", "in"):
        return False
    if said.keys[at] in ("just", "simply", "even") and after in union("prepositions objects"):
        return False
    if said.keys[at] in ("clearly", "simply", "even") and before in EN.copulas:
        return after in union("articles intensifiers") or after in ("not", "too")
    return before in union("subjects loose_subjects auxiliaries") or (at > 0 and is_verb(said, at + 1))


def _describes(said: Tokens, at: int) -> bool:
    """Only a plain statement about a given thing may lose its degree.

    In "very large files crash it" and "we want a really cheap tool" the degree says which ones.
    """
    start, degrees = at, union("intensifiers emphatics asides_of_manner")
    while start and said.keys[start - 1] in degrees:
        start -= 1
    before, head = said.key(start - 1), skip(said, at, degrees)
    if not start or said.text.endswith("?"):
        return False
    if before in union("subjects loose_subjects modals") or (
        is_verb(said, head)
        and not is_verb(said, start - 1)
        and before not in union("determiners prepositions copulas")
    ):
        return before != "it" or start < 2 or not is_verb(said, start - 2) or is_verb(said, head)
    clause = said.keys[clause_start(said, at) : start]
    if (
        not union("modals intentions").isdisjoint(clause)
        or {"need", "needs"} & set(clause)
        or clause[-2:] == ["to", "be"]
    ):
        return False
    if before in union("auxiliaries copulas") or before in EN.linking_verbs:
        return True
    ends_phrase = (
        head >= len(said) - 1
        or said.pauses[head + 1]
        or said.key(head + 1) in union("prepositions coordinators")
    )
    if before != "a":
        return ends_phrase and any(map(is_past, clause))
    verb = said.key(start - 2)
    return verb in union("auxiliaries copulas") or any(map(is_past, clause))
