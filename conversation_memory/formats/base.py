"""What the runtime needs from a wire format."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain, compress, pairwise, repeat
from operator import is_
from typing import Any, NamedTuple

from ..core.analysis import Role
from ..core.analysis import ToolCall as ToolCall
from ..core.rendering import JOINER
from ..errors import InputError
from ..text.reasoning import without_reasoning
from .condenser import flattened
from .media import IMAGE_TOKENS, ImagePrice, kind_of, text_of_file, tokens_of
from .tools import BINARY, output_texts

Wire = dict[str, Any]
Body = Mapping[str, Any]

FRAMING = 4  # per message: three tokens of markup, and the role
MARKERS = ("cache_control", "prompt_cache_breakpoint")  # Anthropic's cache breakpoints, and OpenAI's

_USUAL_PRICE = ImagePrice()
_ONLY_STRINGS = frozenset({str})
_SEALED_FIELD = re.compile(r"encrypted|signature|fingerprint")
_SEALED_CHARACTERS_PER_TOKEN = 5  # base64 of ordinary text
_BLOCK_ENDS = tuple(".!?:。！？")


def tool_call(id: object, name: object, arguments: object) -> ToolCall:
    written = arguments if isinstance(arguments, str) else "" if arguments is None else as_json(arguments)
    return ToolCall(str(id or ""), str(name or ""), written)


def cut_field(holder: Any, name: str | int, cut: Callable[[str], str]) -> Any:
    """A copy with the arguments in that field passed through `cut`. An object stays an object."""
    if not isinstance(arguments := dig(holder, name), str | dict):
        return holder
    written, copy = tool_call("", "", arguments).arguments, holder.copy()
    if (shorter := cut(written)) != written:
        copy[name] = shorter if isinstance(arguments, str) else json.loads(shorter)
    return copy


class ToolOutput(NamedTuple):
    """What one call returned, as text alone."""

    call_id: str
    text: str
    failed: bool

    @classmethod
    def of(cls, call_id: object, content: object, failed: object = False) -> "ToolOutput":
        return cls(str(call_id or ""), "\n".join(output_texts(content)), bool(failed))


@dataclass(slots=True)
class Reading:
    """One message, taken apart.

    `texts` and `results` are counted. `speech`, `calls` and `outputs` may be remembered.
    """

    role: Role
    speech: str = ""
    texts: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)  # tool output, which may be cut
    calls: list[ToolCall] = field(default_factory=list)
    outputs: list[ToolOutput] = field(default_factory=list)
    extra_tokens: int = 0  # framing and media
    name: str | None = None
    time: str | None = None
    calls_tools: bool = False
    leads_on: bool = False
    guessed: bool = False  # part of its size is a guess, so reported usage says nothing about our counter
    image_price: ImagePrice = _USUAL_PRICE

    def add_media(self, part: Wire) -> bool:
        """Price the part, if it is media."""
        if (text := text_of_file(part)) is not None:
            self.texts.append(text)
        elif kind := kind_of(part):
            self.extra_tokens += tokens_of(part, kind, self.image_price)
        else:
            return False
        self.guessed = True
        return True

    def set_speech(self, blocks: list[str]) -> None:
        """A model's text blocks are one text, which Anthropic splits in mid-sentence at each citation."""
        if self.role != "assistant":
            self.speech = "\n\n".join(blocks)
            return
        blocks = list(filter(None, blocks))
        pieces = blocks[:1]
        for last, block in pairwise(blocks):
            seam = last[-1] + block[0]
            ended = last.endswith(_BLOCK_ENDS) and not (block[0].isspace() or block[0].islower())
            pieces += ["\n\n", block] if ended or (seam.isascii() and seam.isalnum()) else [block]
        self.speech = without_reasoning("".join(pieces))

    def add_reasoning(self, shown: str, sealed: object) -> None:
        """The model reads the encrypted original, of which `shown` is a copy or a summary."""
        self.texts.append(shown)
        if isinstance(sealed, str):
            self.extra_tokens += max(0, len(sealed) - len(shown)) // _SEALED_CHARACTERS_PER_TOKEN

    def add_structure(self, value: object) -> None:
        """Count anything as its JSON, but never base64 as text."""
        self.texts.append(as_json(self._without_binary(value, "")))

    def _without_binary(self, value: object, name: str) -> object:
        if isinstance(value, dict):
            return {
                key: self._without_binary(item, str(key)) for key, item in value.items() if key not in MARKERS
            }
        if isinstance(value, list):
            return [self._without_binary(item, name) for item in value]
        if isinstance(value, str) and _SEALED_FIELD.search(name):
            self.extra_tokens += len(value) // _SEALED_CHARACTERS_PER_TOKEN
        elif isinstance(value, str) and BINARY.match(value):
            self.extra_tokens += IMAGE_TOKENS
        else:
            return value
        self.guessed = True
        return ""


class WireFormat(ABC):
    """One provider's JSON: where a request keeps its parts, and how its messages are read and changed.

    No method changes the message that it is given, and unknown fields survive all of them.
    """

    path: str  # under a base URL that ends in /v1
    field = "messages"
    system_field: str | None = None
    schema_fields: tuple[str, ...]
    reply_limit_fields: tuple[str, ...]
    held_fields: tuple[str, ...] = ()  # the server holds the history, or will store what it is sent
    unseen_fields: tuple[str, ...] = ()  # the server adds to the prompt
    text_part_type = "text"
    binds_thinking = False  # whether to expect such reasoning, whatever the messages hold
    demands_thinking = True  # whether the model may refuse a running turn that has lost its own
    image_price = _USUAL_PRICE

    @abstractmethod
    def read(self, message: Wire) -> Reading:
        """Raises InputError, without the message's text, if it is malformed."""

    @abstractmethod
    def cut_results(self, message: Wire, cut: Callable[[str], str]) -> Wire:
        """The message with each of its `results` passed through `cut`."""

    @abstractmethod
    def cut_arguments(self, message: Wire, cut: Callable[[str], str]) -> Wire:
        """The message with the arguments of each call that the caller ran passed through `cut`, in order."""

    @abstractmethod
    def condenser_body(self, body: Body, endpoint: str, messages: list[Wire]) -> Wire:
        """A request to the model that `body` names, from the condenser's chat messages."""

    @abstractmethod
    def condenser_text(self, reply: object) -> str:
        """The text of its reply, as JSON or an SDK's object. Raises ProviderError if it was cut off."""

    def reading(self, role: Role) -> Reading:
        return Reading(role, extra_tokens=FRAMING, image_price=self.image_price)

    def messages(self, body: Body) -> list[Any] | None:
        """The history, or None if it is not ours to cut."""
        history, held = body.get(self.field), any(map(flattened(body).get, self.held_fields))
        if held or (not history and not isinstance(history, list)):
            return None
        return message_list(history)

    def body(self, body: Body, messages: list[Wire]) -> Wire:
        """The body to send, with the prepared messages in place of the caller's."""
        return {**body, self.field: messages}

    def instructions(self, body: Body) -> tuple[str, ...]:
        """Those that travel beside the messages."""
        if not self.system_field or not (system := plain(body.get(self.system_field))):
            return ()
        texts = [dig(block, "text") for block in system] if isinstance(system, list) else [system]
        if not all(isinstance(text, str) for text in texts):
            raise InputError(f"{self.system_field} must be text.")
        return tuple(filter(None, texts))

    def needed(self, messages: list[Any]) -> set[int]:
        """What must stay whole, pinned or not.

        That is the provider's newest summary, which is all that is left of what came before it, and the
        newest turn's calls by a program that the model wrote: a program cannot read around a cut.
        """
        return set()

    def hides_earlier(self, message: Wire) -> bool:
        """Whether it holds a summary of the provider's, ahead of which the server reads nothing."""
        return False

    def open_with(self, message: Wire, text: str) -> Wire:
        """The message with `text` ahead of its own content."""
        content = message.get("content")
        if isinstance(content, list):
            return {**message, "content": [{"type": self.text_part_type, "text": text}, *content]}
        return {**message, "content": text + JOINER + content if content else text}

    def can_join(self, message: Wire) -> bool:
        """Whether this user message may become part of the next one."""
        return True

    def holds_thinking(self, messages: list[Wire]) -> bool:
        """Whether to look for reasoning that is bound to the prefix it was produced under."""
        return self.binds_thinking

    def can_mark(self, message: Wire, part: Wire) -> bool:
        """Whether this part of the message may carry a cache breakpoint."""
        return part.get("type") == self.text_part_type and bool(part.get("text"))

    def without_thinking(self, message: Wire) -> Wire | None:
        """The message less any reasoning that is bound to the prefix it was produced under.

        It is the same object if it holds none, and None if it holds nothing else.
        """
        return message

    def order(self, messages: list[Wire], origins: list[int]) -> list[int] | None:
        """Positions in `messages` in the order to send them, if what was evicted left them in a bad one."""
        return None


def message_list(messages: object) -> list[Any]:
    if isinstance(messages, list):
        return messages
    if isinstance(messages, str | bytes | Mapping) or not isinstance(messages, Iterable):
        raise InputError(f"messages must be a list of chat messages, not {type(messages).__name__}.")
    return list(messages)


def dig(value: Any, *path: str | int) -> Any:
    """The value at the end of a path of fields and indexes, in JSON or an SDK's object, or None."""
    for step in path:
        if isinstance(step, int):
            value = value[step] if isinstance(value, list) and len(value) > step else None
        else:
            value = value.get(step) if isinstance(value, Mapping) else getattr(value, step, None)
    return value


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def by_program(call: object) -> bool:
    return dig(call, "caller", "type") not in (None, "direct")


def parts_of(content: object) -> list[Wire]:
    """Content as a list of parts, a string being one text part."""
    if content is None or isinstance(content, str):
        return [{"type": "text", "text": content}] if content else []
    if not isinstance(content, list) or not all(isinstance(part, dict) for part in content):
        raise InputError("its content must be a string, a list of content parts, or None")
    return content


def text_in(part: Wire, name: str = "text") -> str:
    if not isinstance(text := part.get(name), str):
        raise InputError(f'a part of its content needs a string in "{name}"')
    return text


def records(values: Iterable[Any]) -> list[Wire]:
    """The fields of those that are mappings or objects, in no order.

    This and `column` run over a whole history on every call, so they loop in C.
    """
    values = list(values)
    kinds = set(map(type, values))
    if kinds <= {dict}:
        return values
    found: list[Wire] = []
    for kind in kinds:
        same = compress(values, map(is_, map(type, values), repeat(kind)))
        if issubclass(kind, Mapping):
            found += same if kind is dict else map(dict, same)
        else:
            fields: Iterable[Any] = map(getattr, same, repeat("__dict__"), repeat(None))
            found += filter(dict.__instancecheck__, fields)
    return found


def column(values: list[Any], name: str) -> list[Any]:
    """That field of each, in no order."""
    try:
        return list(map(dict.get, values, repeat(name)))
    except TypeError:
        return column(records(values), name)


def parts_in(messages: list[Any]) -> list[Wire]:
    """The parts of all those whose content is a list, in no order."""
    return records(chain.from_iterable(filter(list.__instancecheck__, column(messages, "content"))))


def holds_parts(messages: list[Any]) -> bool:
    try:
        return list in map(type, map(dict.get, messages, repeat("content")))
    except TypeError:
        return holds_parts(records(messages))


def plain(value: Any, depth: int = 0) -> Any:
    """A private copy as JSON-like data. SDK objects become what their SDK would send."""
    if type(value) is dict and _ONLY_STRINGS.issuperset(map(type, value.values())):
        return value.copy()  # nearly every message, on every call
    if value is None or isinstance(value, str | int | float):
        return value
    if depth > 64:
        raise InputError("A message is nested more than 64 levels deep.")
    if isinstance(value, Mapping):
        return {key: item if type(item) is str else plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, depth + 1) for item in value]
    if hasattr(value, "model_dump"):
        hidden = getattr(value, "__api_exclude__", None)
        return value.model_dump(
            mode="json", by_alias=True, exclude_unset=True, exclude=hidden, warnings=False
        )
    return value


def as_json(value: object) -> str:
    """How schemas and unknown structures are counted."""
    return json.dumps(value, ensure_ascii=False, default=_jsonable)


def _jsonable(value: Any) -> object:
    if isinstance(value, type) and hasattr(value, "model_json_schema"):
        return value.model_json_schema()
    return copied if (copied := plain(value)) is not value else str(value)
