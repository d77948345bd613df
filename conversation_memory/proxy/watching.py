"""Reads a copy of a reply after each part has gone to the caller, for its usage and its last event."""

import json
import re
from contextlib import suppress
from typing import Self

from ..errors import ProviderError
from ..formats.replies import ends_stream
from ..llm.events import EventReader
from ..runtime.engine import Observe
from .settings import MEGABYTE
from .upstream import Reply

_TELLING = re.compile(rb'"(?:usage|error)"\s*:\s*\{|"type"\s*:\s*"error"')
_LONGEST = 4 * MEGABYTE


class ReplyWatch:
    """Gives up, silently, on a reply that it cannot read: the caller still gets all of it."""

    def __init__(self, reply: Reply, observe: Observe | None) -> None:
        self._inflater = reply.inflater()
        self._observe = observe
        # Such a stream's end looks like a broken connection, and only its last event tells them apart.
        self._awaits_end = reply.is_stream and reply.ends_by_closing and reply.status == 200
        self._reading = self._inflater.supported and bool(observe or self._awaits_end)
        self._events = EventReader() if reply.is_stream else None
        self._whole = bytearray()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._look_at(bytes(self._whole))

    def broke_off(self) -> bool:
        """Asked once the upstream has sent all that it will."""
        if not (self._reading and self._awaits_end and self._events):
            return False
        for event in self._events.close():
            self._look_at(event)
        return self._awaits_end

    def feed(self, fragment: bytes) -> None:
        if not self._reading:
            return
        try:
            data = self._inflater.feed(fragment, _LONGEST)
            if len(self._whole) + len(data) > _LONGEST:
                self._reading = False
            elif self._events is None:
                self._whole += data
            else:
                for event in self._events.feed(data):
                    self._look_at(event)
        except (ValueError, ProviderError):
            self._reading = False

    def _look_at(self, data: bytes) -> None:
        with suppress(ValueError, RecursionError):
            if self._awaits_end and (data == b"[DONE]" or ends_stream(json.loads(data))):
                self._awaits_end = False
            if self._reading and self._observe and _TELLING.search(data):
                self._observe(json.loads(data))
