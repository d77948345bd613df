"""Removes words for good: a whole conversation, or some of its messages."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from sqlalchemy import bindparam, select

from ..errors import StoreError
from . import schema
from .chain import Chain
from .database import Database
from .lines import delete_sources, sources_in
from .records import REDACTED, Head, Row, encoded
from .transcripts import Edit, head_of

_SAVE_ROW = schema.messages.update().where(
    schema.messages.c.conversation == bindparam("uid"), schema.messages.c.position == bindparam("at")
)


def erase(database: Database, names: Iterable[str]) -> list[Head]:
    """Delete these conversations, and return those that there were. Follow it with `scrub`."""
    with database.writing() as connection:
        heads = [head for name in sorted(set(names)) if (head := head_of(connection, name, hold=True))]
        for head in heads:  # messages, lines and tiers go with it
            connection.execute(schema.conversations.delete().where(schema.conversations.c.uid == head.uid))
    return heads


def scrub(database: Database) -> None:
    try:
        database.scrub()
    except StoreError as error:
        raise StoreError(
            "The rows are deleted, but the file could not be rewritten, so traces may remain until you "
            f"erase again. The rewrite failed because {error}"
        ) from None


def redact(edit: Edit, rows: Sequence[Row], positions: Collection[int]) -> None:
    """Leave a marker in place of these messages, and delete what was derived. Follow it with `scrub`."""
    head, connection = edit.head, edit.connection
    blanked = {row.position: _blanked(head, row) for row in rows if row.position in positions}
    relink(edit, rows, blanked, edit.chain)
    remaining = [row for row in rows if row.position not in positions]
    lines = schema.lines.c
    stored = connection.execute(
        select(lines.source, lines.speech_field).where(lines.conversation == head.uid)
    )
    fields = {row.source: row.speech_field for row in stored}
    living = {source for field in set(fields.values()) for source in sources_in(head, remaining, field)}
    delete_sources(connection, list(fields.keys() - living))
    if any(row.part == "main" for row in blanked.values()):
        connection.execute(schema.tiers.delete().where(schema.tiers.c.conversation == head.uid))


def relink(edit: Edit, rows: Sequence[Row], changed: Mapping[int, Row], chain: Chain) -> None:
    """Hash the messages afresh. One that was altered keeps its old hash, so that it still shows."""
    previous, updates = "", []
    for old, intact in edit.chain.audit(rows):
        new = changed.get(old.position, old)
        previous = chain.link(previous, new) if intact or new is not old else old.hash
        if previous != old.hash:
            values = {"body": new.body, "details": new.details, "redacted": new.redacted, "hash": previous}
            updates.append({**values, "request": new.request, "uid": old.conversation, "at": old.position})
    if updates:
        edit.connection.execute(_SAVE_ROW, updates)
    head = edit.head
    whole = bool(rows) and rows[-1].hash == head.last_hash
    edit.head = replace(head, revision=head.revision + 1, last_hash=previous if whole else head.last_hash)


def _blanked(head: Head, row: Row) -> Row:
    """Role and time stay, so that turns keep their numbers. So does the key, so that a retry stays out."""
    role = head.decoded(row.body, dict, "message").get("role")
    time = head.decoded(row.details, dict, "message").get("time")
    body = encoded({"role": role, "content": REDACTED}, "A message")
    return replace(row, body=body, details=encoded({"time": time}, "A message"), redacted=True)
