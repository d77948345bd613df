"""Anthropic Messages, where tool results travel in user messages."""

from collections.abc import Callable
from typing import Any

from ..core.analysis import Role
from ..errors import InputError
from .base import (
    FRAMING,
    Body,
    Reading,
    ToolOutput,
    Wire,
    WireFormat,
    as_json,
    by_program,
    column,
    cut_field,
    dig,
    listed,
    parts_in,
    parts_of,
    text_in,
    tool_call,
)
from .condenser import SHORT_REPLY, carried, reasoned_limit, reasons, whole_text
from .media import LARGE_IMAGE_TOKENS, ImagePrice
from .tools import LOADED_TOOL_TOKENS

_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant", "system": "system"}
_MARKABLE = ("text", "image", "document", "search_result", "tool_use", "tool_result")


class AnthropicFormat(WireFormat):
    """Messages made of blocks, with the system prompt beside them."""

    path = "/messages"
    system_field = "system"
    schema_fields = ("tools", "output_config", "output_format")
    reply_limit_fields = ("max_tokens",)
    held_fields = ("thread", "compaction")
    unseen_fields = ("mcp_servers", "container", "context_management")
    binds_thinking = True
    image_price = ImagePrice(LARGE_IMAGE_TOKENS)

    def read(self, message: Wire) -> Reading:
        role = message.get("role")
        if not isinstance(role, str) or role not in _ROLES:
            raise InputError(f"its role must be one of {', '.join(_ROLES)}")
        reading, said = self.reading(_ROLES[role]), []
        for block in parts_of(message.get("content")):
            if block.get("type") == "text":
                said.append(text_in(block))
            else:
                _read_block(block, reading, role)
        reading.texts += said
        if role != "system":
            reading.set_speech(said)
        elif message.get("clear_at") == "next_user_message":
            reading.role = "tool"  # an instruction for one turn leaves with that turn
        return reading

    def cut_results(self, message: Wire, cut: Callable[[str], str]) -> Wire:
        blocks = [_map_text(block, cut) if _is_result(block) else block for block in message["content"]]
        return {**message, "content": blocks}

    def cut_arguments(self, message: Wire, cut: Callable[[str], str]) -> Wire:
        blocks = [
            cut_field(one, "input", cut) if one.get("type") == "tool_use" else one
            for one in message["content"]
        ]
        return {**message, "content": blocks}

    def condenser_body(self, body: Body, endpoint: str, messages: list[Wire]) -> Wire:
        system = "\n\n".join(message["content"] for message in messages if message["role"] == "system")
        return {
            **carried(body),
            **({"system": system} if system else {}),
            "messages": [message for message in messages if message["role"] != "system"],
            "max_tokens": reasoned_limit(body.get("max_tokens")) if reasons(body) else SHORT_REPLY,
        }

    def condenser_text(self, reply: object) -> str:
        texts = [
            dig(block, "text") for block in listed(dig(reply, "content")) if dig(block, "type") == "text"
        ]
        whole = dig(reply, "stop_reason") in (None, "end_turn", "stop_sequence")
        return whole_text(texts, cut_off=not whole)

    def needed(self, messages: list[Any]) -> set[int]:
        needed, newest_turn = set[int](), True
        compacted = "compaction" in column(parts_in(messages), "type")
        for index in reversed(range(len(messages))):
            if not (newest_turn or compacted):
                break
            message = messages[index]
            blocks = listed(dig(message, "content"))
            if compacted and self.hides_earlier(message):
                return needed | {index}
            if newest_turn and any(map(by_program, blocks)):
                needed.update(range(index, min(index + 3, len(messages))))  # call, result, and how it went on
            if newest_turn and dig(message, "role") == "user":
                newest_turn = dig(blocks, 0, "type") == "tool_result"
        return needed

    def hides_earlier(self, message: Wire) -> bool:
        """A compaction that failed has no content, and the server passes over it."""
        blocks = listed(dig(message, "content"))
        return any(dig(block, "type") == "compaction" and dig(block, "content") for block in blocks)

    def open_with(self, message: Wire, text: str) -> Wire:
        """Always as a block of its own, so that a cache breakpoint can stand at its end."""
        blocks = parts_of(message.get("content"))
        first = next((at for at, block in enumerate(blocks) if not _must_lead(block)), len(blocks))
        return {**message, "content": [*blocks[:first], {"type": "text", "text": text}, *blocks[first:]]}

    def can_mark(self, message: Wire, part: Wire) -> bool:
        return part.get("type") in _MARKABLE and part.get("text") != "" and not message.get("clear_at")

    def without_thinking(self, message: Wire) -> Wire | None:
        content = message.get("content")
        if message.get("role") != "assistant" or not isinstance(content, list):
            return message
        kept = [block for block in content if block.get("type") not in ("thinking", "redacted_thinking")]
        return message if len(kept) == len(content) else {**message, "content": kept} if kept else None

    def order(self, messages: list[Wire], origins: list[int]) -> list[int] | None:
        """A system message must follow a user message. One whose turn has left waits for the next."""
        order: list[int] = []
        waiting: list[int] = []
        for at, message in enumerate(messages):
            follows = bool(order) and origins[order[-1]] == origins[at] - 1
            if message["role"] == "system" and origins[at] > 0 and not follows:
                waiting.append(at)
                continue
            if message["role"] == "assistant" and order and messages[order[-1]]["role"] != "assistant":
                order += waiting
                waiting = []
            order.append(at)
        order += waiting
        return None if order == sorted(order) else order


def _read_block(block: Wire, reading: Reading, role: str) -> None:
    kind = block.get("type")
    if str(kind).endswith("tool_result"):
        content = block.get("content")
        failed = block.get("is_error") or dig(content, "error_code") or dig(content, "return_code")
        reading.outputs.append(ToolOutput.of(block.get("tool_use_id"), content, failed))
    if kind == "thinking":
        reading.add_reasoning(text_in(block, "thinking"), block.get("signature"))
    elif kind == "redacted_thinking":
        reading.add_reasoning("", block.get("data"))
    elif kind in ("tool_use", "server_tool_use", "mcp_tool_use"):
        reading.calls_tools = True
        reading.calls.append(tool_call(block.get("id"), block.get("name"), block.get("input")))
        reading.texts.append(as_json([block.get("id"), block.get("name"), block.get("input")]))
    elif kind == "tool_result" and role == "user":
        reading.role = "tool"
        reading.texts.append(str(block.get("tool_use_id")))
        reading.extra_tokens += FRAMING
        _read_attached(_map_text(block, _collecting(reading.results)).get("content"), reading)
    else:
        _read_attached([_map_text(block, _collecting(reading.texts))], reading)


def _read_attached(blocks: Any, reading: Reading) -> None:
    """Count what is left of blocks whose text has been taken out."""
    for block in parts_of(blocks):
        source = block.get("source")
        if isinstance(source, dict) and source.get("type") in ("text", "content"):
            reading.texts += [text for text in map(block.get, ("title", "context")) if isinstance(text, str)]
            _read_attached(source.get("content"), reading)
        elif block.get("type") in ("image", "document", "container_upload"):
            reading.add_media(block)
            reading.guessed = True
        elif block.get("type") != "text":
            reading.add_structure(block)
            loaded = [block, *listed(dig(block, "content", "tool_references"))]
            reading.extra_tokens += LOADED_TOOL_TOKENS * column(loaded, "type").count("tool_reference")


def _map_text(block: Any, change: Callable[[str], str]) -> Any:
    """The block with all the plain text in it, at any depth, passed through `change`."""
    if isinstance(block, str):
        return change(block)
    if isinstance(block, list):
        return [_map_text(item, change) if isinstance(item, dict) else item for item in block]
    if not isinstance(block, dict):
        return block
    match block.get("type"):
        case "text":
            names = ["text", "data"]  # a text block, or a document's source
        case "tool_result" | "search_result" | "content":
            names = ["content"]
        case "document":
            names = ["source"]
        case _:
            names = []
    return block | {name: _map_text(block[name], change) for name in names if name in block}


def _collecting(texts: list[str]) -> Callable[[str], str]:
    def take(text: str) -> str:
        texts.append(text)
        return ""

    return take


def _is_result(block: Wire) -> bool:
    return block.get("type") == "tool_result"


def _must_lead(block: Wire) -> bool:
    return block.get("type") in ("tool_result", "compaction", "thinking", "redacted_thinking")


ANTHROPIC = AnthropicFormat()
