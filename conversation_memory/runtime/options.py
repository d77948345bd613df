"""Per-call options, for hosts that take no arguments of ours but do carry a mapping."""

from collections.abc import Mapping
from typing import Any

from ..errors import InputError
from .request import PER_CALL_OPTIONS

OPTIONS_KEY = "conversation_memory"


def split_options(settings: Mapping[str, Any] | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options under `OPTIONS_KEY`, and the host's own settings without them."""
    rest = dict(settings or {})
    options = rest.pop(OPTIONS_KEY, None) or {}
    if not isinstance(options, Mapping) or not set(options) <= set(PER_CALL_OPTIONS):
        raise InputError(f'"{OPTIONS_KEY}" must be a dict with any of {", ".join(PER_CALL_OPTIONS)}.')
    return dict(options), rest


def take_options(body: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The same for a JSON body, where without `OPTIONS_KEY` they may stand beside the server's fields."""
    if OPTIONS_KEY in body:
        return split_options(body)
    rest = dict(body)
    return {name: rest.pop(name) for name in PER_CALL_OPTIONS if name in rest}, rest
