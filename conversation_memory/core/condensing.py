"""What the condenser is asked, and which of its words are believed.

The condenser reads original sentences only. Its own words never reach a prompt: a line that verifies is
turned into offsets into the source, and the prompt gets the source's words at those offsets.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ..text.cues import facts_in
from ..text.reasoning import without_reasoning
from ..text.sentences import LIST_MARK, Span, split_sentences
from ..text.terms import words
from ..verifier import Verdict, Verifier
from ..verifier.spans import read
from .analysis import Analysis
from .record import Digest
from .rendering import Line, quotable

_SHORTEST_NOTE = 50  # characters; shorter notes are not worth a call
_LONGEST_NOTE = 300  # a small model rewrites a longer text, instead of copying it
_MOST_LINES = 24  # of one reply; each is verified against the whole answer

_PREAMBLE = re.compile(
    r"(?:(?:sure|okay)\W+)?(?:here(?:'s| is) )?(?:the )?(?:short|condensed|output)[\w ]{0,30}:\s*", re.I
)

# The examples mostly copy. Shown lost articles or clauses, a small model drops "of" and "try to" as well.
_INSTRUCTION = (
    "Copy the text word for word. Leave out only fillers and stutters, such as: so, and, well, yeah, "
    "you know, I mean, actually, basically, really, very, just."
)
_EXAMPLES = (
    (
        "Yeah, so basically, we, we signed the lease on the second floor in 2021, and then we moved in.",
        "we signed the lease on the second floor in 2021, and then we moved in.",
    ),
    (
        "And I think it's, you know, like $40 a seat, or something, but we have never actually tried to get"
        " a discount...",
        "I think it's like $40 a seat, or something, but we have never tried to get a discount...",
    ),
    (
        "So I actually hired a really good designer, Dana, to run our office here in Oslo. And honestly, "
        "she has just been very kind of calm about it.",
        "I hired a good designer, Dana, to run our office here in Oslo. she has been kind of calm about it.",
    ),
    (
        "Well, I mean, that's obviously why it was super hard for us, because at the time we were like "
        '"Okay, what now?"',
        'that\'s why it was hard for us, because at the time we were like "Okay, what now?"',
    ),
)


@dataclass(frozen=True)
class Job:
    turn: int
    speech: Analysis = field(repr=False)
    note: str = field(repr=False)


@dataclass(frozen=True)
class RejectedLine:
    """A line that the condenser wrote and the verifier threw out."""

    turn: int
    line: str = field(repr=False)
    original: str = field(repr=False)
    reasons: tuple[str, ...]


def jobs_for(digest: Digest) -> list[Job]:
    """The record's notes that are still verbatim, oldest first."""
    sources = {speech.text: speech for speech in digest.record_sources if not speech.structured}
    jobs = []
    for quote in digest.record:
        if not quote.shortened and quote.original in sources:
            note = _as_much_as_fits(quote.original[start:end] for start, end in quote.spans)
            if len(note) >= _SHORTEST_NOTE:
                jobs.append(Job(quote.turn, sources[quote.original], note))
    return jobs


def _as_much_as_fits(sentences: Iterable[str]) -> str:
    note = ""
    for sentence in sentences:
        if len(note) + len(sentence) <= _LONGEST_NOTE:
            note += f"{sentence} "
    return note.rstrip()


def prompt_for(job: Job) -> list[dict[str, str]]:
    """One note a call, after a prefix that never changes, so that the server's cache holds it."""
    messages = [{"role": "system", "content": _INSTRUCTION}]
    for note, line in _EXAMPLES:
        messages += [{"role": "user", "content": note}, {"role": "assistant", "content": line}]
    return [*messages, {"role": "user", "content": quotable(job.note)}]


def answer_in(reply: str) -> str:
    """A model's reply without its reasoning or its preamble."""
    answer = without_reasoning(reply).strip()
    preamble = _PREAMBLE.match(answer)
    return answer[preamble.end() :] if preamble else answer


def without_last_line(reply: str) -> str:
    """For a reply that ran into its limit. What was cut off may have been an "unless"."""
    spans = split_sentences(reply)
    return reply[: spans[-1][0]].rstrip() if spans else ""


def lines_in(reply: str, note: str) -> list[str]:
    """The sentences of a reply. Its numbering is dropped: a line is placed by its words alone."""
    rows = (row.strip() for row in answer_in(reply).splitlines())
    text = "\n".join(
        row[mark.end() :] if (mark := LIST_MARK.match(row)) and mark[0] not in note else row
        for row in rows
        if not row.startswith("```")
    )
    if text[:1] in '"“' and text[-1:] in '"”' and note[:1] not in '"“':
        text = text[1:-1]
    return [" ".join(text[start:end].split()) for start, end in split_sentences(text)[:_MOST_LINES]]


def verdicts(job: Job, reply: str) -> Iterator[tuple[str, Verdict]]:
    """Each line of a reply, judged as it would be used: in the place of its sentence."""
    verifier = _verifier(job.speech)
    waiting = lines_in(reply, job.note)[::-1] or [""]
    while waiting:
        line = waiting.pop()
        # A model may split one sentence in two. Alone, each half would seem to have deleted the other.
        both = verifier.in_place(f"{line} {waiting[-1]}") if waiting else Verdict(False)
        if (
            both.ok
            and sum(bool(_within(both.spans, sentence.span)) for sentence in job.speech.sentences) == 1
        ):
            yield f"{line} {waiting.pop()}", both
        else:
            yield line, verifier.in_place(line)


def judge(job: Job, reply: str) -> tuple[list[Line], list[RejectedLine]]:
    """The verified lines of a reply, one per sentence that it shortened, and what was thrown out."""
    lines: dict[int, Line] = {}
    rejected = []
    for text, verdict in verdicts(job, reply):
        if not verdict.ok:
            rejected.append(RejectedLine(job.turn, text, job.note, verdict.reasons))
        for at, sentence in enumerate(job.speech.sentences):
            line = _within(verdict.spans, sentence.span)
            shorter = read(job.speech.text, line)
            if line and len(shorter) < len(sentence.text) and facts_in(sentence.text) <= set(words(shorter)):
                lines.setdefault(at, line)
    return [lines[at] for at in sorted(lines)], rejected


def holds(speech: Analysis, line: Sequence[Span]) -> bool:
    """Whether offsets are a faithful shortening of one sentence, read in its place among the others."""
    edges = [edge for span in line for edge in span]
    if not edges or edges != sorted(edges):
        return False
    for at, sentence in enumerate(speech.sentences):
        if sentence.span[0] <= edges[0] and edges[-1] <= sentence.span[1] and not speech.structured:
            return _verifier(speech).in_place(read(speech.text, line), sentence=at).ok
    return False


def _verifier(speech: Analysis) -> Verifier:
    return Verifier(speech.text, speech.layout.spans)


def _within(spans: Sequence[Span], sentence: Span) -> Line:
    first, last = sentence
    return tuple((max(start, first), min(end, last)) for start, end in spans if start < last and end > first)
