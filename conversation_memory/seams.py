"""All that an adapter needs from the engine. Adapters import nothing else that is private.

An adapter describes a call with `request_for`, in a `WireFormat`, and has the engine `exchange` it, under
the sync or the async driver. A framework's messages get a subclass of the nearest format.
"""

from .extras import needs_extra
from .formats import ANTHROPIC, CHAT, RESPONSES
from .formats.base import (
    Reading,
    ToolCall,
    ToolOutput,
    Wire,
    WireFormat,
    as_json,
    cut_field,
    dig,
    parts_of,
    tool_call,
)
from .formats.chat import ChatFormat
from .formats.condenser import carried, flattened, reasoned_limit, whole_text
from .formats.media import MEASURES
from .formats.responses import ResponsesFormat
from .memory import engine_for
from .runtime.condenser import REPLY_TIMEOUT
from .runtime.engine import Engine
from .runtime.exchange import Exchange, Observe
from .runtime.flow import Call, Flow, arun, run
from .runtime.options import OPTIONS_KEY, split_options
from .runtime.request import PER_CALL_OPTIONS, Condenser, Prepared, Request, check_pins, request_for

__all__ = [
    "ANTHROPIC", "CHAT", "MEASURES", "OPTIONS_KEY", "PER_CALL_OPTIONS", "REPLY_TIMEOUT", "RESPONSES", "Call",
    "ChatFormat", "Condenser", "Engine", "Exchange", "Flow", "Observe", "Prepared", "Reading", "Request",
    "ResponsesFormat", "ToolCall", "ToolOutput", "Wire", "WireFormat", "arun", "as_json", "carried",
    "check_pins", "cut_field", "dig", "engine_for", "flattened", "needs_extra", "parts_of", "reasoned_limit",
    "request_for", "run", "split_options", "tool_call", "whole_text",
]  # fmt: skip
