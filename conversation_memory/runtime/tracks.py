"""Finds a conversation's log again, with no conversation id.

The request is the truth. A track holds a private copy of the messages that its log was made from, and is used
only as far as the request's messages equal that copy. Edits, regeneration and branches thus need no special
case: they match a shorter prefix. Hashes merely suggest which tracks to compare.
"""

import copy
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from cachetools import LRUCache, TTLCache

from ..core.analysis import Message, size_of
from ..core.filling import Evicted
from ..core.log import Log
from ..core.record import Digest
from ..forks import after_fork
from ..formats.base import Wire
from .condenser import Ledger
from .cutting import Cuts
from .reader import Reader

MOST_TRACKS = 1000
MOST_BYTES = 400_000_000  # over all tracks; the newest is kept whatever its size
LIFETIME = 3600.0

_TRACKS_PER_ANCHOR = 4
_ANCHORS_PER_TRACK = 20
_REWRITABLE_TAIL = 8  # messages that may be replaced in place, as when a reply is regenerated
_COMPARED_AT_ONCE = 512
_MEDIA = 2000  # characters without a space, in a part of a message

_numbers = count()


@dataclass(eq=False)
class Track:
    """One conversation in the cache: its log, and what must stay the same from one request to the next."""

    ledger: Ledger
    log: Log = field(default_factory=Log)
    originals: list[Any] = field(default_factory=list)
    digests: dict[Evicted, Digest] = field(default_factory=dict)
    latest: dict[str, dict[Any, Any]] = field(default_factory=dict)  # what was quoted for the newest turn
    cuts: Cuts = field(default_factory=dict)  # the cleared texts of the latest request
    room: int | None = None  # that the budget's shares were last made from
    stretch: int = -1  # of history, for which the condenser was last set to work
    looked_up: int = 0  # the entries whose marks have been sought on the shelf
    text_sizes: list[int] = field(default_factory=lambda: [0])  # in bytes, of the first so many messages
    revision: int = 0
    number: int = field(default_factory=_numbers.__next__)
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def size(self) -> int:
        """In bytes, about. Fitted to resident memory: see `benchmarks.speed --only caches`."""
        log = self.log
        quotes = sum(len(digest.block.quotes) for digest in list(self.digests.values()))
        index = 20 * log.index.totals[-1] + 150 * log.index.terms
        worked_out = 1400 * len(log.memo.opened) + 400 * log.opened_sentences + 900 * quotes
        return 800 * len(log.messages) + self.text_sizes[-1] + index + worked_out + 600 * len(log.marks.of)

    def shared_length(self, messages: list[Any]) -> int:
        """Whole slices are compared in C, where unchanged strings cost a pointer comparison."""
        length = min(len(messages), len(self.originals))
        for start in range(0, length, _COMPARED_AT_ONCE):
            end = min(length, start + _COMPARED_AT_ONCE)
            ours, theirs = self.originals[start:end], messages[start:end]
            if ours != theirs:
                return start + next((at for at, mine in enumerate(ours) if mine != theirs[at]), len(ours))
        return length

    def read(self, reader: Reader, messages: list[Any], offset: int, known: "Track | None") -> None:
        """Take in what is new. After an edit, most of that is still as the `known` track has it."""
        # Counting all before indexing any keeps each one's tables in the processor's cache.
        shift = len(known.originals) - len(messages) if known else 0
        new = [
            (known and known._held(messages[at], at, shift))
            or self._analysed(reader, messages[at], offset + at)
            for at in range(len(self.originals), len(messages))
        ]
        for original, message, size in new:
            self.log.append(message)
            self.originals.append(original)
            self.text_sizes.append(self.text_sizes[-1] + size)

    def _held(self, given: object, position: int, shift: int) -> tuple[object, Message, int] | None:
        """An edit may have moved the message by `shift`, and a new turn by a little more."""
        for at in (position, position + shift, position + shift + 1, position + shift + 2):
            if 0 <= at < len(self.originals) and self.originals[at] == given:
                return (
                    self.originals[at],
                    self.log.messages[at],
                    self.text_sizes[at + 1] - self.text_sizes[at],
                )
        return None

    def _analysed(self, reader: Reader, given: object, position: int) -> tuple[object, Message, int]:
        wire, reading = reader.parse(given, position)
        size = sum(map(_held_size, (*reading.texts, *reading.results)))
        return _private(given, wire), reader.message(wire, reading), size

    def truncate(self, length: int) -> None:
        self.log.truncate(length)
        del self.originals[length:], self.text_sizes[length + 1 :]
        self.latest.clear()
        self.cuts.clear()
        self.looked_up = min(self.looked_up, len(self.log.entries))
        self.digests = {key: digest for key, digest in self.digests.items() if key.start <= length}

    def fork(self, length: int) -> "Track":
        digests = {key: digest for key, digest in self.digests.items() if key.start <= length}
        ledger = Ledger(self.ledger.scope, self.ledger.count)
        log, originals = self.log.prefix(length), self.originals[:length]
        return Track(
            ledger, log, originals, digests, room=self.room, text_sizes=self.text_sizes[: length + 1]
        )


class Match(NamedTuple):
    """The track that shares most with some messages, how many it shares, and its revision then."""

    track: Track | None = None
    shared: int = 0
    revision: int = 0


class Tracks:
    """The cache of recent conversations."""

    def __init__(self) -> None:
        self._reset()
        after_fork(self._reset)

    def _reset(self) -> None:
        self._lock = threading.Lock()
        # No track counts for less than its share, so one bound holds both the bytes and their number.
        least, most = MOST_BYTES // MOST_TRACKS, MOST_BYTES
        self._tracks = TTLCache[int, Track](
            most, LIFETIME, getsizeof=lambda track: min(max(track.size, least), most)
        )
        self._by_anchor = LRUCache[Hashable, list[int]](MOST_TRACKS * _ANCHORS_PER_TRACK)

    def __len__(self) -> int:
        return len(self._tracks)

    def find(self, scope: str, reader: Reader, messages: list[Any]) -> Match:
        with self._lock:
            sharing = (self._anchored(key) for key in _anchors(scope, reader, messages))
            candidates = next(filter(None, sharing), [])
        # The revision is read first: a track that changes during the comparison is compared again.
        matches = [(track.revision, track.shared_length(messages), track) for track in candidates]
        if not matches:
            return Match()
        revision, shared, track = max(matches, key=lambda match: (match[1], -len(match[2].originals)))
        return Match(track, shared, revision)

    @contextmanager
    def synced(
        self, scope: str, reader: Reader, messages: list[Any], offset: int, match: Match
    ) -> Iterator[Track]:
        """A track of exactly these messages, for the caller's use alone until the block ends."""
        found = match.track or Track(Ledger(scope, reader.count))
        with found.lock:
            shared = match.shared if found.revision == match.revision else found.shared_length(messages)
            lost = len(found.originals) - shared
            if lost <= min(_REWRITABLE_TAIL, shared // 2):
                found.revision += 1
                try:
                    if lost:
                        found.truncate(shared)
                    found.read(reader, messages, offset, None)
                finally:
                    found.revision += 1
                self._keep(found, reader, messages)
                yield found
                self._weigh(found)
                return
            # The other branch may go on too.
            fork = found.fork(shared)
            fork.read(reader, messages, offset, found)
        with fork.lock:
            self._keep(fork, reader, messages)
            yield fork
            self._weigh(fork)

    def discard(self, unwanted: Callable[[Track], bool]) -> None:
        with self._lock:
            for track in list(filter(unwanted, self._tracks.values())):
                self._tracks.pop(track.number, None)

    def _anchored(self, key: Hashable) -> list[Track]:
        return [track for number in self._by_anchor.get(key, ()) if (track := self._tracks.get(number))]

    def _weigh(self, track: Track) -> None:
        """Again, since planning has added to it; unless it was forgotten meanwhile."""
        with self._lock:
            if track.number in self._tracks:
                self._tracks[track.number] = track

    def _keep(self, track: Track, reader: Reader, messages: list[Any]) -> None:
        with self._lock:
            self._tracks[track.number] = track
            for key in _anchors(track.ledger.scope, reader, messages):
                sharing = self._by_anchor.setdefault(key, [])
                if track.number in sharing:
                    break
                sharing[:] = [*sharing[1 - _TRACKS_PER_ANCHOR :], track.number]


class _Hashed:
    """Stands for media in a private copy, and equals what it was made from."""

    def __init__(self, value: str | bytes) -> None:
        self._key = (len(value), hash(value))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str | bytes) and self._key == (len(other), hash(other))


def _held_size(text: str) -> int:
    """A script without spaces takes three bytes a character, and gives terms that no other text shares."""
    return 5 * len(text) + 33 * (size_of(text) - len(text))


def _private(message: object, wire: Wire) -> object:
    """Something that equals the message for as long as the caller leaves it unchanged."""
    if type(message) is dict and message == wire:
        return wire if type(wire.get("content")) is str and len(wire) == 2 else _without_media(wire)
    try:
        return copy.deepcopy(message)
    except (TypeError, copy.Error):
        return None  # so it is read afresh each time


def _without_media(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_media(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_without_media(item) for item in value]
    is_media = isinstance(value, bytes) or (isinstance(value, str) and " " not in value[:_MEDIA])
    return _Hashed(value) if is_media and len(value) > _MEDIA else value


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
