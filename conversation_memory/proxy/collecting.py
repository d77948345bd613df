"""Keeps full garbage collections away from busy moments.

One stops every request for as long as it takes to go through the cache, up to a second. Python would start
them just when long histories are being read.
"""

import asyncio
import gc
from collections.abc import Callable

_THRESHOLDS = 10_000, 10, 1_000_000  # the young generations are collected as ever, only in larger batches
EVERY = 300.0  # seconds
_LOOKS = 300  # for an idle moment, over as long again


def postpone_full_collections() -> None:
    gc.set_threshold(*_THRESHOLDS)


async def collect_now_and_then(is_busy: Callable[[], bool]) -> None:
    while True:
        await asyncio.sleep(EVERY)
        for _ in range(_LOOKS):
            if not is_busy():
                break
            await asyncio.sleep(EVERY / _LOOKS)
        gc.collect()
