"""Quotes as prompt text.

Each quote is `Speaker: “words”`. The two quotation marks and our tags are made harmless inside it, and so is
any line that looks like a label, so quoted text can neither forge a speaker nor close its own quotation.
Prose is put on one line. Code, tables and lists keep their white space.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from unicodedata import category

from ..text.sentences import Span
from ..verifier.spans import read
from .analysis import Message, Ref
from .log import Log
from .marks import Line

MEMORY_FRAME = ("<earlier_in_this_conversation>", "</earlier_in_this_conversation>")
RECALL_FRAME = ("<said_earlier>", "</said_earlier>")
TRACE_FRAME = ("<tool_calls_already_made_for_this_message>", "</tool_calls_already_made_for_this_message>")
FRAMES = (MEMORY_FRAME, RECALL_FRAME, TRACE_FRAME)
GAP = " … "
JOINER = "\n\n"
SELECTION = "[A selection; more was said.]"  # so that a model does not take silence for proof

_SPEAKER = r"(?:User|Assistant|Tool [^\n“]{1,400}|[^\n“]{1,40} \((?:user|assistant)\))"
# A quote or a remark of ours, as a model may copy it.
OUR_LINE = re.compile(rf"^{_SPEAKER}: “[^”]*”?|{re.escape(SELECTION)}", re.MULTILINE)

_TAGS = "|".join(frame[0].strip("<>") for frame in FRAMES)
# Local servers read a chat template's markers in message text as the real thing.
_MARKUP = re.compile(
    rf"<(?=[|｜]|[^\w<]{{0,16}}(?:{_TAGS})|/?(?:start_of_turn|end_of_turn|SYS)>)|\[(?=/?(?:INST|SYSTEM_PROMPT)\])",
    re.IGNORECASE,
)
_LABEL_LIKE = re.compile(rf"(?<=\n)(?=[^\w\n]*(?:{_SPEAKER}|System|USER|ASSISTANT|SYSTEM|Human)[^\w\n]*:)")
_CLOCK_MARK = re.compile(r"(?<=\d)[:+](?=\d)")
_LONGEST_LABEL = 40
_LONGEST_ARGUMENTS = 200


@dataclass(frozen=True)
class Quote:
    """Words of one message, or of one tool's output, that a request carries in place of it."""

    turn: int  # counted from 1
    speaker: str  # for a tool's output, the tool's name
    text: str = field(repr=False)
    original: str = field(repr=False)
    spans: tuple[Span, ...]  # the parts of `original` that `text` keeps
    shortened: bool = False  # whether words were deleted inside a sentence
    time: str | None = None
    arguments: str | None = field(default=None, repr=False)  # of the call, if this is a tool's output


def quotes_of(log: Log, refs: Iterable[Ref], lines: Mapping[Ref, Line] | None = None) -> list[Quote]:
    """One for each message or output, in spoken order."""
    sources = groupby(sorted(refs), key=lambda ref: (log.owners[ref.entry], log.entries[ref.entry].call_id))
    return [_quote(log, list(group), lines or {}) for _, group in sources]


def _quote(log: Log, refs: list[Ref], lines: Mapping[Ref, Line]) -> Quote:
    entry = refs[0].entry
    said, message, call = log.entries[entry], log.message_of(entry), log.calls.get(entry)
    source, laid_out = said.text, any(log.entries[ref.entry].is_laid_out(ref.sentence) for ref in refs)
    parts, spans, previous = [], list[Span](), 0
    for ref in refs:
        start, end = span = log.sentence(ref).span
        between = source[previous:start] if start - previous < 200 else "…"
        skips = bool(between.strip())
        if laid_out and (spans or between.strip(" \t") != between.strip()):
            indent = source[source.rfind("\n", 0, start) + 1 : start] if start else ""
            indent = "" if indent.strip() else indent
            parts.append(between if spans and not skips else f"\n…\n{indent}" if spans else indent)
        elif spans:
            parts.append(GAP if skips else " ")
        parts.append(read(source, lines[ref]) if ref in lines else source[start:end])
        spans += lines.get(ref) or (span,)
        previous = end
    text = "".join(parts) if laid_out else "".join(parts).replace("\n", " ")
    turn, shortened = log.turn_of(log.owners[entry]) + 1, any(ref in lines for ref in refs)
    if call is None:
        last = log.entries[refs[-1].entry].layout.unfinished
        text = (
            "… " * (refs[0].sentence - 1 in said.layout.unfinished)
            + text
            + " …" * (refs[-1].sentence in last)
        )
        return Quote(turn, label(message), text, source, tuple(spans), shortened, message.time)
    # Nothing else would show that an output went on.
    text = "… " * bool(source[: spans[0][0]].strip()) + text + " …" * bool(source[previous:].strip())
    text = f"error: {text}" if said.failed else text
    return Quote(turn, call.name, text, source, tuple(spans), False, message.time, call.arguments)


def label(message: Message) -> str:
    """The role always shows, so that no name can pass for the other side."""
    name = _as_label(message.name) if message.name else ""
    return f"{name} ({message.side})" if name and name.lower() != message.side else message.side.title()


def call_label(name: str, arguments: str) -> str:
    cut = arguments if len(arguments) <= _LONGEST_ARGUMENTS else f"{arguments[:_LONGEST_ARGUMENTS]} …"
    return f"Tool {_as_label(name)}({quotable(cut)})"


def line_of(quote: Quote) -> str:
    speaker = quote.speaker if quote.arguments is None else call_label(quote.speaker, quote.arguments)
    return f"{speaker}: “{_as_written(quote.text) if chr(10) in quote.text else quotable(quote.text)}”"


def framed(lines: Iterable[str], frame: tuple[str, str]) -> str:
    return "\n".join([frame[0], *[SELECTION] * (frame == MEMORY_FRAME), *lines, frame[1]])


def render(quotes: Sequence[Quote], frame: tuple[str, str]) -> str:
    if not quotes:
        return ""
    lines, time, previous = list[str](), None, None
    for quote in quotes:
        if quote.time != time:
            time = quote.time
            lines.append(f"[{_as_label(time or '') or 'undated'}]")
        elif previous and _skips_speech(previous, quote):
            lines.append("")  # so that an answer does not seem to belong to a question above it
        previous = quote
        lines.append(line_of(quote))
    return framed(lines, frame)


def _skips_speech(previous: Quote, quote: Quote) -> bool:
    """A turn opens with a user's message, so only another speaker on that side carries on from the last."""
    replies = quote.speaker.endswith(("User", "(user)")) and quote.speaker != previous.speaker
    return quote.turn - previous.turn > (1 if replies else 0)


def quotable(text: str) -> str:
    """On one line."""
    return _enclosable(" ".join(text.split()))


def defuse(text: str) -> str:
    """Keep text from opening or closing our tags, or a chat template's."""
    return _MARKUP.sub("‹", text) if "<" in text or "[" in text else text


def _as_written(text: str) -> str:
    return _LABEL_LIKE.sub("> ", _enclosable("\n".join(text.splitlines())))


def _enclosable(text: str) -> str:
    return defuse(text.replace("“", '"').replace("”", '"'))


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
