"""Where the window may start, what it then holds, and how its start moves on as rounds are added.

Sizes here are lean: they count long results and arguments as cleared. `clearing.py` spends what is left over.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, replace
from operator import itemgetter

from .clearing import BATCH, SMALLEST_RESULT, Clearing
from .log import CLEARED, Log, clearable
from .shares import Shares
from .task import Task, task_before

_STAYS = 0.45  # of what a window holds beyond one batch, after an eviction
_REPLY = 0.3  # of the window
_TASK_IN_DIGEST = 0.6  # of the digest's room; what more the task needs comes off the window
_MOST_BURDEN = 0.6  # of the window
_PASSING = 0.5  # of the window: a result that needs more pushes history out only while it is the newest
_REPLAYS_KEPT = 4


@dataclass(frozen=True)
class Turn:
    """The newest turn, which a plan is built around, and the pins outside it."""

    log: Log
    head: int  # its user message
    end: int
    free: int  # the room for history and memory
    pinned: frozenset[int] = frozenset()

    @property
    def latest(self) -> int:
        """Where its latest round starts, or would."""
        last = bisect_left(self.log.round_starts, self.end) - 1
        return start if last >= 0 and (start := self.log.round_starts[last]) > self.head else self.end

    @property
    def asked(self) -> int:
        """Where its first round starts, or would."""
        return min(self.end, _first(self.log.round_starts, self.head, self.end))

    @property
    def last_cut(self) -> int:
        return self.latest if self.latest > self.asked else self.head

    @property
    def results(self) -> int:
        """The tokens that the latest round's results take beyond their lean size."""
        messages = map(self.log.messages.__getitem__, self._cuttable())
        return sum(clearable(message) for message in messages if not message.calls)

    @property
    def squeezable(self) -> int:
        """The tokens by which the latest round can fall below its lean size."""
        messages = map(self.log.messages.__getitem__, self._cuttable())
        return sum(clearable(one, SMALLEST_RESULT) - clearable(one) for one in messages)

    def caps(self, start: int, shares: Shares, memory: int, passing: int) -> dict[int, int]:
        """What to clear beside `memory` tokens, and `passing` more since the newest user message came."""
        log, lean = self.log, self.log.lean[self.end] - self.log.lean[start]
        room = self.spare(start) - memory + lean
        if log.tokens(start, self.end) <= room - passing:
            return {}
        clearing = Clearing(log, start, shares.rounds, self.pinned)
        for end in _requests(log, start, self.end):
            clearing.extend(end, room - passing * (end > self.head))
        calls = [at for at in self._cuttable() if log.messages[at].calls]
        for latest, smallest in ((calls, CLEARED), (self._cuttable(), SMALLEST_RESULT)):
            if (excess := clearing.size(self.end) - room + passing) > 0:
                clearing.cut(latest, excess, smallest)
        return clearing.caps

    def until(self, end: int) -> "Turn":
        """As it was when the conversation had only so many messages."""
        pinned = frozenset(at for at in self.pinned if at < end)
        return replace(self, head=self.opener(end - 1), end=end, pinned=pinned)

    def opener(self, start: int) -> int:
        return self.log.turn_starts[self.log.turn_of(start)]

    def opening(self, start: int) -> range:
        """A window that starts within a turn still opens with that turn's user message."""
        opener = self.opener(start)
        return range(opener, _first(self.log.round_starts, opener, start) if opener < start else opener)

    def kept(self, start: int) -> list[int]:
        window = (*self.opening(start), *range(start, self.end))
        return sorted({*window, *self.pinned, *self.log.system_messages})

    def spare(self, start: int) -> int:
        """The room that is left beside a lean window and the pins."""
        log, whole = self.log, {*self.opening(start), *self.pinned}
        cleared = sum(log.lean[at + 1] - log.lean[at] for at in whole if at >= start)
        return self.free - (log.lean[self.end] - log.lean[start] - cleared) - tokens(log, whole)

    def task(self, start: int) -> Task:
        return task_before(self.log, self.opener(start), self.end)

    def owed(self, start: int) -> int:
        """The tokens that the task takes in the digest, about."""
        firm = [at for at in self.task(start).firm if at not in self.pinned]
        return int(tokens(self.log, firm) * 1.1) + 8 * len(firm)

    def burden(self, start: int, shares: Shares) -> int:
        """What the opening message and the task take from the window."""
        owed = min(self.owed(start), int(shares.digest * _TASK_IN_DIGEST + shares.window * _MOST_BURDEN))
        return max(0, tokens(self.log, self.opening(start)) + owed - int(shares.digest * _TASK_IN_DIGEST))

    def memory_room(self, start: int, shares: Shares) -> int:
        opening = tokens(self.log, self.opening(start))
        return shares.digest + self.burden(start, shares) - opening if start else 0

    def cut_from(self, position: int, shares: Shares) -> int:
        """The first place from there on at which a window can start."""
        log, last = self.log, self.last_cut
        next_turn = _first(log.turn_starts, position, last)
        start = min(_first(log.round_starts, position, last), next_turn, last)
        opening = self.opening(start)
        if opening and opening.stop == start:
            return self.cut_from(start + 1, shares)
        is_dear = start < self.head and tokens(log, opening) > shares.window * _MOST_BURDEN / 2
        return next_turn if is_dear else start

    def _cuttable(self) -> list[int]:
        return [at for at in range(self.latest, self.end) if at not in self.pinned]


def on_the_grid(turn: Turn, room: int, step: int) -> int:
    """The earliest turn on the grid from which the messages fit; else the newest."""
    lean = turn.log.lean
    line = max(0, -((room - lean[turn.end]) // step)) * step
    return min(turn.head, _first(turn.log.turn_starts, bisect_left(lean, line), turn.head))


def replayed(turn: Turn, shares: Shares, start: int = 0, since: int = 0) -> int:
    """Where a window that had this start at message `since` starts now, if a request came before each round.

    A grid would not do: a line on it may fall inside the latest round, and the start would then move twice.
    """
    replays, key, turn = turn.log.memo.replays, (shares, start, since), replace(turn, pinned=frozenset())
    replay: _Replay = replays.pop(key, None) or _Replay(turn, shares, start, since)
    turn.log.memo.replays = {**dict(list(replays.items())[1 - _REPLAYS_KEPT :]), key: replay}
    return replay.start(turn)


def tokens(log: Log, positions: Iterable[int]) -> int:
    return sum(log.tokens(at, at + 1) for at in positions)


class _Replay:
    """A window through the requests so far. When full, it clears if that frees enough, or else moves on."""

    def __init__(self, turn: Turn, shares: Shares, start: int, since: int) -> None:
        self._shares, self._moves = shares, list[tuple[int, int]]()  # at which request it moved, and where to
        self._move(turn.until(since) if since else replace(turn, end=0), start)

    def start(self, turn: Turn) -> int:
        if turn.end <= self._clearing.end:
            return self._moves[bisect_right(self._moves, turn.end, key=itemgetter(0)) - 1][1]
        # The newest request is not taken in, since more messages may come before its reply.
        for end in _requests(turn.log, self._clearing.end, turn.end)[:-1]:
            if (
                self._clearing.size(end) > self._room
                and (start := self._next(then := turn.until(end))) > self._clearing.start
            ):
                self._move(then, start)
            else:
                self._clearing.extend(end, self._room)
        return self._next(turn) if self._clearing.size(turn.end) > self._room else self._clearing.start

    def _move(self, turn: Turn, start: int) -> None:
        shares = self._shares
        self._room = shares.rounds + shares.window + (-turn.burden(start, shares) if start else shares.digest)
        self._clearing = Clearing(turn.log, start, shares.rounds)
        self._moves.append((turn.end, start))
        for end in _requests(turn.log, start, turn.end) if start < turn.end else ():
            self._clearing.extend(end, self._room)

    def _next(self, turn: Turn) -> int:
        log, shares, start = turn.log, self._shares, self._clearing.start
        whole = turn.results if turn.results <= shares.rounds + shares.window * _PASSING else 0
        if log.lean[turn.end] - log.lean[start] + max(whole, shares.rounds) <= self._room:
            return start
        stays = max(0, shares.window - BATCH) * _STAYS
        later = turn.cut_from(bisect_left(log.lean, log.lean[turn.end] - stays), shares)
        # A user's message is better read after the reply that it answers.
        if later == turn.opener(later) and later and (reply := turn.until(later).last_cut) > start:
            before = log.lean[later] - log.lean[reply] + tokens(log, turn.opening(reply))
            later = reply if before <= shares.window * _REPLY else later
        return max(start, later)


def _requests(log: Log, start: int, end: int) -> list[int]:
    """How many messages there were at each request after `start`, up to that at `end`."""
    rounds = log.round_starts
    return [*rounds[bisect_right(rounds, start) : bisect_left(rounds, end)], end]


def _first(starts: list[int], position: int, otherwise: int) -> int:
    return starts[at] if (at := bisect_left(starts, position)) < len(starts) else otherwise
