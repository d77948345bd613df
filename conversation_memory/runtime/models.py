"""Models as the engine uses them: to condense, and to name the server whose limits are learned."""

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from ..core.condensing import without_last_line
from ..errors import ProviderError
from .flow import Model
from .request import Condenser

if TYPE_CHECKING:
    from ..llm.client import ChatClient

LONGEST_REASONED_REPLY = 2048  # tokens, for a condenser whose reasoning counts towards the limit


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


def condenser_params(base_url: str, callers: Mapping[str, Any]) -> dict[str, Any]:
    """Servers disagree on the name of the output limit, and OpenAI's newer models refuse a temperature."""
    host = urlsplit(base_url).hostname or ""
    if callers.get("max_completion_tokens") or host.endswith(("openai.com", "azure.com")):
        return {} if callers.get("max_tokens") else {"max_completion_tokens": LONGEST_REASONED_REPLY}
    return {"max_tokens": 256, "temperature": 0}


def whole_text(text: str | None, finish_reason: str | None) -> str:
    if finish_reason == "length" and (whole_lines := without_last_line(text or "")):
        return whole_lines
    if finish_reason in ("length", "content_filter"):
        raise ProviderError("The condenser's reply was cut off.")
    return text or ""
