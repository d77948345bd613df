"""Removes words for good: a whole conversation, or some of its messages."""

import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from sqlalchemy import bindparam, select

from ..errors import InputError, StoreError
from ..formats.chat import CHAT
from . import participants, schema, withdrawals
from .chain import Chain, mac
from .database import Database
from .marks import delete_sources, parse_judgement, sources_in, text_hash, written
from .records import REDACTED, Head, Row, encoded
from .transcripts import Edit, head_of, rows_of

log = logging.getLogger("conversation_memory")

_SAVE_ROW = schema.messages.update().where(
    schema.messages.c.conversation == bindparam("uid"), schema.messages.c.position == bindparam("at")
)
_UNSCRUBBED = schema.settings.c.name.startswith("unscrubbed ")


def erase(database: Database, names: Iterable[str], *, withdrawn: bool = False) -> list[Head]:
    """Delete these conversations and their participants' names. Follow it with `scrub`.

    Returns the conversations that there were.
    """
    with database.writing() as connection:
        found = {name: head_of(connection, name, hold=True) for name in sorted(set(names))}
        for name, head in found.items():
            participants.leave(connection, name, head and _study(head), "withdrawn" if withdrawn else None)
        heads = list(filter(None, found.values()))
        for head in heads:
            if withdrawn:
                withdrawals.record(connection, database.salt, _speech(head, rows_of(connection, head)))
            # Noted until the file is rewritten, so that this can be run again.
            marks = f"{_mark(database, 'id', head.id)} {_mark(database, 'study', _study(head))}"
            connection.execute(schema.settings.insert(), {"name": f"unscrubbed {head.uid}", "value": marks})
            # Messages, marks and tiers go with it.
            connection.execute(schema.conversations.delete().where(schema.conversations.c.uid == head.uid))
    return heads


def is_unscrubbed(database: Database, kind: Literal["id", "study"], name: str) -> bool:
    """Whether this was erased, but the rewrite of the file failed or was interrupted."""
    with database.reading() as connection:
        notes = connection.scalars(select(schema.settings.c.value).where(_UNSCRUBBED)).all()
    return any(_mark(database, kind, name) in note for note in notes)


def scrub(database: Database) -> None:
    name, due = schema.settings.c.name, list[str]()
    with suppress(StoreError), database.reading() as connection:  # a note that stays does no harm
        due += connection.scalars(select(name).where(_UNSCRUBBED))
    try:
        thorough = database.scrub()
    except StoreError as error:
        raise StoreError(
            "The rows are deleted, but the file could not be rewritten, so traces may remain until you "
            f"erase again, or redact again, in the same way. The rewrite failed because {error}"
        ) from None
    if not thorough:
        log.warning(
            "The rows are deleted, but an older transaction is open in %s, so they stay in its files until "
            "the next erasure or redaction. Repeat this one when that transaction has ended.",
            database.address,
        )
    elif due:  # and no others: those were erased too late for this rewrite
        with suppress(StoreError), database.writing() as connection:
            done = schema.settings.delete().where(name == bindparam("note"))
            connection.execute(done, [{"note": each} for each in due])


def _mark(database: Database, kind: str, name: object) -> str:
    return mac(database.salt.encode(), "unscrubbed", kind, name)[:16]


def _study(head: Head) -> object:
    with suppress(StoreError):  # damage must not stand in the way of an erasure
        return head.data.get("study")
    return None


def _speech(head: Head, rows: Sequence[Row]) -> withdrawals.Speech:
    speech: list[tuple[str, str | None]] = []
    for row in (row for row in rows if row.part == "main"):
        try:
            reading = CHAT.read(head.decoded(row.body, dict, "message"))
            speech.append((reading.role, None if row.redacted else reading.speech))
        except (StoreError, InputError):
            speech.append(("assistant", None))
    return speech


def redact(edit: Edit, rows: Sequence[Row], positions: Collection[int]) -> None:
    """Leave a marker in place of these messages, and delete what was derived. Follow it with `scrub`."""
    head, connection = edit.head, edit.connection
    blanked = {row.position: _blanked(head, row) for row in rows if row.position in positions}
    relink(edit, rows, blanked, edit.chain)
    remaining = [row for row in rows if row.position not in positions]
    lines = schema.lines.c
    stored = connection.execute(select(schema.lines).where(lines.conversation == head.uid)).all()
    fields = {row.speech_field for row in stored}
    living = {source for field in fields for source in sources_in(head, remaining, field)}
    judgements = {row.source: parse_judgement(row.spans) for row in stored}
    delete_sources(
        connection, [one for one in judgements if text_hash(one) not in living or not judgements[one]]
    )
    # Any passage's search words may have been taken from the words that go.
    for source, judgement in judgements.items():
        if judgement and any(mark.words for mark in judgement.marks):
            wordless = written(judgement, words=False)
            connection.execute(schema.lines.update().where(lines.source == source).values(spans=wordless))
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
