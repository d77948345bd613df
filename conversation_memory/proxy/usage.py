"""Reads a copy of a reply after each part has gone to the caller, for the provider's count of the prompt."""

import json
import re
from contextlib import suppress
from typing import Self

from ..errors import ProviderError
from ..llm.events import EventReader
from ..runtime.engine import Observe
from .settings import MEGABYTE
from .upstream import Reply

_TELLING = re.compile(rb'"(?:usage|error)"\s*:\s*\{|"type"\s*:\s*"error"')
_LONGEST = 4 * MEGABYTE


class UsageWatch:
    """Gives up, silently, on a reply that it cannot read: the caller still gets all of it."""

    def __init__(self, reply: Reply, observe: Observe | None) -> None:
        self._inflater = reply.inflater()
        self._observe = observe if self._inflater.supported else None
        self._events = EventReader() if reply.is_stream else None
        self._whole = bytearray()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._look_at(bytes(self._whole))

    def feed(self, fragment: bytes) -> None:
        if self._observe is None:
            return
        try:
            data = self._inflater.feed(fragment, _LONGEST)
            if len(self._whole) + len(data) > _LONGEST:
                self._observe = None
            elif self._events is None:
                self._whole += data
            else:
                for event in self._events.feed(data):
                    self._look_at(event)
        except (ValueError, ProviderError):
            self._observe = None

    def _look_at(self, data: bytes) -> None:
        if self._observe and _TELLING.search(data):
            with suppress(ValueError, RecursionError):
                self._observe(json.loads(data))
