"""Recognises a provider's complaint that a request was too large, and works out a size that will fit."""

import re
from dataclasses import dataclass

# Each server's words, in lower case. LIMIT stands for its limit, and SIZE for its count of the prompt.
# A complaint may match several rows, and the first that gives a number is believed.
WORDINGS = {
    "OpenAI, vLLM, DeepSeek, OpenRouter, xAI": [
        "context_length_exceeded",
        "maximum (?:context|prompt) length is LIMIT",
        "configured limit of LIMIT tokens",
        "exceeds the context window",
    ],
    "vLLM": [r"longer than the maximum model length(?: of LIMIT)?", r"context length is only LIMIT"],
    "Anthropic": [
        r"prompt is too long(?:: SIZE tokens > LIMIT)?",
        r"exceed context limit: SIZE \+ \d+ > LIMIT",
    ],
    "Gemini": [r"input token count (?:\(SIZE\) )?exceeds(?: the maximum number of tokens allowed \(?LIMIT)?"],
    "Mistral": ["model with LIMIT maximum context length"],
    "llama.cpp": [r"exceeds the available context size(?: \(LIMIT)?", r"exceed_context_size_error"],
    "Bedrock": ["input is too long"],
    "Groq": ["reduce the length of the messages"],
    "LiteLLM": ["contextwindowexceeded"],
    "Ollama": ["input length exceeds (?:the|maximum) context length"],
    "SGLang": [
        r"\(SIZE tokens\) exceeds the maximum allowed length \(LIMIT",
        r"\(SIZE tokens\) is longer than the model\W+s context length \(LIMIT",
    ],
    "LM Studio": ["context length of only LIMIT", "tokens to keep from the initial prompt is greater"],
    "TGI": [
        r"`inputs` tokens \+ `max_new_tokens` must be <= LIMIT(?:\. given: SIZE)?",
        r"`inputs` must have less than LIMIT tokens(?:\. given: SIZE)?",
    ],
    "GitHub Copilot": ["prompt token count of SIZE exceeds the limit of LIMIT", "max_prompt_tokens_exceeded"],
}
# Numbers that count only within a complaint.
_DETAILS = [
    r"n_ctx\W+LIMIT",
    "SIZE (?:in the messages|of text input)",
    r"(?:resulted in|n_prompt_tokens\W+) ?SIZE",
    "(?:prompt|request) (?:contains|has) SIZE",
]
# For a server that is not in the table: one sentence says that the prompt's tokens or length are too many.
_ABOUT_THE_PROMPT = re.compile(
    r"context (?:length|window|size|limit)|(?:prompt|input|message|conversation|sequence)s?\b"
    r".*\b(?:tokens?|length)\b|"
    r"\btokens?\b.*\b(?:prompt|input|request)|(?:prompt|input|conversation) (?:is )?too (?:long|large)"
)
_TOO_MUCH = re.compile(r"exceed|too (?:long|large|many|big)|(?:longer|larger|greater|more) than|overflow")
_SOMETHING_ELSE = re.compile(r"per min|per day|\btpm\b|rate.?limit|quota|credit|deadline|\[\d+\]|array")
_SENTENCE_END = re.compile(r"[.;] |\n|\", ?\"|', ?'")
_TOKENS = re.compile(r"\b\d[\d,]{2,11}\b")

_MOST_IMAGES = re.compile(
    r"(?:at most|up to|maximum of|more than) (\d+) image|(?:number of|too many) images\D{0,60}(\d+)?"
)
_TOO_MANY_BYTES = re.compile(
    r"request_too_large|(?:payload|entity|body) (?:is )?too large|payload size exceeds|"
    r"image.{0,40}exceeds? .{0,20}\d ?mb|maximum of \d+ pdf pages"
)
_BLIND_SHRINK = 0.7
HEADROOM = 0.85  # leaves room for a reply, and for text that counts worse than this did


def _compiled(wording: str) -> re.Pattern[str]:
    number = r"(?P<{}>\d[\d,]{{0,11}})"
    return re.compile(wording.replace("LIMIT", number.format("limit")).replace("SIZE", number.format("size")))


_WORDINGS = [_compiled(wording) for wordings in WORDINGS.values() for wording in wordings]
_NUMBERS = _WORDINGS + [_compiled(detail) for detail in _DETAILS]


@dataclass(frozen=True)
class Overflow:
    """Too many tokens."""

    limit: int | None = None
    prompt_tokens: int | None = None  # by the provider's count

    def smaller_budget(self, sent: int, reply_tokens: int) -> int:
        """In our tokens, given that `sent` of them were refused."""
        if not self.limit:
            return int(sent * _BLIND_SHRINK)
        ours_per_theirs = min(1.0, sent / self.prompt_tokens) if self.prompt_tokens else 1.0
        room = max(self.limit - reply_tokens, self.limit // 4)
        fitting = int(room * ours_per_theirs * HEADROOM)
        return fitting if fitting < sent * 0.9 else int(sent * _BLIND_SHRINK)


@dataclass(frozen=True)
class TooLarge:
    """Too many bytes, or more than so many images."""

    most_images: int | None = None


def overflow_in(body: str) -> Overflow | TooLarge | None:
    # Gateways written in Go escape these two.
    text = body[:4000].lower().replace("\\u003e", ">").replace("\\u003c", "<")
    if any(wording.search(text) for wording in _WORDINGS):
        return Overflow(_number("limit", text), _number("size", text))
    if images := _MOST_IMAGES.search(text):
        stated = images[1] or images[2]
        return TooLarge(int(stated[:9]) if stated else None)
    if _TOO_MANY_BYTES.search(text):
        return TooLarge()
    for sentence in _SENTENCE_END.split(text):
        if (
            _TOO_MUCH.search(sentence)
            and _ABOUT_THE_PROMPT.search(sentence)
            and not _SOMETHING_ELSE.search(sentence)
        ):
            # Of two figures the smaller is the limit, unless it is a status or the reply's allowance.
            figures = sorted(
                n for found in _TOKENS.findall(sentence) if (n := int(found.replace(",", ""))) >= 1000
            )
            return Overflow(*figures) if len(figures) == 2 and "max_" not in sentence else Overflow()
    return None


def overflow_of(error: Exception) -> Overflow | TooLarge | None:
    """Reads our own errors and any SDK's. Rate limits also speak of tokens, and are no overflow."""
    response = getattr(error, "response", None)
    status = getattr(error, "status_code", None) or getattr(response, "status_code", None)
    if status in (401, 402, 403, 429):
        return None
    found = overflow_in(f"{type(error).__name__}\n{str(error)[:2000]}\n{getattr(error, 'body', '')}")
    return found or (TooLarge() if status == 413 else None)


def _number(name: str, text: str) -> int | None:
    matches = (pattern.search(text) for pattern in _NUMBERS if name in pattern.groupindex)
    return next((int(match[name].replace(",", "")) for match in matches if match and match[name]), None)
