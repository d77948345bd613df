"""Stored messages: what is kept of one, and how it goes back out as a valid chat message."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from ..errors import InputError, StoreError
from ..formats.base import Wire, plain
from ..formats.chat import CHAT
from ..runtime.reader import MOST_CHARACTERS
from ..store.records import Draft, Head, Part, Row, now, opens_turn

SKIPPED = "[skipped]"  # stands for the answer when a button or a command skips a question

_CHAT_FIELDS = frozenset(
    {"role", "content", "name", "tool_calls", "tool_call_id", "function_call", "refusal", "audio"}
    # Some providers need their own reasoning back during a tool round.
    | {"reasoning_content", "reasoning_details", "thinking_blocks"}
)
_TIME_FIELDS = ("time", "timestamp")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_LONGEST_NAME = 64


@dataclass(frozen=True)
class Entry:
    """One stored message. `message` is as it was given, with the speaker's full name and without the time."""

    position: int  # counted from 1, in the order of storing
    turn: int  # as in reports; follow-ups are numbered on from the interview's last turn
    message: dict[str, Any] = field(repr=False)
    time: str | None
    follow_up: bool
    redacted: bool
    cut_off: bool = False  # the model was stopped at its limit of tokens, so the reply is not whole

    @property
    def skipped(self) -> bool:
        """Whether it is the marker of a question that was passed over, and nobody's words."""
        return self.message["role"] == "assistant" and self.message.get("content") == SKIPPED

    @property
    def text(self) -> str:
        """What was said aloud, which leaves out reasoning, media and tool output."""
        return CHAT.read(self.message).speech


@dataclass(frozen=True)
class Stored:
    """A row, decoded. `wire` is what the engine reads: a chat message with a short date."""

    position: int
    part: str
    message: Wire = field(repr=False)
    details: dict[str, Any] = field(repr=False)
    redacted: bool
    wire: Wire = field(repr=False)

    @property
    def lost_words(self) -> bool:
        """It was redacted, or it repeated a message that was."""
        return self.redacted or bool(self.details.get("struck"))


def draft_of(message: object, part: Part = "main", key: object = None) -> Draft:
    """A message with no time is dated now. One whose time is None stays undated."""
    if key is not None and not (isinstance(key, str) and key):
        raise InputError("key must be a string that is not empty.")
    given = plain(message)
    if not isinstance(given, dict):
        raise InputError(f"A message must be a dict with a role and content, not {type(message).__name__}.")
    time = [given.pop(name) for name in _TIME_FIELDS if name in given] or [now()]
    remarks = {"cut_off": True} if given.pop("cut_off", None) else {}
    try:
        reading = CHAT.read(given)
        # No request could be prepared from a history that held it.
        if sum(map(len, reading.texts)) + sum(map(len, reading.results)) > MOST_CHARACTERS:
            raise InputError(f"it holds more than {MOST_CHARACTERS:,} characters of text")
    except InputError as error:
        raise InputError(f"The message cannot be stored: {error}.") from None
    if given.get("content") is None and not (given.keys() - {"name"}) & _CHAT_FIELDS - {"role", "content"}:
        raise InputError("The message cannot be stored: it has no content.")
    return Draft(given, {"time": _time_text(time[0]), **remarks}, part, key)


def decode(head: Head, row: Row) -> Stored:
    what = f"message {row.position}"
    message, details = head.decoded(row.body, dict, what), head.decoded(row.details, dict, what)
    try:
        CHAT.read(message)
    except InputError:
        raise StoreError(f"The {what} of {head.id!r} is damaged. Run `conversation-memory check`.") from None
    return Stored(row.position, row.part, message, details, row.redacted, wire_of(message, details))


def wire_of(message: Wire, details: Mapping[str, Any]) -> Wire:
    wire = {
        name: value
        for name, value in message.items()
        if name in _CHAT_FIELDS and (value or name == "content") and name != "name"
    }
    if name := chat_name(message.get("name") or ""):
        wire["name"] = name
    if day := _DATE.match(str(details.get("time"))):
        wire["time"] = day[0]
    return wire


def chat_name(name: str) -> str:
    """Many providers take only letters, digits, "_" and "-" in a name."""
    letters = re.sub(r"(?<=[A-Za-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", name))
    return re.sub(r"[^\w-]+", "_", unicodedata.normalize("NFC", letters)).strip("_")[:_LONGEST_NAME]


def undated(wires: Iterable[Wire]) -> list[Wire]:
    return [{name: value for name, value in wire.items() if name != "time"} for wire in wires]


def entries_of(stored: Iterable[Stored]) -> list[Entry]:
    """The interview, then its follow-ups."""
    entries, turn = [], 0
    for item in sorted(stored, key=lambda item: item.part != "main"):
        turn += opens_turn(item.message["role"], turn)
        time, follow_up = item.details.get("time"), item.part != "main"
        message, cut_off = plain(item.message), bool(item.details.get("cut_off"))
        entries.append(Entry(item.position, turn, message, time, follow_up, item.redacted, cut_off))
    return entries


def _time_text(time: object) -> str | None:
    if isinstance(time, datetime | date):
        return time.isoformat()
    if isinstance(time, str | None):
        return time or None
    raise InputError("A message's time must be a datetime, a string such as 2026-03-01T09:30:00Z, or None.")
