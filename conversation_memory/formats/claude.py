"""Claude binds its thinking and prices its images alike, in whichever format it is reached."""

import copy
import re
from functools import lru_cache

from .base import WireFormat
from .media import IMAGE_TOKENS, LARGE_IMAGE_TOKENS

_OLDER_CLAUDE = re.compile(r"claude-(?:[23]|instant|\w+-4(?![-.][7-9]\b))")


@lru_cache(maxsize=256)
def for_model(format: WireFormat, model: str | None) -> WireFormat:
    """The format, as this model reads it."""
    name = (model or "").lower()
    if "claude" not in name:
        return format
    return _for_claude(format, is_older=bool(_OLDER_CLAUDE.search(name)))


@lru_cache
def _for_claude(format: WireFormat, *, is_older: bool) -> WireFormat:
    claudes = copy.copy(format)
    claudes.binds_thinking, claudes.demands_thinking = True, is_older
    claudes.most_per_image = IMAGE_TOKENS if is_older else LARGE_IMAGE_TOKENS
    return claudes
