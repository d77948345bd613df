"""From a request body in any of the three wire formats to a `Request`, and back.

The SDK adapters, wrapped functions and the proxy all go through here.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from ..errors import InputError, ProviderError
from ..formats.anthropic import ANTHROPIC
from ..formats.base import Dialect, Wire, plain
from ..formats.breakpoints import unmarked
from ..formats.chat import CHAT
from ..formats.replies import dig
from ..formats.responses import RESPONSES
from .models import LONGEST_REASONED_REPLY, condenser_params, whole_text
from .request import CHAT_REPLY_LIMITS, CHAT_SCHEMAS, Request, check_pins, message_list

Body = Mapping[str, Any]

_OWN_TOOLS = (None, "function", "custom", "namespace")
_ANTHROPIC_BLOCKS = ("tool_use", "tool_result", "thinking", "redacted_thinking", "compaction")


class Format(ABC):
    path: str  # under a base URL that ends in /v1
    dialect: Dialect
    field = "messages"
    _system: str | None = None
    _schemas: tuple[str, ...]
    _reply_limits: tuple[str, ...]
    _held: tuple[str, ...] = ()  # the server holds the history, or will store what it is sent
    _unseen: tuple[str, ...] = ()  # the server adds to the prompt

    def request(self, body: Body, **fields: Any) -> Request | None:
        """`fields` are those of `Request`. None means that the body must go out as it came."""
        if not body.get(self.field) and not isinstance(body.get(self.field), list):
            check_passing(fields)
            return None
        messages = self._messages(body[self.field])
        if any(map(body.get, self._held)) or dig(messages[-1:], 0, "type") == "compaction_trigger":
            check_passing(fields)
            return None
        bare, marks = unmarked(messages, body)
        fields["pin"] = check_pins(fields.get("pin"), len(messages)) | self._needed(bare)
        model, limits = body.get("model"), map(body.get, self._reply_limits)
        tools = body.get("tools") if isinstance(body.get("tools"), list | tuple) else None
        return Request(
            bare,
            self.dialect,
            system=self._instructions(body),
            schemas=tuple(filter(None, map(body.get, self._schemas))),
            model=model if isinstance(model, str) else None,
            reply_tokens=next((limit for limit in limits if isinstance(limit, int)), 0),
            marks=marks,
            server_adds=any(map(body.get, self._unseen))
            or any(dig(tool, "type") not in _OWN_TOOLS for tool in tools or ()),
            **fields,
        )

    def body(self, body: Body, messages: list[Wire]) -> dict[str, Any]:
        """The body to send, with the prepared messages in place of the caller's."""
        return {**body, self.field: messages}

    @abstractmethod
    def condenser_body(self, body: Body, endpoint: str, messages: list[Wire]) -> dict[str, Any]:
        """A request to the model that `body` names, from the condenser's chat messages."""

    @abstractmethod
    def condenser_text(self, reply: object) -> str:
        """The text of its reply, as JSON or an SDK's object. Raises ProviderError if it was cut off."""

    def _messages(self, value: object) -> list[Any]:
        return message_list(value)

    def _needed(self, messages: list[Any]) -> set[int]:
        """What must stay whole, pinned or not.

        That is the provider's newest summary, which is all that is left of what came before it, and the
        newest turn's calls by a program that the model wrote: a program cannot read around a cut.
        """
        return set()

    def _instructions(self, body: Body) -> tuple[str, ...]:
        system = plain(body.get(self._system) or "") if self._system else ""
        texts = [dig(block, "text") for block in system] if isinstance(system, list) else [system]
        if not all(isinstance(text, str) for text in texts):
            raise InputError(f"{self._system} must be text.")
        return tuple(filter(None, texts))


class _Chat(Format):
    path, dialect = "/chat/completions", CHAT
    _schemas, _reply_limits = CHAT_SCHEMAS, CHAT_REPLY_LIMITS
    _unseen = ("web_search_options", "plugins", "data_sources")

    def condenser_body(self, body: Body, endpoint: str, messages: list[Wire]) -> dict[str, Any]:
        return {**_model(body), "messages": messages, **condenser_params(endpoint, body)}

    def condenser_text(self, reply: object) -> str:
        choice = dig(reply, "choices", 0)
        return _whole([dig(choice, "message", "content")], dig(choice, "finish_reason"))


class _Responses(Format):
    """Memory goes in `input`, because replies carry `instructions` back to the caller."""

    path, dialect, field = "/responses", RESPONSES, "input"
    _system, _reply_limits = "instructions", ("max_output_tokens",)
    _schemas = ("tools", "text", "text_format")
    _held = ("previous_response_id", "conversation")
    _unseen = ("prompt",)

    def body(self, body: Body, messages: list[Wire]) -> dict[str, Any]:
        return {**body, "input": messages[0]["content"] if isinstance(body["input"], str) else messages}

    def condenser_body(self, body: Body, endpoint: str, messages: list[Wire]) -> dict[str, Any]:
        params = condenser_params(endpoint, {"max_completion_tokens": body.get("reasoning")})
        limit = params.pop("max_tokens", None) or params.pop("max_completion_tokens")
        return {
            **_model(body),
            "input": as_items(messages),
            "max_output_tokens": limit,
            "store": False,
            **params,
        }

    def condenser_text(self, reply: object) -> str:
        parts = [part for item in _listed(dig(reply, "output")) for part in _listed(dig(item, "content"))]
        texts = [dig(part, "text") for part in parts if dig(part, "type") == "output_text"]
        return _whole(texts, None if dig(reply, "status") in (None, "completed") else "length")

    def _messages(self, value: object) -> list[Any]:
        return [{"role": "user", "content": value}] if isinstance(value, str) else message_list(value)

    def _needed(self, messages: list[Any]) -> set[int]:
        kinds = [item.get("type") if type(item) is dict else dig(item, "type") for item in reversed(messages)]
        needed = {len(messages) - 1 - kinds.index("compaction")} if "compaction" in kinds else set()
        for index in reversed(range(len(messages))):
            if dig(messages[index], "role") == "user":
                break
            if _by_program(messages[index]):
                needed |= {index, min(index + 1, len(messages) - 1)}
        return needed


class _Anthropic(Format):
    path, dialect = "/messages", ANTHROPIC
    _system, _reply_limits = "system", ("max_tokens",)
    _schemas = ("tools", "output_config", "output_format")
    _held = ("thread", "compaction")
    _unseen = ("mcp_servers", "container")

    def condenser_body(self, body: Body, endpoint: str, messages: list[Wire]) -> dict[str, Any]:
        system = "\n\n".join(message["content"] for message in messages if message["role"] == "system")
        return {
            **_model(body),
            **({"system": system} if system else {}),
            "messages": [message for message in messages if message["role"] != "system"],
            # Claude's newer models think unasked. Others get the short leash that a small model needs.
            "max_tokens": LONGEST_REASONED_REPLY if "claude" in str(body.get("model")).lower() else 256,
        }

    def condenser_text(self, reply: object) -> str:
        texts = [
            dig(block, "text") for block in _listed(dig(reply, "content")) if dig(block, "type") == "text"
        ]
        whole = dig(reply, "stop_reason") in (None, "end_turn", "stop_sequence")
        return _whole(texts, None if whole else "length")

    def _needed(self, messages: list[Any]) -> set[int]:
        needed, newest_turn = set[int](), True
        for index in reversed(range(len(messages))):
            message = messages[index]
            blocks = _listed(message.get("content") if type(message) is dict else None)
            if blocks and dig(blocks[0], "type") == "compaction":
                return needed | {index}
            if newest_turn and any(map(_by_program, blocks)):
                needed.update(range(index, min(index + 3, len(messages))))  # call, result, and how it went on
            if newest_turn and dig(message, "role") == "user":
                newest_turn = dig(blocks, 0, "type") == "tool_result"
        return needed


FORMATS: tuple[Format, ...] = (_Chat(), _Responses(), _Anthropic())
CHAT_FORMAT, RESPONSES_FORMAT, ANTHROPIC_FORMAT = FORMATS


def as_items(messages: list[Wire]) -> list[Any]:
    """Chat messages as Responses input. OpenAI does without the type, but llama.cpp does not."""
    return [{"type": "message", **message} for message in messages]


def check_passing(options: Body) -> None:
    """For a request that goes out as it came, because its history is not ours to cut."""
    if options.get("context"):
        raise InputError("context cannot be used when the server holds the history: it would be kept there.")


def format_of(messages: list[Any], params: Body | None = None) -> Format:
    """For callers who do not say. Plain text reads the same in every format."""
    for message in messages:
        if type(message) is dict and len(message) == 2 and type(message.get("content")) is str:
            continue
        content = _listed(dig(message, "content"))
        kinds = [dig(part, "type") for part in content]
        if any(kind in _ANTHROPIC_BLOCKS for kind in kinds) or any(dig(part, "source") for part in content):
            return ANTHROPIC_FORMAT
        is_item = dig(message, "role") is None and (
            dig(message, "call_id") or dig(message, "type") == "reasoning"
        )
        if is_item or "input_text" in kinds or "output_text" in kinds:
            return RESPONSES_FORMAT
    system = (params or {}).get("system")
    return (
        ANTHROPIC_FORMAT
        if system and isinstance(system, str | list) and params and "max_tokens" in params
        else CHAT_FORMAT
    )


def _by_program(call: object) -> bool:
    return dig(call, "caller", "type") not in (None, "direct")


def _model(body: Body) -> dict[str, Any]:
    return {"model": body["model"]} if body.get("model") else {}


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _whole(texts: list[Any], finish_reason: str | None) -> str:
    if not all(isinstance(text, str | None) for text in texts):
        raise ProviderError("The condenser's reply is not text.")
    return whole_text("".join(filter(None, texts)), finish_reason)
