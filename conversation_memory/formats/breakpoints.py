"""The caller's cache breakpoints.

Callers move them every turn, often turning a string into a text part to carry one, so neither is part of a
message's identity. A breakpoint whose message is evicted moves to what stands in for it, and one stands ahead
of recall and context, which will be gone from the next turn's prefix.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from .base import MARKERS, Wire, WireFormat, dig, parts_in

MOST_BREAKPOINTS = 4

_SEARCHED_AT_ONCE = 128
_LOOKED_BACK = 8
_TEXT_PARTS = ("text", "input_text")


@dataclass(frozen=True)
class Marks:
    """What `unmarked` took out of a request."""

    originals: dict[int, Any] = field(default_factory=dict, repr=False)  # the caller's messages, by index
    markers: dict[int, Wire] = field(default_factory=dict)  # each marked message's first, as {field: value}
    elsewhere: int = 0  # breakpoints in the system prompt and tools
    automatic: Wire | None = None  # the request's own marker, which the server puts on the last block


def unmarked(messages: list[Any], body: Any) -> tuple[list[Any], Marks]:
    """Messages to recognise the conversation by. Malformed ones are left for the format to refuse."""
    originals, markers, bare = {}, {}, messages.copy()
    for start in range(0, len(messages), _SEARCHED_AT_ONCE):
        batch = messages[start : start + _SEARCHED_AT_ONCE]
        parts = parts_in(batch)
        names = set(chain.from_iterable(parts))
        if "content" in names:
            names.update(*parts_in(parts))
        if names.isdisjoint(MARKERS):
            continue
        for index, message in enumerate(batch, start):
            if type(message) is dict and (marker := _first_marker(message.get("content"))):
                originals[index], markers[index] = message, marker
                # Unmarked, it will most likely be written as its speaker's earlier messages are.
                earlier = bare[max(0, index - _LOOKED_BACK) : index]
                peers = [dig(peer, "content") for peer in earlier if dig(peer, "role") == message.get("role")]
                as_parts = any(
                    isinstance(content, list) and _as_text(content) is not content for content in peers
                )
                content = _without_markers(message["content"])
                bare[index] = {**message, "content": content if as_parts else _as_text(content)}
    automatic = body.get("cache_control")
    return bare, Marks(
        originals,
        markers,
        sum(len(list(_markers_in(body.get(name)))) for name in ("system", "tools")),
        {"cache_control": automatic} if isinstance(automatic, dict) else None,
    )


def canonical(message: Wire) -> Wire:
    """The message as the provider's cache and its check of thinking blocks see it."""
    if not isinstance(content := dig(message, "content"), list):
        return message
    return {**message, "content": _as_text(_without_markers(content))}


def _as_text(parts: list[Any]) -> Any:
    part = parts[0] if len(parts) == 1 else None
    plain = type(part) is dict and len(part) == 2 and part.get("type") in _TEXT_PARTS
    return parts[0]["text"] if plain and type(parts[0].get("text")) is str else parts


def keep_working(
    format: WireFormat, marks: Marks, messages: list[Wire], origins: list[int], fleeting: int | None
) -> set[int]:
    """Moves breakpoints within `messages`, our own copies, and returns the positions that it changed.

    `origins` holds each message's index in the caller's list, and `fleeting` is the position of a message
    that is opened for this turn alone.
    """
    changed: set[int | None] = set()
    for index, marker in marks.markers.items():
        at = bisect_left(origins, index)
        if at < len(origins) and origins[at] != index:
            changed.add(_mark(format, messages, range(at, len(messages)), marker, last=False))
    if fleeting:
        changed |= _mark_ahead(format, marks, messages, fleeting)
    return {at for at in changed if at is not None}


def _mark_ahead(format: WireFormat, marks: Marks, messages: list[Wire], fleeting: int) -> set[int | None]:
    found = [(at, *pair) for at, wire in enumerate(messages) for pair in _markers_in(wire.get("content"))]
    behind = [entry for entry in found if entry[0] >= fleeting]
    spare = len(found) + marks.elsewhere + bool(marks.automatic) < MOST_BREAKPOINTS
    marker = {behind[0][2]: behind[0][1][behind[0][2]]} if behind else marks.automatic
    if marker is None or not (spare or behind):
        return set()
    marked = _mark(format, messages, range(fleeting - 1, -1, -1), marker, last=True)
    if marked is None or spare:
        return {marked}
    at, part, name = behind[0]
    del part[name]
    return {marked, at}


def _mark(
    format: WireFormat, messages: list[Wire], positions: range, marker: Wire, *, last: bool
) -> int | None:
    """Marks the nearest part that can take it, unless a breakpoint is there or nearer already."""
    for at in positions:
        content = messages[at].get("content")
        parts = [{"type": format.text_part_type, "text": content}] if isinstance(content, str) else content
        if not isinstance(parts, list):
            continue
        for part in reversed(parts) if last else parts:
            if _first_marker([part]):
                return None
            if isinstance(part, dict) and format.can_mark(messages[at], part):
                part.update(marker)
                messages[at]["content"] = parts
                return at
    return None


def _markers_in(parts: object, nested: bool = False) -> Iterator[tuple[Wire, str]]:
    for part in parts if isinstance(parts, list | tuple) else ():
        if isinstance(part, dict):
            if not nested:
                yield from _markers_in(part.get("content"), True)
            yield from ((part, name) for name in MARKERS if part.get(name))


def _first_marker(parts: object) -> Wire | None:
    return next(({name: found[name]} for found, name in _markers_in(parts)), None)


def _without_markers(parts: list[Any], nested: bool = False) -> list[Any]:
    bare = []
    for part in parts:
        if isinstance(part, dict):
            part = {name: value for name, value in part.items() if name not in MARKERS}
            if not nested and isinstance(part.get("content"), list):
                part["content"] = _without_markers(part["content"], True)
        bare.append(part)
    return bare
