"""Recognises a provider's complaint that the prompt was too long, and works out a size that will fit."""

import re
from dataclasses import dataclass

_SIGNALS = re.compile(
    r"context_length_exceeded|maximum context length|configured limit of [\d,]+ tokens|"
    r"exceeds the context window|exceed context limit|"
    r"prompt is too long|input token count.{0,40}exceeds|exceed_context_size_error|"
    r"exceeds the available context size|input is too long|reduce the length of the messages|"
    r"maximum prompt length|contextwindowexceeded"
)
_NUMBER = r"(\d[\d,]{0,11})"
_LIMIT = re.compile(
    rf"(?:maximum (?:context|prompt) length is|configured limit of|(?:tokens|\d) >|tokens allowed|n_ctx\W+|"
    rf"context size \(|model with) ?\(?{_NUMBER}"
)
_PROMPT_SIZES = [
    re.compile(pattern)
    for pattern in (
        rf"{_NUMBER} (?:in the messages|of text input)",
        rf"(?:resulted in|too long:|context limit:|token count \(|n_prompt_tokens\W+) ?{_NUMBER}",
        rf"(?:prompt|request) (?:contains|has) {_NUMBER}",
    )
]
_BLIND_SHRINK = 0.7
_HEADROOM = 0.85  # leaves room for a reply, and for text that counts worse than this did


@dataclass(frozen=True)
class Overflow:
    limit: int | None = None
    prompt_tokens: int | None = None  # by the provider's count

    def smaller_budget(self, sent: int, reply_tokens: int) -> int:
        """In our tokens, given that `sent` of them were refused."""
        if not self.limit:
            return int(sent * _BLIND_SHRINK)
        ours_per_theirs = min(1.0, sent / self.prompt_tokens) if self.prompt_tokens else 1.0
        room = max(self.limit - reply_tokens, self.limit // 4)
        fitting = int(room * ours_per_theirs * _HEADROOM)
        return fitting if fitting < sent * 0.9 else int(sent * _BLIND_SHRINK)


def overflow_in(body: str) -> Overflow | None:
    text = body[:4000].lower().replace("\\u003e", ">")  # as gateways written in Go escape it
    if not _SIGNALS.search(text):
        return None
    size = next(filter(None, (pattern.search(text) for pattern in _PROMPT_SIZES)), None)
    return Overflow(_number(_LIMIT.search(text)), _number(size))


def overflow_of(error: Exception) -> Overflow | None:
    """Reads our own errors and any SDK's. Rate limits also speak of tokens, and are no overflow."""
    if getattr(error, "status_code", None) in (401, 403, 429):
        return None
    return overflow_in(f"{type(error).__name__} {str(error)[:2000]} {getattr(error, 'body', '')}")


def _number(match: re.Match[str] | None) -> int | None:
    return int(match[1].replace(",", "")) if match else None
