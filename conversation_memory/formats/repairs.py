"""Changes to outgoing messages that keep them acceptable to a provider, once others have been left out."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from ..core.rendering import JOINER
from .base import Wire, WireFormat, dig, listed, plain
from .media import kind_of, payload_of

# A citation names its source by counting such blocks through the whole request.
_CITED = {"document_index": "document", "search_result_index": "search_result"}
_ATTACHMENT_FIELDS = ("content", "output")


def attachments(message: Wire) -> Iterator[Wire]:
    """The media that a user or a tool sent in this message."""
    if message.get("role") in (None, "user", "tool"):
        yield from filter(kind_of, _blocks(message))


def leave_out_media(
    messages: list[Wire], fixed: Callable[[int], bool], most_images: int, most_bytes: int, text_type: str
) -> list[int]:
    """Puts a marker in place of the oldest media, in our own copies. Returns the position of each."""
    found = [(at, part) for at, message in enumerate(messages) for part in attachments(message)]
    images = sum(kind_of(part) == "image" for _, part in found)
    size = sum(len(payload_of(part)) for _, part in found)
    positions = []
    for at, part in found:
        kind = kind_of(part)
        if not fixed(at) and (size > most_bytes or (kind == "image" and images > most_images)):
            images, size = images - (kind == "image"), size - len(payload_of(part))
            part.clear()
            part.update(type=text_type, text=f"[{kind} left out]")
            positions.append(at)
    return positions


def renumber_citations(history: list[Any], messages: list[Wire], origins: list[int]) -> set[int]:
    """Drops the citations of sources that are gone, in our own copies. Returns the positions changed."""
    citing = [
        (at, block)
        for at, message in enumerate(messages)
        for block in listed(message.get("content"))
        if listed(dig(block, "citations"))
    ]
    changed, sent = set(), dict(zip(origins, messages, strict=True))
    for name, kind in _CITED.items():
        if not any(
            name in citation
            for _, block in citing
            for citation in block["citations"]
            if isinstance(citation, dict)
        ):
            continue
        kept: list[bool] = []
        for index, message in enumerate(history):
            had = 0 if dig(message, "role") == "assistant" else _count(plain(message), kind)
            has = _count(sent.get(index, {}), kind) if had else 0
            kept += [False] * (had - has) + [True] * has
        numbers = {old: new for new, old in enumerate(at for at, stays in enumerate(kept) if stays)}
        for at, block in citing:
            citations = [
                {**citation, name: numbers[old]} if type(old) is int else citation
                for citation in block["citations"]
                if type(old := dig(citation, name)) is not int or old in numbers
            ]
            if citations != block["citations"]:
                block["citations"] = citations
                changed.add(at)
    for _, block in citing:
        if not block["citations"]:
            del block["citations"]
    return changed


def joined(format: WireFormat, first: Wire, second: Wire) -> Wire:
    """Two user messages as one. If their speakers differ, each is named in the text."""
    if first.get("name") != second.get("name"):
        first, second = (
            format.open_with({**wire, "name": None}, f"{wire.get('name') or 'User'}:")
            for wire in (first, second)
        )
        del second["name"]
    contents = [first.get("content") or "", second.get("content") or ""]
    if all(isinstance(content, str) for content in contents):
        return {**second, "content": JOINER.join(contents)}
    parts = ([{"type": format.text_part_type, "text": c}] if isinstance(c, str) else c for c in contents if c)
    return {**second, "content": list(chain.from_iterable(parts))}


def _count(message: Wire, kind: str) -> int:
    return sum(block.get("type") == kind for block in _blocks(message))


def _blocks(message: Wire) -> Iterator[Wire]:
    """Its parts, and those within its tool results."""
    for name in _ATTACHMENT_FIELDS:
        for part in listed(message.get(name)):
            if isinstance(part, dict):
                yield from _blocks(part) if part.get("type") == "tool_result" else [part]
