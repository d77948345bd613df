"""Where a store is: a URL, or the plain path of a SQLite file."""

import math
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from ..errors import InputError

StoreTarget = str | os.PathLike[str]

LOCK_WAIT = 15.0  # seconds

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://|(?:sqlite|postgres|postgresql):", re.IGNORECASE)
_FORMS = 'store must be a file\'s path, "sqlite:///study.db" or "postgresql://user@host/database".'


@dataclass(frozen=True)
class Address:
    """With neither `path` nor `server`, the store is in memory."""

    path: Path | None = None
    server: URL | None = field(default=None, repr=False)
    lock_wait: float = LOCK_WAIT

    @classmethod
    def parse(cls, target: StoreTarget | None) -> "Address":
        if target is None:
            return cls()
        text = os.fspath(target) if isinstance(target, str | os.PathLike) else None
        if not isinstance(text, str) or not text.strip() or "\0" in text:
            raise InputError(_FORMS)
        if not _SCHEME.match(text):
            return cls(_file(text))
        try:
            url = make_url(text)
            wait = float(str(url.query.get("timeout", LOCK_WAIT)))
        except (ArgumentError, ValueError):
            raise InputError(_FORMS) from None  # the cause would show the password
        if not math.isfinite(wait) or not 0 < wait <= 86400:
            raise InputError("The store's timeout must be a positive number of seconds, up to a day.")
        url = url.difference_update_query(["timeout"])
        backend = url.drivername.partition("+")[0].lower()
        if backend in ("postgres", "postgresql"):
            return cls(server=url.set(drivername="postgresql+psycopg"), lock_wait=wait)
        if backend != "sqlite" or url.host or url.query:
            raise InputError(_FORMS)
        return cls(_file(url.database or ":memory:"), lock_wait=wait)

    def __str__(self) -> str:
        """Never with a password, which may also stand in a URL's query."""
        if server := self.server:
            return str(URL.create("postgresql", None, None, server.host, server.port, server.database))
        return str(self.path or "the store in memory")


def _file(path: str) -> Path | None:
    # Absolute, so that a later change of directory cannot lead to another file.
    return None if path == ":memory:" else Path(os.path.expanduser(path)).absolute()  # noqa: PTH111
