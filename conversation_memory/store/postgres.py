"""PostgreSQL connections that give up on a silent server.

Neither the server's `statement_timeout` nor TCP's keepalives notice a pooler or a frozen machine that accepts
bytes and never answers, so the time is kept here.
"""

import time
from collections.abc import Generator
from typing import Any

import psycopg

PING_WAIT = 3.0  # seconds, for what any server that is there answers at once


class TimedConnection(psycopg.Connection[Any]):
    """Closes itself if an answer takes longer than `patience` seconds."""

    patience = PING_WAIT

    def wait(self, gen: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().wait(_until(time.monotonic() + self.patience, gen), *args, **kwargs)
        except TimeoutError:
            self.close()
            raise psycopg.OperationalError("the server went silent") from None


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
