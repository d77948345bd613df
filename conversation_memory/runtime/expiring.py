"""cachetools' expiring cache, for use across threads and forks."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from cachetools import TTLCache

from ..forks import after_fork

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Expiring(Generic[K, V]):
    """At most `most` entries, each for `lifetime` seconds after its last use, or else after it was put."""

    def __init__(self, most: int, lifetime: float, *, renewed_by_use: bool = True) -> None:
        self._entries = TTLCache[K, V](most, lifetime)
        self._renewed_by_use = renewed_by_use
        self._lock = threading.Lock()
        after_fork(self._reset)

    def __len__(self) -> int:
        with self._lock:
            return len(self._entries)

    def get(self, key: K) -> V | None:
        with self._lock:
            try:
                value = self._entries[key]
            except KeyError:
                return None
            if self._renewed_by_use:
                self._entries[key] = value
            return value

    def put(self, key: K, value: V) -> None:
        with self._lock:
            self._entries[key] = value

    def discard(self, unwanted: Callable[[K], bool]) -> None:
        with self._lock:
            for key in list(filter(unwanted, self._entries)):
                self._entries.pop(key, None)
            self._entries.expire()

    def _reset(self) -> None:
        if self._lock.locked():
            self._entries = TTLCache[K, V](self._entries.maxsize, self._entries.ttl)
            self._lock = threading.Lock()
