"""Verified lines, as offsets under a salted hash of their source. No row holds text.

A named conversation's lines last as long as it does. Those of any other scope expire.
"""

import json
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

from sqlalchemy import Connection, or_, select

from ..core.analysis import Analysis
from ..core.rendering import Line
from ..errors import StoreError
from ..formats.chat import CHAT
from .chain import mac
from .database import Database
from .records import Head, Row
from .schema import conversations
from .schema import lines as table

LIFETIME = 30 * 24 * 3600
PAUSE = 30.0  # seconds without trying after a failure, so that a store that is down delays few requests

_NAMED = "\0conversation"  # no header or setting that another scope is made from can hold a NUL
_PER_QUERY = 500


def scope_of(head: Head) -> str:
    """It changes at a redaction, so that lines from work begun before it are turned away."""
    return f"{_NAMED} {head.uid} {head.revision}"


def source_hash(uid: str, digest: str) -> str:
    return mac(b"", "source", uid, digest)[:32]


def sources_in(head: Head, rows: Sequence[Row], speech_field: str | None) -> dict[str, tuple[int, Analysis]]:
    """The position and speech of every readable message, by the hash that its lines are kept under."""
    found = {}
    for row in rows:
        try:
            speech = Analysis(CHAT.read(head.decoded(row.body, dict, "message")).speech, speech_field)
        except (StoreError, ValueError):
            continue
        found[source_hash(head.uid, speech.digest)] = (row.position, speech)
    return found


def parse_lines(text: str) -> list[Line] | None:
    """None if it is not a list of lists of offset pairs."""
    try:
        parsed = [tuple((start, end) for start, end in line) for line in json.loads(text)]
    except (ValueError, TypeError, RecursionError):
        return None
    edges = (edge for line in parsed for span in line for edge in span)
    return parsed if all(type(edge) is int and edge >= 0 for edge in edges) else None


class StoredLines:
    """The engine's `LineStore`."""

    def __init__(self, database: Database, secret: bytes, speech_field: str | None) -> None:
        self._database, self._secret, self._speech_field = database, secret, speech_field
        self._paused_until = 0.0

    def salt(self) -> bytes:
        """Random, and the same for every process on this database."""
        with self._database.reading():
            return self._database.salt.encode()

    def load_lines(self, scope: str, digests: Collection[str]) -> Mapping[str, Sequence[Line]]:
        found = {}
        alive = or_(table.c.expires.is_(None), table.c.expires > int(time.time()))
        with self._pausing_on_failure(), self._database.reading() as connection:
            wanted = {self._source(scope, digest): digest for digest in digests}
            for sources in _batches(list(wanted)):
                query = select(table.c.source, table.c.spans).where(table.c.source.in_(sources), alive)
                for source, spans in connection.execute(query).all():
                    if (parsed := parse_lines(spans)) is not None:
                        found[wanted[source]] = parsed
        return found

    def save_lines(self, scope: str, digest: str, lines: Sequence[Line]) -> None:
        uid, now = _uid_in(scope), int(time.time())
        with self._pausing_on_failure(), self._database.writing() as connection:
            if uid is None:
                _drop_expired(connection, now)
            elif not _is_current(connection, scope, uid):
                return
            values = {
                "conversation": uid,
                "speech_field": self._speech_field if uid else None,
                "spans": json.dumps(list(lines), separators=(",", ":")),
                "expires": None if uid else now + LIFETIME,
            }
            insert = self._database.upsert(table).values(source=self._source(scope, digest), **values)
            connection.execute(insert.on_conflict_do_update(index_elements=["source"], set_=values))

    def delete_lines(self, scope: str, digests: Collection[str]) -> None:
        with self._database.writing() as connection:
            delete_sources(connection, [self._source(scope, digest) for digest in digests])

    def _source(self, scope: str, digest: str) -> str:
        if uid := _uid_in(scope):
            return source_hash(uid, digest)
        return mac(self._secret, "source", self._database.salt, scope, digest)[:32]

    @contextmanager
    def _pausing_on_failure(self) -> Iterator[None]:
        if time.monotonic() < self._paused_until:
            raise StoreError(f"{self._database.address} failed a moment ago.")
        try:
            yield
        except StoreError:
            self._paused_until = time.monotonic() + PAUSE
            raise


def delete_sources(connection: Connection, sources: Sequence[str]) -> None:
    for batch in _batches(sorted(sources)):
        connection.execute(table.delete().where(table.c.source.in_(batch)))


def _uid_in(scope: str) -> str | None:
    return scope.split(" ")[1] if scope.startswith(_NAMED + " ") else None


def _is_current(connection: Connection, scope: str, uid: str) -> bool:
    """Holds the conversation's row, so that an erasure comes wholly before or after."""
    query = select(conversations).where(conversations.c.uid == uid).with_for_update(read=True)
    row = connection.execute(query).mappings().first()
    return row is not None and scope_of(Head(**row)) == scope


def _drop_expired(connection: Connection, now: int) -> None:
    expired = select(table.c.source).where(table.c.expires <= now).limit(_PER_QUERY)
    connection.execute(table.delete().where(table.c.source.in_(expired.with_for_update(skip_locked=True))))


def _batches(items: Sequence[str]) -> Iterator[Sequence[str]]:
    return (items[start : start + _PER_QUERY] for start in range(0, len(items), _PER_QUERY))
