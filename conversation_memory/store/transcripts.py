"""Conversations and their messages. A writer holds the conversation's row, so writers take turns."""

import json
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, bindparam, select

from ..errors import InputError, StoreError
from ..runtime.reader import MOST_CHARACTERS
from .chain import Chain, mac
from .database import Database
from .records import Draft, Head, Kind, Row, encoded, now, opens_turn
from .schema import conversations, messages

LARGEST_METADATA = 256 * 1024  # characters of JSON; the row is rewritten at every append

_HEAD = select(conversations).where(conversations.c.id == bindparam("name"))
_HELD_HEAD = _HEAD.with_for_update()
_SAVE_HEAD = conversations.update().where(conversations.c.uid == bindparam("which"))
_OWN_ROWS = select(messages).where(messages.c.conversation == bindparam("uid"))
_ROWS = _OWN_ROWS.where(messages.c.position >= bindparam("first")).order_by(messages.c.position)
_KEYED_ROW = _OWN_ROWS.where(messages.c.request == bindparam("request"))


class ErasedError(StoreError):
    """A write came after the erasure of its conversation."""


class Transcripts:
    def __init__(self, database: Database, secret: bytes) -> None:
        self.database, self.secret = database, secret

    def heads(self, metadata: Mapping[str, Any] | None = None) -> list[Head]:
        """Those whose metadata has each of these values. None stands for a key that is absent."""
        wanted = json.loads(encoded(_checked({} if metadata is None else metadata), "metadata"))
        # Only a string is always written in one way. This narrows the search, and the comparison decides.
        texts = [encoded(value, "metadata") for value in wanted.values() if isinstance(value, str)]
        holding = (conversations.c.metadata.contains(text[:200], autoescape=True) for text in texts[:20])
        with self.database.reading() as connection:
            rows = connection.execute(select(conversations).where(*holding)).mappings()
            heads = [Head(**row) for row in rows]
        heads = [head for head in heads if all(_same(head.data.get(key), wanted[key]) for key in wanted)]
        return sorted(heads, key=lambda head: str(head.id))  # here, because collations differ

    def head(self, name: str) -> Head | None:
        with self.database.reading() as connection:
            return head_of(connection, name)

    def news(self, name: str, known: Head | None) -> tuple[Head | None, list[Row], bool]:
        """The head, the rows, and whether those merely follow on from what was `known`."""
        with self.database.reading() as connection:
            head = head_of(connection, name)
            if head is None:
                return None, [], False
            if known and (known.uid, known.revision) == (head.uid, head.revision):
                if known.last_hash == head.last_hash:
                    return head, [], True
                # The last known row is read again, in case a backup was restored and has grown since.
                rows = rows_of(connection, head, known.length)
                if rows and rows[0].hash == known.last_hash:
                    return head, rows[1:], True
            return head, rows_of(connection, head), False

    @contextmanager
    def editing(
        self, name: str, kind: Kind, *, uid: str | None = None, create: bool = True
    ) -> Iterator["Edit"]:
        """One transaction on one conversation. With `uid`, it must not have been erased since then."""
        with self.database.writing() as connection:
            head = head_of(connection, name, hold=True)
            if uid and (head is None or head.uid != uid):
                raise erased(name)
            while head is None:
                if not create:
                    raise missing(name, kind)
                new = self.database.upsert(conversations).on_conflict_do_nothing()
                connection.execute(new, vars(self._new_head(name, kind)))
                head = head_of(connection, name, hold=True)
            edit = Edit(connection, of_kind(head, kind), Chain.of(head, self.secret))
            yield edit
            if edit.head != head:
                save_head(connection, edit.chain.resealed(head, replace(edit.head, updated=now())))

    def _new_head(self, name: str, kind: Kind) -> Head:
        chain, uid = Chain(self.secret), secrets.token_hex(16)
        head = Head(uid, name, kind, "null", "{}", now(), now(), key_id=chain.key_id(uid))
        return replace(head, seal=chain.seal(head))


class Edit:
    """Changes to a conversation whose row is held."""

    def __init__(self, connection: Connection, head: Head, chain: Chain) -> None:
        self.connection, self.head, self.chain = connection, head, chain

    def set_system(self, system: str | None) -> None:
        if system and len(system) > MOST_CHARACTERS:
            raise InputError(f"A system prompt may hold {MOST_CHARACTERS:,} characters, not {len(system):,}.")
        self.head = replace(self.head, system=encoded(system, "system"))

    def update_metadata(self, changes: Mapping[str, Any]) -> None:
        """A value of None removes its key."""
        merged = {**self.head.data, **_checked(changes)}
        merged = {name: value for name, value in merged.items() if value is not None}
        if len(text := encoded(merged, "metadata")) > LARGEST_METADATA:
            raise InputError(f"metadata may take {LARGEST_METADATA:,} characters as JSON, not {len(text):,}.")
        self.head = replace(self.head, metadata=text)

    def end(self) -> None:
        self.head = replace(self.head, ended=self.head.ended or now())

    def stored_under(self, key: str | None, count: int = 1) -> list[Row]:
        return rows_under(self.connection, self.head, key, count)

    def append(self, drafts: Sequence[Draft]) -> None:
        head, rows, stored = self.head, [], now()
        turns, follow_ups, last = head.turns, head.follow_ups, head.last_hash
        for position, draft in enumerate(drafts, head.length + 1):
            if head.ended and draft.part == "main":
                raise ended(head)
            body, details = encoded(draft.message, "A message"), encoded(draft.details, "A message")
            request = request_hash(head, draft.key)
            row = Row(head.uid, position, draft.part, body, details, stored, request, draft.redacted)
            last = self.chain.link(last, row)
            rows.append({**vars(row), "hash": last})
            turns += draft.part == "main" and opens_turn(draft.message["role"], turns)
            follow_ups += draft.part == "follow-up" and draft.message["role"] == "user"
        if rows:
            self.connection.execute(messages.insert(), rows)
        length = head.length + len(rows)
        self.head = replace(head, length=length, turns=turns, follow_ups=follow_ups, last_hash=last)


def _checked(metadata: object) -> dict[str, Any]:
    if not isinstance(metadata, Mapping) or not all(isinstance(name, str) for name in metadata):
        raise InputError("metadata must be a dict whose keys are strings.")
    return dict(metadata)


def _same(stored: object, wanted: object) -> bool:
    return stored == wanted and isinstance(stored, bool) == isinstance(wanted, bool)


def head_of(connection: Connection, name: str, *, hold: bool = False) -> Head | None:
    row = connection.execute(_HELD_HEAD if hold else _HEAD, {"name": name}).mappings().first()
    return Head(**row) if row else None


def with_redactions(connection: Connection, kind: Kind) -> list[Head]:
    has_one = select(messages).where(messages.c.conversation == conversations.c.uid, messages.c.redacted)
    query = select(conversations).where(conversations.c.kind == kind, has_one.exists())
    return [Head(**row) for row in connection.execute(query).mappings()]


def save_head(connection: Connection, head: Head) -> None:
    # Naming the keys, even unchanged, would make SQLite search for the rows that refer to them.
    values = {name: value for name, value in vars(head).items() if name not in ("uid", "id")}
    connection.execute(_SAVE_HEAD, {**values, "which": head.uid})


def rows_of(connection: Connection, head: Head, first: int = -(2**31), most: int | None = None) -> list[Row]:
    query = _ROWS.limit(most) if most else _ROWS
    return [Row(**row) for row in connection.execute(query, {"uid": head.uid, "first": first}).mappings()]


def rows_under(connection: Connection, head: Head, key: str | None, count: int) -> list[Row]:
    """The message that was stored with this key, and those after it, `count` in all."""
    if key is None:
        return []
    found = connection.execute(_KEYED_ROW, {"uid": head.uid, "request": request_hash(head, key)}).first()
    return rows_of(connection, head, found.position, count) if found else []


def request_hash(head: Head, key: str | None) -> str | None:
    return None if key is None else mac(b"", "request", head.uid, key)[:32]


def of_kind(head: Head, kind: Kind) -> Head:
    if head.kind != kind:
        raise InputError(f"{head.id!r} is a {head.kind}, not a {kind}.")
    return head


def missing(name: str, kind: str = "conversation") -> InputError:
    return InputError(f"The store has no {kind} {name!r}. `conversation-memory list` shows what it holds.")


def erased(name: str) -> ErasedError:
    return ErasedError(f"{name!r} was erased meanwhile, so nothing was stored.")


def ended(head: Head) -> InputError:
    return InputError(f"{head.id!r} has ended, and takes only follow-ups.")
