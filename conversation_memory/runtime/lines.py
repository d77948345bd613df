"""Verified lines, by the hash of their source. They are offsets, so this cache holds no text."""

import logging
import time
from collections.abc import Collection, Mapping, Sequence
from typing import Protocol

from ..core.analysis import Analysis
from ..core.rendering import Line
from ..core.shortening import holds
from .expiring import Expiring

log = logging.getLogger("conversation_memory")

MOST_SOURCES = 100_000
LIFETIME = 24 * 3600.0
PAUSE = 30.0  # seconds without a store that kept a request waiting, and then failed
_SLOW = 1.0


class LineStore(Protocol):
    """Keeps lines across processes. An empty list means that the source was tried and gave none."""

    def load_lines(self, scope: str, digests: Collection[str]) -> Mapping[str, Sequence[Line]]: ...

    def save_lines(self, scope: str, digest: str, lines: Sequence[Line]) -> None: ...

    def delete_lines(self, scope: str, digests: Collection[str]) -> None: ...


class Lines:
    """The verified lines that this process knows, in front of those in a store."""

    def __init__(self, store: LineStore | None) -> None:
        self.store = store
        self._known: Expiring[tuple[str, str], tuple[Line, ...]] = Expiring(MOST_SOURCES, LIFETIME)
        self._paused_until = 0.0

    def get(self, scope: str, speech: Analysis) -> tuple[Line, ...] | None:
        return self._known.get((scope, speech.digest))

    def put(self, scope: str, speech: Analysis, lines: Sequence[Line]) -> None:
        """Blocks on the store, if there is one."""
        self._known.put((scope, speech.digest), tuple(lines))
        try:
            if self.store:
                self.store.save_lines(scope, speech.digest, lines)
        except Exception as error:
            log.warning("A condensed line could not be stored (%s).", type(error).__name__)

    def load(self, scope: str, sources: Sequence[Analysis]) -> bool:
        """Fetch stored lines, and say whether there were any. Rows can be edited, so verify again."""
        if (began := time.monotonic()) < self._paused_until:
            return False
        unknown = {speech.digest: speech for speech in sources if self.get(scope, speech) is None}
        try:
            stored = self.store.load_lines(scope, unknown.keys()) if self.store and unknown else {}
            for digest, lines in stored.items():
                self._known.put(
                    (scope, digest), tuple(line for line in lines if holds(unknown[digest], line))
                )
        except Exception as error:
            log.warning("Stored lines could not be read (%s), so notes stay verbatim.", type(error).__name__)
            if time.monotonic() - began > _SLOW:
                self._paused_until = time.monotonic() + PAUSE
            return False
        return any(stored.values())

    def forget(self, scope: str, digests: Collection[str] | None) -> None:
        """Drop the lines of these sources, or, from this process only, those of the whole scope."""
        self._known.discard(lambda key: key[0] == scope and (digests is None or key[1] in digests))
        if self.store and digests:
            self.store.delete_lines(scope, digests)
