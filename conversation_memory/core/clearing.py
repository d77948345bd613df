"""Which results and long arguments of a window are cleared, so that the rest of them stay whole.

It follows the window from its start, as the requests came. At each that did not fit, a batch is cleared,
oldest first. What was cleared stays so, and a provider's cache holds up to the first message of the batch.
"""

from bisect import bisect_left
from collections import deque
from collections.abc import Sequence

from .log import CLEARED, Log, clearable

SMALLEST_RESULT = 32  # tokens: enough for the mark
BATCH = 2400  # tokens that are freed at once, at least, since each time costs the provider's cache

_RECENT = 0.5  # of the reserve: the newest results, which outlast long arguments


class Clearing:
    """The messages from `start` to `end`. `reserve` tokens are meant for whole results."""

    def __init__(self, log: Log, start: int, reserve: int, pinned: frozenset[int] = frozenset()) -> None:
        self.caps: dict[int, int] = {}  # the most tokens for each result or long argument of a message
        self.start = self.end = start
        self._log, self._reserve, self._pinned = log, reserve, pinned
        self._over = 0  # tokens beyond the lean size
        self._results, self._arguments = deque[int](), deque[int]()  # the messages that have more to give

    def size(self, end: int) -> int:
        """With the messages up to `end`, if no more were cleared."""
        log = self._log
        return log.lean[self.end] - log.lean[self.start] + self._over + log.tokens(self.end, end)

    def extend(self, end: int, room: int) -> None:
        """Take in a request's new messages. Its latest round stays whole, even if it does not fit."""
        messages = self._log.messages
        long = [at for at in range(self.end, end) if messages[at].cuttable and at not in self._pinned]
        self._over, self.end = self._over + sum(map(self._left_to_give, long)), end
        latest, long = (long, []) if messages[end - 1].role != "user" else ([], long)
        self._wait(long)
        if (excess := self.size(end) - room) > 0:
            batch = max(BATCH, self._reserve)
            goal, enough = self._over - excess - batch, self._over - excess - batch // 2
            older = sum(map(self._left_to_give, self._results)) - int(self._reserve * _RECENT)
            self._give(self._results, max(goal, self._over - older))
            self._give(self._arguments, goal if self._over > enough else self._over)
            self._give(self._results, enough)
        self._wait(latest)

    def cut(self, positions: Sequence[int], tokens: int, smallest: int) -> None:
        """Takes so many tokens, if it can, off the largest results and arguments of these messages."""
        messages, before = self._log.messages, sum(map(self._left_to_give, positions))

        def given(cap: int) -> int:
            return before - sum(self._left_to_give(at, cap) for at in positions)

        largest = max((size for at in positions for size in messages[at].cuttable), default=0)
        cap = max(smallest, bisect_left(range(largest), True, key=lambda cap: given(cap) < tokens) - 1)
        self._over -= given(cap)
        self.caps |= {
            at: min(cap, self.caps.get(at, cap)) for at in positions if clearable(messages[at], cap)
        }

    def _wait(self, positions: list[int]) -> None:
        for at in positions:
            (self._arguments if self._log.messages[at].calls else self._results).append(at)

    def _give(self, waiting: deque[int], goal: int) -> None:
        while waiting and self._over > goal:
            if self._left_to_give(waiting[0]) - (self._over - goal) >= CLEARED:  # more of it can stay
                self.cut([waiting[0]], self._over - goal, CLEARED)
                return
            self._over -= self._left_to_give(position := waiting.popleft())
            if clearable(self._log.messages[position]):
                self.caps[position] = CLEARED

    def _left_to_give(self, position: int, cap: int | None = None) -> int:
        message, caps = self._log.messages[position], (cap, self.caps.get(position))
        cap = min((one for one in caps if one is not None), default=None)
        return clearable(message) - (0 if cap is None else clearable(message, cap))
