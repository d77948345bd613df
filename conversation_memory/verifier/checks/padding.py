"""Single words that a reader supplies unaided: "[back] in 2021", "20 mg [of] iron", "rent [is] $900"."""

from collections.abc import Callable, Sequence

from ...text.grammar import count_verbs, is_past, is_present, skip
from ...text.lexicon import EN, PHRASES, union
from ...text.tokens import has_figure, is_figure
from ..cut import Cut


def padding(cut: Cut, at: int, stop: int) -> Sequence[int]:
    said, key = cut.said, cut.keys[at]
    if key in _SINGLE_WORDS:
        harmless = not said.pauses[at + 1] and not said.is_name(at) and _SINGLE_WORDS[key](cut, at)
        return (at + 1,) if harmless else ()
    if PHRASES.padding.ends(cut.keys, at) and cut.keeps(at + 1) and not said.pauses[at + 1]:
        return () if said.key(at - 1) in union("articles negations") else (at + 1,)
    return (at + 2,) if _is_idle_pair(cut, at) else ()


def _is_idle_pair(cut: Cut, at: int) -> bool:
    said = cut.said
    match cut.keys[at : at + 2]:
        case ["manage", "to"]:
            return True
        case ["continue", "to"]:
            return not cut.narrowed_around(at)
        case ["by", "far"]:
            return said.key(at + 2) == "the" and not cut.narrowed_before(at)
        case ["as", "well"]:
            return said.pauses[at + 2] and EN.modals.isdisjoint(cut.keys[:at])
        case ["at", "all"]:
            return (
                said.pauses[at + 2]
                and not {"no", "not"}.isdisjoint(cut.keys[:at])
                and EN.conditions.isdisjoint(cut.keys)
            )
    return False


def _of(cut: Cut, at: int) -> bool:
    before, after = cut.said.key(at - 1), cut.said.key(at + 1)
    return before in EN.measures or (before in ("all", "both", "half") and after in EN.determiners)


def _back(cut: Cut, at: int) -> bool:
    """ "Opened back in 2021", but not "moved back in 2021"."""
    when = cut.said.key(at + 2)
    dated = cut.said.key(at + 1) == "in" and (when.isdigit() or when in EN.calendar)
    return dated and cut.keeps(at + 1) and EN.returning.isdisjoint(cut.keys[max(0, at - 4) : at])


def _some(cut: Cut, at: int) -> bool:
    """ "Made some calls", but not "some calls fail" or "some of them"."""
    said, after = cut.said, cut.said.key(at + 1)
    is_object = said.key(at - 1) in union("events auxiliaries") and not count_verbs(
        said, at + 1, said.next_pause(at)
    )
    return (
        is_object
        and after not in union("prepositions units")
        and not is_figure(after)
        and not cut.narrowed_around(at)
    )


def _all(cut: Cut, at: int) -> bool:
    said = cut.said
    governed = said.key(at - 1) in union("hedges bounds prepositions") and not said.pauses[at - 1]
    whole = said.key(at + 1) == "the" and said.key(at + 2) not in ("time", "way", "same", "more")
    return whole and not (governed or cut.narrowed_before(at) or has_figure(cut.keys))


def _own(cut: Cut, at: int) -> bool:
    owned = cut.said.key(at - 1) in ("my", "our", "your", "his", "her", "their", "its")
    return owned and not cut.narrowed_around(at)


def _then(cut: Cut, at: int) -> bool:
    """The order of the clauses tells the order of the events."""
    in_past = any(map(is_past, cut.keys[at + 1 : at + 4])) and union("conditions modals").isdisjoint(cut.keys)
    return cut.said.key(at - 1) == "and" and in_past


def _perfect(cut: Cut, at: int) -> bool:
    """The perfect of a single event says what the past says."""
    before, after = cut.said.key(at - 1), cut.said.key(at + 1)
    if after == "got":
        return before in ("i", "we") and not cut.keeps(at - 1) and has_figure(cut.keys[at + 2 : at + 4])
    lasting = not {"for", "since", "so", "ever", "yet"}.isdisjoint(cut.keys) or has_figure(cut.keys)
    governed = before in union("modals adverbs") or before == "to" or cut.narrowed_around(at)
    return after in EN.events and is_past(after) and not (lasting or governed or _asks(cut))


def _emphatic_do(cut: Cut, at: int) -> bool:
    after = cut.said.key(at + 1)
    return cut.said.key(at - 1) in ("i", "we", "they") and after in (
        "have",
        "use",
        "need",
        "want",
        "like",
        "think",
    )


def _copula(cut: Cut, at: int) -> bool:
    """Only in the present, and not before a participle: "Tom fired" is not "Tom is fired"."""
    said, before = cut.said, cut.said.key(at - 1)
    if not cut.keeps(at - 1) or said.pauses[at] or not said.words[at] or _asks(cut):
        return False
    if before in union("subjects loose_subjects relatives coordinators") or is_figure(before):
        return False
    after = said.key(skip(said, at + 1, EN.intensifiers))
    describes = after in union("adjectives epithets bounds") or after in ("too", "only", "$", "€", "£")
    return (
        describes
        and not is_past(after)
        and not is_present(after)
        and count_verbs(said, max(0, at - 3), at) == 0
    )


def _asks(cut: Cut) -> bool:
    return "?" in cut.said.gaps[-1]


_SINGLE_WORDS: dict[str, Callable[[Cut, int], bool]] = {
    "of": _of,
    "back": _back,
    "some": _some,
    "all": _all,
    "own": _own,
    "then": _then,
    "has": _perfect,
    "have": _perfect,
    "do": _emphatic_do,
    "is": _copula,
    "are": _copula,
}
