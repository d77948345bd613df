"""From a path to text, within a size limit."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import chardet

from ..errors import InputError

MAX_BYTES = 50_000_000

# Left to choose among all that it knows, chardet takes "£900" for Polish.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "mac-roman"),
    *("cp1251", "cp1253", "cp1255", "cp1256", "cp874", "cp932", "cp949", "gb18030", "big5"),
)
_OTHER_FORMATS = {
    b"%PDF-": "a PDF",
    b"{\\rtf": "rich text (RTF)",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    b"PK\x03\x04": "a zip archive",
    b"\x1f\x8b": "a gzip archive",
    b"SQLite format 3": "a database",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x14\x16-\x19\x1c-\x1f]")  # TalkBank sets times in \x15
_SAMPLE = 65_536


def read_text(
    path: str | os.PathLike[str], *, max_bytes: int = MAX_BYTES, encoding: str | None = None
) -> str:
    """A text file's content with "\\n" line ends."""
    with naming(path):
        return decode(read_bytes(path, max_bytes), encoding)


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


def encoding_of(data: bytes) -> str:
    return chardet.detect(data, max_bytes=len(data) or 1, include_encodings=_ENCODINGS)["encoding"] or "utf-8"


def decode(data: bytes, encoding: str | None = None) -> str:
    for signature, kind in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise InputError(f"it is {kind}, not text. Save it as plain text.")
    name = encoding or encoding_of(data)
    try:
        text = data.decode(name)
    except UnicodeDecodeError as error:
        raise InputError(
            f"it is binary, or {name.upper()} that breaks at byte {error.start}. Is it in another encoding?"
        ) from None
    except (LookupError, ValueError):
        raise InputError(f"{name!r} is no text encoding. Give one such as utf-8 or windows-1250.") from None
    text = text.rstrip("\x00\x1a")  # padding, and the end-of-file mark of DOS
    if "\x00" in text or len(_CONTROL.findall(text, 0, _SAMPLE)) > 8 + min(len(text), _SAMPLE) // 50:
        raise InputError("it holds NUL or other control characters, so it is binary and not text.")
    # Files that were joined together have a byte-order mark at each joint.
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\n\ufeff", "\n").lstrip("\ufeff")
