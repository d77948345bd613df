"""What the condenser is asked, and which of its words are believed.

The condenser reads original sentences only. Its own words never reach a prompt: a line that verifies is
turned into offsets into the source, and the prompt gets the source's words at those offsets.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..verify import verify
from .cues import facts_in
from .message import Speech
from .record import Digest
from .rendering import Line, quotable, text_of
from .terms import words

_SHORTEST_NOTE = 50  # characters; shorter notes are not worth a call
_LONGEST_NOTE = 600
_REASONING = re.compile(r"<think(?:ing)?>.*?(?:</think(?:ing)?>|\Z)", re.DOTALL)

_INSTRUCTION = (
    "Shorten the text by deleting filler words. Only delete: never add, change or reorder a word. "
    "Keep every number, name, negation, condition and hedge. Reply with the shortened text alone."
)
_EXAMPLES = (
    ("Um, honestly, the lease runs until 2027, I think.", "lease runs until 2027, I think."),
    (
        "We don't ship the samples to, uh, Norway unless they prepay.",
        "We don't ship samples to Norway unless they prepay.",
    ),
)


@dataclass(frozen=True)
class Job:
    turn: int
    speech: Speech = field(repr=False)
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
    for quote in digest.block.quotes:
        if quote.turn <= digest.first_noted and not quote.shortened and quote.original in sources:
            note = text_of(quote.original, quote.spans)
            if _SHORTEST_NOTE <= len(note) <= _LONGEST_NOTE:
                jobs.append(Job(quote.turn, sources[quote.original], note))
    return jobs


def prompt_for(job: Job) -> list[dict[str, str]]:
    messages = [{"role": "system", "content": _INSTRUCTION}]
    for note, line in _EXAMPLES:
        messages += [{"role": "user", "content": note}, {"role": "assistant", "content": line}]
    return [*messages, {"role": "user", "content": quotable(job.note)}]


def judge(job: Job, reply: str) -> tuple[list[Line], list[RejectedLine]]:
    """The verified lines of a reply, one per sentence that it shortened, and what was thrown out."""
    text = " ".join(_REASONING.sub("", reply).split())
    verdict = verify(text, job.speech.text)
    if not verdict.ok:
        return [], [RejectedLine(job.turn, text, job.note, verdict.reasons)]
    lines = []
    for sentence in job.speech.sentences:
        first, last = sentence.span
        line = tuple((max(a, first), min(b, last)) for a, b in verdict.spans if a < last and b > first)
        shorter = text_of(job.speech.text, line)
        keeps_facts = facts_in(sentence.text) <= set(words(shorter))
        if line and len(shorter) < len(sentence.text) and keeps_facts and holds(job.speech, line):
            lines.append(line)
    return lines, []


def holds(speech: Speech, line: Sequence[tuple[int, int]]) -> bool:
    """Whether offsets are a faithful shortening of one sentence, read beside the sentences that it needs."""
    edges = [edge for span in line for edge in span]
    if not edges or edges != sorted(edges):
        return False
    for at, sentence in enumerate(speech.sentences):
        if sentence.span[0] <= edges[0] and edges[-1] <= sentence.span[1]:
            shorter = text_of(speech.text, line)
            together = (shorter if i == at else speech.sentences[i].text for i in speech.with_needs([at]))
            return verify(" ".join(together), speech.text).ok
    return False
