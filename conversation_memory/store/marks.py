"""The condenser's judgements, as offsets under a salted hash of their message.

A named conversation's rows last as long as it does. Those of any other scope expire, and hold no search
words, since nothing else in the store says what such a conversation was about.
"""

import json
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated

from pydantic import Field, StrictBool, StrictInt, TypeAdapter
from sqlalchemy import Connection, func, or_, select

from ..core.analysis import Analysis
from ..core.marks import ESSENTIAL, Judgement, Line, Mark, Tie
from ..errors import StoreError
from ..formats.chat import CHAT
from ..runtime.reader import Reader
from ..runtime.shelf import digest_in
from .chain import mac
from .database import Database
from .records import Head, Row
from .schema import conversations
from .schema import lines as table

LIFETIME = 30 * 24 * 3600
PAUSE = 30.0  # seconds without trying after a failure, so that a store that is down delays few requests

_NAMED = "\0conversation"  # no header or setting that another scope is made from can hold a NUL
_PER_QUERY = 500
_TEXT_HASH = 32  # characters; a row's source goes on with a hash of where its message stood

_Offset = Annotated[StrictInt, Field(ge=0)]
_Span = tuple[_Offset, _Offset]
_Line = Annotated[tuple[_Span, ...], Field(min_length=1)]
_Ties = tuple[tuple[_Offset, _Span], ...]
_Weight = Annotated[float, Field(ge=0, le=ESSENTIAL + 1)]
_LINES = TypeAdapter(list[_Line])
_ROW = TypeAdapter(
    tuple[_Offset, list[tuple[_Span, _Weight, StrictBool, _Ties, _Ties, tuple[_Line, ...], tuple[str, ...]]]]
)


def scope_of(head: Head) -> str:
    """It changes at a redaction, so that marks from work begun before it are turned away."""
    return f"{_NAMED} {head.uid} {head.revision}"


def source_hash(uid: str, digest: str) -> str:
    return mac(b"", "source", uid, digest)[:_TEXT_HASH]


def text_hash(source: str) -> str:
    return source[:_TEXT_HASH]


def sources_in(head: Head, rows: Sequence[Row], speech_field: str | None) -> dict[str, tuple[int, Analysis]]:
    """Each readable message's position and marked text, by the hash that its rows' sources open with."""
    found, reader = {}, Reader(CHAT, len, speech_field)
    for row in rows:
        try:
            speech = reader.judged(CHAT.read(head.decoded(row.body, dict, "message")))
        except (StoreError, ValueError):
            continue
        found[source_hash(head.uid, speech.digest)] = (row.position, speech)
    return found


def parse_lines(text: str) -> list[Line] | None:
    """None if it is not a list of lists of offset pairs."""
    try:
        return _LINES.validate_json(text)
    except ValueError:
        return None


def parse_judgement(text: str) -> Judgement | None:
    """None if the row is malformed."""
    try:
        read, rows = _ROW.validate_json(text)
    except ValueError:
        return None
    marks = (
        Mark(
            span,
            weight,
            lasting,
            tuple(map(Tie._make, replaces)),
            tuple(map(Tie._make, needs)),
            shorter,
            words,
        )
        for span, weight, lasting, replaces, needs, shorter, words in rows
    )
    return Judgement(read, tuple(marks))


def written(judgement: Judgement, *, words: bool) -> str:
    marks = [mark if words else mark._replace(words=()) for mark in judgement.marks]
    return json.dumps([judgement.read, marks], separators=(",", ":"))


class StoredMarks:
    """The engine's `MarkStore`."""

    def __init__(self, database: Database, secret: bytes, speech_field: str | None) -> None:
        self._database, self._secret, self._speech_field = database, secret, speech_field
        self._paused_until = 0.0

    def salt(self) -> bytes:
        """Random, and the same for every process on this database."""
        with self._database.reading():
            return self._database.salt.encode()

    def load(self, scope: str, keys: Collection[str]) -> Mapping[str, Judgement]:
        """A row under a text's hash alone holds wherever the text stands, until its message has its own."""
        stored = dict[str, str]()
        alive = or_(table.c.expires.is_(None), table.c.expires > int(time.time()))
        with self._pausing_on_failure(), self._database.reading() as connection:
            sources = {key: self._source(scope, key) for key in keys}
            for batch in _batches(list({*sources.values(), *map(text_hash, sources.values())})):
                query = select(table.c.source, table.c.spans).where(table.c.source.in_(batch), alive)
                stored.update((row.source, row.spans) for row in connection.execute(query))
        rows = ((key, stored.get(source) or stored.get(text_hash(source))) for key, source in sources.items())
        return {key: judgement for key, row in rows if row and (judgement := parse_judgement(row))}

    def save(self, scope: str, judgements: Mapping[str, Judgement]) -> None:
        uid, now = _uid_in(scope), int(time.time())
        with self._pausing_on_failure(), self._database.writing() as connection:
            if uid is None:
                _drop_expired(connection, now)
            elif not _is_current(connection, scope, uid):
                return
            common = {
                "conversation": uid,
                "speech_field": self._speech_field if uid else None,
                "expires": None if uid else now + LIFETIME,
            }
            rows = {
                self._source(scope, key): written(one, words=bool(uid)) for key, one in judgements.items()
            }
            insert = self._database.upsert(table)
            insert = insert.on_conflict_do_update(
                index_elements=["source"], set_={**common, "spans": insert.excluded.spans}
            )
            connection.execute(
                insert, [{**common, "source": source, "spans": rows[source]} for source in sorted(rows)]
            )

    def delete(self, scope: str, digests: Collection[str]) -> None:
        with self._database.writing() as connection:
            hashes = [text_hash(self._source(scope, digest)) for digest in digests]
            for batch in _batches(hashes):
                connection.execute(
                    table.delete().where(func.substr(table.c.source, 1, _TEXT_HASH).in_(batch))
                )

    def _source(self, scope: str, key: str) -> str:
        if uid := _uid_in(scope):
            return source_hash(uid, digest_in(key)) + source_hash(uid, key)[:16]
        text, place = (
            mac(self._secret, "source", self._database.salt, scope, one) for one in (digest_in(key), key)
        )
        return text[:_TEXT_HASH] + place[:16]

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
