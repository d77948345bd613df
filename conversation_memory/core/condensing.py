"""What the condenser is asked, and which of its words are believed.

The condenser reads an original answer with its question, and copies what matters. Its own words never reach
a prompt: a line that verifies is turned into offsets into the source, and the prompt gets the source's words
at those offsets. A sentence that it leaves out is dropped, unless that would be too much to trust it with.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..text import cues
from ..text.reasoning import without_reasoning
from ..text.sentences import LIST_MARK, Span, split_sentences
from ..text.terms import words
from ..verifier import Verdict, Verifier
from ..verifier.spans import read
from ..verifier.tidying import may_stumble, tidied
from .analysis import Analysis, Sentence
from .record import Digest, KnownLines
from .rendering import Line, Quote, quotable
from .shortening import by_sentence, dropping, holds, is_drop, is_selective, may_drop, sentences_at

_SHORTEST_QUOTE = 50  # characters; a shorter one is not worth a call
_LONGEST_ANSWER = 1500  # what matters of it must fit a short reply
_LONGEST_QUESTION = 300
_MOST_JOBS = 12  # more than one eviction runs, since earlier ones may still be at work on some
_MOST_LINES = 24  # of one reply; each is verified against the whole answer

_PREAMBLE = re.compile(
    r"(?:(?:sure|okay)\W+)?(?:here(?:'s| is) )?(?:the )?(?:short|condensed|output)[\w ]{0,30}:\s*", re.I
)
_ECHO = re.compile(r"\A(?:Question: .*\n+)?Answer: ")

# The examples delete few words. Shown lost articles or clauses, a small model drops "of" and "try to" too.
_INSTRUCTION = (
    "Copy the sentences of the answer that state a fact, a decision, an opinion or a reason, word for word. "
    "Leave out small talk, asides and repetition, and fillers such as: um, so, well, you know, I mean, "
    "actually, basically, really. Never add or change a word."
)
_EXAMPLES = (
    (
        "Where are you based?",
        "Oh, good question. Yeah, so basically, we, we signed a lease in Oslo in 2021. It's a funny story, "
        "I'll tell you some time. And, um, Dana runs the office.",
        "We signed a lease in Oslo in 2021. Dana runs the office.",
    ),
    (
        "What does it cost?",
        "Let me think. I think it's, you know, like $40 a seat, but we have never actually tried to get a "
        "discount. Does that make sense?",
        "I think it's like $40 a seat, but we have never tried to get a discount.",
    ),
    (
        "How do you test?",
        "Well, I mean, everybody talks about testing. I was just telling Sam that. So we, uh, mostly test "
        "by hand, because the screens change so often. Honestly, I don't trust the scripts. So yeah, that's "
        "how it goes.",
        "We mostly test by hand, because the screens change so often. I don't trust the scripts.",
    ),
)


@dataclass(frozen=True)
class Job:
    """One call. `note` is what the condenser reads of the speech, which is all of it unless it is long."""

    turn: int
    speech: Analysis = field(repr=False)
    note: str = field(repr=False)
    question: str = field(default="", repr=False)
    quoted: tuple[Span, ...] | None = None  # what the record holds of it now, if that is not the note


@dataclass(frozen=True)
class RejectedLine:
    """A line that the condenser wrote and the verifier threw out."""

    turn: int
    line: str = field(repr=False)
    original: str = field(repr=False)
    reasons: tuple[str, ...]


class Saving(NamedTuple):
    """The characters that a reply takes off a quote, and those that the quote had."""

    saved: int
    size: int


class _CutOff(str):
    """A reply that stopped early, and so says nothing about the rest of the answer."""


def jobs_for(digest: Digest, known_lines: KnownLines) -> list[Job]:
    """The untried answers in the record that have most to lose, that one first."""
    untried = {
        speech.text: speech
        for speech in digest.questions
        if not speech.structured and known_lines(speech) is None
    }
    found = [
        (quote, speech, sentences_at(speech, quote.spans))
        for quote in digest.record
        if len(quote.text) >= _SHORTEST_QUOTE and (speech := untried.get(quote.original))
    ]
    found.sort(key=lambda one: -len(one[0].text) - 3 * sum(_droppable(one[1], one[2])))
    return [_job(quote, speech, held, digest.questions[speech]) for quote, speech, held in found[:_MOST_JOBS]]


def _droppable(speech: Analysis, held: list[int]) -> Iterator[int]:
    return (len(speech.sentences[at].text) for at in held if may_drop(speech.sentences[at]))


def _job(quote: Quote, speech: Analysis, held: list[int], asked: list[Sentence]) -> Job:
    """Of a long answer, what the record quotes and the sentences nearest to it."""
    sentences, shown, room = speech.sentences, [], _LONGEST_ANSWER
    for at in sorted(range(len(sentences)), key=lambda at: min(abs(at - other) for other in held)):
        if not sentences[at].literal and len(sentences[at].text) < room:
            shown.append(at)
            room -= len(sentences[at].text) + 1
        elif at not in held:
            break
    note = " ".join(sentences[at].text for at in sorted(shown))
    question = " ".join(sentence.text for sentence in asked)[-_LONGEST_QUESTION:]
    return Job(quote.turn, speech, note, question, quote.spans)


def prompt_for(job: Job) -> list[dict[str, str]]:
    """One answer a call, after a prefix that never changes, so that the server's cache holds it."""
    messages = [{"role": "system", "content": _INSTRUCTION}]
    for question, answer, kept in _EXAMPLES:
        messages += [_asking(question, answer), {"role": "assistant", "content": kept}]
    return [*messages, _asking(job.question, job.note)]


def _asking(question: str, answer: str) -> dict[str, str]:
    asked = f"Question: {quotable(question)}\nAnswer: " if question else ""
    return {"role": "user", "content": asked + quotable(answer)}


def answer_in(reply: str) -> str:
    """A model's reply without its reasoning or its preamble."""
    answer = without_reasoning(reply).strip()
    preamble = _PREAMBLE.match(answer)
    return answer[preamble.end() :] if preamble else answer


def without_last_line(reply: str) -> str:
    """For a reply that ran into its limit. What was cut off may have been an "unless"."""
    spans = split_sentences(reply)
    return _CutOff(reply[: spans[-1][0]].rstrip() if spans else "")


def lines_in(reply: str, note: str) -> list[str]:
    """The sentences of a reply. Its numbering is dropped: a line is placed by its words alone."""
    rows = (row.strip() for row in _ECHO.sub("", answer_in(reply)).splitlines())
    text = "\n".join(
        row[mark.end() :] if (mark := LIST_MARK.match(row)) and mark[0] not in note else row
        for row in rows
        if not row.startswith("```")
    )
    if text[:1] in '"“' and text[-1:] in '"”' and note[:1] not in '"“':
        text = text[1:-1]
    return [" ".join(text[start:end].split()) for start, end in split_sentences(text)[:_MOST_LINES]]


def verdicts(job: Job, reply: str) -> list[tuple[str, Verdict]]:
    """Each line of a reply, judged as it would be used: in the place of its sentence."""
    speech, verifier, judged = job.speech, _verifier(job.speech), list[tuple[str, Verdict]]()
    copies = {sentence.text: Verdict(True, (), (sentence.span,)) for sentence in speech.sentences}
    for line in lines_in(reply, job.note) or [""]:
        verdict = copies.get(line) or verifier.in_place(line)
        # A model may split one sentence in two. Alone, each half would seem to have deleted the other.
        if (
            judged
            and line not in copies
            and len(sentences_at(speech, judged[-1][1].spans + verdict.spans)) < 2
        ):
            both = verifier.in_place(f"{judged[-1][0]} {line}")
            if len(sentences_at(speech, both.spans)) == 1:
                line, verdict = f"{judged.pop()[0]} {line}", both
        judged.append((line, verdict))
    return judged


def judge(job: Job, reply: str) -> tuple[list[Line], list[RejectedLine]]:
    """The lines of a reply, at most one for each sentence, and what was thrown out."""
    speech, judged = job.speech, verdicts(job, reply)
    rejected = [RejectedLine(job.turn, text, job.note, one.reasons) for text, one in judged if not one.ok]
    kept: dict[int, Line | None] = {}
    for _, verdict in judged:
        for at in sentences_at(speech, verdict.spans):
            if at not in kept:
                kept[at] = _worth_using(speech, at, _within(verdict.spans, speech.sentences[at].span))
    unfinished = isinstance(reply, _CutOff) or len(judged) >= _MOST_LINES or not judged[-1][1].ok
    dropped = _left_out(job, set(kept), [line.line for line in rejected], unfinished=unfinished)
    if is_selective(len(kept), len(dropped)):
        kept = {at: line or (speech.sentences[at].span,) for at, line in kept.items()}
    lines = {at: dropping(speech, at) for at in dropped} | kept
    return [line for _, line in sorted(lines.items()) if line], rejected


def _worth_using(speech: Analysis, at: int, line: Line) -> Line | None:
    """The line without any stumbles that it left in, if it keeps every figure and name."""
    sentence, shorter = speech.sentences[at], read(speech.text, line)
    if len(shorter) >= len(sentence.text) or not cues.facts_in(sentence.text) <= set(words(shorter)):
        return None
    if may_stumble(shorter) and (by_rules := tidied(sentence.text, sentence.span[0])):
        both = tuple(part for span in by_rules for part in _within(line, span))
        if both != line:
            return both if holds(speech, both) else min(line, by_rules, key=_size)
    return line


def _left_out(job: Job, kept: set[int], failed: list[str], *, unfinished: bool) -> list[int]:
    """What the condenser read and passed over. A failed line still shows that its sentence matters."""
    if len(failed) > len(kept) or not kept:  # it rewords, so there is no telling what it meant to keep
        return []
    sentences = job.speech.sentences
    shown = [at for at, one in enumerate(sentences) if at not in kept and one.text in job.note]
    for line in failed:
        said = set(words(line))
        shares = {at: len(said.intersection(words(sentences[at].text))) for at in shown}
        shown = [at for at in shown if 3 * shares[at] < min(len(said), 3 * max(shares.values()))]
    return [at for at in shown if may_drop(sentences[at]) and not (unfinished and at > max(kept))]


def saving_of(job: Job, lines: Sequence[Line]) -> Saving:
    """What these lines save beyond the rules, on the words that were in the record."""
    speech = job.speech
    quoted = job.quoted or tuple(one.span for one in speech.sentences if one.text in job.note)
    sizes = {at: _size(_within(quoted, speech.sentences[at].span)) for at in sentences_at(speech, quoted)}
    shorter = by_sentence(speech, lines)
    staying = speech.with_needs(at for at in sizes if at not in shorter or not is_drop(shorter[at]))
    left = sum(min(sizes.get(at, 0), _size(shorter.get(at, ())) or len(speech.text)) for at in staying)
    return Saving(sum(sizes.values()) - left, sum(sizes.values()))


def _size(line: Line) -> int:
    return sum(end - start for start, end in line)


def _verifier(speech: Analysis) -> Verifier:
    return Verifier(speech.text, speech.layout.spans)


def _within(spans: Sequence[Span], sentence: Span) -> Line:
    first, last = sentence
    return tuple((max(start, first), min(end, last)) for start, end in spans if start < last and end > first)
