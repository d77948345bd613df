"""Quotes as prompt text.

Each quote is `Speaker: “words”`. The two quotation marks and our tags are made harmless inside it, and so is
any line that looks like a label, so quoted text can neither forge a speaker nor close its own quotation.
Prose is put on one line. Code, tables and lists keep their white space.
"""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from unicodedata import category

from ..text.sentences import Span
from ..verifier.spans import read
from .analysis import Message, Ref
from .gist import with_gaps
from .log import Log
from .marks import Line
from .steps import Step

MEMORY_FRAME = ("<earlier_in_this_conversation>", "</earlier_in_this_conversation>")
RECALL_FRAME = ("<said_earlier>", "</said_earlier>")
TRACE_FRAME = ("<tool_calls_already_made_for_this_message>", "</tool_calls_already_made_for_this_message>")
FRAMES = (MEMORY_FRAME, RECALL_FRAME, TRACE_FRAME)
GAP = " … "
JOINER = "\n\n"
SELECTION = "[A selection; more was said.]"  # so that a model does not take silence for proof
NOT_SHOWN = "[Calls not shown: {}]"
ALSO_NAMED = "[Also named in earlier calls and results: {}]"

_SPEAKER = r"(?:User|Assistant|Tool [^\n“]+|[^\n“]{1,40} \((?:user|assistant)\))"
# A quote or a remark of ours, as a model may copy it.
_REMARKS = "|".join(re.escape(one).replace(r"\{\}", r"[^]\n]*") for one in (SELECTION, NOT_SHOWN, ALSO_NAMED))
OUR_LINE = re.compile(rf"^{_SPEAKER}: “[^”]*”?|{_REMARKS}", re.MULTILINE)

_TAGS = "|".join(frame[0].strip("<>") for frame in FRAMES)
# Local servers read a chat template's markers in message text as the real thing.
_MARKUP = re.compile(
    rf"<(?=[|｜]|[^\w<]{{0,16}}(?:{_TAGS})|/?(?:start_of_turn|end_of_turn|SYS)>)|\[(?=/?(?:INST|SYSTEM_PROMPT)\])",
    re.IGNORECASE,
)
_LABEL_LIKE = re.compile(rf"(?<=\n)(?=[^\w\n]*(?:{_SPEAKER}|System|USER|ASSISTANT|SYSTEM|Human)[^\w\n]*:)")
_CLOCK_MARK = re.compile(r"(?<=\d)[:+](?=\d)")
_LONGEST_LABEL = 40
_NEW_LINE = "\\n"  # a label is one line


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
    arguments: str | None = field(
        default=None, repr=False
    )  # of the call, with long values cut, if this is a tool's output


def quotes_of(
    log: Log, refs: Iterable[Ref], lines: Mapping[Ref, Line] | None = None, as_written: Container[int] = ()
) -> list[Quote]:
    """One for each message or output, in spoken order. Some entries keep their lines `as_written`."""
    sources = groupby(sorted(refs), key=lambda ref: log.steps.get(ref.entry) or log.owners[ref.entry])
    return [
        _call_quote(log, source, list(group), lines or {})
        if isinstance(source, Step)
        else _quote(log, list(group), lines or {}, as_written)
        for source, group in sources
    ]


def _call_quote(log: Log, step: Step, refs: list[Ref], lines: Mapping[Ref, Line]) -> Quote:
    kept = defaultdict[int | None, list[Span]](list)
    for ref in refs:
        kept[step.parts[ref.entry - step.first].value] += lines.get(ref, (log.sentence(ref).span,))
    result, spans = step.parts[-1], kept.pop(None, [])
    values = {at: spans for at, spans in kept.items() if at is not None}
    text = "error: " * result.failed + with_gaps(result.text, spans)
    turn, time = log.turn_of(log.owners[step.first]) + 1, log.message_of(step.first).time
    return Quote(turn, step.call.name, text, result.text, tuple(spans), False, time, step.arguments(values))


def _quote(log: Log, refs: list[Ref], lines: Mapping[Ref, Line], as_written: Container[int]) -> Quote:
    entry = refs[0].entry
    said, message = log.entries[entry], log.message_of(entry)
    source = said.text
    laid_out = entry in as_written or any(log.entries[ref.entry].is_laid_out(ref.sentence) for ref in refs)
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
    unfinished = log.entries[refs[-1].entry].layout.unfinished
    text = (
        "… " * (refs[0].sentence - 1 in said.layout.unfinished)
        + text
        + " …" * (refs[-1].sentence in unfinished)
    )
    return Quote(turn, label(message), text, source, tuple(spans), shortened, message.time)


def label(message: Message) -> str:
    """The role always shows, so that no name can pass for the other side."""
    name = _as_label(message.name) if message.name else ""
    return f"{name} ({message.side})" if name and name.lower() != message.side else message.side.title()


def call_label(name: str, arguments: str) -> str:
    return f"Tool {_as_label(name)}({_enclosable(_NEW_LINE.join(arguments.splitlines()))})"


def line_of(quote: Quote) -> str:
    speaker = quote.speaker if quote.arguments is None else call_label(quote.speaker, quote.arguments)
    return f"{speaker}: “{_as_written(quote.text) if chr(10) in quote.text else quotable(quote.text)}”"


def framed(lines: Iterable[str], frame: tuple[str, str]) -> str:
    return "\n".join([frame[0], *[SELECTION] * (frame == MEMORY_FRAME), *lines, frame[1]])


def render(quotes: Sequence[Quote], frame: tuple[str, str], remarks: Sequence[str] = ()) -> str:
    if not (quotes or remarks):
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
    return framed([*lines, *remarks], frame)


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
