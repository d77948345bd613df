"""Messages that are not simply one stretch of speech: very long text, and text nobody spoke."""

import re

from ..text.layout import pieces
from ..text.sentences import Span, trimmed
from .analysis import LONGEST_PART, Analysis, Part
from .rendering import FRAMES, OUR_LINE

# What programs put into a message: their names for it are compounds, or say so outright.
_HOST_TAG = "|".join(
    [
        *(frame[0].strip("<>") for frame in FRAMES),
        r"(?:system|ide|local-command|command|runtime|environment|workspace|session|task|hook)[-_][\w-]{1,40}",
        r"[\w-]{1,40}[-_](?:reminder|context|instructions|hook|notification)s?",
        r"system|reminder|user[-_](?:info|rules)|additional[-_]data|attached[-_]files",
    ]
)
_HOST_BLOCK = re.compile(
    rf"<({_HOST_TAG})(?: [^<>]*)?>(?:(?!<\1[ >]).)*?</\1>|^<(?:{_HOST_TAG})>.*|</(?:{_HOST_TAG})>",
    re.IGNORECASE | re.DOTALL | re.MULTILINE,
)


def may_have_parts(text: str) -> bool:
    """A quick test, which nearly every message fails."""
    return len(text) > LONGEST_PART or "<" in text or ": “" in text or "]" in text


def speech_parts(speech: Analysis, *, by_model: bool) -> tuple[Analysis, ...]:
    """The speech without a host program's blocks, and without any echo of our own quotations."""
    text = speech.text
    unspoken = [block.span() for block in _HOST_BLOCK.finditer(text)] if "<" in text else []
    if by_model:
        unspoken += [line.span() for line in OUR_LINE.finditer(text)]
    if not unspoken and len(text) <= LONGEST_PART:
        return (speech,)
    spoken, done = list[Span](), 0
    for start, end in sorted([*unspoken, (len(text), len(text))]):
        spoken += trimmed(text, done, max(done, start))
        done = max(done, end)
    return tuple(Part(speech, piece) for span in spoken for piece in pieces(text, *span, LONGEST_PART))
