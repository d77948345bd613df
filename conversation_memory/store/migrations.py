"""Brings a database to the current format, in the caller's one transaction, so wholly or not at all.

A new database is made straight from `schema.py`. An older one goes through each later step of `MIGRATIONS`.
To change the format, change the schema, append a step, and commit a fixture of the new format.
"""

import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import Connection, func, inspect, select

from ..errors import StoreError
from . import schema
from .records import now


@dataclass(frozen=True)
class Migration:
    name: str
    upgrade: Callable[[Connection], object] | None = None  # from the format before; the first has none


def _lines_to_marks(connection: Connection) -> None:
    """Each verified line becomes a mark that only shortens. A damaged row stays, for `check` to find."""
    table = schema.lines
    for source, spans in connection.execute(select(table.c.source, table.c.spans)).all():
        try:
            # An empty line said that a sentence was passed over, by a condenser that saw no other turn.
            lines = [line for line in json.loads(spans) if line[0][0] != line[-1][1]]
            marks = [[[line[0][0], line[-1][1]], 0.0, False, [], [], [line], []] for line in lines]
        except (ValueError, TypeError, LookupError, RecursionError):
            continue
        row = json.dumps([0, marks], separators=(",", ":"))
        connection.execute(table.update().where(table.c.source == source).values(spans=row))


MIGRATIONS = [
    Migration("conversations, lines and journals"),
    Migration("marks in place of lines", _lines_to_marks),
    Migration("participants", schema.participants.create),
]


def stored_version(connection: Connection) -> int:
    return connection.scalar(_NEWEST) or 0


def version_of(connection: Connection, place: object) -> int:
    """0 for a database that is ours to fill. Raises if it is another program's, or newer than we know."""
    names = set(inspect(connection).get_table_names())
    # A server's database is often shared with the application; a file is not.
    taken = names if connection.dialect.name == "sqlite" else names & schema.TABLES.tables.keys()
    version = stored_version(connection) if schema.versions.name in names else 0
    if taken and not version:
        raise StoreError(f"{place} is another program's database, and was left as it is. Name another store.")
    refuse_newer(version, place)
    return version


def refuse_newer(version: int, place: object) -> None:
    if version > len(MIGRATIONS):
        raise StoreError(
            f"{place} has format {version}, which is newer than this release's format {len(MIGRATIONS)}. "
            "It was left as it is. Upgrade conversation-memory."
        )


def migrate(connection: Connection, place: object) -> None:
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
    version = version_of(connection, place)  # again: another process may have come first
    if not version:
        schema.TABLES.create_all(connection, checkfirst=False)
        connection.execute(schema.settings.insert(), {"name": "salt", "value": secrets.token_hex(32)})
    for number, step in enumerate(MIGRATIONS[version:], version + 1):
        if version and step.upgrade:
            step.upgrade(connection)
        connection.execute(schema.versions.insert(), {"version": number, "name": step.name, "applied": now()})


_NEWEST = select(func.max(schema.versions.c.version))
_ADVISORY_LOCK = 0x636D5F73746F7265
