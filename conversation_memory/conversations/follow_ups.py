"""Earlier follow-ups about a real person's interview.

As messages, the model's answers would stand in the participant's role, and be remembered as their words. So
they travel as context, which is never speech.
"""

from collections.abc import Sequence

from ..formats.base import Wire
from ..text.reasoning import without_reasoning
from .quoting import one_line
from .repository import Snapshot

_HEADING = "After the interview, a researcher asked a model about it. The participant said none of this:"
_LONGEST_EARLIER = 200  # characters
_SPEAKERS = {"user": "Researcher", "assistant": "Model"}


def is_a_persons(snapshot: Snapshot, system: str | None) -> bool:
    """Unless the metadata says: if the respondent has a name, or only this call has a `system` prompt."""
    if snapshot.head is None:
        return False
    if isinstance(simulated := snapshot.head.data.get("simulated"), bool):
        return not simulated
    named = any(wire["role"] == "assistant" and "name" in wire for wire in snapshot.main)
    return named or (system is not None and snapshot.head.system_prompt is None)


def as_context(follow_ups: Sequence[Wire], budget: int) -> str:
    """The newest that fit in about a quarter of the budget."""
    lines, room = list[str](), budget  # characters
    for wire in reversed(follow_ups):
        if wire["role"] in _SPEAKERS and isinstance(text := wire.get("content"), str):
            text = one_line(without_reasoning(text))
            lines.append(
                f"{_SPEAKERS[wire['role']]}: “{text[: budget // 2]}{'…' * (len(text) > budget // 2)}”"
            )
            if (room := room - len(lines[-1])) < 0 and wire["role"] == "user":
                break
    return "\n".join([_HEADING, *reversed(lines)]) if lines else ""


def last_exchange(follow_ups: Sequence[Wire]) -> str:
    """The start of the last question and of its answer, to which a "Was that per month?" refers."""
    said = (wire["content"] for wire in follow_ups[-2:] if isinstance(wire.get("content"), str))
    return " / ".join(without_reasoning(text)[:_LONGEST_EARLIER] for text in said)
