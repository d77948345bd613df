"""Models as the engine uses them: to condense, and to name the server whose limits are learned."""

import sys
from typing import TYPE_CHECKING, Any

from ..formats.condenser import condenser_params, whole_text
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


def condenser_for(model: Model) -> Condenser:
    client = chat_client_of(model)
    if client is None:
        return Condenser(model, id(model))

    def condense(messages: list[dict[str, Any]]) -> str:
        reply = client._reply(messages, condenser_params(client.base_url, client.params))
        return whole_text(reply.text, reply.finish_reason)

    return Condenser(condense, (client.base_url, client.model))
