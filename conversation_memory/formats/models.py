"""A model binds its thinking and prices its images alike, in whichever format it is reached."""

import copy
import re
import sys
from functools import lru_cache

from .base import WireFormat
from .media import LARGE_IMAGE_TOKENS, ImagePrice

_OLDER_CLAUDE = re.compile(r"claude-(?:[23]|instant|\w+-4(?![-.][7-9]\b))")
_GPT = re.compile(r"gpt-([4-9])(?:\.(\d+))?(?:-(mini|nano))?\b")
_PER_PATCH = {"mini": 1.62, "nano": 2.46}


@lru_cache(maxsize=256)
def for_model(format: WireFormat, model: str | None) -> WireFormat:
    """The format, as this model reads it."""
    name = (model or "").lower()
    if "claude" in name:
        is_older = bool(_OLDER_CLAUDE.search(name))
        return _variant(format, ImagePrice() if is_older else ImagePrice(LARGE_IMAGE_TOKENS), True, is_older)
    price = _price_by_patches(name)
    return _variant(format, price, format.binds_thinking, format.demands_thinking) if price else format


def _price_by_patches(name: str) -> ImagePrice | None:
    """From OpenAI's guide to images and vision. Its other models charge by the tile."""
    if "o4-mini" in name:
        return ImagePrice(1536, per_patch=1.72)
    if not (gpt := _GPT.search(name)):
        return None
    version, per_patch = (int(gpt[1]), int(gpt[2] or 0)), _PER_PATCH.get(gpt[3], 1.0)
    if version >= (5, 6):
        return ImagePrice(2500, per_patch, most_original=sys.maxsize, original_by_default=True)
    if gpt[3] or (5, 2) <= version < (5, 4):
        return ImagePrice(1536, per_patch)
    return ImagePrice(2500, per_patch, original_by_default=version == (5, 5)) if version >= (5, 4) else None


@lru_cache
def _variant(format: WireFormat, price: ImagePrice, binds: bool, demands: bool) -> WireFormat:
    """Models that read alike get one object, since a format is part of every cache key."""
    variant = copy.copy(format)
    variant.image_price, variant.binds_thinking, variant.demands_thinking = price, binds, demands
    return variant
