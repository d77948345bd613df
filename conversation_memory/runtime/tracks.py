"""Finds what was derived from a conversation before, with no conversation id.

The request is the truth. A track holds a private copy of the messages that it was derived from, and is used
only as far as the request's messages equal that copy. Edits, regeneration and branches thus need no special
case: they match a shorter prefix. Hashes merely suggest which tracks to compare.
"""

import copy
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from ..core.derived import Derived
from ..core.message import Message
from ..core.record import KnownLines
from ..formats.base import Wire
from .condenser import Ledger
from .reader import Reader

MOST_TRACKS = 1000
MOST_TOKENS = 20_000_000  # over all tracks; the newest is kept whatever its size
LIFETIME = 3600.0

_TRACKS_PER_ANCHOR = 4
_REWRITABLE_TAIL = 8  # messages that may be replaced in place, as when a reply is regenerated
_COMPARED_AT_ONCE = 512


@dataclass(eq=False)
class Track:
    scope: str
    derived: Derived
    wires: list[Wire] = field(default_factory=list)
    originals: list[Any] = field(default_factory=list)  # the wire itself, or a copy of an SDK object
    lock: threading.Lock = field(default_factory=threading.Lock)
    # What followed the fork in the track that this one came from: after an edit, most of it is the same.
    spare: dict[int, tuple[Any, Wire, Message]] = field(default_factory=dict)
    revision: int = 0
    anchors: set[Hashable] = field(default_factory=set)
    ledger: Ledger = field(init=False)

    def __post_init__(self) -> None:
        self.ledger = Ledger(self.scope, self.derived.count)

    def shared_length(self, messages: list[Any]) -> int:
        """Whole slices are compared in C, where unchanged strings cost a pointer comparison."""
        length = min(len(messages), len(self.originals))
        for start in range(0, length, _COMPARED_AT_ONCE):
            end = min(length, start + _COMPARED_AT_ONCE)
            ours, theirs = self.originals[start:end], messages[start:end]
            if ours != theirs:
                return start + next((at for at, mine in enumerate(ours) if mine != theirs[at]), len(ours))
        return length

    def read(self, reader: Reader, messages: list[Any], offset: int) -> None:
        """Take in the messages that the track does not have yet."""
        spare, self.spare = self.spare, {}
        for position in range(len(self.wires), len(messages)):
            given, known = messages[position], spare.get(position)
            if known and known[0] == given:
                original, wire, message = known
            else:
                wire, reading = reader.parse(given, offset + position)
                message = reader.message(reading)
                original = wire if type(given) is dict and given == wire else _copied(given, wire)
            self.derived.history.append(message)
            self.wires.append(wire)
            self.originals.append(original)

    def fork(self, length: int) -> "Track":
        fork = Track(self.scope, self.derived.fork(length), self.wires[:length], self.originals[:length])
        rest = zip(
            self.originals[length:], self.wires[length:], self.derived.history.messages[length:], strict=True
        )
        fork.spare = dict(enumerate(rest, length))
        return fork


class Tracks:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._by_anchor: dict[Hashable, list[Track]] = {}
        self._recent: OrderedDict[Track, tuple[float, int]] = OrderedDict()  # expiry and size
        self._tokens = 0

    def __len__(self) -> int:
        return len(self._recent)

    def find(self, scope: str, reader: Reader, messages: list[Any]) -> tuple[Track | None, int, int]:
        """The track that shares most with the messages, how much it shares, and its revision then."""
        with self._lock:
            self._trim()
            anchors = _anchors(scope, reader, messages)
            candidates = next((list(found) for key in anchors if (found := self._by_anchor.get(key))), [])
        # The revision is read first: a track that changes during the comparison is compared again.
        matches = [(track.revision, track.shared_length(messages), track) for track in candidates]
        if not matches:
            return None, 0, 0
        revision, shared, track = max(matches, key=lambda match: (match[1], -len(match[2].wires)))
        return track, shared, revision

    @contextmanager
    def synced(
        self,
        scope: str,
        reader: Reader,
        messages: list[Any],
        offset: int,
        known_lines: KnownLines,
        found: tuple[Track | None, int, int],
    ) -> Iterator[Track]:
        """A track of exactly these messages, for the caller's use alone until the block ends."""
        track = self._claim(messages, found) or _locked(Track(scope, Derived(reader.count, known_lines)))
        try:
            track.revision += 1
            track.read(reader, messages, offset)
            self._register(track, reader, messages)
            yield track
        finally:
            track.revision += 1
            track.lock.release()

    def discard(self, unwanted: Callable[[Track], bool]) -> None:
        with self._lock:
            for track in list(filter(unwanted, self._recent)):
                self._remove(track)

    def _claim(self, messages: list[Any], found: tuple[Track | None, int, int]) -> Track | None:
        track, shared, revision = found
        if track is None:
            return None
        track.lock.acquire()
        in_place = False
        try:
            if track.revision != revision:
                shared = track.shared_length(messages)
            lost = len(track.wires) - shared
            in_place = lost <= min(_REWRITABLE_TAIL, shared // 2) and shared >= len(track.derived.archive)
            if not in_place:
                return _locked(track.fork(shared))
            track.derived.rewind(shared)
            del track.wires[shared:], track.originals[shared:]
            return track
        finally:
            if not in_place:
                track.lock.release()

    def _register(self, track: Track, reader: Reader, messages: list[Any]) -> None:
        size = track.derived.history.totals[-1]
        with self._lock:
            for key in _anchors(track.scope, reader, messages):
                sharing = self._by_anchor.setdefault(key, [])
                if track in sharing:
                    break
                sharing.append(track)
                track.anchors.add(key)
                del sharing[:-_TRACKS_PER_ANCHOR]
            self._tokens += size - self._recent.pop(track, (0, 0))[1]
            self._recent[track] = (time.monotonic() + LIFETIME, size)
            self._trim()

    def _trim(self) -> None:
        while self._recent:
            oldest, (expiry, _) = next(iter(self._recent.items()))
            crowded = len(self._recent) > MOST_TRACKS or (
                self._tokens > MOST_TOKENS and len(self._recent) > 1
            )
            if not crowded and expiry > time.monotonic():
                return
            self._remove(oldest)

    def _remove(self, track: Track) -> None:
        self._tokens -= self._recent.pop(track)[1]
        for key in track.anchors:
            if remaining := [other for other in self._by_anchor.pop(key, ()) if other is not track]:
                self._by_anchor[key] = remaining


def _locked(track: Track) -> Track:
    track.lock.acquire()
    return track


def _copied(message: object, wire: Wire) -> object:
    try:
        return copy.deepcopy(message)
    except (TypeError, copy.Error):
        return wire  # never equal to the message, which is then read afresh each time


def _anchors(scope: str, reader: Reader, messages: list[Any]) -> Iterator[Hashable]:
    """Keys for the prefixes of 1, 2, 4, ... messages, longest first."""
    for power in reversed(range(len(messages).bit_length())):
        length = 1 << power
        sample = (messages[length - 1], messages[max(0, length - 2)], messages[length // 2], messages[0])
        yield scope, reader, length, hash(tuple(map(_hint, sample)))


def _hint(message: object) -> str:
    content = message.get("content") if isinstance(message, dict) else getattr(message, "content", None)
    if isinstance(content, list) and content:
        last = content[-1]
        content = last.get("text") if isinstance(last, dict) else getattr(last, "text", None)
    return content if isinstance(content, str) else ""
