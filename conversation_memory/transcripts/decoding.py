"""From a path to text, within a size limit."""

import codecs
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError

MAX_BYTES = 50_000_000

# UTF-32 comes first, since its little-endian mark begins like UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_OTHER_FORMATS = {
    b"%PDF-": "a PDF",
    b"{\\rtf": "rich text (RTF)",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    b"PK\x03\x04": "a zip archive",
    b"\x1f\x8b": "a gzip archive",
    b"SQLite format 3": "a database",
}
# Windows reads its five unassigned bytes as control characters, where Python's codec fails.
_WINDOWS_1252 = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 256)
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_MAC_APOSTROPHE = re.compile(rb"(?:[a-z]|\bI)\xd5(?:s|t|m|d|re|ve|ll)\b")
_SAMPLE = 65_536


def read_text(path: str | os.PathLike[str], *, max_bytes: int = MAX_BYTES) -> str:
    """A text file's content with "\\n" line ends, from UTF-8, UTF-16, UTF-32 or Windows-1252."""
    with naming(path):
        return decode(read_bytes(path, max_bytes))


@contextmanager
def naming(path: str | os.PathLike[str]) -> Iterator[None]:
    """Put the file's name in front of any complaint about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{os.fspath(path)}: {error}") from None


def read_bytes(path: str | os.PathLike[str], max_bytes: int = MAX_BYTES) -> bytes:
    try:
        with Path(path).open("rb") as file:
            # A pipe has no size, so the read is bounded as well.
            too_large = os.fstat(file.fileno()).st_size > max_bytes
            data = b"" if too_large else file.read(max_bytes + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"it cannot be read ({getattr(error, 'strerror', None) or error}).") from None
    if too_large or len(data) > max_bytes:
        raise InputError(
            f"it is too large: the limit is {max_bytes / 1e6:g} MB. Split it into smaller files."
        )
    return data


def decode(data: bytes) -> str:
    for signature, kind in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise InputError(f"it is {kind}, not text. Save it as plain text.")
    if encoding := _wide_encoding(data):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError as error:
            raise InputError(
                f"it is binary, or {encoding.upper()} that breaks at byte {error.start}."
            ) from None
    else:
        text = _decode_narrow(data.removeprefix(codecs.BOM_UTF8))
    text = text.rstrip("\x00\x1a")  # padding, and the end-of-file mark of DOS
    if "\x00" in text or len(_CONTROL.findall(text, 0, _SAMPLE)) > 8 + min(len(text), _SAMPLE) // 50:
        raise InputError("it holds NUL or other control characters, so it is binary and not text.")
    # Files that were joined together have a byte-order mark at each joint.
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\n\ufeff", "\n").lstrip("\ufeff")


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # Even in Chinese, the line ends, digits and spaces of UTF-16 put zeros on one side.
    sample = data[:_SAMPLE].rstrip(b"\x00")
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) <= max(3 * min(even, odd), len(sample) // 200, 1):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _decode_narrow(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        valid = data.decode(errors="ignore")
    valid_characters = len(valid) - len(valid.encode("ascii", "ignore"))
    if valid_characters >= len(data) - len(valid.encode()):
        # UTF-8 into which a few Windows characters were pasted.
        return data.decode(errors="surrogateescape").translate(_WINDOWS_1252)
    sample = data[:_SAMPLE]
    if sum(map(len, re.findall(rb"[\x80-\xff]{4,}", sample))) > 8 + len(sample) // 20:
        raise InputError(
            "it is binary, or its encoding is not UTF-8, UTF-16 or Windows-1252. Save it as UTF-8."
        )
    if b"\x92" not in sample and _MAC_APOSTROPHE.search(sample):
        return data.decode("mac_roman")  # Excel's "CSV (Macintosh)"
    return data.decode("ascii", "surrogateescape").translate(_WINDOWS_1252)
