"""The caller's embedder, made safe to call: its trouble costs recall its dense scores and nothing else."""

import logging
import math
import weakref
from functools import partial
from time import monotonic

from ..core.log import Log
from ..recall import Embedder
from ..recall.dense import embed_all, unembedded
from .flow import Flow, Wait, not_async

logger = logging.getLogger("conversation_memory")

PAUSE = 30.0  # seconds without the embedder after a failure, so that not every call waits for its timeout


class Embedding:
    """An embedder that gives None rather than fail."""

    def __init__(self, embedder: Embedder | str) -> None:
        # The local model costs nothing but time, so it also works between requests.
        self._local, self._ahead = isinstance(embedder, str), weakref.WeakSet[Flow[None]]()
        if isinstance(embedder, str):
            from ..llm.embedder import DEFAULT_MODEL, LocalEmbedder

            embedder = LocalEmbedder(embedder.removeprefix("local").removeprefix(":") or DEFAULT_MODEL)
        self._embedder = embedder
        self._dimensions = 0
        self._resume = 0.0
        self._warned = False

    def ahead(self, log: Log) -> Flow[None] | None:
        """Work that embeds what a later request would have to wait for, unless some is under way."""
        if not self._local or self._ahead or not (entries := unembedded(log)):
            return None

        def work() -> Flow[None]:
            yield Wait(partial(embed_all, entries, self))
            self._ahead.clear()

        self._ahead.add(flow := work())
        return flow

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
                logger.warning(
                    "The embedder failed with %s, so recall searches by words alone until it works. "
                    "It must be a blocking function from a list of strings to as many vectors of one length.",
                    type(error).__name__,
                )
            return None
        self._dimensions = dimensions
        return vectors
