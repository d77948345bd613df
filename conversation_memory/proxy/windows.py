"""Without --budget: asks the upstream how large a model's window is, and says where each number came from."""

import asyncio
import logging
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

import httpx

from ..errors import ProviderError
from ..runtime.expiring import Expiring
from .headers import Headers
from .refusals import Refusal
from .routes import base_path, target
from .upstream import Upstream

log = logging.getLogger("conversation_memory.proxy")

FALLBACK_BUDGET = 8000
OLLAMA_DEFAULT = 4096

# What is being served comes ahead of what the model could take. n_ctx_train is neither.
_FIELDS = (
    "max_model_len",
    "n_ctx",
    "loaded_context_length",
    "max_input_tokens",
    "context_length",
    "context_window",
    "max_context_length",
    "inputTokenLimit",
)
_PATIENCE = 5.0  # seconds for each question
_TRUSTED_FOR = 600.0
_ASKED_AGAIN_AFTER = 2.0
_LARGEST_DEFAULT_REPLY = 4096


@dataclass(frozen=True)
class Window:
    """A model's window, and where the figure came from."""

    tokens: int | None
    source: str
    settled: bool = True  # False if the answer may be another in a moment

    @property
    def is_guess(self) -> bool:
        return self.tokens is None or not self.settled

    def budget(self, reply_tokens: int = 0) -> int:
        """Leaves room for the reply. Small limits all leave the same, so that they do not move the cut."""
        if self.tokens is None:
            return FALLBACK_BUDGET
        usual = min(self.tokens // 4, _LARGEST_DEFAULT_REPLY)
        return self.tokens - max(usual, min(reply_tokens, self.tokens // 2))

    def __str__(self) -> str:
        if self.tokens is None:
            return f"{FALLBACK_BUDGET} tokens, the default, since {self.source}. Set --budget to change it."
        return f"{self.budget()} tokens, leaving room to reply in a window of {self.tokens} ({self.source})."


@dataclass
class _Known:
    """What the upstream last said about one model, and until when it is believed."""

    window: Window | None = None
    until: float = 0.0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class Windows:
    """By key as well as model: a server may answer only those who hold a key, and differently to each."""

    def __init__(self, upstream: Upstream) -> None:
        self._upstream = upstream
        self._known: Expiring[tuple[str, str | None], _Known] = Expiring(1000, 24 * 3600.0)
        self._said: Expiring[Window, bool] = Expiring(1000, 24 * 3600.0)

    async def of(self, scope: str, model: str | None, headers: Headers, *, anthropic: bool) -> Window:
        known = self._known.get((scope, model)) or _Known()
        self._known.put((scope, model), known)
        async with known.lock:
            if known.window is None or known.until < time.monotonic():
                found = await discover(self._upstream, model, headers, anthropic=anthropic)
                if found.settled or known.window is None or not known.window.settled:
                    known.window = found
                known.until = time.monotonic() + (_TRUSTED_FOR if found.settled else _ASKED_AGAIN_AFTER)
                if not self._said.get(known.window):
                    self._said.put(known.window, True)
                    log.info("Budget: %s", known.window)
            return known.window


async def discover(upstream: Upstream, model: str | None, headers: Headers, *, anthropic: bool) -> Window:
    """With no model, only what holds for the whole server is found."""
    base, trouble = upstream.base, []

    async def ask(url: httpx.URL) -> dict[str, Any]:
        try:
            async with asyncio.timeout(_PATIENCE):
                answer = await upstream.fetch(url, headers)
        except (Refusal, TimeoutError):
            trouble.append("the upstream did not answer")
        except ProviderError as error:
            if error.status_code in (401, 429, 502, 503, 504):
                trouble.append(f"the upstream answered with status {error.status_code}")
        else:
            return answer if isinstance(answer, dict) else {"data": answer}
        return {}

    # Anthropic's list comes in pages and has no aliases, so it is asked about the one model.
    if anthropic and model and ".." not in model and "%" not in model:
        described = await ask(
            target(base, f"/v1/models/{quote(model, '', errors='replace')}", anthropic=True)
        )
        if window := _window_in(described, "/models/ID"):
            return window
    listing = await ask(target(base, "/v1/models", anthropic=anthropic))
    listed = _entries(listing.get("data") or listing.get("models"))
    if window := _window_in(_named(listed, model) or (listed[0] if len(listed) == 1 else {}), "/models"):
        return window
    if trouble:
        return Window(None, trouble[0], settled=False)

    # llama.cpp and Ollama tell beside /v1, not below it.
    root = base.copy_with(raw_path=base_path(base).removesuffix("/v1").encode() or b"/")
    props = await ask(target(root, "/props"))
    if window := _window_in(props.get("default_generation_settings"), "/props"):
        return window
    running = await ask(target(root, "/api/ps"))
    if "models" in running:
        loaded = _named(_entries(running["models"]), model)
        guess = "Ollama's smallest default, until /api/ps shows the model loaded"
        return _window_in(loaded, "/api/ps") or Window(OLLAMA_DEFAULT, guess, settled=False)
    return Window(None, "the upstream does not tell its window", settled=not trouble)


def _entries(listing: object) -> list[dict[str, Any]]:
    return [entry for entry in listing if isinstance(entry, dict)] if isinstance(listing, list) else []


def _named(entries: Iterable[dict[str, Any]], model: str | None) -> dict[str, Any]:
    names = (model, f"{model}:latest", f"models/{model}") if model else ()
    return next((entry for entry in entries if entry.get("id", entry.get("name")) in names), {})


def _window_in(entry: object, place: str) -> Window | None:
    if not isinstance(entry, dict):
        return None
    values = {**entry["meta"], **entry} if isinstance(entry.get("meta"), dict) else entry
    for name in _FIELDS:
        if type(tokens := values.get(name)) is int and tokens > 0:
            return Window(tokens, f"{name} in the upstream's {place}")
    return None
