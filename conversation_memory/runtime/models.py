"""Models as the engine uses them: to condense, and to name the server whose limits are learned."""

import inspect
import sys
from typing import TYPE_CHECKING

from ..errors import InputError
from ..formats.base import Body, Wire, plain
from ..formats.chat import CHAT
from ..formats.condenser import whole_text
from ..llm.usage import LISTENER
from .flow import Model
from .request import Condenser

if TYPE_CHECKING:
    from ..llm.client import ChatClient


def require_model(model: object) -> None:
    """None passes, since a model is optional wherever one is taken."""
    if model is not None and not callable(model):
        raise InputError("model must be a function from chat messages to text, such as a ChatClient.")


def chat_client_of(model: object) -> "ChatClient | None":
    """The ChatClient that `model` is, or is a method of. Asking does not import httpx."""
    module = sys.modules.get("conversation_memory.llm.client")
    owner = getattr(model, "__self__", model)
    client: ChatClient | None = owner if module and isinstance(owner, module.ChatClient) else None
    return client


def blocking(model: Model | None) -> Model | None:
    """None for an async model, which a blocking method cannot call."""
    forms = (model, type(model).__call__)
    is_async = any(inspect.iscoroutinefunction(one) or inspect.isasyncgenfunction(one) for one in forms)
    return None if is_async and not chat_client_of(model) else model


def condenser_for(model: Model, call: Body | None = None) -> Condenser:
    """`call` holds the settings that one call adds to a ChatClient's own."""
    client = chat_client_of(model)
    if client is None or _is_customised(client):
        return Condenser(model, id(model))
    settings = {"model": client.model, **client.params, **(call or {})}

    def condense(messages: list[Wire]) -> str:
        reply = client._reply(CHAT.condenser_body(settings, client.base_url, plain(messages)))
        if listener := LISTENER.get():
            listener(messages, reply.usage)
        return whole_text([reply.text], cut_off=reply.finish_reason in ("length", "content_filter"))

    return Condenser(condense, (client.base_url, settings["model"]))


def _is_customised(client: object) -> bool:
    """A caller's subclass may mask or route what it sends, and the condenser must not go around that."""
    methods = (getattr(type(client), name) for name in ("__call__", "acall", "stream", "astream"))
    return not all(one.__module__.startswith("conversation_memory.") for one in methods)
