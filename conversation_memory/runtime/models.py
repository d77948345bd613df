"""Models as the engine uses them: to condense, and to name the server whose limits are learned."""

import sys
from typing import TYPE_CHECKING

from ..formats.base import Body, Wire, plain
from ..formats.chat import CHAT
from ..formats.condenser import whole_text
from .flow import Model
from .request import Condenser

if TYPE_CHECKING:
    from ..llm.client import ChatClient


def chat_client_of(model: object) -> "ChatClient | None":
    """The ChatClient that `model` is, or is a method of. Asking does not import httpx."""
    module = sys.modules.get("conversation_memory.llm.client")
    owner = getattr(model, "__self__", model)
    client: ChatClient | None = owner if module and isinstance(owner, module.ChatClient) else None
    return client


def condenser_for(model: Model, call: Body | None = None) -> Condenser:
    """`call` holds the settings that one call adds to a ChatClient's own."""
    client = chat_client_of(model)
    if client is None:
        return Condenser(model, id(model))
    settings = {"model": client.model, **client.params, **(call or {})}

    def condense(messages: list[Wire]) -> str:
        reply = client._reply(CHAT.condenser_body(settings, client.base_url, plain(messages)))
        return whole_text([reply.text], cut_off=reply.finish_reason in ("length", "content_filter"))

    return Condenser(condense, (client.base_url, settings["model"]))
