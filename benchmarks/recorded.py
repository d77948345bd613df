"""A model that answers from files, so that a benchmark can run on a large model that is not at hand.

A reply lies in `replies/HASH.txt`, under the hash of its request. A request without one is written to
`requests/HASH.json`. Answer those, and run the benchmark again until none is missing.
"""

import hashlib
import json
from pathlib import Path


class MissingReplyError(Exception):
    pass


class Recorded:
    def __init__(self, folder: Path, model=None):
        """`model`, if there is one, supplies the missing replies."""
        self._model = model
        self._requests, self._replies = folder / "requests", folder / "replies"
        self.missing = set()
        for each in (self._requests, self._replies):
            each.mkdir(parents=True, exist_ok=True)

    def __call__(self, messages):
        request = json.dumps(messages, ensure_ascii=False, indent=1, sort_keys=True)
        name = hashlib.sha256(request.encode()).hexdigest()[:16]
        reply, pending = self._replies / f"{name}.txt", self._requests / f"{name}.json"
        if self._model and not reply.exists():
            reply.write_text(self._model(messages), "utf-8")
        if reply.exists():
            pending.unlink(missing_ok=True)
            return reply.read_text("utf-8")
        pending.write_text(request, "utf-8")
        self.missing.add(name)
        raise MissingReplyError(name)
