"""Rows as values, and the JSON in them."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from ..errors import InputError, StoreError

Kind = Literal["conversation", "journal"]
Part = Literal["main", "follow-up", "sticky"]

REDACTED = "[redacted]"
_LONGEST_ID = 200


@dataclass(frozen=True)
class Head:
    """A row of `cm_conversations`, as stored."""

    uid: str
    id: str
    kind: str
    system: str = field(repr=False)
    metadata: str = field(repr=False)
    created: str
    updated: str
    ended: str | None = None
    length: int = 0
    turns: int = 0
    follow_ups: int = 0
    revision: int = 0
    last_hash: str = ""
    key_id: str = ""
    seal: str = ""

    @property
    def system_prompt(self) -> str | None:
        return self.decoded(self.system, str | None, "system prompt")  # type: ignore[no-any-return]

    @property
    def data(self) -> dict[str, Any]:
        return self.decoded(self.metadata, dict, "metadata")  # type: ignore[no-any-return]

    def decoded(self, text: str, kind: Any, what: str) -> Any:
        try:
            if isinstance(value := json.loads(text), kind):
                return value
        except (ValueError, TypeError, RecursionError):
            pass
        raise StoreError(f"The {what} of {self.id!r} is damaged. Run `conversation-memory check`.")


@dataclass(frozen=True)
class Row:
    """A row of `cm_messages`, as stored."""

    conversation: str
    position: int  # counted from 1
    part: str
    body: str = field(repr=False)
    details: str = field(repr=False)
    stored: str
    request: str | None = None
    redacted: bool = False
    hash: str = ""


@dataclass(frozen=True)
class Draft:
    """A message to store. `details` holds what is no part of a chat message, such as its time."""

    message: dict[str, Any] = field(repr=False)
    details: dict[str, Any] = field(repr=False)
    part: Part = "main"
    key: str | None = field(default=None, repr=False)
    redacted: bool = False


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def encoded(value: object, what: str) -> str:
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except (TypeError, ValueError, RecursionError):
        raise InputError(f"{what} must be JSON data: strings, numbers, lists and dicts.") from None
    return text.encode("utf-8", "backslashreplace").decode()  # a lone surrogate becomes its JSON escape


def is_id(name: str) -> bool:
    return bool(name.strip()) and len(name) <= _LONGEST_ID and name.isprintable()


def checked_id(name: object) -> str:
    if not isinstance(name, str) or not is_id(name):
        raise InputError(f"An id must be a string of 1 to {_LONGEST_ID} printable characters.")
    return name


def opens_turn(role: object, turns_before: int) -> bool:
    """As the core counts turns: at each user message, and at whatever is said first."""
    return role == "user" or (not turns_before and role not in ("system", "developer"))
