"""The condenser's judgements, by their messages' keys, for any conversation that holds those messages."""

import logging
import time
from collections.abc import Collection, Mapping
from typing import Protocol

from ..core.marks import Judgement
from .expiring import Expiring

log = logging.getLogger("conversation_memory")

MOST_JUDGEMENTS = 100_000
LIFETIME = 24 * 3600.0
PAUSE = 30.0  # seconds without a store that kept a request waiting, and then failed
_SLOW = 1.0


class MarkStore(Protocol):
    """Keeps judgements across processes. A key opens with the digest of its message's speech."""

    def load(self, scope: str, keys: Collection[str]) -> Mapping[str, Judgement]: ...

    def save(self, scope: str, judgements: Mapping[str, Judgement]) -> None: ...

    def delete(self, scope: str, digests: Collection[str]) -> None: ...


class Shelf:
    """The judgements that this process knows, in front of those in a store."""

    def __init__(self, store: MarkStore | None) -> None:
        self.store = store
        self._known: Expiring[tuple[str, str], Judgement] = Expiring(MOST_JUDGEMENTS, LIFETIME)
        self._paused_until = 0.0

    def __len__(self) -> int:
        return len(self._known)

    def get(self, scope: str, key: str) -> Judgement | None:
        return self._known.get((scope, key))

    def put(self, scope: str, judgements: Mapping[str, Judgement]) -> None:
        """Blocks on the store, if there is one."""
        for key, judgement in judgements.items():
            self._known.put((scope, key), judgement)
        try:
            if self.store:
                self.store.save(scope, judgements)
        except Exception as error:
            log.warning("The condenser's marks could not be stored (%s).", type(error).__name__)

    def load(self, scope: str, keys: Collection[str]) -> set[str]:
        """Fetch what the store has under these keys, and return those under which it knew more."""
        if not (self.store and keys) or (began := time.monotonic()) < self._paused_until:
            return set()
        try:
            stored = self.store.load(scope, keys)
        except Exception as error:
            log.warning("Stored marks could not be read (%s), so none are used.", type(error).__name__)
            if time.monotonic() - began > _SLOW:
                self._paused_until = time.monotonic() + PAUSE
            return set()
        news = {key for key in stored if not (known := self.get(scope, key)) or known.read < stored[key].read}
        for key in news:
            self._known.put((scope, key), stored[key])
        return news

    def forget(self, scope: str, digests: Collection[str] | None) -> None:
        """Drop the judgements of these texts, or, from this process only, those of the whole scope."""
        self._known.discard(lambda key: key[0] == scope and (digests is None or digest_in(key[1]) in digests))
        if self.store and digests:
            self.store.delete(scope, digests)


def digest_in(key: str) -> str:
    return key[:32]
