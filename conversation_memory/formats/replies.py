"""What a reply or a stream event says about its request, in any format, as JSON or as an SDK's object."""

from .base import dig, listed

_CACHED = (
    ("prompt_tokens_details", "cached_tokens"),
    ("input_tokens_details", "cached_tokens"),
    ("input_token_details", "cache_read"),
    ("prompt_cache_hit_tokens",),
    ("cache_read_input_tokens",),
    ("cache_read_tokens",),
    ("cached_tokens",),
)
_FIRST_EVENTS = ("message_start", "response.created")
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


class StreamProgress:
    """Follows a stream's events, to tell whether it has said how each of its replies ended, well or badly."""

    def __init__(self, *, begun: bool) -> None:
        """Unless `begun`, a stream in none of the formats that we know counts as whole."""
        self._begun, self._finished, self._over = {"0"} if begun else set(), set[str](), False

    @property
    def is_whole(self) -> bool:
        return self._over or self._begun <= self._finished

    def note(self, event: object) -> None:
        kind = dig(event, "type")
        self._over |= event == "[DONE]" or kind in _LAST_EVENTS or bool(failure(event))
        if kind in _FIRST_EVENTS:
            self._begun.add("0")
        for choice in listed(dig(event, "choices")):
            self._begun.add(index := str(dig(choice, "index") or 0))
            if dig(choice, "finish_reason"):
                self._finished.add(index)


def cached_tokens(reply: object) -> int:
    """Those that most servers include in `prompt_tokens`, but some do not."""
    usage = _usage(reply)
    counts = [dig(usage, *place) for place in _CACHED] + [dig(reply, "timings", "cache_n")]
    return max((count for count in counts if type(count) is int), default=0)


def _usage(reply: object) -> object:
    return dig(reply, "usage") or dig(reply, "response", "usage") or dig(reply, "message", "usage")
