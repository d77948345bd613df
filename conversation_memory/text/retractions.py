"""Sentences that take back or replace what was said, which may lie several sentences earlier."""

import re
from collections.abc import Iterator
from functools import cache

from .grammar import content_words, skip
from .lexicon import EN, PHRASES, foreign_cues, foreign_phrases, union
from .reading import Bond, Sentences, Skimmed
from .sentences import LIST_MARK
from .tokens import Tokens, english_evidence, has_figure

_REACH = 12  # sentences that a correction may lie from what it corrects
_SHORT = 5  # words
_VERDICT = 12
_DIGIT = re.compile(r"\d")


def retractions(sentences: Sentences, skimmed: Skimmed) -> Iterator[Bond]:
    topics: dict[int, tuple[set[str], bool]] = {}

    def topic(at: int) -> tuple[set[str], bool]:
        """Its content words, and whether it holds a figure."""
        if at not in topics:
            topics[at] = content_words(sentences[at].keys), has_figure(sentences[at].keys)
        return topics[at]

    for at in range(1, len(skimmed)):
        if not _may_retract(*skimmed[at]):
            continue
        said, earlier = sentences[at], range(at - 1, max(-1, at - _REACH), -1)
        if _is_sweeping(said):
            yield from ((other, at) for other in earlier)
        if takes_back(said, english=sentences.is_english(at)):
            previous, fix = max(0, sentences.last_statement(at)), at
            yield from ((previous, at), (at, previous))
            # In "Sorry, no. It is $35." the correction itself is still to come.
            if len(said) <= _SHORT and not topic(at)[1] and at + 1 < len(sentences):
                words, figure = topic(at + 1)
                if words & topic(previous)[0] or (figure and topic(previous)[1]):
                    fix = at + 1
                    yield at, fix
            words, figure = topic(fix)
            alike = [other for other in earlier if topic(other)[0] & words]
            alike = alike or [other for other in earlier if figure and topic(other)[1]]
            yield from ((other, at) for other in alike[:1])
        if not EN.updates.isdisjoint(said.keys) and has_figure(said.keys):
            alike = [other for other in earlier if _is_same_topic(topic(other)[0], topic(at)[0])]
            yield from ((other, at) for other in alike if topic(other)[1])


def _may_retract(text: str, words: list[str]) -> bool:
    """A quick test that spares most sentences a close reading."""
    if (
        "/" in text
        or "*" in text
        or not _cues().isdisjoint(words)
        or (not text.isascii() and max(text) > "\u2e7f")
    ):
        return True
    if not PHRASES.retractions.cues.isdisjoint(words[:6]) and not PHRASES.retractions.first_words.isdisjoint(
        words[:5]
    ):
        return True
    if not EN.updates.isdisjoint(words) and (_DIGIT.search(text) or not EN.number_words.isdisjoint(words)):
        return True
    sweeps = not PHRASES.sweeping.cues.isdisjoint(words[:7]) or len(words) <= _SHORT
    return sweeps and not union("verdicts conditions standings denials").isdisjoint(words)


@cache
def _cues() -> frozenset[str]:
    return PHRASES.recantations.cues | foreign_cues("recantations")


def _is_same_topic(earlier: set[str], later: set[str]) -> bool:
    return 2 * len(earlier & later) >= max(1, min(len(earlier), len(later)))


def corrects(said: Tokens) -> bool:
    """Whether the sentence owns up to an error or a change, however long ago the thing was said."""
    if PHRASES.corrections.within(said.keys) or PHRASES.recantations.within(said.keys):
        return True
    return english_evidence(said) <= 0 and bool(foreign_phrases("recantations").search(said.text.lower()))


def reopens(said: Tokens) -> bool:
    """Whether a message that opens so goes back on its speaker's last one."""
    if english_evidence(said) <= 0 and foreign_phrases("limiting_openers").match(said.text.lower()):
        return True
    return (
        takes_back(said, english=english_evidence(said) > 0)
        or said.key(skip(said, 0, EN.interjections)) == "actually"
    )


def denies(said: Tokens) -> bool:
    """Whether a reply that opens so says that the other speaker is wrong."""
    start = skip(said, 0, EN.interjections)
    ends = PHRASES.denying_openers.ends(said.keys, start)
    if said.text.startswith(("不是", "不对", "いいえ", "違")):
        return True
    return bool(ends) and (said.pauses[ends[0]] or said.keys[ends[0]] not in EN.no_denial)


def takes_back(said: Tokens, *, english: bool) -> bool:
    """Whether the sentence withdraws what its speaker has just said."""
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
    if union("verdicts conditions standings denials").isdisjoint(keys):
        return False
    short = len(keys) <= _SHORT and not {"all", "both", "everything"}.isdisjoint(keys)
    return short or PHRASES.sweeping.within(keys[:7])
