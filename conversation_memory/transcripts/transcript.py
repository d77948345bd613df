"""What the readers hand over, and what callers get."""

from dataclasses import dataclass, field
from typing import Any

UNKNOWN_SPEAKER = "Unknown speaker"
LEFT_OUT_MEDIA = "Left out images and other parts that are not text"


@dataclass(frozen=True)
class Transcript:
    """One conversation from a file.

    Attributes:
        messages: Chat messages with `role` and `content`, plus `name` where the file names the speaker and
            `time` (ISO 8601) where it gives a date. Unless the file gives roles, the interviewer is `user`
            and everyone else is `assistant`.
        title: The conversation's title or id, if the file gives one.
        interviewers: The names of those who were taken for the interviewer.
        remarks: What was assumed or set aside, in sentences for the user.
        follow_ups: The follow-up questions and answers in one of our own exports, as chat messages.
        recording_times: For each message, where it stands in the recording, such as "00:12:09", or None.
        simulated: Whether one of our own exports says that a model played the respondent.
        cut_off: The positions, in `messages + follow_ups`, of the replies that such an export marks as cut
            off by the model's token limit.
    """

    messages: list[dict[str, Any]]
    title: str | None = None
    interviewers: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    follow_ups: list[dict[str, Any]] = field(default_factory=list)
    recording_times: tuple[str | None, ...] = ()
    simulated: bool = False
    cut_off: tuple[int, ...] = ()


@dataclass(slots=True)
class Utterance:
    """One entry of a file: a cue, a row, a paragraph or a message."""

    speaker: str | None
    text: str
    role: str | None = None
    time: str | None = None
    tool_fields: dict[str, Any] | None = None
    follow_up: bool = False
    clock: str | None = None  # in the recording, where `time` is a date
    new_voice: bool = False  # the file says that the speaker changes here
    cut_off: bool = False


@dataclass
class Draft:
    """A conversation as a reader found it, before roles are given out."""

    utterances: list[Utterance] = field(default_factory=list)
    title: str | None = None
    remarks: list[str] = field(default_factory=list)
    joiner: str = "\n\n"  # between consecutive utterances of one speaker
    named_interviewers: list[str] = field(default_factory=list)  # by the file's header
    simulated: bool = False


def set_aside(lines: list[int]) -> list[str]:
    return [f"Set aside as titles and notices, not speech: {places(sorted(lines))}."] if lines else []


def places(numbers: list[int], unit: str = "line") -> str:
    shown = ", ".join(map(str, numbers[:5]))
    more = f" and {len(numbers) - 5:,} more" if len(numbers) > 5 else ""
    return f"{unit}{'s' if len(numbers) > 1 else ''} {shown}{more}"
