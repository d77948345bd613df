"""Puts memory in front of any function that takes chat messages."""

import inspect
from collections.abc import Callable
from typing import Any

from ..errors import InputError
from ..formats import format_of
from ..formats.base import WireFormat, message_list
from ..formats.responses import RESPONSES
from .engine import Engine
from .flow import Call, Flow
from .models import chat_client_of, condenser_for
from .request import PER_CALL_OPTIONS, request_for


class WrappedFunction:
    """A function of chat messages, and how to find them among its arguments."""

    def __init__(self, engine: Engine, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise InputError(
                "wrap takes a function of chat messages. For an SDK client, use "
                "conversation_memory_adapters.openai.wrap."
            )
        self._engine, self._function = engine, function
        # An option that the function names itself is the function's.
        self._options = [name for name in PER_CALL_OPTIONS if name not in _parameters(function)]
        self._client = chat_client_of(function)

    def call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Flow[Any]:
        options = {name: kwargs.pop(name) for name in self._options if name in kwargs}
        name = "messages" if "messages" in kwargs else "input" if "input" in kwargs and not args else None
        if not name and not args:
            raise InputError("Pass the messages as messages=, or as the first positional argument.")
        params = kwargs
        # Any other function may do more than call a model, so it is never used as the condenser.
        if client := self._client:
            params = {"model": client.model, **client.params, **kwargs}
            options.update(endpoint=client.base_url, condenser=condenser_for(client, kwargs))
        else:
            options.update(endpoint=f"function {id(self._function)}")

        wire_format: WireFormat
        if name == "input":
            wire_format, body = RESPONSES, params
        else:
            history = message_list(kwargs[name] if name else args[0])
            wire_format = format_of(history, params)
            body = {**params, wire_format.field: history}

        def send(messages: Any) -> Any:
            if name:
                return self._function(*args, **{**kwargs, name: messages})
            return self._function(messages, *args[1:], **kwargs)

        field, request = wire_format.field, request_for(wire_format, body, **options)
        if request is None:
            return (yield Call(lambda: send(body[field])))
        return (yield from self._engine.call(request, lambda sent: send(wire_format.body(body, sent)[field])))


def _parameters(function: Callable[..., Any]) -> set[str]:
    try:
        return set(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        return set()
