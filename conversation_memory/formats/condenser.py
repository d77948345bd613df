"""What the condenser's requests and replies have in common, in any format.

The condenser reads old text that anyone may have written, so it must be able to do nothing but answer. Its
request is therefore built from a list of what it may take from the caller's, and a setting that is not listed
never reaches it. Headers are how a gateway is addressed and paid, under any name, so they count as routing.
"""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from ..core.pointing import UnusableReplyError
from ..errors import ProviderError

SHORT_REPLY = 1024  # tokens: twice what a full reply takes, and a leash for a small model
REASONED_REPLY = 4096  # at least, where reasoning counts towards the limit
_LONGEST_REPLY = 8192

_CARRIED = {
    "the model": "model models fallbacks preset inference_profile betas keep_alive",
    "its effort": "reasoning reasoning_effort effort thinking think enable_thinking thinking_config "
    "thinking_level disable_reasoning",
    "where it goes": "provider route gateway service_tier speed inference_geo storage_routing "
    "base_url api_base api_version custom_llm_provider aws_region_name vertex_project vertex_location "
    "extra_query params",
    "whose it is": "api_key organization project workspace_id user_profile_id billing_policy access_programs "
    "user safety_identifier metadata request_metadata labels tags",
    "what is kept": "store store_messages zdr data_collection no-log cache cache_salt prompt_cache_key "
    "prompt_cache_retention",
    "what screens it": "moderation guardrails guardrail_config safety_settings model_armor_config "
    "safe_prompt",
}
_NAMES = frozenset(" ".join(_CARRIED.values()).split())
_MORE_SETTINGS = ("extra_body", "extra_args", "model_kwargs")  # how SDKs pass on what they do not know
_HEADERS = ("extra_headers", "headers")
_CARRIED_WITHIN = {
    "output_config": {"effort"},
    "prompt_cache_options": {"mode", "ttl"},
    "options": {"num_ctx"},  # with another, Ollama would load the model again
}
_HOLDERS = (*_MORE_SETTINGS, "chat_template_kwargs", "providerOptions", "additional_model_request_fields")
# pydantic-ai puts the provider's name in front.
_PROVIDER = re.compile(
    r"\A(?:openai|anthropic|google(?:_cloud)?|openrouter|bedrock|groq|xai|mistral|cerebras)_"
)
_ONE_CALLS_HEADER = re.compile(
    r"x-stainless-.*|(x-)?idempotency-key|x-(client-)?request-id|accept", re.IGNORECASE
)
_OPENAI_REASONER = re.compile(r"\b(?:o\d|gpt-(?:[5-9]|\d\d(?!-turbo)))\b")
_REASONER = re.compile(
    r"claude|gpt-oss|\br1\b|qwq|qwen-?[3-9]|reason|think|magistral|minimax|kimi|glm-?[4-9]|grok-[3-9]|"
    r"gemini-(?:2\.5|[3-9])|deepseek-v[4-9]"
)
_ASKS_FOR_REASONING = re.compile(r"reason|think")


def carried(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The caller's settings that also hold for the condenser: its model, privacy and routing."""
    found = ((name, _carried(_PROVIDER.sub("", name), value)) for name, value in settings.items())
    return {name: value for name, value in found if value is not None}


def _carried(name: str, value: object) -> object:
    if not isinstance(value, Mapping):
        if name == "model" and isinstance(value, str):
            return value.removesuffix(":online")  # OpenRouter's way to add web search
        return value if name in _NAMES else None
    if name in _HEADERS:
        return {header: text for header, text in value.items() if not _ONE_CALLS_HEADER.fullmatch(header)}
    if name in _HOLDERS:
        return carried(value) or None
    if name in _CARRIED_WITHIN:
        return {key: value[key] for key in value if key in _CARRIED_WITHIN[name]} or None
    # Thinking with a budget of its own could alone exceed the condenser's limit.
    return value if name in _NAMES and "budget_tokens" not in value else None


def flattened(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings as the server will see them, with those that an SDK only passes on among the rest."""
    flat = dict(settings)
    for name in _MORE_SETTINGS:
        if isinstance(more := settings.get(name), Mapping):
            flat |= flattened(more)
    return flat


def reasoned_limit(callers: object) -> int:
    """Room to reason as hard as the caller's settings ask, which the caller's own limit allows for."""
    return min(max(REASONED_REPLY, callers), _LONGEST_REPLY) if isinstance(callers, int) else REASONED_REPLY


def reasons(body: Mapping[str, Any]) -> bool:
    """Whether the model may reason before it answers, by its name or by the request."""
    template = body.get("chat_template_kwargs")
    settings = {**body, **template} if isinstance(template, Mapping) else body
    asked = any(_ASKS_FOR_REASONING.search(name) and value for name, value in settings.items())
    name = str(body.get("model")).lower()
    return asked or bool(_REASONER.search(name) or _OPENAI_REASONER.search(name))


def chat_limits(body: Mapping[str, Any], endpoint: str) -> dict[str, Any]:
    """Servers disagree on the name of the output limit, and reasoning models refuse a temperature."""
    openai = (urlsplit(endpoint).hostname or "").endswith(("openai.com", "azure.com"))
    if body.get("max_completion_tokens") or (
        not body.get("max_tokens") and (openai or _OPENAI_REASONER.search(str(body.get("model"))))
    ):
        return {"max_completion_tokens": reasoned_limit(body.get("max_completion_tokens"))}
    if not (openai or reasons(body)):
        return {"max_tokens": SHORT_REPLY, "temperature": 0}
    # Where the caller has not shown which name this server takes, only the condenser's time is limited.
    return {"max_tokens": reasoned_limit(body["max_tokens"])} if body.get("max_tokens") else {}


def whole_text(texts: list[Any], *, cut_off: bool) -> str:
    """A reply's text, if it is whole."""
    if not all(isinstance(text, str | None) for text in texts):
        raise ProviderError("The condenser's reply is not text.")
    if cut_off:
        raise UnusableReplyError("Its reply was cut off.")
    return "".join(filter(None, texts))
