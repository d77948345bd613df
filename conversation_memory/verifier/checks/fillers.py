"""Hesitations, discourse markers, opening conjunctions and stutters."""

from collections.abc import Sequence

from ...text.grammar import is_verb, narrows, skip, verb_of_clause
from ...text.lexicon import EN, PHRASES, union
from ...text.tokens import Tokens, is_figure
from ..cut import Cut

_LONGEST_STUTTER = 5
_FUNCTION_WORDS = "determiners subjects prepositions auxiliaries coordinators subordinators relatives"


def filler(cut: Cut, at: int, stop: int) -> Sequence[int]:
    said, key = cut.said, cut.keys[at]
    if key in EN.hesitations:
        is_unit = is_figure(said.key(at - 1)) and not said.pauses[at]  # "5 mm"
        is_answer = said.gaps[at + 1] == "-"  # "uh-uh", "mm-hmm"
        harmless = not (said.is_name(at) or is_unit or is_answer or _parts_two_values(cut, at, stop))
        return (at + 1,) if harmless else ()
    if key in EN.asides_of_manner:
        return (at + 1,) if _is_comment(cut, at, stop) else ()
    if key not in PHRASES.markers.first_words and key not in PHRASES.bare_markers.first_words:
        return ()
    if said.is_name(at) or _parts_two_values(cut, at, stop):
        return ()
    ends = [end for end in PHRASES.markers.ends(cut.keys, at) if _is_set_off(cut, at, end)]
    if _opens(cut, at):
        bare = PHRASES.bare_markers.ends(cut.keys, at)
        ends += [end for end in bare if verb_of_clause(said, end, len(said)) is not None]
        ends += [at + 1] if key == "well" and said.key(at + 1) in EN.subjects else []
    elif said.key(at - 1) in EN.auxiliaries and not cut.narrowed_before(at):
        ends += [at + 2] if cut.keys[at : at + 2] in (["of", "course"], ["in", "fact"]) else []
    return ends


def _opens(cut: Cut, at: int) -> bool:
    if cut.said.gaps[at].endswith((' "', "“")):
        return True
    return at == 0 or (cut.leads(at) and cut.said.pauses[at]) or _is_conjunction(cut.said, at - 1)


def _is_conjunction(said: Tokens, at: int) -> bool:
    """ "So" is one only at the start of a clause: not in "it went so well"."""
    opens = said.pauses[at] or said.key(at - 1) in union("coordinators interjections")
    return said.keys[at] in ("and", "but") or (said.keys[at] == "so" and opens)


def _is_set_off(cut: Cut, at: int, end: int) -> bool:
    said, key = cut.said, cut.keys[at]
    after_marker = at > 0 and cut.leads(at) and cut.keys[at - 1] in EN.interjections
    if not (said.pauses[at] or _opens(cut, at) or after_marker):
        return False
    if not said.pauses[end] and not (
        cut.leads(at) and said.key(end) in union("asides_of_manner hesitations")
    ):
        return False
    if "?" in said.gaps[end] or (key == "right" and said.key(at - 1) in ("yeah", "oh")):
        return False
    if key == "like":  # also "roughly", and "said"
        quotes = said.key(at - 1) in EN.copulas and said.key(end) not in union("articles intensifiers")
        return not quotes and not any(map(is_figure, cut.keys[end : end + 2]))
    if key in ("now", "again", "also", "plus", "look", "listen", "man") and not _opens(cut, at):
        return False
    opens = cut.leads(at) or _opens(cut, at)
    repairs = cut.keys[end - 1] in EN.repairs and end < len(said) and not opens
    awaits_object = is_verb(said, at - 1) and (
        said.key(end) in EN.bounds or said.key(end) == "at" or is_figure(said.key(end))
    )
    if key in ("yes", "yeah", "yep", "okay", "right") and said.key(at - 1) in EN.copulas and end == len(said):
        return False
    return not repairs or awaits_object or said.key(at - 1) in union(_FUNCTION_WORDS) or not cut.keeps(at - 1)


def _is_comment(cut: Cut, at: int, stop: int) -> bool:
    """ "I honestly like it" holds a comment, "I answered honestly" a manner, "basically free" a hedge."""
    said, key = cut.said, cut.keys[at]
    before, after = said.key(at - 1), said.key(at + 1)
    if said.is_name(at) or _parts_two_values(cut, at, stop):
        return False
    if _opens(cut, at) and key != "basically":
        return after != "speaking"
    if said.pauses[at] and said.pauses[at + 1]:
        return key != "actually" or at + 1 == len(said) or before in union(_FUNCTION_WORDS)
    if key == "basically":
        rounds = after == "speaking" or narrows(cut.keys[at + 1 : at + 4]) or is_figure(after)
        return not rounds and (before in EN.subjects or _opens(cut, at))
    if before in EN.negations:
        return key == "actually"
    if key == "actually":
        return not said.pauses[at] or after in EN.subjects
    return before in union("subjects loose_subjects auxiliaries") and not said.pauses[at + 1]


def _parts_two_values(cut: Cut, at: int, stop: int) -> bool:
    """In "twenty, uh, five" or "on Tuesday, well, Wednesday" the filler shows a correction."""
    if not cut.keeps(at - 1) or stop == len(cut.keys):
        return False
    said = cut.said
    if is_figure(cut.keys[at - 1]) and is_figure(cut.keys[stop]):
        return True
    return said.is_name(at - 1) and said.is_name(stop) and not cut.line_pauses[stop]


def opening_conjunction(cut: Cut, at: int, stop: int) -> Sequence[int]:
    said, key = cut.said, cut.keys[at]
    if key not in ("and", "but", "so", "no") or not (cut.leads(at) or _opens(cut, at)):
        return ()
    if at and not (said.pauses[at] or cut.keys[at - 1] in union("interjections coordinators")):
        return ()
    after = said.key(at + 1)
    if key == "no":
        denies = said.pauses[at + 1] and cut.leads(at) and "not" in cut.keys[at + 2 : at + 7]
        return (at + 1,) if denies and cut.keeps(cut.keys.index("not", at)) else ()
    if key == "but" and after == "for" and not said.pauses[at + 1] and "would" in cut.keys[at : at + 20]:
        return ()
    if key == "so" and not said.pauses[at + 1]:
        if after in EN.after_so:
            return ()
        if not cut.leads(at) and not EN.modals.isdisjoint(cut.keys[at : at + 5]):
            return ()
        if after == "that" and not is_verb(said, skip(said, at + 2, EN.adverbs)):
            return ()
    return (at + 1,)


def stutter(cut: Cut, at: int, stop: int) -> Sequence[int]:
    said, keys = cut.said, cut.keys
    key = keys[at]
    if said.gaps[at + 1].startswith("-") and said.pauses[at + 1] and said.key(at + 1).startswith(key):
        return (at + 1,) if key.isalpha() else ()  # "the fi- finance team"
    if (
        key not in keys[at + 1 : at + _LONGEST_STUTTER + 2]
        and key not in keys[max(0, at - _LONGEST_STUTTER) : at]
    ):
        return ()
    ends = []
    for size in range(1, min(_LONGEST_STUTTER, stop - at) + 1):
        words, again = keys[at : at + size], at + size + (said.key(at + size) in EN.hesitations)
        if words == keys[again : again + size] and _is_restart(said, at, size):
            ends.append(at + size)
        elif at >= size and cut.keeps(at - 1) and words == keys[at - size : at]:
            ends += [at + size] if _is_restart(said, at - size, size) else []
    return ends


def _is_restart(said: Tokens, at: int, size: int) -> bool:
    """As opposed to "20 20", "Bora Bora", "not not" or "if it works, it works"."""
    words, paused = said.keys[at : at + size], said.pauses[at + size]
    if any(is_figure(word) or not word.isalpha() for word in words) or said.is_name(at):
        return False
    if size == 1:
        if words[0] in union("subjects articles first_possessives coordinators intensifiers"):
            return True
        if words[0] in EN.negations or words[0] in ("had", "do", "her"):
            return paused and (at == 0 or words[0] != "her")
    opens = said.pauses[at] or said.keys[at - 1] in union("coordinators subjects")
    if words[-1] in union(_FUNCTION_WORDS) and words[-1] not in EN.loose_subjects:
        return opens or said.keys[at - 1] not in union("subordinators relatives")
    return opens and (paused or words[0] in union("subjects loose_subjects"))
