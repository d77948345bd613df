"""Which failures are worth another try, and how long to wait for it."""

import math
import time
from collections.abc import Mapping
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any

import tenacity

from ..errors import ProviderError
from .overflow import overflow_in

LONGEST_WAIT = 60.0  # seconds; a server that asks for more gets no retry

_HOPELESS = {
    "insufficient_quota": "The account's quota is used up.",
    "request too large": "The request is larger than the account's allowance for a minute.",
}
_HINTS = {
    **dict.fromkeys(
        (301, 302, 303, 307, 308), "That is a redirect, which is not followed. Check the base URL."
    ),
    **dict.fromkeys((401, 403), "Check the API key."),
    404: "Check the base URL and the model's name.",
}
_BACKOFF = tenacity.wait_exponential(multiplier=0.5, max=8) + tenacity.wait_random(0, 0.25)


class TransientError(ProviderError):
    """A failure that may pass."""

    wait: float | None = None


def error_for(status: int, headers: Mapping[str, str], body: str) -> ProviderError:
    hopeless = next((hint for signal, hint in _HOPELESS.items() if signal in body.lower()), "")
    if status != 429 and overflow_in(body):  # rate limits also speak of shorter prompts
        hopeless = "The prompt is too long for the model."
    message = (
        f"The model's server answered with status {status}. {hopeless or _HINTS.get(status, '')}".strip()
    )
    wait = _requested_wait(headers)
    passing = (status in (408, 409, 429) or (status >= 500 and status != 501)) and not hopeless
    if not {"true": True, "false": False}.get(headers.get("x-should-retry", ""), passing):
        return ProviderError(message, status, body)
    if wait is not None and wait > LONGEST_WAIT:
        return ProviderError(f"{message} It asks for a wait of {wait:.0f} seconds.", status, body)
    error = TransientError(message, status, body)
    error.wait = wait
    return error


def policy(retries: int) -> dict[str, Any]:
    """Arguments for tenacity's sync and async loops alike."""
    return {
        "retry": tenacity.retry_if_exception_type(TransientError),
        "stop": tenacity.stop_after_attempt(retries + 1),
        "wait": _wait,
        "reraise": True,
    }


def _wait(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    requested = error.wait if isinstance(error, TransientError) else None
    return _BACKOFF(state) if requested is None else requested


def _requested_wait(headers: Mapping[str, str]) -> float | None:
    for name, seconds in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        try:
            if 0 <= (wait := float(headers[name]) * seconds) < math.inf:
                return wait
        except (KeyError, ValueError):
            continue
    try:
        date = parsedate_to_datetime(headers["retry-after"])
        return max(0.0, date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time())
    except (KeyError, ValueError, OverflowError):
        return None
