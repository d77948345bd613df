"""What the condenser's requests and replies have in common, in any format.

The condenser sends a conversation's words again, so all that decides where a request goes, or how long it is
kept, must hold for it too. Nobody can list those settings. What is listed instead is what must be left out.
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

_LEFT_OUT = {
    "the prompt": "messages input prompt system instructions documents prediction image citations",
    "held history": r"previous_\w+_id conversation(_id)? thread compaction context_management resumption",
    "tools": r"tools tool_choice functions function_call parallel_tool_calls max_tool_calls native_tools "
    "web_search_options search_parameters plugins data_sources mcp_servers container",
    "the reply's shape": r"response_format response_model text text_format output_format json_schema grammar "
    r"guided_\w+ structured_outputs modalities audio echo continue_final_message add_generation_prompt",
    "streaming": r"stream stream_options include include_usage response_include background(_options)?",
    "sampling": r"temperature top_\w min_p typical_p n best_of seed stop stop_sequences logit_bias "
    r"(top_|prompt_)?logprobs \w+_penalty ignore_eos",
    "length": r"(max|min)_(completion_|output_|new_)?tokens n_predict task_budget",
    "this one call": "timeout cache_control fallback_credit_token diagnostics conversation_memory",
}
# pydantic-ai puts the provider's name in front.
_SETTING = re.compile(
    rf"(openai_|anthropic_|google_|openrouter_)?({'|'.join(' '.join(_LEFT_OUT.values()).split())})"
)
_HEADER = re.compile(r"x-stainless-.*|(x-)?idempotency-key|x-(client-)?request-id|accept", re.IGNORECASE)
_OPENAI_REASONER = re.compile(r"\b(?:o\d|gpt-(?:[5-9]|\d\d(?!-turbo)))\b")
_REASONER = re.compile(
    r"claude|gpt-oss|\br1\b|qwq|qwen-?[3-9]|reason|think|magistral|minimax|kimi|glm-?[4-9]|grok-[3-9]|"
    r"gemini-(?:2\.5|[3-9])|deepseek-v[4-9]"
)
_ASKS_FOR_REASONING = re.compile(r"reason|think")


def carried(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The caller's settings that also hold for the condenser."""
    kept = {}
    for name, value in settings.items():
        if _SETTING.fullmatch(name):
            continue
        if isinstance(value, Mapping):
            if name in ("extra_body", "extra_args"):
                value = carried(value)
            elif name in ("extra_headers", "headers"):
                value = {header: text for header, text in value.items() if not _HEADER.fullmatch(header)}
            elif name == "output_config":
                value = {"effort": value["effort"]} if "effort" in value else None
            elif "budget_tokens" in value:  # thinking that alone could exceed the condenser's limit
                value = None
            if value is None:
                continue
        kept[name] = value
    return kept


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
