"""What the runtime needs from a wire format."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..core.message import Role
from ..core.rendering import JOINER
from ..errors import InputError

Wire = dict[str, Any]

# Media is priced by kind, at the high end of what providers charge for one item.
IMAGE_TOKENS = 1600
SMALL_IMAGE_TOKENS = 85
AUDIO_TOKENS = 1000
FILE_TOKENS = 3000

_ONLY_STRINGS = frozenset({str})
_REASONING = re.compile(r"\A\s*<think(?:ing)?>.*?(?:</think(?:ing)?>\s*|\Z)", re.DOTALL)


@dataclass(slots=True)
class Reading:
    """One message, taken apart. `texts` and `results` are counted; only `speech` is remembered."""

    role: Role
    speech: str = ""
    texts: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)  # tool output, which may be cut
    extra_tokens: int = 0  # framing and media
    name: str | None = None
    time: str | None = None
    calls_tools: bool = False
    leads_on: bool = False


class Dialect(ABC):
    """No method changes the message that it is given, and unknown fields survive all of them."""

    text_part_type = "text"

    @abstractmethod
    def read(self, message: Wire) -> Reading:
        """Raises InputError, without the message's text, if it is malformed."""

    @abstractmethod
    def cut_results(self, message: Wire, cut: Callable[[str], str]) -> Wire:
        """The message with each of its `results` passed through `cut`."""

    def open_with(self, message: Wire, text: str) -> Wire:
        """The message with `text` ahead of its own content."""
        content = message.get("content")
        if isinstance(content, list):
            return {**message, "content": [{"type": self.text_part_type, "text": text}, *content]}
        return {**message, "content": text + JOINER + content if content else text}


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


def without_reasoning(text: str) -> str:
    """Local models put their reasoning at the head of the reply's text. It is not speech."""
    return _REASONING.sub("", text)


def _jsonable(value: Any) -> object:
    if isinstance(value, type) and hasattr(value, "model_json_schema"):
        return value.model_json_schema()
    return copied if (copied := plain(value)) is not value else str(value)
