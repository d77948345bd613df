"""Sentences that take back, doubt or limit what was said before them."""

from collections.abc import Iterator, Sequence

from .grammar import content_words, count_verbs, is_acknowledgement, is_verb, may_limit, skip, verb_of_clause
from .lexicon import EN, PHRASES, foreign_phrases, union
from .quotations import Bond
from .sentences import LIST_MARK, is_question
from .tokens import Tokens, has_figure

_REACH = 12  # sentences that a correction may lie from what it corrects
_SHORT = 5  # words
_VERDICT = 12  # words in which a "That was ..." passes judgement
_SCORN = frozenset("🙄😜😉🙃")


def retractions(sentences: Sequence[Tokens], english: Sequence[bool]) -> Iterator[Bond]:
    topics: dict[int, tuple[set[str], bool]] = {}

    def topic(at: int) -> tuple[set[str], bool]:
        if at not in topics:
            topics[at] = content_words(sentences[at].keys), has_figure(sentences[at].keys)
        return topics[at]

    previous = 0  # the last sentence that was more than a "Yeah."
    for at, said in enumerate(sentences[1:], 1):
        before = sentences[previous]
        if _takes_back(said, english[at]):
            yield previous, at
            yield at, previous
            fix = at
            if len(said) <= _SHORT and not topic(at)[1] and at + 1 < len(sentences):
                following = topic(at + 1)
                if following[0] & topic(previous)[0] or (following[1] and topic(previous)[1]):
                    fix = at + 1
                    yield at, fix
            earlier = range(previous, max(-1, at - _REACH), -1)
            if _is_sweeping(said):
                yield from ((other, at) for other in earlier)
            words, figure = topic(fix)
            target = next((other for other in earlier if topic(other)[0] & words), None)
            if target is None and figure:
                target = next((other for other in earlier if topic(other)[1]), None)
            if target is not None:
                yield target, at
        elif _limits(said, before) if english[at] else _limits_in_another_language(said):
            reach = _REACH if _is_sweeping(said) else 1
            yield from ((other, at) for other in range(previous, max(-1, previous - reach), -1))
        elif is_question(sentences[at - 1].text) and said.key(skip(said, 0, EN.hesitations)) in EN.polar:
            yield at - 1, at
        if not EN.updates.isdisjoint(said.keys) and topic(at)[1]:
            earlier = range(at - 1, max(-1, at - _REACH), -1)
            yield from (
                (other, at)
                for other in earlier
                if topic(other)[1] and _is_same_topic(topic(other)[0], topic(at)[0])
            )
        if not is_acknowledgement(said):
            previous = at


def _is_same_topic(earlier: set[str], later: set[str]) -> bool:
    return 2 * len(earlier & later) >= max(1, min(len(earlier), len(later)))


def _takes_back(said: Tokens, english: bool) -> bool:
    if not english and foreign_phrases("recantations").search(said.text.lower()):
        return True
    keys = said.keys
    start = skip(said, 0, EN.interjections)
    if (
        start < len(keys)
        and keys[start] in ("but", "no", "actually")
        and PHRASES.retractions.ends(keys, start + 1)
    ):
        return True
    if PHRASES.retractions.ends(keys, start):
        return said.pauses[start + 1] or said.key(start + 1) not in EN.no_retraction
    return PHRASES.recantations.within(keys) or (
        said.text.startswith("*") != said.text.endswith("*") and _is_fix(said)
    )


def _is_fix(said: Tokens) -> bool:
    """In a chat, "*15" corrects a typing error."""
    return len(said) <= 2 and said.text.count("*") == 1 and not LIST_MARK.match(said.text)


def _is_sweeping(said: Tokens) -> bool:
    """ "None of that is true" reaches further back than one sentence."""
    keys = said.keys[:_VERDICT]
    short = len(keys) <= _SHORT and not {"all", "both", "everything"}.isdisjoint(keys)
    if not (short or PHRASES.sweeping.within(keys[:7])):
        return False
    return not union("verdicts conditions standings").isdisjoint(keys) or not {
        "none",
        "made",
        "true",
        "back",
        "scratch",
        "ignore",
        "forget",
    }.isdisjoint(keys)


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
    if _is_sweeping(said):
        return True
    if is_acknowledgement(said) or LIST_MARK.match(said.text) or said.text[0] in "#|`":
        return False
    if PHRASES.limiting_openers.ends(keys, start) or not _SCORN.isdisjoint(keys[:2]):
        return True
    if keys[-1] in ("though", "tho", "however") or (keys[-1] == "anyway" and may_limit(keys, before.keys)):
        return True
    contrast = (
        PHRASES.contrasts.ends(keys, start) if said.key(start) != "no" or said.pauses[start + 1] else []
    )
    rest = contrast[0] if contrast else start
    if PHRASES.dependent_openers.ends(keys, rest) and _lacks_main_clause(said, rest):
        return True
    if contrast or "well" in keys[:start]:
        return _contrasts(said, rest, before, strongly=keys[rest - 1] not in ("now", "then", "mean"))
    if is_question(said.text):
        return len(keys) <= _SHORT and has_figure(keys)
    return _is_qualifying_fragment(said, start, before) or _passes_judgement(said, start, before)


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
        sum(key in union("subjects loose_subjects") for key in said.keys[start:]) < 2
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
        return (points or shares) and not union("negations changes meta").isdisjoint(keys)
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
    if any(is_verb(said, at) for at in range(start + 1, len(said))):
        return keys[0] in ("not", "only", "used")
    if keys[0] in union("prepositions bounds") or (
        has_figure(keys) and has_figure(before.keys) and len(keys) < 4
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
    if has_figure(keys) and has_figure(before.keys) and not EN.updates.isdisjoint(keys):
        return True
    if keys[0] == "it" and not union("conditions rates").isdisjoint(keys[:4]):
        return True
    if keys[0] == "it" and ("only" in keys or ({"not", "never"} & set(keys) and len(keys) <= _SHORT)):
        return True
    return not union("verdicts changes").isdisjoint(keys)
