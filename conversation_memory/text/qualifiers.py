"""Sentences that doubt or limit the one just before them."""

from itertools import pairwise

from .grammar import content_words, count_verbs, is_acknowledgement, is_verb, may_limit, skip, verb_of_clause
from .lexicon import EN, PHRASES, foreign_phrases, union
from .sentences import LIST_MARK, is_question
from .tokens import Tokens, has_figure

_SHORT = 5  # words
_VERDICT = 12  # words in which a "That was ..." passes judgement
_SCORN = frozenset("🙄😜😉🙃")


def qualifies(said: Tokens, before: Tokens, *, english: bool) -> bool:
    if is_question(before.text) and said.key(skip(said, 0, EN.hesitations)) in EN.polar:
        return True
    return _limits(said, before) if english else _limits_in_another_language(said)


def _limits_in_another_language(said: Tokens) -> bool:
    """A fragment is the only cue that needs no list."""
    text = said.text.lower().lstrip("¡¿(（ ")
    fragment = len(said) <= 2 and len(text) <= (20 if text[:1] < "\u2e80" else 4)
    return fragment or foreign_phrases("limiting_openers").match(text) is not None


def _limits(said: Tokens, before: Tokens) -> bool:
    keys = said.keys
    start = skip(said, 0, EN.interjections)
    if PHRASES.doubts.within(keys) and _doubts_what_was_said(said):
        return True
    if keys in (["right"], ["no"], ["yes"]) and is_question(said.text):
        return True
    if is_acknowledgement(said) or LIST_MARK.match(said.text) or said.text[0] in "#|`":
        return False
    if PHRASES.limiting_openers.ends(keys, start) or not _SCORN.isdisjoint(keys[:2]):
        return True
    if keys[-1] == "actually" and len(keys) <= _SHORT + 2 and not EN.pointers.isdisjoint(keys):
        return True
    if keys[-1] in ("though", "tho", "however") or (keys[-1] == "anyway" and may_limit(keys, before.keys)):
        return True
    if _leaves_its_verb_out(said, start) or keys[-2:] in (["i", "mean"], ["said", "so"], ["says", "so"]):
        return True
    if keys[-1] == "first" and not {"has", "have", "need", "needs", "must"}.isdisjoint(keys):
        return True
    contrast = (
        PHRASES.contrasts.ends(keys, start) if said.key(start) != "no" or said.pauses[start + 1] else []
    )
    rest = contrast[0] if contrast else start
    if PHRASES.dependent_openers.ends(keys, rest) and _lacks_main_clause(said, rest):
        return True
    if _reverses(said, rest, before, marked=bool(contrast)):
        return True
    if contrast or "well" in keys[:start]:
        return _contrasts(said, rest, before, strongly=keys[rest - 1] not in ("now", "then", "mean"))
    if is_question(said.text):
        return len(keys) <= _SHORT and has_figure(keys)
    return _is_qualifying_fragment(said, start, before) or _passes_judgement(said, start, before)


def _reverses(said: Tokens, start: int, before: Tokens, *, marked: bool) -> bool:
    """Whether it grants what was denied, or the reverse: "We have none. I mean, we do have a few." """
    if not marked and EN.negations.isdisjoint(before.keys):
        return False
    keys, denied = said.keys[start : start + _VERDICT], not EN.negations.isdisjoint(before.keys)
    sweeping = not EN.absolutes.isdisjoint(before.keys)
    if sweeping and marked and said.keys[start - 1] == "mean":
        return True
    if denied != EN.negations.isdisjoint(keys):
        return False
    if denied and any(
        a in ("do", "does", "did") and (b in EN.verbs or b == "have") for a, b in pairwise(keys[:5])
    ):
        return True
    parallel = keys[:2] == before.keys[:2]
    if not marked:
        return sweeping and parallel and not EN.pointers.isdisjoint(keys[2:])
    grants = denied and not {"sometimes", "occasionally", "maybe"}.isdisjoint(keys)
    return parallel or grants or bool(content_words(keys) & content_words(before.keys))


def _leaves_its_verb_out(said: Tokens, start: int) -> bool:
    """ "We don't.", "Well, we did.", "Well, my employer does." """
    if len(said) - start > _SHORT or is_question(said.text):
        return False
    last = said.keys[-1]
    return (last == "not" and said.key(len(said) - 2) in EN.auxiliaries) or (
        last in EN.auxiliaries and "well" in said.keys[:start]
    )


def _doubts_what_was_said(said: Tokens) -> bool:
    """ "I am not sure how to deploy it" has a subject of its own."""
    for at in range(len(said)):
        for end in PHRASES.doubts.ends(said.keys, at):
            rest = said.keys[end : end + 4]
            if said.pauses[end] or said.keys[end] not in union(
                "relatives subordinators determiners prepositions"
            ):
                return True
            if not {"that", "this"}.isdisjoint(rest[:2]) or (len(said) - end < 6 and rest[0] != "how"):
                return True
    return False


def _lacks_main_clause(said: Tokens, start: int) -> bool:
    pauses = (at for at in range(start + 2, len(said)) if said.pauses[at])
    if said.keys[-2:] == ["that", "is"]:
        return True
    return not any(count_verbs(said, at, said.next_pause(at)) for at in pauses) and (
        said.keys[start] in ("unless", "provided", "providing", "assuming", "as", "so")
        or sum(key in union("subjects loose_subjects") for key in said.keys[start:]) < 2
        or len(said) - start <= _VERDICT
    )


def _contrasts(said: Tokens, start: int, before: Tokens, *, strongly: bool) -> bool:
    """Whether what follows a "But" or an "Actually" is about the sentence before."""
    start = skip(said, start, EN.interjections)
    keys = said.keys[start : start + _VERDICT]
    points = not EN.pointers.isdisjoint(keys)
    shares = bool(content_words(keys) & content_words(before.keys))
    if has_figure(keys) and has_figure(before.keys) and (strongly or points or shares):
        return True
    if not count_verbs(said, start, start + len(keys)):
        return bool(keys) or strongly
    if not strongly:
        renames = (
            shares
            and len(said) - start <= _SHORT
            and said.is_name(len(said) - 1)
            and keys[-1] not in before.keys
        )
        return renames or ((points or shares) and not union("negations changes meta").isdisjoint(keys))
    short = len(said) - start <= _VERDICT
    concerns = short or shares or not EN.pointers.isdisjoint(keys[:4])
    return (short and (points or shares)) or (concerns and may_limit(keys, before.keys))


def _is_qualifying_fragment(said: Tokens, start: int, before: Tokens) -> bool:
    """ "Per seat.", "In theory.", "I think.", "Not on weekends." """
    keys = said.keys[start:]
    if not keys or len(keys) > _VERDICT:
        return False
    if len(keys) <= _SHORT and keys[-1] in union("hedges attributions intentions verdicts"):
        return True
    if keys[0] in EN.subjects or any(is_verb(said, at) for at in range(start + 1, len(said))):
        return keys[0] in ("not", "only", "used") or keys[:2] == ["something", "like"]
    if (
        keys[0] == "just"
        or keys[0] in union("prepositions bounds")
        or (has_figure(keys) and has_figure(before.keys) and len(keys) < 4)
    ):
        return True
    return len(keys) <= _SHORT and "to" not in keys and may_limit(keys, before.keys)


def _passes_judgement(said: Tokens, start: int, before: Tokens) -> bool:
    """ "That is what the vendor says.", "It never happened.", "We cancelled it later." """
    keys = said.keys[start : start + _VERDICT]
    if EN.pointers.isdisjoint(keys):
        return not EN.verdicts.isdisjoint(keys) and len(said) <= _VERDICT
    if keys[0] in ("that", "this", "which", "those", "these") and verb_of_clause(said, start, len(said)):
        head = said.keys[start : start + _SHORT + 3]
        return may_limit(head, before.keys) or not EN.standings.isdisjoint(head)
    if len(said) - start > _VERDICT or {"it", "that", "this", "them", "they"}.isdisjoint(keys):
        return False
    if not EN.negations.isdisjoint(keys) and not union("embedding hedges").isdisjoint(keys):
        return "like" not in keys
    restates = (
        len(keys) <= _SHORT + 3
        and ("it", "is") in pairwise(keys[:4])
        and ("$" in keys) == ("$" in before.keys)
    )
    if has_figure(keys) and has_figure(before.keys) and (restates or not EN.updates.isdisjoint(keys)):
        return True
    if keys[0] == "it" and not union("conditions rates").isdisjoint(keys[:4]):
        return True
    if keys[0] == "it" and ("only" in keys or ({"not", "never"} & set(keys) and len(keys) <= _SHORT)):
        return True
    return not union("verdicts changes").isdisjoint(keys)
