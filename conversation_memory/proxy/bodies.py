"""Bodies as bytes and as JSON, within limits on their size and shape. No I/O."""

import json
import zlib
from contextlib import suppress
from typing import Any

import zstandard
from pydantic_core import from_json, to_json

from ..llm.client import json_bytes
from .refusals import Refusal
from .settings import MEGABYTE

DEEPEST = 64
MOST_CONTAINERS = 1_000_000  # an empty list is two bytes on the wire, and some sixty once parsed

_ZLIB_ENCODINGS = (b"gzip", b"x-gzip", b"deflate")
_EITHER_HEADER = zlib.MAX_WBITS | 32


class Inflater:
    """Undoes a Content-Encoding, fragment by fragment. Raises ValueError if the data is broken."""

    def __init__(self, encoding: bytes) -> None:
        encoding = encoding.strip().lower()
        self.supported = encoding in (b"", b"identity", *_ZLIB_ENCODINGS)
        self._zlib = zlib.decompressobj(_EITHER_HEADER) if encoding in _ZLIB_ENCODINGS else None

    @property
    def complete(self) -> bool:
        return self._zlib is None or (self._zlib.eof and not self._zlib.unused_data)

    def feed(self, fragment: bytes, limit: int) -> bytes:
        """Inflates one byte past the limit at most, so that the caller can tell that it was reached."""
        try:
            return self._zlib.decompress(fragment, limit + 1) if self._zlib else fragment
        except zlib.error:
            raise ValueError("The data is not compressed as its header says.") from None


def too_large(limit: int) -> Refusal:
    message = f"The body is larger than {limit / MEGABYTE:g} MB. The proxy's --max-body sets this limit."
    return Refusal(413, "request_too_large", message)


def parse(raw: bytes, encoding: bytes, limit: int) -> tuple[dict[str, Any], int]:
    """The body, and its size once decompressed."""
    data = _inflated(raw, encoding, limit)
    if len(data) > MOST_CONTAINERS and data.count(b"[") + data.count(b"{") > MOST_CONTAINERS:
        raise Refusal(413, "request_too_large", f"The body has more than {MOST_CONTAINERS:,} brackets.")
    try:
        body = _loaded(data)
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        place = f" (at character {error.pos})" if isinstance(error, json.JSONDecodeError) else ""
        raise Refusal(400, "invalid_json", f"The body is not valid JSON{place}.") from None
    if not isinstance(body, dict):
        raise Refusal(400, "invalid_json", "The body must be a JSON object.")
    _check_depth(body)
    return body, len(data)


def serialise(body: dict[str, Any]) -> bytes:
    with suppress(ValueError):  # six times as fast, but fails on half a character, and writes infinities
        if b"Infinity" not in (data := to_json(body)):
            return data
    try:
        return json_bytes(body)
    except ValueError:
        raise Refusal(400, "invalid_json", "The body holds a number that is out of range.") from None


def _loaded(data: bytes) -> object:
    """The fast parser takes only tidy UTF-8. The other also takes what Windows and JavaScript write."""
    with suppress(ValueError):
        return from_json(data, allow_inf_nan=False, cache_strings="keys")
    return json.loads(data, parse_constant=_not_json)


def _inflated(raw: bytes, encoding: bytes, limit: int) -> bytes:
    inflater, is_zstd = Inflater(encoding), encoding.strip().lower() == b"zstd"
    if not (inflater.supported or is_zstd):
        raise Refusal(415, "unsupported_encoding", "Content-Encoding must be gzip, deflate, zstd or absent.")
    broken = Refusal(400, "invalid_encoding", "The body is not compressed as its Content-Encoding says.")
    try:
        data = _from_zstd(raw, limit) if is_zstd else inflater.feed(raw, limit)
    except (ValueError, zstandard.ZstdError):
        raise broken from None
    if len(data) > limit:
        raise too_large(limit)
    if not inflater.complete:
        raise broken
    return data


def _from_zstd(raw: bytes, limit: int) -> bytes:
    """Stops just past the limit. A frame that breaks off leaves JSON that does."""
    data = bytearray()
    with zstandard.ZstdDecompressor().stream_reader(raw, read_across_frames=True) as reader:
        while len(data) <= limit and (more := reader.read(MEGABYTE)):
            data += more
    return bytes(data)


def _check_depth(body: dict[str, Any]) -> None:
    level: list[Any] = [body]
    for _ in range(DEEPEST):
        level = [
            item
            for parent in level
            for item in (parent.values() if type(parent) is dict else parent)
            if type(item) is dict or type(item) is list
        ]
        if not level:
            return
    raise _too_deep()


def _too_deep() -> Refusal:
    return Refusal(400, "invalid_json", f"The body is nested more than {DEEPEST} levels deep.")


def _not_json(constant: str) -> None:
    raise ValueError(constant)
