"""Everything derived from one history. It is a cache: losing it costs time and one provider cache miss."""

from ..recall import Recall
from .archive import Archive
from .excerpt import Count
from .history import History
from .record import Digest, KnownLines, build_digest

_DIGESTS_KEPT = 6


class Derived:
    def __init__(self, count: Count, known_lines: KnownLines) -> None:
        self.count = count
        self.history = History()
        self.archive = Archive(self.history)
        self.recall = Recall(self.archive)
        self.new_digest: Digest | None = None  # set at an eviction, for the caller to collect
        self._known_lines = known_lines
        self._digests: dict[tuple[int, int, frozenset[int]], Digest] = {}
        self._room: int | None = None

    def digest(self, end: int, room: int, kept: frozenset[int]) -> Digest:
        """Made once per eviction, so that lines condensed since then do not disturb the prefix."""
        key = (end, room, kept)
        digest = self._digests.pop(key, None)
        if digest is None:
            self.archive.extend(end)
            digest = self.new_digest = build_digest(
                self.archive, end, room, self.count, self._known_lines, kept
            )
        self._digests[key] = digest
        if len(self._digests) > _DIGESTS_KEPT:
            del self._digests[next(iter(self._digests))]
        return digest

    def discard(self, digest: Digest) -> None:
        self._digests = {key: kept for key, kept in self._digests.items() if kept is not digest}

    def steady_room(self, room: int) -> int:
        """A little under `room`, and unchanged while it only jitters, as with a date in the system prompt."""
        play = min(32, max(0, room) // 50)
        if self._room is None or not self._room <= room <= self._room + 2 * play:
            self._room = room - play
        return self._room

    def rewind(self, length: int) -> None:
        """Take back the newest messages, none of which may have reached the archive."""
        if length < len(self.history.messages):
            self.history.truncate(length)
            self._digests = self._digests_within(length)

    def fork(self, length: int) -> "Derived":
        """A new state for a conversation that shares only the first `length` messages."""
        fork = Derived(self.count, self._known_lines)
        for message in self.history.messages[:length]:
            fork.history.append(message)
        fork._digests = self._digests_within(length)
        fork._room = self._room
        return fork

    def _digests_within(self, length: int) -> dict[tuple[int, int, frozenset[int]], Digest]:
        return {key: digest for key, digest in self._digests.items() if key[0] <= length}
