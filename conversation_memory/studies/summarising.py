"""One answer across a study: every interview is read, and then what bears on the question is merged."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from ..core.analysis import Passage
from ..core.context import question_of
from ..core.inquiry import Bearing
from ..core.pointing import Shown
from ..recall import Embed
from ..runtime.consulting import read_for
from ..runtime.flow import Flow, Together, Wait
from ..runtime.pointer import Outcome, Pointer, cause_of, reading_of
from ..transcripts.exports import is_simulated
from .findings import (
    Quotation,
    StudyFinding,
    alike_on,
    findings_on,
    merged,
    offered_finding,
    offered_quotation,
)
from .searching import Interview
from .summary import Coverage, Summary

_MERGING_ROUNDS = 4
_INDEX_HITS = 5
_LONGEST_QUESTION = 400  # characters; a longer one is not shown beside its answer


class _Read(NamedTuple):
    """What the model made of one interview."""

    id: str
    outcome: Outcome[Shown, Bearing]
    left_out: frozenset[int]
    quotations: list[Quotation]
    has_answer: bool
    words: int
    of_words: int


def summarise(
    pointer: Pointer,
    interviews: Sequence[Flow[Interview]],
    question: str,
    guidance: str | None,
    embed: Embed | None,
) -> Flow[Summary]:
    """A model that never answers is an error. After that, the summary names what was not read."""
    pace = pointer.pace
    at_once, pointer.pace = pace.shared_by(len(interviews))
    reads: list[_Read] = yield Together([_read(pointer, one, question, embed) for one in interviews], at_once)
    if not any(one.outcome.results for one in reads):
        for one in reads:
            one.outcome.raise_if_down()
    pointer.pace = pace
    pointer.try_again()
    offered = [
        (offered_quotation(each, number, pointer.count),)
        for number, one in enumerate(reads, 1)
        for each in one.quotations
    ]
    worded = yield from pointer.read(offered, findings_on(question, guidance))
    proposed = [one for part in worded.results for one in part]
    findings, mergings = merged(list(filter(None, proposed)), ()), list[Outcome[Any, Any]]()
    parts = len(worded.results)
    while parts > 1 and len(findings) > 1 and len(mergings) < _MERGING_ROUNDS:
        # Each round deals them out anew, so that those of different parts meet.
        dealt = [one for start in range(parts) for one in findings[start::parts]] if mergings else findings
        alike = yield from pointer.read(
            [(offered_finding(one, pointer.count),) for one in dealt], alike_on(question)
        )
        findings = merged(findings, (group for part in alike.results for group in part))
        parts = len(alike.results)
        mergings.append(alike)
    unweighed = [each for one in worded.unread for each in one.finding.quotations]
    summary = _summary(question, reads, findings, unweighed)
    outcomes: list[Outcome[Any, Any]] = [*(one.outcome for one in reads), worded, *mergings]
    error = next((one.error for one in outcomes if one.error), None)
    return replace(
        summary,
        thrown_out=proposed.count(None),
        failure=cause_of(error) if error else None,
        calls=sum(len(one.spent) for one in outcomes),
    )


def _read(pointer: Pointer, opening: Flow[Interview], question: str, embed: Embed | None) -> Flow[_Read]:
    interview = yield from opening
    log, own = interview.log, interview.entries("assistant")
    outcome, left_out = yield from read_for(pointer, log, own, embed, question=question)
    direct = {one.passage for part in outcome.results for one in part.direct if one.passage.entry in own}
    related = {one.passage for part in outcome.results for one in part.related if one.passage.entry in own}
    if outcome.error:  # so that a model which cannot point still leaves something to read
        related.update((yield Wait(partial(interview.passages_on, question, _INDEX_HITS, embed))))
    words = {one: len(log.text(one).split()) for entry in own for one in log.passages(entry)}
    missed = {one.passage for one in outcome.unread}
    missed.update(one for one in words if log.turn_of(log.owners[one.entry]) + 1 in left_out)
    quotations = [_quotation(interview, one) for one in sorted(direct | related)]
    read = sum(count for one, count in words.items() if one not in missed)
    return _Read(interview.id, outcome, left_out, quotations, bool(direct), read, sum(words.values()))


def _quotation(interview: Interview, passage: Passage) -> Quotation:
    log = interview.log
    lead = [] if passage.first else sorted(question_of(log, passage.entry))
    asked = " ".join(log.sentence(ref).text for ref in lead if not log.same_speaker(ref.entry, passage.entry))
    shown = asked if 0 < len(asked) <= _LONGEST_QUESTION else None
    return Quotation(**vars(interview.hit(passage)), asked=shown, simulated=is_simulated(interview.said))


def _summary(
    question: str, reads: Sequence[_Read], findings: list[StudyFinding], unweighed: list[Quotation]
) -> Summary:
    cited = {id for one in findings for id in one.interviews}
    readings = {one.id: reading_of([one.outcome], one.left_out) for one in reads}
    passages = [each for one in reads for each in one.quotations]
    rest = [one for one in reads if one.id not in cited]
    return Summary(
        question,
        sorted(findings, key=lambda one: -len(one.interviews)),
        interviews=list(readings),
        nothing_in=[one.id for one in rest if not (one.has_answer or readings[one.id].unread)],
        uncited=[one.id for one in rest if one.has_answer],
        unread={id: reading for id, reading in readings.items() if reading.unread},
        passages=passages,
        read=Coverage(
            len(passages) - len(unweighed),
            len(unweighed),
            sum(not reading.unread for reading in readings.values()),
            len(reads),
            sum(one.words for one in reads),
            sum(one.of_words for one in reads),
        ),
    )
