"""How a reply's usage reaches memory from a `ChatClient`, whose calls return only text."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

# Takes the messages that were sent, and the reply's usage. The engine sets it while it calls a model.
Listener = Callable[[list[Any], object], None]
LISTENER: ContextVar[Listener | None] = ContextVar("conversation_memory_listener", default=None)
