"""Server-sent events, from fragments of any size. No I/O."""

import re
from codecs import BOM_UTF8

from ..errors import ProviderError

_LINE_END = re.compile(rb"\r\n|\r|\n")  # not str.splitlines, which also breaks on U+2028 inside JSON
_LONGEST_EVENT = 16 * 1024 * 1024


class EventReader:
    """Gives the data of each event as it ends."""

    def __init__(self) -> None:
        self.other_lines: bytearray | None = bytearray()  # the whole body, until it proves to be events
        self._partial = bytearray()
        self._data = bytearray()
        self._after_return = False

    def feed(self, fragment: bytes) -> list[bytes]:
        if not fragment:
            return []
        skip = self._after_return and fragment.startswith(b"\n")
        self._after_return = fragment.endswith(b"\r")
        *ends, rest = _LINE_END.split(fragment[skip:])
        events = []
        for end in ends:
            if data := self._line(bytes(self._partial + end).removeprefix(BOM_UTF8)):
                events.append(data)
            self._partial.clear()
        self._partial += rest
        if len(self._partial) + len(self._data) + len(self.other_lines or b"") > _LONGEST_EVENT:
            raise ProviderError("The model's server sent a stream event of more than 16 MB.")
        return events

    def close(self) -> list[bytes]:
        """The last event, if no empty line followed it."""
        return self.feed(b"\n\n\n")

    def _line(self, line: bytes) -> bytes:
        name, _, value = line.partition(b":")
        if name in (b"data", b"error"):
            self.other_lines = None
            # Older builds of llama.cpp report a failure in a field of its own.
            self._data += (value if name == b"data" else b'{"error":%b}' % value) + b"\n"
        elif name and self.other_lines is not None:
            self.other_lines += line + b"\n"
        if line:
            return b""
        data, self._data = bytes(self._data.strip()), bytearray()
        return data
