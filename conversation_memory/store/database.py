"""Connections and transactions. All that differs between SQLite and PostgreSQL is here.

SQLite keeps its rollback journal rather than a write-ahead log: the store is then one file at rest, which
can be copied, read from a read-only disk, and cleared of erased text while other processes have it open.
"""

import os
import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, QueuePool, StaticPool, Table, create_engine, event, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import SQLAlchemyError

from ..errors import StoreError
from ..extras import needs_extra
from ..forks import after_fork
from . import migrations, schema
from .address import Address
from .failures import NOT_A_DATABASE, store_error

_OWNER_ONLY = 0o600
_CONNECT_WAIT = 5  # seconds
_ANSWER_WAIT = 3.0  # for a statement, beyond the time that it may wait for a lock
# Closing any descriptor of a file drops all of the process's locks on it, so none may connect meanwhile.
_creating = threading.Lock()


class Database:
    """One store's connections. It is opened, and migrated, at first use."""

    def __init__(self, address: Address, *, create: bool) -> None:
        self.address = address
        self.salt = ""  # known once a transaction has begun
        self._create = create
        self._engine = _server_engine(address) if address.server else _sqlite_engine(address)
        self._opening, self._alone = threading.Lock(), threading.RLock()
        weakref.finalize(self, _dispose, self._engine, os.getpid()).atexit = False
        after_fork(self._leave_to_parent)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Sees one state of the database throughout."""
        self._open()
        with self._transaction(write=False) as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """On disk, whole, once the block has ended; absent if it raises."""
        self._open()
        with self._transaction(write=True) as connection:
            # A newer release may have migrated the database since it was opened.
            migrations.refuse_newer(migrations.stored_version(connection), self.address)
            yield connection

    def upsert(self, table: Table) -> postgresql.Insert | sqlite.Insert:
        return postgresql.insert(table) if self.address.server else sqlite.insert(table)

    def scrub(self) -> bool:
        """Rewrite the files. False if that must be done again.

        SQLite zeroes deleted rows, but pages that were split keep stale copies.
        """
        if self.address.server:
            from .postgres import rewrite_tables

            with self._connection() as connection:
                return rewrite_tables(connection, self.address)
        if self.address.path:
            with self._connection() as connection:
                connection.exec_driver_sql("VACUUM")
                # Only a file that its owner switched to a write-ahead log has one to empty.
                if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]:
                    raise StoreError(f"{self.address} has a write-ahead log that another process is reading.")
        return True

    def is_sound(self) -> bool:
        """Whether SQLite finds its own pages and indexes in order."""
        with self.reading() as connection:
            return bool(self.address.server) or (
                connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar() == "ok"
            )

    def close(self) -> None:
        """A later use connects again."""
        if self.address.path or self.address.server:
            self._engine.dispose()

    def _leave_to_parent(self) -> None:
        """After a fork, the connections and locks are the parent's."""
        global _creating
        self._opening, self._alone, _creating = threading.Lock(), threading.RLock(), threading.Lock()
        if self.address.path or self.address.server:
            self._engine.dispose(close=False)

    def _open(self) -> None:
        # A server arbitrates for itself, and callers must not queue behind one that is down.
        with nullcontext() if self.salt or self.address.server else self._opening:
            if not self.salt:
                self._bring_up_to_date()

    def _bring_up_to_date(self) -> None:
        missing = StoreError(f"There is no store at {self.address}.")
        if path := self.address.path:
            if self._create:
                _create_file(path)
            elif not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a forbidden folder)
                raise missing
            # SQLite takes a file of one byte for an empty database, and would write over it.
            with suppress(OSError):
                if path.stat().st_size == 1:
                    raise StoreError(f"{path} {NOT_A_DATABASE}")
        with self._transaction(write=False) as connection:
            version = migrations.version_of(connection, self.address)
        if not version and not self._create:
            raise missing
        if version < len(migrations.MIGRATIONS):
            if path and not version:
                with suppress(OSError):  # an empty file that someone else owns
                    path.chmod(_OWNER_ONLY)
            with self._transaction(write=True) as connection:
                migrations.migrate(connection, self.address)
        with self._transaction(write=False) as connection:
            settings = schema.settings.c
            self.salt = connection.execute(select(settings.value).where(settings.name == "salt")).scalar_one()

    @contextmanager
    def _transaction(self, *, write: bool) -> Iterator[Connection]:
        with self._connection() as connection:
            if not self.address.server:
                connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
            elif write:
                wait = max(1, round(self.address.lock_wait * 1000))
                connection.exec_driver_sql(f"SET LOCAL lock_timeout = {wait}")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection
            connection.commit()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self._turn(), self._engine.connect() as connection:
                yield connection
        except (SQLAlchemyError, sqlite3.Error) as error:
            raise store_error(error, self.address) from None

    def _turn(self) -> AbstractContextManager[object]:
        """A store in memory has only one connection."""
        return nullcontext() if self.address.server or self.address.path else self._alone


def _server_engine(address: Address) -> Engine:
    assert address.server
    with needs_extra("postgres"):
        from .postgres import PING_WAIT, TimedConnection

    waits = {} if "connect_timeout" in address.server.query else {"connect_timeout": _CONNECT_WAIT}
    engine = create_engine(
        address.server,
        # Prepared statements break behind a pooler such as PgBouncer.
        connect_args={**waits, "prepare_threshold": None, "client_encoding": "utf8"},
        isolation_level="READ COMMITTED",
        pool_pre_ping=True,
        pool_timeout=address.lock_wait,
        hide_parameters=True,
    )

    def allow(seconds: float, connection: Any, *_: object) -> None:
        if connection is not None:
            connection.patience = seconds

    event.listen(
        engine, "do_connect", lambda dialect, record, args, named: TimedConnection.connect(*args, **named)
    )
    event.listen(engine, "checkout", partial(allow, address.lock_wait + _ANSWER_WAIT))
    event.listen(engine, "checkin", partial(allow, PING_WAIT))
    return engine


def _sqlite_engine(address: Address) -> Engine:
    # One connection: threads then wait in a fair queue, where SQLite's own polling could starve one.
    queue = {"poolclass": QueuePool, "pool_size": 1, "max_overflow": 0, "pool_timeout": address.lock_wait}
    pool = queue if address.path else {"poolclass": StaticPool}
    return create_engine("sqlite://", creator=partial(_connect, address), hide_parameters=True, **pool)


def _connect(address: Address) -> sqlite3.Connection:
    name = f"{address.path.as_uri()}?mode=rw" if address.path else ":memory:"
    connection = sqlite3.connect(
        name, uri=True, timeout=address.lock_wait, isolation_level=None, check_same_thread=False
    )
    # Bytes that were altered in the file must reach the hash check, not fail in decoding.
    connection.text_factory = lambda data: data.decode("utf-8", "replace")
    try:
        for pragma in ("foreign_keys = ON", "secure_delete = ON", "synchronous = EXTRA"):
            connection.execute(f"PRAGMA {pragma}")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _create_file(path: Path) -> None:
    """SQLite would make it readable by all. Its journal takes the same permissions as the file."""
    try:
        with _creating, suppress(FileExistsError):
            os.close(os.open(os.path.realpath(path), os.O_CREAT | os.O_EXCL | os.O_WRONLY, _OWNER_ONLY))
    except FileNotFoundError:
        raise StoreError(f"{path} cannot be created, because its folder does not exist.") from None
    except OSError as error:
        raise StoreError(f"{path} cannot be created: {error.strerror}.") from None


def _dispose(engine: Engine, process: int) -> None:
    engine.dispose(close=process == os.getpid())
