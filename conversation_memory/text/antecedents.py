"""Sentences that lean on an earlier one to say what they are about."""

from collections.abc import Iterator

from .grammar import is_verb, skip
from .lexicon import EN, PHRASES, foreign_phrases, union
from .reading import Sentences
from .sentences import LIST_MARK, is_question
from .tokens import Tokens, is_figure

# In a list of needs: the sentence leans on whatever was said before this message.
EARLIER = -1

_FRAGMENT_WORDS = 3
_POINTER_REACH = 30  # words; a later pronoun has found something in its own sentence to point at
_SEARCH_BACK = 4
_DEMONSTRATIVES = ("that", "this", "these", "those")


def antecedents(sentences: Sentences, at: int) -> Iterator[int]:
    said = sentences[at]
    if at and is_question(sentences[at - 1].text) and not is_question(said.text):
        yield at - 1
    if kind := _pointer_in(said) if sentences.is_english(at) else _foreign_pointer(said):
        previous = sentences.last_statement(at)
        # In "Ana left. She moved. She wrote." the last sentence needs the first, and not the one between.
        nearby = (
            range(previous, max(EARLIER, previous - _SEARCH_BACK), -1) if kind in ("person", "plural") else ()
        )
        yield next((other for other in nearby if _may_name(sentences[other], _POINTER_REACH, kind)), previous)


def _foreign_pointer(said: Tokens) -> str:
    short = len(said) < _FRAGMENT_WORDS and len(said.text) < (24 if said.text[0] < "\u2e80" else 6)
    return "statement" if short or foreign_phrases("pointing_openers").match(said.text.lower()) else ""


def _pointer_in(said: Tokens) -> str:
    """What an English sentence points back at: a "person", "plural", "thing" or "statement". Else empty."""
    keys = said.keys
    start = skip(said, 0, union("interjections coordinators"))
    if len(keys) - start < _FRAGMENT_WORDS and said.key(start) not in EN.subjects:
        is_label = said.text[0] == "#" or said.text.rstrip("*").endswith(":") or LIST_MARK.match(said.text)
        return "" if is_label else "statement"
    if keys[start] in EN.pointing_openers and (keys[start] != "because" or "," not in said.text):
        return "statement"
    for at, key in enumerate(keys[:_POINTER_REACH]):
        if key in EN.pointers and (kind := _points_out(said, at, start)):
            return kind
    if keys[-1] in EN.pointing_closers or PHRASES.pointing_phrases.within(keys):
        return "" if _clause_before(said, len(keys) - 1, start) else "statement"
    return ""


def _points_out(said: Tokens, at: int, start: int) -> str:
    key = said.keys[at]
    if key in _DEMONSTRATIVES:
        if said.key(at + 1) in union("units calendar") and key in ("this", "these"):
            return ""
        if said.key(at + 1) in ("morning", "afternoon", "evening", "days", "who"):
            return ""
        is_pronoun = (
            at == start or key != "that" or said.key(at - 1) in EN.prepositions or said.pauses[at + 1]
        )
        is_pronoun = is_pronoun or (
            said.key(at + 1) in union("prepositions auxiliaries") and is_verb(said, at - 1)
        )
        return "statement" if is_pronoun and not _clause_before(said, at, start) else ""
    if key == "it" and _is_dummy(said, at):
        return ""
    kind = "person" if key in EN.personal_pointers else "plural" if key in EN.plural_pointers else "thing"
    # In "The team hated it" the team is not meant: only a possessive may point into its own clause.
    reach = at if key in EN.possessive_pointers or key == "her" else _clause_before(said, at, start)
    return "" if _may_name(said, reach, kind) else kind


def _clause_before(said: Tokens, at: int, start: int) -> int:
    """Where an earlier clause of this sentence ends, or 0 if there is none."""
    joints = union("coordinators subordinators relatives")
    for end in range(at, max(start + 2, at - _POINTER_REACH), -1):
        if said.pauses[end] or (end < at and said.keys[end] in joints) or said.keys[end] in EN.subjects:
            return end if any(is_verb(said, verb) for verb in range(start, end)) else 0
    return 0


def _may_name(said: Tokens, stop: int, kind: str) -> bool:
    """Whether the words before `stop` hold something that a pronoun of this kind could stand for."""
    common = union(
        "determiners subjects loose_subjects objects relatives coordinators subordinators prepositions "
        "auxiliaries adverbs interjections hedges asides_of_manner calendar intensifiers"
    )
    for at, key in enumerate(said.keys[:stop]):
        if key in common or is_figure(key) or not said.words[at]:
            continue
        if said.is_name(at) or (at == 0 and is_verb(said, 1)):
            return True
        if kind == "person":
            if key in EN.persons:
                return True
        elif kind == "plural":
            if key in ("people", "team", "company") or (key.endswith("s") and not is_verb(said, at)):
                return True
        elif said.key(at - 1) in union("articles first_possessives") and key not in EN.persons:
            return True
    return False


def _is_dummy(said: Tokens, at: int) -> bool:
    """ "It rained", "it is hard to hire people", "it took a year to ship the app"."""
    if PHRASES.dummy_it.ends(said.keys, at):
        return True
    head = skip(said, at + 1, union("auxiliaries copulas adverbs intensifiers"))
    if said.key(head) in ("take", "takes", "took"):
        return "to" in said.keys[head + 2 : head + 7] and "to" not in said.keys[-2:]
    # "It is hard to use" has a real subject, which is the missing object.
    return (
        said.key(head) in EN.extraposing
        and said.key(head + 1) in ("to", "that", "how")
        and len(said) > head + 3
    )
