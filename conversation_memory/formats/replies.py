"""What a reply or a stream event says about its request, in any format, as JSON or as an SDK's object."""

from .base import dig

_CACHED = (
    ("prompt_tokens_details", "cached_tokens"),
    ("input_tokens_details", "cached_tokens"),
    ("input_token_details", "cache_read"),
    ("prompt_cache_hit_tokens",),
    ("cache_read_input_tokens",),
    ("cache_read_tokens",),
    ("cached_tokens",),
)
_LAST_EVENTS = ("message_stop", "response.completed", "response.incomplete", "response.failed")
_ANTHROPIC_CACHE = ("cache_read_input_tokens", "cache_creation_input_tokens")


def prompt_tokens(reply: object) -> int | None:
    """The provider's count of the whole prompt, cached or not."""
    if (usage := _usage(reply)) is None:
        return None
    if type(tokens := dig(usage, "prompt_tokens")) is int:
        return tokens
    counts = [dig(usage, name) for name in ("input_tokens", *_ANTHROPIC_CACHE)]
    return sum(count for count in counts if type(count) is int) if type(counts[0]) is int else None


def failure(event: object) -> str | None:
    """The code and message of an error that arrived under status 200."""
    error = (
        dig(event, "error") or dig(event, "response", "error") or (dig(event, "type") == "error" and event)
    )
    return f"{dig(error, 'code')} {dig(error, 'type')} {dig(error, 'message')}" if error else None


def ends_stream(event: object) -> bool:
    """Whether the event says how the reply ended, well or badly."""
    finished = dig(event, "choices", 0, "finish_reason") or dig(event, "type") in _LAST_EVENTS
    return bool(finished or failure(event))


def cached_tokens(reply: object) -> int:
    """Those that most servers include in `prompt_tokens`, but some do not."""
    usage = _usage(reply)
    counts = [dig(usage, *place) for place in _CACHED] + [dig(reply, "timings", "cache_n")]
    return max((count for count in counts if type(count) is int), default=0)


def _usage(reply: object) -> object:
    return dig(reply, "usage") or dig(reply, "response", "usage") or dig(reply, "message", "usage")
