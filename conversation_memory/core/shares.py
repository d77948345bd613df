"""How a budget is divided. It does not depend on the newest message."""

from bisect import bisect_left
from typing import NamedTuple

from .log import Log

_RECALL_RESERVE, _ROUNDS_RESERVE = 200, 2000  # tokens
_STEP_SHARE = 0.65  # of the window, which leaves at one eviction
_AT_WORK = 0.25, 0.33  # of the room: for whole results, and at most for the digest


class Shares(NamedTuple):
    """In tokens."""

    digest: int
    recall: int  # that is always free for it
    rounds: int  # that is always free for whole results
    window: int
    at_work: bool  # whether the conversation is much of it tools

    @property
    def room(self) -> int:
        return self.digest + self.recall + self.rounds + self.window

    @property
    def step(self) -> int:
        """Of the grid."""
        return max(1, int(self.window * _STEP_SHARE))


def share_out(room: int, recall: bool | int, *, has_tools: bool, at_work: bool) -> Shares:
    """The digest's share tapers, so that a large budget goes mostly to the window."""
    whole = max(0, room)
    rounds = int(whole * _AT_WORK[0]) if at_work else min(whole // 7, _ROUNDS_RESERVE) * has_tools
    room = whole - rounds
    reserved = 0 if at_work else min(room // 7, _RECALL_RESERVE, room if recall is True else recall)
    digest = int(min(room * 0.62, 900 + room * 0.32, 4000 + room * 0.12, (room - reserved) * 0.66))
    digest = min(digest, int(whole * _AT_WORK[1])) if at_work else digest
    return Shares(digest, reserved, rounds, room - reserved - digest, at_work)


def is_at_work(log: Log, end: int, room: int) -> bool:
    """Whether tools have lately been a third of the conversation. It is judged once in a room's worth."""
    room = max(1, room)
    line = log.totals[end] - log.totals[end] % room
    first, stop = (bisect_left(log.totals, total) for total in (line - 4 * room, line))
    return 3 * (log.tool_totals[stop] - log.tool_totals[first]) > log.tokens(first, stop)
