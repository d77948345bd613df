"""Per-call options, for hosts that take no arguments of ours but do carry a mapping."""

from collections.abc import Mapping
from typing import Any

from conversation_memory import InputError
from conversation_memory.seams import PER_CALL_OPTIONS

KEY = "conversation_memory"


def split_options(settings: Mapping[str, Any] | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options under `KEY`, and the host's own settings without them."""
    rest = dict(settings or {})
    options = rest.pop(KEY, None) or {}
    if not isinstance(options, Mapping) or not set(options) <= set(PER_CALL_OPTIONS):
        raise InputError(f'"{KEY}" must be a dict with any of {", ".join(PER_CALL_OPTIONS)}.')
    return dict(options), rest
