"""OpenAI Responses, whose `input` is a list of items: messages, reasoning, calls and their outputs."""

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
    parts_of,
    text_in,
    tool_call,
)
from .condenser import carried, chat_limits, reasoned_limit, whole_text

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
}
_TEXT_PARTS = ("input_text", "output_text", "text")
_IN_EFFECT = ("additional_tools", "configuration_update")  # until changed, so they are never evicted
_ASIDES = ("current_time_reminder", "reasoning_deadline")  # may stand between a round's outputs
_OWN_CALLS = {"function_call": "arguments", "custom_tool_call": "input"}
_OUTPUT_FIELDS = ("output", "result")
_OUTPUT_TEXTS = ("text", "stdout", "stderr")
_ARGUMENT_FIELDS = ("arguments", "input", "action", "actions", "operation", "code", "queries")
_OUTCOME_FIELDS = ("output", "outputs", "result", "results", "error")
_BOOKKEEPING = ("id", "type", "status")


class ResponsesFormat(WireFormat):
    """A list of items. Memory goes in `input`, because replies carry `instructions` back to the caller."""

    path = "/responses"
    field = "input"
    system_field = "instructions"
    schema_fields = ("tools", "text", "text_format")
    reply_limit_fields = ("max_output_tokens",)
    held_fields = ("previous_response_id", "conversation")
    unseen_fields = ("prompt", "context_management")
    text_part_type = "input_text"

    def read(self, message: Wire) -> Reading:
        kind = message.get("type") or (
            "message" if "role" in message else "id" in message and "item_reference"
        )
        if not kind or not isinstance(kind, str):
            raise InputError("it needs a role, or a type that is a string")
        if kind == "message":
            return _read_message(message, self)
        if kind.endswith(("_output", "_response")):
            return _read_output(message, self.reading("tool"))
        # Every other item, known or not, stays with the item after it.
        reading = Reading(_role_of(kind, message), extra_tokens=FRAMING, leads_on=True)
        reading.calls_tools = "call_id" in message or kind.endswith(("_request", "_reference"))
        if kind.endswith("_call") or "call_id" in message:
            arguments = next(filter(None, map(message.get, _ARGUMENT_FIELDS)), None)
            name = message.get("name") or kind.removesuffix("_call")
            reading.calls.append(tool_call(_call_id(message), name, arguments))
            if (output := _output_of(message)).text:  # a tool that the server ran
                reading.outputs.append(output)
        if kind == "reasoning":
            shown = [
                part.get("text") for name in ("summary", "content") for part in parts_of(message.get(name))
            ]
            sealed = message.get("encrypted_content")
            reading.add_reasoning("\n".join(text for text in shown if isinstance(text, str)), sealed)
            reading.guessed = not sealed
        elif kind in _OWN_CALLS:
            values = (message.get(name) for name in ("name", "arguments", "input", "call_id"))
            reading.texts += [
                value if isinstance(value, str) else as_json(value) for value in values if value
            ]
        else:
            reading.add_structure(_without(message, _BOOKKEEPING))
            reading.guessed = True
        return reading

    def cut_results(self, message: Wire, cut: Callable[[str], str]) -> Wire:
        return {
            name: _cut(value, cut) if name in _OUTPUT_FIELDS else value for name, value in message.items()
        }

    def cut_arguments(self, message: Wire, cut: Callable[[str], str]) -> Wire:
        return cut_field(message, _OWN_CALLS.get(message.get("type", ""), ""), cut)  # type: ignore[no-any-return]

    def body(self, body: Body, messages: list[Wire]) -> Wire:
        return {**body, "input": messages[0]["content"] if isinstance(body["input"], str) else messages}

    def condenser_body(self, body: Body, endpoint: str, messages: list[Wire]) -> Wire:
        limits = chat_limits(body, endpoint)
        return {
            **carried(body),
            # OpenAI does without the type, but llama.cpp does not.
            "input": [{"type": "message", **message} for message in messages],
            **({"temperature": 0} if "temperature" in limits else {}),
            "max_output_tokens": limits.get("max_tokens") or reasoned_limit(body.get("max_output_tokens")),
            "store": False,
        }

    def condenser_text(self, reply: object) -> str:
        parts = [part for item in listed(dig(reply, "output")) for part in listed(dig(item, "content"))]
        texts = [dig(part, "text") for part in parts if dig(part, "type") == "output_text"]
        return whole_text(texts, cut_off=dig(reply, "status") not in (None, "completed"))

    def messages(self, body: Body) -> list[Any] | None:
        if isinstance(text := body.get("input"), str) and text:
            body = {**body, "input": [{"role": "user", "content": text}]}
        items = super().messages(body)
        return None if items and dig(items[-1], "type") == "compaction_trigger" else items

    def needed(self, messages: list[Any]) -> set[int]:
        needed = set[int]()
        if "compaction" in column(messages, "type"):
            needed.add(
                next(at for at in reversed(range(len(messages))) if dig(messages[at], "type") == "compaction")
            )
        for index in reversed(range(len(messages))):
            if dig(messages[index], "role") == "user":
                break
            if by_program(messages[index]):
                needed |= {index, min(index + 1, len(messages) - 1)}
        return needed

    def open_with(self, message: Wire, text: str) -> Wire:
        if message.get("role") != "user":
            raise InputError("context travels with the newest user message, and input holds none.")
        return super().open_with(message, text)

    def can_mark(self, message: Wire, part: Wire) -> bool:
        return message.get("role") in ("user", "system", "developer") and super().can_mark(message, part)


def _call_id(item: Wire) -> object:
    return item.get("call_id") or item.get("id")


def _output_of(item: Wire) -> ToolOutput:
    exits = [dig(part, "outcome") for part in listed(item.get("output"))]
    failed = (
        item.get("error")
        or item.get("status") == "failed"
        or any(dig(end, "exit_code") or dig(end, "type") == "timeout" for end in exits)
    )
    return ToolOutput.of(_call_id(item), [item.get(name) for name in _OUTCOME_FIELDS], failed)


def _role_of(kind: str, item: Wire) -> Role:
    if kind in _IN_EFFECT:
        return "system"
    # A call that a running program makes opens no round: it is invalid without the program.
    by_program = isinstance(caller := item.get("caller"), dict) and caller.get("type") == "program"
    return "tool" if by_program or kind in _ASIDES else "assistant"


def _read_message(message: Wire, format: WireFormat) -> Reading:
    role = message.get("role")
    if not isinstance(role, str) or role not in _ROLES:
        raise InputError(f"its role must be one of {', '.join(_ROLES)}")
    reading, said = format.reading(_ROLES[role]), []
    for part in parts_of(message.get("content")):
        if part.get("type") in _TEXT_PARTS:
            said.append(text_in(part))
        elif part.get("type") == "refusal" and role == "assistant":
            said.append(text_in(part, "refusal"))
        elif not reading.add_media(part):
            reading.add_structure(part)
    reading.texts += said
    if reading.role != "system":
        reading.set_speech(said)
    if role == "assistant":
        reading.leads_on = message.get("phase") == "commentary"
    return reading


def _read_output(item: Wire, reading: Reading) -> Reading:
    if item["type"].endswith("_output"):
        reading.outputs.append(_output_of(item))

    def take(text: str) -> str:
        reading.results.append(text)
        return ""

    for name, value in _without(item, _BOOKKEEPING).items():
        if name in _OUTPUT_FIELDS:
            value = _cut(value, take)
        for piece in value if isinstance(value, list) else [value]:
            if isinstance(piece, str):
                reading.texts.append(piece)
            elif not isinstance(piece, dict) or not (
                piece.get("type") in _TEXT_PARTS or reading.add_media(piece)
            ):
                reading.add_structure(piece)
    return reading


def _cut(output: Any, cut: Callable[[str], str]) -> Any:
    if isinstance(output, list):
        return [_cut_part(part, cut) if isinstance(part, dict) else part for part in output]
    return cut(output) if isinstance(output, str) else output


def _cut_part(part: Wire, cut: Callable[[str], str]) -> Wire:
    return part | {name: cut(part[name]) for name in _OUTPUT_TEXTS if isinstance(part.get(name), str)}


def _without(item: Wire, names: tuple[str, ...]) -> Wire:
    return {name: value for name, value in item.items() if name not in names and value is not None}


RESPONSES = ResponsesFormat()
