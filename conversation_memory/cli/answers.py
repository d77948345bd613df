"""How `ask` prints what it found."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .output import counted, printable

if TYPE_CHECKING:
    from ..interviews.passages import Passage, Sources
    from ..interviews.summary import Summary


def print_answer(id: str | None, answer: str, sources: "Sources | None") -> None:
    """In a study: indented under its id, so that it cannot pass for another's, and with the rest counted."""
    lines = [answer.strip()]
    if sources:
        heading = (
            "Passages that bear on the question:"
            if sources.relevant
            else "No passage has the question's words."
        )
        lines += ["", heading, *_lines(sources.relevant)]
        shown = {(each.turn, each.text) for each in sources.relevant}
        others = [each for each in sources.given if (each.turn, each.text) not in shown]
        if others and id:
            lines.append(
                f"The model was given {len(others)} other passages. To see them, ask this interview alone."
            )
        elif others:
            lines += ["", "Other passages given to the model:", *_lines(others)]
    text = "\n".join(lines)
    print(printable(f"{id}:\n{textwrap.indent(text, '  ')}\n" if id else text), flush=True)


def print_summary(summary: "Summary", *, sources: bool) -> None:
    answer, read = summary.answer, summary.read
    if not read.passages:
        print(
            f"No passage in {counted(read.of_interviews, 'interview')} has the question's words, so the "
            "model was not asked. Try the words that participants would use."
        )
        return
    lines = [answer.text or "Nothing is left of the model's answer.", ""]
    for number, each in enumerate(answer.citations, 1):
        lines.append(f"[{number}] {each.participant}, turn {each.turn}: {_one_line(each.original)}")
    lines += [
        *([""] if answer.citations else []),
        f"Quotations: {len(answer.citations)} found in the transcripts, {answer.thrown_out} thrown out. "
        "The words around them are the model's, and are not checked.",
        f"Read {counted(read.passages, 'passage')} from {read.interviews} of "
        f"{counted(read.of_interviews, 'interview')}: "
        f"{read.words:,} of the participants' {read.of_words:,} words.",
    ]
    if read.left_out:
        lines.append(f"{read.left_out:,} more matched, but did not fit. Raise --budget to read them.")
    if sources or not answer.citations:  # an answer with nothing to show for it must be open to checking
        lines += ["", "Passages given to the model:"]
        lines += [
            f"  {each.participant}, turn {each.turn}: {_one_line(each.quote)}" for each in summary.passages
        ]
    print(printable("\n".join(lines)), flush=True)


def _lines(passages: Sequence["Passage"]) -> list[str]:
    lines = []
    for each in passages:
        lines.append(f"  Turn {each.turn}, {each.speaker} ({each.part}): {_one_line(each.text)}")
        if each.shortened_to:
            lines.append(f"    shortened to: {_one_line(each.shortened_to)}")
    return lines


def _one_line(text: str) -> str:
    return " ".join(text.split())
