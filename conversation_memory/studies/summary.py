"""A study's answer to one question, as data and as a document. It is stored nowhere."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ..core.report import Reading
from ..errors import InputError
from ..runtime.pointer import shortfall
from ..transcripts.exports import escaped, quoted
from ..transcripts.word_export import write_styled
from .exporting import save
from .findings import Quotation, StudyFinding

Style = Literal["Heading1", "Heading2", "Normal", "Speaker", "Speech"]

_MARKDOWN = {"Heading1": "# {}", "Heading2": "## {}", "Normal": "{}", "Speaker": "**{}**"}


@dataclass(frozen=True)
class Coverage:
    """How much of the study the model read."""

    passages: int  # that it chose, and then weighed for findings
    left_out: int  # that it chose, and failed to weigh
    interviews: int  # read whole
    of_interviews: int
    words: int
    of_words: int  # all that the participants said


@dataclass(frozen=True)
class Summary:
    """Findings, those with the most interviews behind them first. Interviews are named by their ids."""

    question: str = field(repr=False)
    findings: list[StudyFinding]
    interviews: list[str]
    nothing_in: list[str]  # read whole, and nothing in them answers the question
    uncited: list[str]  # they speak to the question, but no finding rests on them
    unread: dict[str, Reading]  # those that were not read whole
    passages: list[Quotation] = field(repr=False)  # all that were chosen
    read: Coverage
    held_back: list[str] = field(default_factory=list)  # left out, since they asked for deletion
    thrown_out: int = 0  # findings with no valid passage, or with a figure that their passages lack
    failure: str | None = None  # why a call came to nothing, if one did
    calls: int = 0

    @property
    def complete(self) -> bool:
        """False if a call failed, or if passages answer the question and no finding stood."""
        return not self.failure and bool(self.findings or not (self.uncited or self.thrown_out))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as Word if the name ends in .docx, or as Markdown if in .md."""
        is_word = document_path(path).suffix.lower() == ".docx"
        data = (
            write_styled("Summary", self.outline()) if is_word else self.markdown().encode(errors="replace")
        )
        save(Path(path), data)

    def markdown(self) -> str:
        blocks = (
            "\n".join(quoted(text)) if style == "Speech" else _MARKDOWN[style].format(escaped(text))
            for style, text in self.outline()
        )
        return "\n\n".join(blocks) + "\n"

    def outline(self, *, passages: bool = False) -> Iterator[tuple[Style, str]]:
        """Its paragraphs, each with its style. With no finding, the chosen `passages` are always given."""
        yield "Heading1", " ".join(self.question.split())
        for number, one in enumerate(self.findings, 1):
            yield "Heading2", f"{number}. {one.text}"
            yield "Normal", f"{len(one.interviews)} of {len(self.interviews)} interviews."
            yield from _paragraphs(one.quotations)
        if not self.findings:
            yield "Normal", "No finding stood." if not self.complete else "Nothing answers the question."
        if self.passages and (passages or (not self.complete and not self.findings)):
            yield "Heading2", "Passages that may bear on the question"
            yield from _paragraphs(self.passages)
        yield "Heading2", "What was read"
        yield from (("Normal", line) for line in self._account())

    def _account(self) -> Iterator[str]:
        read = self.read
        yield (
            f"Read {read.interviews} of {read.of_interviews} interviews whole: "
            f"{read.words:,} of the participants' {read.of_words:,} words."
        )
        lists = {
            "Nothing on the question": self.nothing_in,
            "They speak to it, but no finding rests on them": self.uncited,
            "Left out, since they asked for deletion": self.held_back,
        }
        yield from (f"{heading}: {', '.join(ids)}." for heading, ids in lists.items() if ids)
        yield from (f"{id}: {shortfall(reading)}" for id, reading in self.unread.items())
        if read.left_out:
            yield f"Chosen passages that the model failed to weigh: {read.left_out:,}. {self.failure}"
        elif self.failure and not any(one.failure for one in self.unread.values()):
            yield f"Findings that make the same point may not have been merged. {self.failure}"
        if self.thrown_out:
            yield f"Findings thrown out, for want of a passage that could carry them: {self.thrown_out}."
        if self.findings:
            yield "A model worded the findings, and chose the quotations. Their words are the participants'."


def document_path(path: str | os.PathLike[str]) -> Path:
    if Path(path).suffix.lower() not in (".md", ".markdown", ".txt", ".docx"):
        raise InputError("A summary is saved as Markdown or Word. Name a .md or .docx file.")
    if not Path(path).resolve().parent.is_dir():
        raise InputError(f"There is no folder {Path(path).resolve().parent}.")
    return Path(path)


def _paragraphs(quotations: Sequence[Quotation]) -> Iterator[tuple[Style, str]]:
    for one in quotations:
        asked = f", asked “{' '.join(one.asked.split())}”" if one.asked else ""
        yield "Speaker", f"{one.participant}{' (simulated)' * one.simulated}, turn {one.turn}{asked}"
        yield "Speech", one.quote
