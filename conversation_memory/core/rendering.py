"""Quotes as prompt text.

Each quote is one line, `Speaker: “words”`. Line breaks, the two quotation marks and our tags are made
harmless inside it, so quoted text can neither forge a speaker nor close its own quotation.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from unicodedata import category

from ..text.sentences import Span
from ..verifier.spans import read
from .archive import Ref
from .history import History
from .message import Message

MEMORY_FRAME = ("<earlier_in_this_conversation>", "</earlier_in_this_conversation>")
RECALL_FRAME = ("<said_earlier>", "</said_earlier>")
GAP = " … "
JOINER = "\n\n"

_TAGS = "|".join(frame[0].strip("<>") for frame in (MEMORY_FRAME, RECALL_FRAME))
# Local servers read a chat template's markers in message text as the real thing.
_MARKUP = re.compile(
    rf"<(?=[|｜]|[^\w<]{{0,16}}(?:{_TAGS})|/?(?:start_of_turn|end_of_turn|SYS)>)|\[(?=/?(?:INST|SYSTEM_PROMPT)\])",
    re.IGNORECASE,
)
_CLOCK_MARK = re.compile(r"(?<=\d)[:+](?=\d)")
_LONGEST_LABEL = 40

Line = tuple[Span, ...]  # a verified shortening of one sentence, as offsets into its message's speech


@dataclass(frozen=True)
class Quote:
    """Words of one message that a request carries in place of the message."""

    turn: int  # counted from 1
    speaker: str
    text: str = field(repr=False)
    original: str = field(repr=False)
    spans: tuple[Span, ...]  # the parts of `original` that `text` keeps
    shortened: bool = False  # whether a model deleted words inside a sentence
    time: str | None = None


def quotes_of(history: History, refs: Iterable[Ref], lines: Mapping[Ref, Line] | None = None) -> list[Quote]:
    quotes = []
    for index, group in groupby(sorted(refs), key=lambda ref: ref.message):
        message, parts, spans, shortened = history.messages[index], [], list[Span](), False
        previous = None
        for ref in group:
            line = lines.get(ref) if lines else None
            kept = line or (message.speech.sentences[ref.sentence].span,)
            if previous is not None:
                parts.append(" " if ref.sentence == previous + 1 else GAP)
            parts.append(read(message.speech.text, kept))
            spans.extend(kept)
            previous, shortened = ref.sentence, shortened or line is not None
        turn, text = history.turn_of(index) + 1, "".join(parts)
        quotes.append(
            Quote(turn, label(message), text, message.speech.text, tuple(spans), shortened, message.time)
        )
    return quotes


def label(message: Message) -> str:
    """The role always shows, so that no name can pass for the other side."""
    name = _as_label(message.name) if message.name else ""
    return f"{name} ({message.side})" if name and name.lower() != message.side else message.side.title()


def render(quotes: Sequence[Quote], frame: tuple[str, str]) -> str:
    if not quotes:
        return ""
    lines, time, previous = [frame[0]], None, None
    for quote in quotes:
        if quote.time != time:
            time = quote.time
            lines.append(f"[{_as_label(time or '') or 'undated'}]")
        elif previous and _skips_speech(previous, quote):
            lines.append("")  # so that an answer does not seem to belong to a question above it
        previous = quote
        lines.append(f"{quote.speaker}: “{quotable(quote.text)}”")
    return "\n".join([*lines, frame[1]])


def _skips_speech(previous: Quote, quote: Quote) -> bool:
    """A turn opens with a user's message, so only another speaker on that side carries on from the last."""
    replies = quote.speaker.endswith(("User", "(user)")) and quote.speaker != previous.speaker
    return quote.turn - previous.turn > (1 if replies else 0)


def quotable(text: str) -> str:
    return defuse(" ".join(text.split()).replace("“", '"').replace("”", '"'))


def defuse(text: str) -> str:
    """Keep text from opening or closing our tags, or a chat template's."""
    return _MARKUP.sub("‹", text)


def _as_label(text: str) -> str:
    """Letters of any script with their marks, digits and mild punctuation. A colon stays only in a time."""
    text = text[:_LONGEST_LABEL]
    if text.isalnum():
        return text
    kept = (
        char if category(char)[0] in "LMN" or char in "_.,/'’@-" or _CLOCK_MARK.match(text, at) else " "
        for at, char in enumerate(text)
    )
    return " ".join("".join(kept).split())
