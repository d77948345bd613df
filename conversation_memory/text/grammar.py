"""Rough English syntax, from word lists and endings. Every answer errs towards "not recognised"."""

from itertools import pairwise

from .lexicon import EN, PHRASES, union
from .tokens import Tokens, has_figure, is_regular_past

_LONGEST_SUBJECT = 9
_BEFORE_NOUNS = "articles first_possessives prepositions"
_LIMITING = "negations conditions alternatives hedges attributions meta changes past_frames rates"


def is_past(key: str) -> bool:
    return key in EN.past_verbs or is_regular_past(key)


def is_present(key: str) -> bool:
    verbs = EN.verbs
    if key in verbs:
        return True
    if key.endswith(("sses", "shes", "ches", "xes", "oes")):
        return key[:-2] in verbs
    return key.endswith("s") and (key[:-1] in verbs or (key.endswith("ies") and f"{key[:-3]}y" in verbs))


def is_verb(said: Tokens, at: int) -> bool:
    """Whether the word may be a verb with a tense."""
    key, before = said.key(at), said.key(at - 1)
    if not key or said.is_name(at):
        return False
    if key in EN.auxiliaries:
        return before != "to"
    if before in EN.subjects and not said.pauses[at]:
        return key not in union("adverbs coordinators hesitations")
    if before in union(_BEFORE_NOUNS) or before in ("your", "his", "its", "their") or before.endswith("'s"):
        return False
    return said.gaps[at] != "-" and said.gaps[at + 1] != "-" and (is_past(key) or is_present(key))


def skip(said: Tokens, at: int, words: frozenset[str]) -> int:
    while at < len(said.keys) and said.keys[at] in words:
        at += 1
    return at


def verb_of_clause(said: Tokens, at: int, stop: int) -> int | None:
    """Where the verb is, if a subject and its verb start here."""
    first = said.key(at)
    if at >= stop or first in union("prepositions subordinators coordinators auxiliaries objects"):
        return None
    if first in EN.subjects or first in EN.loose_subjects:
        verb = skip(said, at + 1, EN.adverbs)
        if verb < stop and not said.pauses[at + 1] and (first in EN.subjects or is_verb(said, verb)):
            return None if said.keys[verb] in EN.coordinators else verb
        if first not in EN.determiners:
            return None
    elif first not in EN.quantifiers and (
        first in union("relatives adverbs hedges") or first.endswith("ing")
    ):
        return None
    for verb in range(at + 1, min(stop, at + _LONGEST_SUBJECT)):
        key = said.keys[verb]
        if said.pauses[verb] and said.gaps[verb] not in (".", ". "):
            return None
        if key in union("subjects relatives subordinators") or key in ("it", "you", "to", "but", "or"):
            return None
        if is_verb(said, verb):
            return verb
    return None


def is_acknowledgement(said: Tokens) -> bool:
    """ "Yeah.", "Good question.", "Thanks, Ana!" """
    keys = said.keys
    addressed = 1 < len(keys) < 5 and keys[0] in EN.greetings and said.is_name(len(keys) - 1)
    return EN.acknowledgements.issuperset(keys[:-1] if addressed else keys)


def count_verbs(said: Tokens, start: int, stop: int) -> int:
    """Groups such as "has not been paid" count once."""
    count, in_group = 0, False
    for at in range(start, stop):
        key = said.keys[at]
        if is_verb(said, at) or key in EN.copulas:
            count += not in_group
            in_group = key in union("auxiliaries copulas")
        elif key not in EN.adverbs and key not in EN.intensifiers:
            in_group = False
    return count


def clause_start(said: Tokens, at: int) -> int:
    """The last place at or before this one where a comma and a conjunction open a new main clause."""
    for start in range(at, 0, -1):
        if said.pauses[start] and _opens_main_clause(said, start):
            return start
    return int(at > 0 and said.keys[0] == "no" and said.pauses[1])  # an answer, which negates nothing here


def clause_end(said: Tokens, at: int) -> int:
    for end in range(at + 1, len(said)):
        if said.pauses[end] and _opens_main_clause(said, end):
            return end
    return len(said)


def _opens_main_clause(said: Tokens, at: int) -> bool:
    if said.key(at) in ("and", "but", "so", "because", "although", "whereas", "since"):
        return verb_of_clause(said, at + 1, len(said)) is not None
    return ";" in said.gaps[at] or said.key(at) == "which"


def narrows(keys: list[str]) -> bool:
    """Whether a phrase among these words may claim more once it loses a word, as under "no" or "every"."""
    if not union("negations narrowing conditions").isdisjoint(keys):
        return True
    return any(key.endswith("est") and len(key) > 5 and key not in EN.not_superlative for key in keys)


def may_limit(keys: list[str], others: list[str]) -> bool:
    """Whether these words could qualify, attribute or take back the others."""
    if not union(_LIMITING).isdisjoint(keys) or "only" in keys or PHRASES.limiting_phrases.within(keys):
        return True
    if PHRASES.past_frame_phrases.within(keys) or not all(
        key[0].isalnum() or key in "$€£%&-" for key in keys
    ):
        return True
    return not EN.terms.isdisjoint(keys) and has_figure(others)


def is_harmless_comment(keys: list[str]) -> bool:
    """Whether words about a statement only react to it, or tell what happened next."""
    reactions = union("reactions epithets appraisals likings")
    if any(key in reactions or key.removesuffix("s") in reactions for key in keys):
        return True
    return ("makes", "me") in pairwise(keys) or any(is_past(key) or key == "was" for key in keys[:4])


def content_words(keys: list[str]) -> set[str]:
    """Cut to five letters, which is stemming enough to see that two sentences share a topic."""
    empty = union(
        "determiners subjects loose_subjects objects relatives coordinators subordinators prepositions "
        "auxiliaries copulas adverbs interjections intensifiers embedding"
    )
    return {key.removesuffix("s")[:5] for key in keys if len(key) > 2 and key not in empty and key.isalpha()}
