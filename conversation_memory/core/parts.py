"""Messages that are not simply one stretch of speech: tool output, very long text, and text nobody spoke."""

import re

from ..text.layout import Layout, lines, pieces
from ..text.sentences import Span, trimmed
from .analysis import Analysis, once
from .rendering import FRAMES, OUR_LINE

LONGEST_PART = 16_000  # characters that are indexed, and read closely, as one

_ENDS = 2000  # characters at each end of a text, where its sender speaks for themselves
_OUTPUT_PIECE = 240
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


class Part(Analysis):
    """A stretch of a message's speech."""

    whole = False

    def __init__(self, source: Analysis, span: Span) -> None:
        self.text, self.structured = source.text, source.structured
        self.start, self._end = span
        self.pasted = min(self.start, self._end - self.start, len(self.text) - self._end) > _ENDS

    @property
    def body(self) -> str:  # type: ignore[override]  # not kept, since it would double a long text
        return self.text[self.start : self._end]


class Output(Part):
    """A stretch of what a tool returned. All of it is literal, and each line stands alone."""

    def __init__(self, source: Analysis, span: Span, call_id: str, failed: bool) -> None:
        super().__init__(source, span)
        self.call_id, self.failed = call_id, failed

    @once
    def layout(self) -> Layout:
        body = self.body
        spans = [piece for line in lines(body) for piece in pieces(body, *line, _OUTPUT_PIECE)] or [(0, 0)]
        return Layout(spans, frozenset(range(len(spans))))


def may_have_parts(text: str) -> bool:
    """A quick test, which nearly every message fails."""
    return len(text) > LONGEST_PART or "<" in text or ": “" in text or ".]" in text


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


def output_parts(call_id: str, text: str, failed: bool) -> list[Analysis]:
    """Short output stays as it was written. Longer JSON is quoted by values, each beside its key."""
    source = Analysis(text if len(text) > _OUTPUT_PIECE else "")
    if not source.structured:
        source.text = text
    spans = pieces(source.text, 0, len(source.text), LONGEST_PART) or [(0, 0)]
    return [Output(source, span, call_id, failed) for span in spans]
