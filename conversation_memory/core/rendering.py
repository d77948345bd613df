"""Quotes as prompt text.

Each quote is one line, `Speaker: “words”`. Line breaks, the two quotation marks and our tags are made
harmless inside it, so quoted text can neither forge a speaker nor close its own quotation.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from ..verify.sentences import Span
from .archive import Ref
from .history import History
from .message import Message

MEMORY_FRAME = ("<earlier_in_this_conversation>", "</earlier_in_this_conversation>")
RECALL_FRAME = ("<said_earlier>", "</said_earlier>")
GAP = " … "
JOINER = "\n\n"

_MARKUP = re.compile(r"<(?=\||\s{0,8}/?\s{0,8}(?:earlier_in_this_conversation|said_earlier))", re.IGNORECASE)
_NOT_IN_LABEL = re.compile(r"[^\w .,/'@-]")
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
            parts.append(text_of(message.speech.text, kept))
            spans.extend(kept)
            previous, shortened = ref.sentence, shortened or line is not None
        turn, text = history.turn_of(index) + 1, "".join(parts)
        quotes.append(
            Quote(turn, label(message), text, message.speech.text, tuple(spans), shortened, message.time)
        )
    return quotes


def text_of(source: str, spans: Iterable[Span]) -> str:
    return " ".join(source[start:end] for start, end in spans)


def label(message: Message) -> str:
    """The role always shows, so that no name can pass for the other side."""
    name = _as_label(message.name or "")
    return f"{name} ({message.side})" if name and name.lower() != message.side else message.side.title()


def render(quotes: Sequence[Quote], frame: tuple[str, str]) -> str:
    if not quotes:
        return ""
    lines, time = [frame[0]], None
    for quote in quotes:
        if quote.time != time:
            time = quote.time
            lines.append(f"[{_as_label((time or 'undated').replace(':', '.'))}]")
        lines.append(f"{quote.speaker}: “{quotable(quote.text)}”")
    return "\n".join([*lines, frame[1]])


def quotable(text: str) -> str:
    return defuse(" ".join(text.split()).replace("“", '"').replace("”", '"'))


def defuse(text: str) -> str:
    """Keep text from opening or closing our tags, or a chat template's."""
    return _MARKUP.sub("‹", text)


def _as_label(text: str) -> str:
    return " ".join(_NOT_IN_LABEL.sub(" ", text[:_LONGEST_LABEL]).split())
