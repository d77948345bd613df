"""A small sentence-embedding model that runs in this process, for `embedder="local"`."""

import atexit
import threading
from pathlib import Path

from ..errors import InputError
from ..extras import needs_extra
from ..forks import after_fork

with needs_extra("embeddings"):
    import numpy as np
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

_FILES = ("onnx/model.onnx", "tokenizer.json")
_MOST_TOKENS = 256
_LONGEST_RUN = 5.0  # seconds


class LocalEmbedder:
    """An ONNX model whose token vectors are averaged, from a folder or the Hugging Face hub."""

    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # it shares a server's cores
        folder = Path(model).expanduser()
        try:
            weights, vocabulary = (
                str(folder / n) if folder.is_dir() else hf_hub_download(model, n) for n in _FILES
            )
            self._session = onnxruntime.InferenceSession(weights, options)
            self._tokenizer = Tokenizer.from_file(vocabulary).compile()
        except Exception as error:  # the three libraries share no error
            raise InputError(
                f"The embedding model {model!r} could not be loaded ({type(error).__name__}). It must be a "
                f"folder, or a model on the Hugging Face hub, that holds {' and '.join(_FILES)}."
            ) from error
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._reset()
        after_fork(self._reset)

    def _reset(self) -> None:
        self._running = threading.Lock()
        # onnxruntime aborts a process that exits while a background thread is inside it.
        atexit.register(self._running.acquire, timeout=_LONGEST_RUN)

    def __call__(self, texts: list[str]) -> list[list[float]]:
        return list(map(self._vector, texts))

    def _vector(self, text: str) -> list[float]:
        """One at a time, so that a text's vector does not depend on what else is in its batch."""
        encoded = self._tokenizer.encode(text.encode("utf-8", "replace").decode(), padding=None)
        ids = np.array([encoded.ids[:_MOST_TOKENS]], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        with self._running:
            tokens = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
        return list(map(float, tokens.mean(axis=0)))
