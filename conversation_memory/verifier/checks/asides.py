"""Remarks between commas, dashes or brackets that add to a statement without limiting it."""

import re
from collections.abc import Iterator

from ...text.grammar import (
    count_verbs,
    is_harmless_comment,
    is_verb,
    may_limit,
    narrows,
    verb_of_clause,
)
from ...text.lexicon import EN, PHRASES, union
from ...text.tokens import Tokens, has_figure
from ..cut import Cut

_DASH = re.compile(r"[–—―]|--|\s-\s")


def aside(cut: Cut, at: int, stop: int) -> Iterator[int]:
    said = cut.said
    bracketed = "[" in said.gaps[at] and "]" in said.gaps[at + 1]
    if (bracketed and _is_transcribers_mark(cut.keys[at])) or _addresses(cut, at):
        yield at + 1
    if not said.pauses[at] or cut.leads(at):
        return
    yield from (end for end in PHRASES.stock_asides.ends(cut.keys, at) if said.pauses[end])
    for end in _closings(said, at):
        if end > stop:
            return
        lost, others = cut.keys[at:end], cut.keys[:at] + cut.keys[end:]
        if lost[:3] == ["which", "i", "think"] or lost[:2] == ["a", "former"]:  # these limit only the aside
            lost = [key for key in lost if key not in ("think", "former")]
        if may_limit(lost, others) or not EN.intentions.isdisjoint(lost):
            return
        if has_figure(lost) and has_figure(others) and lost[0] != "who":
            return
        if _is_relative(said, at, end) or _is_apposition(cut, at, end) or _is_remark(said, at, end):
            yield end


def _is_transcribers_mark(key: str) -> bool:
    return key in ("sp", "coughs", "pause") or (":" in key and key[0].isdigit())


def _closings(said: Tokens, at: int) -> list[int]:
    """Where an aside that opens here may close: at the matching mark, or at the end."""
    opening, later = said.gaps[at], range(at + 1, len(said) + 1)
    if "(" in opening:
        return [end for end in later if ")" in said.gaps[end]][:1]
    if _DASH.search(opening):
        return [next(end for end in later if end == len(said) or _DASH.search(said.gaps[end]))]
    if opening.strip() != ",":
        return []
    end = said.next_pause(at)
    while end < len(said) and "[" in said.gaps[end] + said.gaps[end - 1] and "," not in said.gaps[end]:
        end = said.next_pause(end)
    return [end] if end == len(said) or said.gaps[end].strip(" ]") in (",", ";") else []


def _is_relative(said: Tokens, at: int, end: int) -> bool:
    if said.keys[at] not in ("who", "which", "whose", "whom", "where") or end - at < 2:
        return False
    if said.keys[at] == "where" and not said.is_name(at - 1):
        return False
    about_the_statement = said.keys[at] == "which" and count_verbs(said, 0, at)
    if about_the_statement and not is_harmless_comment(said.keys[at:end]):
        return False
    # What follows must belong to the main clause, and not go on with the aside.
    resumes = end == len(said) or said.gaps[at].strip() != "," or _resumes(said, at, end)
    return resumes and said.key(at - 1) not in union("attributions embedding")


def _resumes(said: Tokens, at: int, end: int) -> bool:
    verb = end + (said.key(end) in EN.adverbs)
    if is_verb(said, verb):
        return True
    if said.key(verb).endswith("s") and said.key(verb + 1) in EN.determiners and not count_verbs(said, 0, at):
        return True
    if said.key(end) in ("and", "but", "so"):
        return verb_of_clause(said, end + 1, len(said)) is not None and said.key(end + 1) not in EN.pointers
    return (
        said.key(end) in ("in", "on", "to", "for")
        and count_verbs(said, 0, at) > 0
        and (said.keys[at] != "which" or said.keys[end - 1] in union("appraisals epithets likings"))
    )


def _is_apposition(cut: Cut, at: int, end: int) -> bool:
    """ "Ana, our designer, ..." and "our designer, Ana, ...", but no list, and no "Paris, Texas"."""
    said = cut.said
    if has_figure(cut.keys[max(0, at - 4) : at]) or count_verbs(said, at + 1, end) > (said.key(at) != "the"):
        return False
    by_commas = said.gaps[at].strip() == ","
    if by_commas and end < len(said) and not _resumes(said, at, end):
        return False
    if by_commas and any("," in gap for gap in said.gaps[max(1, at - 3) : at]) and not said.is_name(at - 1):
        return False
    if cut.keys[at] in union("articles first_possessives"):
        if cut.keys[at + 1 : at + 2] in (["few"], ["little"], ["bit"], ["lot"]) or end - at < 2:
            return False
        if narrows(cut.keys[at:end]) or cut.keys[end - 1] in EN.units or "one" in cut.keys[at:end]:
            return False
        # After a name, "a ..." describes it. "The ..." may pick out a part: "Jira (the cloud version)".
        describes = cut.keys[at] != "the" or (by_commas and is_verb(said, end))
        return describes and (said.is_name(at - 1) or at == 1 or cut.keys[at - 1] in EN.persons)
    named = all(said.is_name(word) and cut.keys[word] not in EN.calendar for word in range(at, end))
    is_person = (
        named
        and not said.is_name(at - 1)
        and (cut.keys[at - 1] in EN.persons or (cut.keys[at] in EN.given_names and is_verb(said, end)))
    )
    is_role = (
        said.is_name(at - 1) and said.key(at + 1) == "of" and is_verb(said, end) and not said.is_name(at)
    )
    return (is_person or (is_role and cut.keys[at] not in EN.prepositions)) and not cut.narrowed_before(at)


def _is_remark(said: Tokens, at: int, end: int) -> bool:
    """A statement of its own, in brackets or between dashes."""
    if "(" in said.gaps[at] and said.keys[at] in EN.appraisals and end - at <= 3:
        return not has_figure(said.keys[max(0, at - 4) : at])
    if not is_harmless_comment(said.keys[at:end]):
        return False
    enclosed = "(" in said.gaps[at] or (end < len(said) and said.gaps[at].strip() != ",")
    return (
        enclosed
        and said.keys[at] in union("subjects loose_subjects")
        and verb_of_clause(said, at, end) is not None
    )


def _addresses(cut: Cut, at: int) -> bool:
    """Whether this is the name of whoever is spoken to. "Ana, Tom and I" is a list, "Ana, she" a subject."""
    said = cut.said
    if not said.words[at][:1].isupper() or not said.pauses[at] or not said.pauses[at + 1]:
        return False
    if at and cut.keys[0] in EN.greetings and EN.acknowledgements.issuperset(cut.keys[:at]):
        return True
    speaks = said.key(at + 1) in EN.after_an_address and not any(said.pauses[at + 2 : min(at + 5, len(said))])
    alone = EN.personal_pointers.isdisjoint(cut.keys) and said.key(at + 2) != "and"
    return cut.keys[at] in EN.given_names and cut.leads(at) and speaks and alone
