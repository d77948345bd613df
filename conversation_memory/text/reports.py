"""Other people's words, suppositions and dreams that no quotation mark encloses."""

from collections.abc import Iterator
from functools import cache

from .grammar import is_past, skip
from .lexicon import EN, PHRASES, union
from .reading import Bond, Sentences, Skimmed
from .sentences import is_question
from .tokens import Tokens

_REACH = 6  # nothing shows where a report ends, so it is taken to last this many sentences
_LONGEST_TITLE = 8
_UNREAL = frozenset({"will", "would", "could", "ll", "d", "won", "wouldn", "then"})


def reports(sentences: Sentences, skimmed: Skimmed, before: list[str]) -> Iterator[Bond]:
    frame, past_only, pasted, condition = None, False, None, None
    for at, (text, words) in enumerate(skimmed):
        # "If we get the loan, we will grow. We will hire ten people."
        if condition is not None and not _UNREAL.isdisjoint(words[:5]) and before[at].count("\n") < 2:
            yield at, condition
        else:
            condition = at if "if" in words[:3] else None
        if pasted is not None:
            yield at, pasted
        if frame is not None:
            new_paragraph = before[at].count("\n") > 1 and at > frame + 1
            if new_paragraph or at - frame > _REACH or (past_only and not _is_about_the_past(sentences[at])):
                frame = None
            else:
                yield at, frame
        if at + 1 == len(skimmed):
            return
        if is_question(text) and _frames_its_answer(words):
            yield at + 1, at
        if pasted is None and (":" in text or "\n" in before[at + 1]) and _hands_over_a_text(text, words):
            pasted = at
        if ":" in text or "like," in text or not _cues().isdisjoint(words):
            if _opens_report(sentences[at]):
                frame, past_only = at, False
            elif frame is None and PHRASES.past_settings.within(sentences[at].keys):
                frame, past_only = at, True


@cache
def _cues() -> frozenset[str]:
    """A sentence with none of these opens no report."""
    phrases = PHRASES.frame_openers.cues | PHRASES.frames.cues | PHRASES.past_settings.cues
    return phrases | union("attributions fictions")


def _frames_its_answer(words: list[str]) -> bool:
    """ "What did the vendor claim?" and "What would we never do?" are not answered with plain facts."""
    framing = "t" in words or not union("negations attributions intentions meta conditions").isdisjoint(words)
    return framing and not EN.relatives.isdisjoint(words[:2])


def _hands_over_a_text(text: str, words: list[str]) -> bool:
    """After "Please proofread this email:" the rest of the message may be someone else's."""
    if EN.documents.isdisjoint(words):
        return False
    points = not {"this", "these", "following", "below", "here"}.isdisjoint(words)
    return (points and not EN.handling.isdisjoint(words)) or (
        text.endswith(":") and (points or "from" in words)
    )


def _is_about_the_past(said: Tokens) -> bool:
    first = next((key for key in said.keys if key in EN.auxiliaries or is_past(key)), "")
    return first in ("was", "were", "had", "did", "would", "could") or is_past(first) or "cost" in said.keys


def _opens_report(said: Tokens) -> bool:
    keys = said.keys
    if PHRASES.frame_openers.ends(keys, skip(said, 0, EN.interjections)) or PHRASES.frames.within(keys):
        return True
    announces = not {"had", "in", "here", "a"}.isdisjoint(keys) and len(keys) <= _LONGEST_TITLE + 2
    if announces and not EN.fictions.isdisjoint(keys[-2:]) and keys[0] not in ("it", "that"):
        return True
    if EN.attributions.isdisjoint(keys) and "like" not in keys and ":" not in said.text:
        return False
    if '"' in said.text or "“" in said.text:
        return False
    for at, key in enumerate(keys):
        if not said.pauses[at + 1] and key not in EN.attributions:
            continue
        if (
            key in EN.attributions
            and "as" not in keys[max(0, at - 3) : at]
            and keys[at - 2 : at] != ["like", "i"]
        ):
            end = at + 1 + (said.key(at + 1) in EN.objects)
            if keys[end:] == ["this"] or (end < len(keys) and said.gaps[end].strip() in (",", ":")):
                return said.key(end) not in EN.coordinators
        elif key == "like" and "," in said.gaps[at + 1]:
            verb = at - 1 - (said.key(at - 1) in ("all", "just"))
            if said.key(verb) in EN.copulas and said.key(verb - 1) not in ("it", "that", "this", "which"):
                return True
        elif (
            said.gaps[at + 1].startswith(": ")
            and at < _LONGEST_TITLE
            and not union("meta intentions attributions").isdisjoint(keys[: at + 1])
        ):
            return True
    return False
