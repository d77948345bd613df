"""The hashes that make an alteration show.

Each message's hash covers its row and the hash before it. The conversation's seal covers its own row, with
the length and the last hash, so that a lost tail shows too. All are HMAC-SHA-256 over a JSON list.
"""

import hmac
import json
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..errors import StoreError
from .records import Head, Row

SECRET_VARIABLE = "CONVERSATION_MEMORY_SECRET"


def mac(key: bytes, *fields: object) -> str:
    return hmac.digest(key, json.dumps(fields, default=repr).encode(), "sha256").hex()


class Chain:
    """Hashes under one secret, which is empty if the user set none.

    The fields are spelled out because they are the format: a new column must not change old hashes.
    """

    def __init__(self, secret: bytes) -> None:
        self.secret = secret

    @classmethod
    def of(cls, head: Head, secret: bytes) -> "Chain":
        """The chain that this conversation was begun with."""
        chain = cls(secret if head.key_id else b"")
        if chain.key_id(head.uid) != head.key_id:
            given = "the one that is set is another" if secret else "none is set"
            raise StoreError(f"{head.id!r} is keyed with a secret, and {given}. Set {SECRET_VARIABLE}.")
        return chain

    def key_id(self, uid: str) -> str:
        return mac(self.secret, "key", uid)[:16] if self.secret else ""

    def link(self, previous: str, row: Row) -> str:
        said = (row.part, row.body, row.details, row.stored, row.request, row.redacted)
        return mac(self.secret, "message", row.conversation, row.position, previous, *said)

    def seal(self, head: Head) -> str:
        about = (head.uid, head.id, head.kind, head.system, head.metadata)
        times = (head.created, head.updated, head.ended)
        counts = (head.length, head.turns, head.follow_ups, head.revision)
        return mac(self.secret, "head", *about, *times, *counts, head.last_hash, head.key_id)

    def tier_seal(self, uid: str, tier: str, period: str, basis: str, lines: str) -> str:
        return mac(self.secret, "tier", uid, tier, period, basis, lines)

    def resealed(self, before: Head, after: Head) -> Head:
        """A broken seal stays broken: writing must not cover up an alteration."""
        return replace(after, seal=self.seal(after)) if before.seal == self.seal(before) else after

    def audit(self, rows: Iterable[Row]) -> Iterator[tuple[Row, bool]]:
        """Each row is judged against the stored hash before it, so that only the altered one is named."""
        previous = ""
        for row in rows:
            yield row, row.hash == self.link(previous, row)
            previous = row.hash
