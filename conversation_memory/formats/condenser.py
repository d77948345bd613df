"""What the condenser's requests and replies have in common, in any format."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from ..core.condensing import without_last_line
from ..errors import ProviderError

LONGEST_REASONED_REPLY = 2048  # tokens, for a condenser whose reasoning counts towards the limit


def model_of(body: Mapping[str, Any]) -> dict[str, Any]:
    return {"model": body["model"]} if body.get("model") else {}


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


def whole_texts(texts: list[Any], finish_reason: str | None) -> str:
    if not all(isinstance(text, str | None) for text in texts):
        raise ProviderError("The condenser's reply is not text.")
    return whole_text("".join(filter(None, texts)), finish_reason)
