"""The caller's embedder, made safe to call: its trouble costs recall its dense scores and nothing else."""

import logging
import math
from time import monotonic

from ..recall import Embedder
from .flow import not_async

log = logging.getLogger("conversation_memory")

PAUSE = 30.0  # seconds without the embedder after a failure, so that not every call waits for its timeout


class Embedding:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._dimensions = 0
        self._resume = 0.0
        self._warned = False

    def __call__(self, texts: list[str]) -> list[list[float]] | None:
        if monotonic() < self._resume:
            return None
        try:
            vectors = [list(map(float, vector)) for vector in not_async(self._embedder(list(texts)))]
            dimensions = self._dimensions or len(vectors[0])
            if len(vectors) != len(texts) or not dimensions:
                raise ValueError
            if not all(len(vector) == dimensions and math.isfinite(sum(vector)) for vector in vectors):
                raise ValueError
        except Exception as error:
            self._resume = monotonic() + PAUSE
            if not self._warned:
                self._warned = True
                log.warning(
                    "The embedder failed with %s, so recall searches by words alone until it works. "
                    "It must be a blocking function from a list of strings to as many vectors of one length.",
                    type(error).__name__,
                )
            return None
        self._dimensions = dimensions
        return vectors
