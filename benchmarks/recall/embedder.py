"""The local embedder, with its vectors kept on disk between runs."""

import hashlib
import sqlite3
from array import array
from pathlib import Path

from conversation_memory.llm.embedder import LocalEmbedder

CACHE = Path.home() / ".cache" / "conversation-memory" / "minilm.sqlite"


class MiniLM:
    def __init__(self):
        self._model = LocalEmbedder()
        CACHE.parent.mkdir(parents=True, exist_ok=True)
        self._cache = sqlite3.connect(CACHE)
        self._cache.execute("pragma synchronous = off")
        self._cache.execute("create table if not exists vectors (key blob primary key, vector blob)")

    def __call__(self, texts):
        with self._cache:
            return [self._vector(text) for text in texts]

    def _vector(self, text):
        key = hashlib.sha256(text.encode()).digest()
        if row := self._cache.execute("select vector from vectors where key = ?", (key,)).fetchone():
            return array("f", row[0])
        vector = array("f", self._model([text])[0])
        self._cache.execute("insert or replace into vectors values (?, ?)", (key, vector.tobytes()))
        return vector
