"""A small thread-safe cache, bounded in entries and in time since last use."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Expiring(Generic[K, V]):
    def __init__(self, most: int, lifetime: float) -> None:
        self._most, self._lifetime = most, lifetime
        self._entries: OrderedDict[K, tuple[float, V]] = OrderedDict()
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, key: K) -> V | None:
        with self._lock:
            entry = self._entries.pop(key, None)
            if entry is None or entry[0] < (now := time.monotonic()):
                return None
            self._entries[key] = (now + self._lifetime, entry[1])
            return entry[1]

    def put(self, key: K, value: V) -> None:
        with self._lock:
            now, entries = time.monotonic(), self._entries
            entries.pop(key, None)
            entries[key] = (now + self._lifetime, value)
            while len(entries) > self._most or next(iter(entries.values()))[0] < now:
                entries.popitem(last=False)

    def discard(self, unwanted: Callable[[K], bool]) -> None:
        with self._lock:
            for key in list(filter(unwanted, self._entries)):
                del self._entries[key]
