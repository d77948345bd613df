"""What images, recordings and files cost: by their size where it can be read, else by kind."""

import base64
import io
import math
import threading
from typing import Any

from cachetools import LRUCache

from ..forks import after_fork

# At the high end of what providers charge for one item.
IMAGE_TOKENS = 1600
LARGE_IMAGE_TOKENS = 4784  # Claude, from Opus 4.7
SMALL_IMAGE_TOKENS = 85
AUDIO_TOKENS = 1000
FILE_TOKENS = 3000
PAGE_TOKENS = 1500  # a PDF's page is read as text and as a picture

_KINDS = {"image": "image", "screenshot": "image", "audio": "audio"} | dict.fromkeys(
    ("file", "document", "video"), "file"
)
_PATCH, _TILE, _TILE_TOKENS = 28, 512, 170  # pixels a side, as Claude and OpenAI divide an image
_IMAGE_HEADER = 400_000  # characters of base64; a JPEG's size follows its thumbnail and colour profile


def kind_of(part: dict[str, Any]) -> str | None:
    """ "image", "audio" or "file", or None for a part that is not media."""
    named = str(part.get("type"))
    source = part.get("source")
    if "text" in named or (isinstance(source, dict) and source.get("type") in ("text", "content")):
        return None
    return next((kind for name, kind in _KINDS.items() if name in named), None)


def payload_of(part: dict[str, Any]) -> str:
    """The part's data or address. Every provider names it differently, but it is the longest string."""
    values = [
        item for value in part.values() for item in (value.values() if isinstance(value, dict) else [value])
    ]
    return max((value for value in values if isinstance(value, str)), key=len, default="")


def tokens_of(part: dict[str, Any], kind: str, most_per_image: int) -> int:
    if kind == "audio":
        return AUDIO_TOKENS
    image = part.get("image_url")
    if kind == "image" and (image if isinstance(image, dict) else part).get("detail") == "low":
        return SMALL_IMAGE_TOKENS
    size = part.get("measured") or MEASURES.of(payload_of(part), kind)
    match size:
        case [int(pages)] if pages > 0:
            return pages * PAGE_TOKENS
        case [int(width), int(height)] if min(width, height) > 0:
            patches = math.ceil(width / _PATCH) * math.ceil(height / _PATCH)
            tiles = SMALL_IMAGE_TOKENS + _TILE_TOKENS * math.ceil(width / _TILE) * math.ceil(height / _TILE)
            return min(most_per_image, max(patches, tiles))
    return most_per_image if kind == "image" else FILE_TOKENS


class _Measures:
    """Images' widths and heights and PDFs' pages, remembered by a hash of their data."""

    def __init__(self) -> None:
        self._reset()
        after_fork(self._reset)

    def _reset(self) -> None:
        self._known, self._lock = LRUCache[int, list[int]](10_000), threading.Lock()

    def of(self, data: str | bytes, kind: str) -> list[int]:
        """Empty if the data is an address, or cannot be read."""
        key = hash((data, kind))
        with self._lock:
            size = self._known.get(key)
        if size is None:
            try:
                size = _pixels(data) if kind == "image" else _pages(data)
            except Exception:  # whether the data is usable is for the provider to say
                size = []
            with self._lock:
                self._known[key] = size
        return size


MEASURES = _Measures()


def _pixels(data: str | bytes) -> list[int]:
    import imagesize

    return list(map(int, imagesize.get(io.BytesIO(_decoded(data, _IMAGE_HEADER)))))


def _pages(data: str | bytes) -> list[int]:
    if not _decoded(data, 8).startswith(b"%PDF"):
        return []
    from pypdf import PdfReader

    catalog: Any = PdfReader(io.BytesIO(_decoded(data))).trailer["/Root"]
    return [int(catalog["/Pages"]["/Count"])]


def _decoded(data: str | bytes, most: int | None = None) -> bytes:
    if isinstance(data, bytes):
        return data
    start = data.find(",", 0, 200) + 1  # after a data URL's header
    return base64.b64decode(data[start : start + most if most else None])
