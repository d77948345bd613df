"""PostgreSQL: connections that give up on a silent server, and tables' files cleared of deleted rows.

Neither the server's `statement_timeout` nor TCP's keepalives notice a pooler or a frozen machine that accepts
bytes and never answers, so the time is kept here.
"""

import time
from collections.abc import Generator
from typing import Any

import psycopg
from sqlalchemy import Connection, text

from . import schema
from .address import Address

PING_WAIT = 3.0  # seconds, for what any server that is there answers at once

_READERS_WAIT = 2.0  # seconds
_SLOWEST_REWRITE = 1_000_000  # bytes a second; a server that takes longer has gone silent
_WITH_WORDS = (schema.messages, schema.conversations, schema.lines, schema.participants)
_OURS_TO_REWRITE = text(
    "SELECT c.relname, pg_total_relation_size(c.oid) FROM pg_class c, pg_database d "
    "WHERE c.oid = ANY(CAST(:tables AS regclass[])) AND d.datname = current_database() "
    "AND (pg_has_role(c.relowner, 'USAGE') OR pg_has_role(d.datdba, 'USAGE'))"
)
_OLDER_TRANSACTIONS = text(
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() "
    "AND usesysid IS NOT NULL AND greatest(age(backend_xmin), age(backend_xid)) > age(CAST(:mark AS xid))"
)


class TimedConnection(psycopg.Connection[Any]):
    """Closes itself if an answer takes longer than `patience` seconds."""

    patience = PING_WAIT

    def wait(self, gen: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().wait(_until(time.monotonic() + self.patience, gen), *args, **kwargs)
        except TimeoutError:
            self.close()
            raise psycopg.OperationalError("the server went silent") from None


def rewrite_tables(connection: Connection, address: Address) -> bool:
    """Those that this role may. A plain VACUUM would leave the bytes of deleted rows in their pages.

    False if a transaction kept such rows alive. It may be the caller's own, so this is no error.
    """
    connection.execution_options(isolation_level="AUTOCOMMIT")
    tables = connection.execute(_OURS_TO_REWRITE, {"tables": [each.name for each in _WITH_WORDS]}).all()
    if not tables:
        return True
    thorough = _outwait_readers(connection)
    driver: Any = connection.connection.driver_connection
    connection.exec_driver_sql(f"SET lock_timeout = {max(1, round(address.lock_wait * 1000))}")
    try:
        for name, size in tables:
            driver.patience += size / _SLOWEST_REWRITE
            # The planner's statistics hold samples of the rows.
            connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {name}")
    finally:
        if not connection.invalidated:
            connection.exec_driver_sql("RESET lock_timeout")
    return thorough


def _outwait_readers(connection: Connection) -> bool:
    """A rewrite copies every deleted row that an older transaction could still see."""
    mark = str(connection.exec_driver_sql("SELECT mod(txid_current(), 4294967296)").scalar_one())
    deadline = time.monotonic() + _READERS_WAIT
    while connection.scalar(_OLDER_TRANSACTIONS, {"mark": mark}):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def _until(deadline: float, operation: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
    """psycopg resumes an operation ten times a second, with a false value if its socket is still quiet."""
    ready = None
    while True:
        try:
            wanted = operation.send(ready)
        except StopIteration as done:
            return done.value
        if not (ready := (yield wanted)) and time.monotonic() > deadline:
            raise TimeoutError
