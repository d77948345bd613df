"""One request as every way in hands it to the engine, and what comes back."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeVar

from ..core.analysis import Passage
from ..core.plan import Plan
from ..core.report import Reading, Report
from ..errors import InputError
from ..formats.base import Body, Wire, WireFormat, dig, holds_parts, message_list
from ..formats.breakpoints import Marks, unmarked
from ..formats.chat import CHAT
from ..formats.condenser import flattened
from ..formats.models import for_model
from ..formats.tools import as_shown
from .flow import Model
from .reader import Reader

T = TypeVar("T")

PER_CALL_OPTIONS = ("context", "pin", "budget")

_OWN_TOOLS = (None, "function", "custom", "namespace")


@dataclass(frozen=True)
class Condenser:
    """A model that chooses among the oldest notes. Failures are counted per `key`."""

    model: Model
    key: Hashable


class Remembered(NamedTuple):
    """Text that travels with the newest user message."""

    text: str
    account: Callable[[Report], Report]  # turns the engine's report into one that covers this text


class MemorySource(Protocol):
    """Remembered text that does not come from the request's own messages, such as a journal's rollups."""

    def remember(self, request: "Request", reader: Reader, budget: int, most: int) -> Remembered:
        """At most `most` tokens of text. It may block, and is asked for less if the request cannot fit."""


@dataclass(frozen=True)
class Request:
    """One call's messages, and all else that bears on what is sent."""

    messages: list[Any] = field(repr=False)
    format: WireFormat = CHAT
    system: tuple[str, ...] = field(default=(), repr=False)  # instructions that travel beside the messages
    schemas: tuple[object, ...] = field(default=(), repr=False)  # tools and output formats, to be counted
    context: str | None = field(default=None, repr=False)
    pin: Iterable[int] = ()
    budget: int | None = None
    model: str | None = None
    endpoint: str = ""  # with `model`, names the server whose limits are learned
    reply_tokens: int = 0
    scope: str = ""  # salts every cache key: nothing derived crosses from one scope to another
    condenser: Condenser | None = None  # what condenser="auto" means for this request
    marks: Marks = field(default_factory=Marks)  # cache breakpoints, which were taken out of `messages`
    source: MemorySource | None = None
    conversation_id: str | None = field(default=None, repr=False)  # of a named one, for its reports
    continues: bool = False  # it redeems a token that needs an earlier request's messages unchanged
    may_condense: bool = True  # False if something that a condenser would bypass may yet mask the messages
    chosen: tuple[Passage, ...] = ()  # what bears on the newest message, best first, as `reading` found
    reading: Reading | None = None
    server_adds: bool = False  # such as search results, so that its count of the prompt is not ours

    def needed(self, prepared: "Prepared") -> set[int]:
        """The indexes of the messages that must go out whole."""
        return {prepared._layout.head, len(self.messages) - 1, *self.pin}


@dataclass(frozen=True)
class Layout:
    """How the outgoing messages relate to the caller's, by index into the caller's list."""

    origins: list[int] = field(default_factory=list)  # of each outgoing message
    changed: frozenset[int] = frozenset()
    head: int = 0  # the newest user message
    plan: Plan = field(default_factory=Plan)  # for the inspector, which explains it

    def restored(self, originals: Sequence[T], sent: list[Wire], change: Callable[[T, Wire], T]) -> list[T]:
        """The outgoing list in a framework's own objects, which `change` copies where memory changed them."""
        pairs = zip(self.origins, sent, strict=True)
        return [change(originals[at], wire) if at in self.changed else originals[at] for at, wire in pairs]


@dataclass(frozen=True)
class Prepared:
    """`messages` is what to send. The caller's own list is its transcript, and is left as it was."""

    messages: list[Wire] = field(repr=False)
    report: Report
    _layout: Layout = field(default_factory=Layout, repr=False, compare=False)


def request_for(format: WireFormat, body: Body, **fields: Any) -> Request | None:
    """`fields` are those of `Request`. None means that the body must go out as it came."""
    if (messages := format.messages(body)) is not None:
        return request_of(format, messages, body, **fields)
    if fields.get("context"):
        raise InputError("context cannot be used when the server holds the history: it would be kept there.")
    return None


def chat_request(messages: object, params: Body, **fields: Any) -> Request:
    return request_of(CHAT, message_list(messages), params, **fields)


def request_of(format: WireFormat, messages: list[Any], params: Body, **fields: Any) -> Request:
    """A request for these messages, with the other parameters of its call."""
    if params.get("cache_control") or holds_parts(messages):
        messages, fields["marks"] = unmarked(messages, params)
    fields["pin"] = check_pins(fields.get("pin"), len(messages)) | format.needed(messages)
    model = params["model"] if isinstance(params.get("model"), str) else None
    limits = map(params.get, format.reply_limit_fields)
    schemas = {name: params.get(name) for name in (*format.schema_fields, "response_format")}
    settings = flattened(params)
    server_adds = any(map(settings.get, format.unseen_fields))
    if isinstance(tools := schemas["tools"], list | tuple):
        server_adds |= any(dig(tool, "type") not in _OWN_TOOLS for tool in tools)
        schemas["tools"] = list(filter(None, map(as_shown, tools)))
    return Request(
        messages,
        for_model(format, model),
        system=format.instructions(params),
        schemas=tuple(filter(None, schemas.values())),
        model=model,
        reply_tokens=next((limit for limit in limits if isinstance(limit, int)), 0),
        server_adds=server_adds,
        continues=bool(settings.get("fallback_credit_token") or dig(settings, "resumption", "token")),
        **fields,
    )


def check_budget(budget: object) -> int:
    if isinstance(budget, bool) or not isinstance(budget, int) or budget < 1:
        raise InputError("budget must be a positive whole number: the most prompt tokens in a request.")
    return budget


def check_pins(pin: object, length: int) -> frozenset[int]:
    """Indexes into the caller's list; negative ones count from its end."""
    if pin is None:
        return frozenset()
    pins = list(pin) if isinstance(pin, Iterable) else [None]
    if not all(type(index) is int and -length <= index < length for index in pins):
        raise InputError(f"pin must be a list of indexes into the {length} messages, such as pin=[1].")
    return frozenset(index % length for index in pins if index is not None)
