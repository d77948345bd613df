"""What one Memory's conversations share: the store, the engine, and a copy of each recent transcript."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..formats.base import Wire
from ..runtime.engine import Engine
from ..runtime.expiring import Expiring
from ..store import Store, erasure
from ..store.marks import scope_of
from ..store.records import Head, Kind, Row
from ..store.transcripts import of_kind
from .entries import Stored, decode

_MOST_COPIES = 1000
_LIFETIME = 3600.0


@dataclass(frozen=True)
class ConversationInfo:
    """One line of a store's list. Times are ISO 8601, in UTC."""

    id: str
    kind: str  # "conversation" or "journal"
    turns: int
    follow_ups: int
    created: str
    updated: str
    ended: str | None
    metadata: dict[str, Any] = field(repr=False)

    @property
    def held_back(self) -> bool:
        """Its participant asked for deletion and has not confirmed, so it must not be used."""
        progress = self.metadata.get("progress")
        return isinstance(progress, dict) and "delete" in (progress.get("confirming"), progress.get("late"))


@dataclass(frozen=True)
class Snapshot:
    """A conversation at one moment. `head` is None if nothing is stored under the id."""

    head: Head | None = None
    stored: tuple[Stored, ...] = ()
    main: tuple[Wire, ...] = field(default=(), repr=False)
    follow_ups: tuple[Wire, ...] = field(default=(), repr=False)
    # What others work out from it. It passes to each later snapshot, until a redaction or erasure.
    derived: dict[str, Any] = field(default_factory=dict, repr=False)

    def grown(self, head: Head, rows: Sequence[Row]) -> "Snapshot":
        stored, main, follow_ups = [decode(head, row) for row in rows], list[Wire](), list[Wire]()
        uncalled = bool(self.stored) and self.stored[-1].redacted
        for item in stored:
            # A tool result is invalid without its call, which a redaction removes.
            is_result = item.message["role"] in ("tool", "function")
            uncalled = item.redacted or (uncalled and is_result)
            if not (is_result and uncalled):
                (main if item.part == "main" else follow_ups).append(item.wire)
        wires = (self.main + tuple(main), self.follow_ups + tuple(follow_ups))
        return Snapshot(head, self.stored + tuple(stored), *wires, self.derived)


@dataclass
class _CachedSnapshot:
    """A conversation's latest snapshot, and the lock under which it is brought up to date."""

    snapshot: Snapshot = field(default_factory=Snapshot)
    lock: threading.Lock = field(default_factory=threading.Lock)


class Repository:
    """A Memory's stored conversations: reads them through a cache, lists them and erases them."""

    def __init__(self, store: Store, engine: Engine) -> None:
        self.store, self.engine = store, engine
        self._copies: Expiring[str, _CachedSnapshot] = Expiring(_MOST_COPIES, _LIFETIME)

    def snapshot(self, name: str, kind: Kind) -> Snapshot:
        """Reads only what is new, unless the conversation was redacted or erased, here or elsewhere."""
        copy = self._copies.get(name)
        if copy is None:
            self._copies.put(name, copy := _CachedSnapshot())
        with copy.lock:
            known = copy.snapshot.head
            head, rows, follows_on = self.store.transcripts.news(name, known)
            if not follows_on:
                copy.snapshot = Snapshot()
                if known and (head is None or scope_of(head) != scope_of(known)):
                    self.engine.forget_scope(scope_of(known))
            if head:
                copy.snapshot = copy.snapshot.grown(of_kind(head, kind), rows)
            return copy.snapshot

    def infos(self, metadata: Mapping[str, Any] | None = None) -> list[ConversationInfo]:
        return [
            ConversationInfo(h.id, h.kind, h.turns, h.follow_ups, h.created, h.updated, h.ended, h.data)
            for h in self.store.transcripts.heads(metadata)
        ]

    def erase(self, names: Iterable[str], *, withdrawn: bool = False, study: str | None = None) -> list[str]:
        """Returns the ids that there were."""
        erased = erasure.erase(self.store.database, names, withdrawn=withdrawn, study=study)
        self.purge(erased)
        return [head.id for head in erased]

    def purge(self, heads: Iterable[Head]) -> None:
        """After words were deleted: drop them from this process, and from the file's free pages."""
        for head in heads:
            copy = self._copies.get(head.id)
            self._copies.discard(head.id.__eq__)
            for known in {head, copy.snapshot.head if copy else None}:
                if known:
                    self.engine.forget_scope(scope_of(known))
        erasure.scrub(self.store.database)
