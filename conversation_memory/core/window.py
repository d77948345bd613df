"""How the budget is shared, and where history is cut.

Cuts fall on a fixed grid of cumulative history tokens. Turns therefore leave in batches, and a cut does not
wander when the rest of the request changes by a few tokens, so provider caches keep hitting.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from .history import History

_RECALL_SHARE = 0.5
_RECALL_CAP = 1500
_MEMORY_SHARE = 0.42  # of what recall leaves


@dataclass(frozen=True)
class Shares:
    memory: int
    recall: int
    window: int

    @property
    def step(self) -> int:
        return max(1, self.window // 2)


def share_out(room: int, *, recall: bool) -> Shares:
    room = max(0, room)
    recalled = min(_RECALL_CAP, int(room * _RECALL_SHARE)) if recall else 0
    memory = int((room - recalled) * _MEMORY_SHARE)
    return Shares(memory, recalled, room - recalled - memory)


def first_kept(history: History, starts: Sequence[int], end: int, room: int, step: int) -> int:
    """The earliest of `starts` on the grid from which the messages up to `end` fit; else the last."""
    excess = history.tokens(starts[0], end) - room
    if excess <= 0:
        return starts[0]
    line = history.totals[starts[0]] + -(-excess // step) * step
    return starts[min(bisect_left(starts, line, key=history.totals.__getitem__), len(starts) - 1)]


def result_cap(sizes: Sequence[int], room: int) -> int:
    """The largest size to which the big tool results can be cut so that all of them fit `room`."""
    for done, size in enumerate(sorted(sizes)):
        if size > (fair := room // (len(sizes) - done)):
            return fair
        room -= size
    return max(sizes, default=0)
