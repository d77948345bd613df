"""How `ask` prints what it found."""

import textwrap
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from ..runtime.pointer import shortfall
from .output import printable

if TYPE_CHECKING:
    from ..studies.sources import Passage
    from ..studies.study import Answer
    from ..studies.summary import Summary

_LAYOUT = {"Heading2": "\n{}", "Normal": "   {}", "Speaker": "   {}:", "Speech": "     {}"}


def print_answer(one: "Answer", *, named: bool, sources: bool) -> None:
    """In a study: indented under its id, so that it cannot pass for another's, and with the rest counted."""
    lines, id = [(one.answer or "").strip()], one.id if named else None
    if one.reading and one.reading.unread:
        lines.append(f"({shortfall(one.reading)})")
    if sources and (found := one.sources):
        heading = (
            "Passages that bear on the question:"
            if found.relevant
            else "No passage has the question's words."
        )
        lines += ["", heading, *_lines(found.relevant)]
        shown = {(each.turn, each.text) for each in found.relevant}
        others = [each for each in found.given if (each.turn, each.text) not in shown]
        if others and id:
            lines.append(
                f"The model was given {len(others)} other passages. To see them, ask this interview alone."
            )
        elif others:
            lines += ["", "Other passages given to the model:", *_lines(others)]
    text = "\n".join(lines)
    print(printable(f"{id}:\n{textwrap.indent(text, '  ')}\n" if id else text), flush=True)


def print_summary(summary: "Summary", *, sources: bool) -> None:
    """Each paragraph is one indented line, so no quotation can pass for a finding."""
    paragraphs = summary.outline(passages=sources)
    lines = [_LAYOUT[style].format(_one_line(text)) for style, text in paragraphs if style != "Heading1"]
    print(printable("\n".join(lines).strip()), flush=True)


def summary_json(summary: "Summary", *, sources: bool) -> dict[str, Any]:
    """In `answer` and `findings`, a quotation's number is its place in `quotations`, counted from 1."""
    cited = dict.fromkeys(each for one in summary.findings for each in one.quotations)
    numbers = {quotation: number for number, quotation in enumerate(cited, 1)}
    findings = [(one, [numbers[each] for each in one.quotations]) for one in summary.findings]
    names = ("nothing_in", "uncited", "held_back", "thrown_out", "failure")
    return {
        "answer": "\n".join(" ".join([one.text, *(f"[{at}]" for at in own)]) for one, own in findings),
        "findings": [
            {"text": one.text, "interviews": one.interviews, "quotations": own} for one, own in findings
        ],
        "quotations": [asdict(one) | {"original": one.quote} for one in cited],
        **{name: getattr(summary, name) for name in names},
        "unread": {id: list(reading.unread) for id, reading in summary.unread.items()},
        "read": asdict(summary.read),
        **({"sources": list(map(asdict, summary.passages))} if sources else {}),
    }


def _lines(passages: Sequence["Passage"]) -> list[str]:
    lines = []
    for each in passages:
        lines.append(f"  Turn {each.turn}, {each.speaker} ({each.part}): {_one_line(each.text)}")
        if each.shortened_to:
            lines.append(f"    shortened to: {_one_line(each.shortened_to)}")
    return lines


def _one_line(text: str) -> str:
    return " ".join(text.split())
