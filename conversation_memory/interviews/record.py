"""One person's interview in the store. Each change is one transaction, made only on the state it expects.

So a reply, a button and a model's late verdict may arrive in any order, from any thread or process, and none
of them can bring back an interview that was erased.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import Connection

from ..conversations.conversation import Conversation
from ..conversations.entries import draft_of
from ..store import participants
from ..store.erasure import scrub
from ..store.records import Draft, Head
from ..store.transcripts import erased, head_of
from .progress import Progress, Said


@dataclass(frozen=True)
class State:
    """An interview at one moment. `head` is None if nothing is stored."""

    head: Head | None
    said: Said = field(repr=False)
    progress: Progress

    @property
    def ended(self) -> bool:
        return bool(self.head and self.head.ended)


class Record:
    """`metadata` is stored with the first message. `link` is the hash of the link that leads here, if any."""

    def __init__(
        self, conversation: Conversation, metadata: Mapping[str, Any], link: str | None = None
    ) -> None:
        self.id, self._conversation, self._metadata, self._link = (
            conversation.id,
            conversation,
            metadata,
            link,
        )
        self._store = conversation._flows.repository.store

    def read(self) -> State:
        snapshot = self._conversation._flows.snapshot()
        stored = snapshot.head.data.get("progress") if snapshot.head else None
        return State(snapshot.head, snapshot.main, Progress.of(stored))

    def advance(
        self, known: State, progress: Progress, drafts: Sequence[Draft] = (), *, end: bool = False
    ) -> bool:
        """False, with nothing stored, if the interview is no longer as it was `known`."""
        uid = known.head.uid if known.head else None
        with self._store.transcripts.editing(self.id, "conversation", uid=uid) as edit:
            now = Progress.of(edit.head.data.get("progress"))
            # The model's thread writes these two, and they outdate nothing.
            same = replace(now, late=known.progress.late, slow=known.progress.slow) == known.progress
            if not same or _extent(edit.head) != _extent(known.head):
                return False
            if not edit.head.length:
                self._enter(edit.connection)
            edit.append(drafts)
            progress = replace(progress, late=now.late, slow=now.slow)
            edit.update_metadata({**self._metadata, "progress": progress.as_json()})
            if end:
                edit.end()
        return True

    def change(self, known: State, changed: Callable[[Progress], Progress], *, end: bool = False) -> None:
        """Change the progress, whatever it has become."""
        assert known.head
        with self._store.transcripts.editing(self.id, "conversation", uid=known.head.uid) as edit:
            edit.update_metadata({"progress": changed(Progress.of(edit.head.data.get("progress"))).as_json()})
            if end:
                edit.end()

    def decline(self) -> None:
        with self._store.database.writing() as connection:
            # A link that leads elsewhere by now has been counted already.
            counts = self._is_linked(connection) and not head_of(connection, self.id)
            named = counts and participants.leave(
                connection, self.id, self._metadata.get("study"), "declined"
            )
        if named:
            scrub(self._store.database)

    def reconsider(self) -> None:
        """Someone who declined may change their mind."""
        with self._store.database.writing() as connection:
            self._enter(connection)

    def erase(self) -> None:
        self._conversation.erase(withdrawn=True)

    def _enter(self, connection: Connection) -> None:
        if not self._is_linked(connection):
            raise erased(self.id)
        participants.enter(connection, self.id)

    def _is_linked(self, connection: Connection) -> bool:
        if self._link is None:
            return True
        known = participants.of_link(connection, self._link)
        return bool(known and known.interview == self.id and known.outcome != "withdrawn")


def message(role: str, text: str, *, worded: bool = False) -> Draft:
    """What a model `worded` is derived from the answers, so a redaction treats it as it does a follow-up."""
    draft = draft_of({"role": role, "content": text})
    return replace(draft, details={**draft.details, "derived": True}) if worded else draft


def _extent(head: Head | None) -> tuple[int, int, bool]:
    return (head.length, head.revision, bool(head.ended)) if head else (0, 0, False)
