"""all-MiniLM-L6-v2 as an `embedder`, on one thread, with its vectors kept on disk between runs."""

import hashlib
import sqlite3
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
CACHE = Path.home() / ".cache" / "conversation-memory" / "minilm.sqlite"


class MiniLM:
    def __init__(self):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"), options)
        self._tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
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
            return np.frombuffer(row[0], np.float32)
        ids = np.array([self._tokenizer.encode(text, padding=None).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector = self._session.run(None, inputs)[0][0].mean(axis=0)
        self._cache.execute("insert or replace into vectors values (?, ?)", (key, vector.tobytes()))
        return vector
