"""Removes words for good: whole conversations, and the traces that deleted rows leave in a file."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from sqlalchemy import bindparam, select

from ..errors import InputError, StoreError
from ..formats.chat import CHAT
from . import participants, schema, withdrawals
from .chain import Chain, mac
from .database import Database
from .records import Head, Row, is_id
from .transcripts import Edit, head_of, rows_of

log = logging.getLogger("conversation_memory")

_SAVE_ROW = schema.messages.update().where(
    schema.messages.c.conversation == bindparam("uid"), schema.messages.c.position == bindparam("at")
)
_UNSCRUBBED = schema.settings.c.name.startswith("unscrubbed ")


def erase(
    database: Database, names: Iterable[str], *, withdrawn: bool = False, study: str | None = None
) -> list[Head]:
    """Delete these conversations and their participants' names. Follow it with `scrub`.

    With `study`, all its participants are forgotten too. Returns the conversations that there were.
    """
    with database.writing() as connection:
        found = {name: head_of(connection, name, hold=True) for name in sorted(set(names))}
        for name, head in found.items():
            participants.leave(connection, name, head and study_of(head), "withdrawn" if withdrawn else None)
        if study is not None and is_id(study):
            participants.forget_study(connection, study)
        heads = list(filter(None, found.values()))
        for head in heads:
            if withdrawn:
                withdrawals.record(connection, database.salt, _speech(head, rows_of(connection, head)))
            # Noted until the file is rewritten, so that this can be run again.
            marks = f"{_mark(database, 'id', head.id)} {_mark(database, 'study', study_of(head))}"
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


def study_of(head: Head) -> object:
    with suppress(StoreError):  # damage must not stand in the way of an erasure
        return head.data.get("study")
    return None


def _speech(head: Head, rows: Sequence[Row]) -> withdrawals.Speech:
    speech: list[tuple[str, str | None]] = []
    for row in (row for row in rows if row.part == "main"):
        try:
            reading = CHAT.read(head.decoded(row.body, dict, "message"))
            lost = row.redacted or head.decoded(row.details, dict, "message").get("struck")
            speech.append((reading.role, None if lost else reading.speech))
        except (StoreError, InputError):
            speech.append(("assistant", None))
    return speech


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
