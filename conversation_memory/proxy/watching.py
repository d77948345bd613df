"""Reads a copy of a reply after each part has gone to the caller, for its usage and its last event."""

import json
import re
from contextlib import suppress
from typing import Self

from ..errors import ProviderError
from ..formats.replies import StreamProgress
from ..llm.events import EventReader
from ..runtime.engine import Observe
from .exchange import Exchange
from .refusals import Refusal
from .settings import MEGABYTE
from .upstream import Reply

_TELLING = re.compile(rb'"(?:usage|error)"\s*:\s*\{|"type"\s*:\s*"error"')
_LONGEST = 4 * MEGABYTE


async def relay_watched(
    exchange: Exchange, reply: Reply, observe: Observe | None, *, known_format: bool
) -> None:
    with _Watch(reply, observe, known_format) as watch:
        await exchange.relay(reply, watch.feed)
        if watch.broke_off():
            raise Refusal(502, "upstream_failed", "The upstream closed a stream before its last event.")


class _Watch:
    """Gives up, silently, on a reply that it cannot read: the caller still gets all of it."""

    def __init__(self, reply: Reply, observe: Observe | None, known_format: bool) -> None:
        self._inflater = reply.inflater()
        self._observe = observe
        # Such a stream's end looks like a broken connection, and only its last event tells them apart.
        in_doubt = reply.is_stream and reply.ends_by_closing and reply.status == 200
        self._progress = StreamProgress(begun=known_format) if in_doubt else None
        self._reading = self._inflater.supported and bool(observe or in_doubt)
        self._events = EventReader() if reply.is_stream else None
        self._whole = bytearray()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._look_at(bytes(self._whole))

    def broke_off(self) -> bool:
        """Asked once the upstream has sent all that it will."""
        if not (self._reading and self._progress and self._events):
            return False
        for event in self._events.close():
            self._look_at(event)
        return not self._progress.is_whole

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
            if self._progress:
                self._progress.note(data.decode() if data == b"[DONE]" else json.loads(data))
            if self._reading and self._observe and _TELLING.search(data):
                self._observe(json.loads(data))
