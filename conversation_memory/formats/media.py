"""What images, recordings and files cost: by their size where it can be read, else by kind."""

import base64
import io
import math
import threading
from typing import Any, NamedTuple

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
_OPENAI_PATCH, _LOW_DETAIL_PATCHES = 32, 256
_INLINE_FIELDS = ("file_data", "base64", "data")
_IMAGE_HEADER = 400_000  # characters of base64; a JPEG's size follows its thumbnail and colour profile


class ImagePrice(NamedTuple):
    """How a model counts an image. Without `per_patch`, by the dearer of Claude's way and OpenAI's tiles."""

    most: int = IMAGE_TOKENS  # tokens; with `per_patch`, patches at high detail
    per_patch: float | None = None
    most_original: int = 10_000  # patches, at the image's own size
    original_by_default: bool = False

    def of(self, size: list[int], detail: object) -> int:
        """An image of unknown size counts as the largest at high detail."""
        known = len(size) == 2 and min(size) > 0
        is_original = detail == "original" or (self.original_by_default and detail not in ("low", "high"))
        if self.per_patch or (is_original and known):
            most = _LOW_DETAIL_PATCHES if detail == "low" else self.most
            if known:
                most = min(self.most_original if is_original else most, _squares(size, _OPENAI_PATCH))
            return math.ceil(most * (self.per_patch or 1))
        if detail == "low":
            return SMALL_IMAGE_TOKENS
        if not known:
            return self.most
        tiles = SMALL_IMAGE_TOKENS + _TILE_TOKENS * _squares(size, _TILE)
        return min(self.most, max(_squares(size, _PATCH), tiles))


def _squares(size: list[int], side: int) -> int:
    return math.prod(math.ceil(pixels / side) for pixels in size)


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


def tokens_of(part: dict[str, Any], kind: str, image_price: ImagePrice) -> int:
    if kind == "audio":
        return AUDIO_TOKENS
    size = part.get("measured") or MEASURES.of(payload_of(part), kind)
    if kind == "image":
        image = part.get("image_url")
        return image_price.of(size, (image if isinstance(image, dict) else part).get("detail"))
    return size[0] * PAGE_TOKENS if size and size[0] > 0 else FILE_TOKENS


def text_of_file(part: dict[str, Any]) -> str | None:
    """What a file holds, if it is sent inline and is text, which the model reads as it reads any other."""
    if kind_of(part) != "file" and part.get("type") != "text-plain":  # LangChain's name
        return None
    holders = (part, *filter(dict.__instancecheck__, part.values()))
    data = next((holder[name] for holder in holders for name in _INLINE_FIELDS if holder.get(name)), None)
    try:
        if not isinstance(data, str | bytes) or _decoded(data, _IMAGE_HEADER).startswith(b"%PDF"):
            return None
        import chardet

        whole = _decoded(data)
        encoding = chardet.detect(whole, max_bytes=len(whole) or 1)["encoding"]
        return whole.decode(encoding, "replace") if encoding else None
    except (ValueError, LookupError):  # whether the data is usable is for the provider to say
        return None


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
    if not most:
        return base64.b64decode(data[start:])
    head = "".join(data[start : start + most].split())  # some encoders break lines
    return base64.b64decode(head[: len(head) // 4 * 4])
