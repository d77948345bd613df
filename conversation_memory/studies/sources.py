"""The original passages that a request carried."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..core.rendering import GAP
from ..core.report import Report
from ..text.sentences import sentences_of, split_sentences
from ..transcripts.exports import Spoken
from .searching import Hit


@dataclass(frozen=True)
class Passage:
    """Words of an interview, and where a request carried them."""

    turn: int
    speaker: str
    part: str  # of the request: record, notes, recall or window
    text: str  # whole sentences, as they were said
    shortened_to: str | None = None  # what the model saw, if the condenser had deleted words


@dataclass(frozen=True)
class Sources:
    """What bears on a question, best first, and all that the model was given, with those passages first."""

    relevant: list[Passage]
    given: list[Passage]


def sources_of(hits: Sequence[Hit], said: list[Spoken], report: Report) -> Sources:
    given = _given(report, said)
    relevant, leading = [], list[Passage]()
    for hit in hits:
        sentences = sentences_of(hit.quote)
        near = [each for each in given if (each.turn, each.speaker) == (hit.turn, hit.speaker)]
        carriers = [each for each in near if any(_carries(each, one) for one in sentences)]
        whole = all(any(_carries(each, one) for each in carriers) for one in sentences)
        part = carriers[0].part if whole else "partly given" if carriers else "not given"
        relevant.append(Passage(hit.turn, hit.speaker, part, hit.quote))
        leading += carriers
    return Sources(relevant, list(dict.fromkeys([*leading, *given])))


def _carries(passage: Passage, sentence: str) -> bool:
    """A quote of prose is put on one line."""
    return sentence.replace("\n", " ") in passage.text.replace("\n", " ")


def _given(report: Report, said: Iterable[Spoken]) -> list[Passage]:
    """In spoken order, without the question that the request asked."""
    said = list(said)
    places = {(each.turn, each.content): (at, each) for at, each in enumerate(said)}
    found: list[tuple[int, int, Passage]] = []
    for part, quotes in (("record", report.record), ("notes", report.notes), ("recall", report.recall)):
        for quote in quotes:
            at, source = places.get((quote.turn, quote.original), (0, None))
            speaker = _speaker(source) if source else quote.speaker
            passage = Passage(quote.turn, speaker, part, quote.text)
            if quote.shortened:
                passage = Passage(
                    quote.turn, speaker, part, _sentences(quote.original, quote.spans), quote.text
                )
            # Recall repeats its best passages.
            if all((other.turn, other.text) != (passage.turn, passage.text) for *_, other in found):
                found.append((quote.turn, at, passage))
    window = {turn.number for turn in report.turns[:-1] if turn.fate == "window"}
    for at, each in enumerate(said):
        if each.turn in window:
            found.append((each.turn, at, Passage(each.turn, _speaker(each), "window", each.content)))
    return [passage for _, _, passage in sorted(found, key=lambda item: item[:2])]


def _speaker(said: Spoken) -> str:
    if said.follow_up:
        return "Follow-up" if said.role == "user" else "Model's answer"
    return said.name or said.role.title()


def _sentences(text: str, kept: tuple[tuple[int, int], ...]) -> str:
    touched = [
        (start, end) for start, end in split_sentences(text) if any(a < end and start < b for a, b in kept)
    ]
    return GAP.join(text[start:end] for start, end in touched)
