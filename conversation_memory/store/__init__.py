"""Transcripts and what is derived from them, in SQLite or PostgreSQL. Every method blocks."""

import os

from ..errors import InputError
from .address import Address, StoreTarget
from .chain import SECRET_VARIABLE
from .database import Database
from .marks import StoredMarks
from .transcripts import Transcripts


class Store:
    """Connects at first use. With no target it is private to this object, and lost with it."""

    def __init__(
        self,
        target: StoreTarget | None,
        *,
        secret: str | None = None,
        speech_field: str | None = None,
        create: bool = True,
    ) -> None:
        if secret is not None and not (isinstance(secret, str) and secret):
            raise InputError("secret must be a string that is not empty.")
        key = (secret or os.environ.get(SECRET_VARIABLE, "")).encode("utf-8", "surrogatepass")
        self.database = Database(Address.parse(target), create=create)
        self.transcripts = Transcripts(self.database, key)
        self.marks = StoredMarks(self.database, key, speech_field)

    def close(self) -> None:
        self.database.close()
