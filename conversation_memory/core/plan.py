"""Decides what one request carries.

Cuts fall on a fixed grid of cumulative history tokens. Turns therefore leave in batches, and a cut does not
wander when the rest of the request changes by a few tokens, so provider caches keep hitting.

An ordinary message carries a full record and window, and recall has what they leave. For a message that looks
back, recall borrows: first the window's older turns, and then the digest's least useful passages.

When room is short, things give way in this order: old turns, earlier tool rounds, recall, notes and record.
A tool result is cut only if it could not fit even alone.
"""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, Protocol

from ..errors import BudgetError
from .analysis import Ref
from .excerpt import Block
from .log import Log
from .record import Digest, Evicted

SMALLEST_RESULT = 32  # tokens: enough for the marker that replaces what was cut

_JOIN = 2  # tokens between a block and the message that it opens
_PINNED_TURNS_SHARE = 0.4
_TRACES_SHARE = 0.8  # of the room for a turn's rounds, once they do not all fit
_DIGEST_BESIDE_ROUNDS = 0.25  # of the free room, once a turn's rounds have pushed out every other turn
_RECALL_BESIDE_TOOLS = 0.3  # of the free room, at most
_RECALL_RESERVE, _ROUNDS_RESERVE = 200, 2000  # tokens
_STEP_SHARE = 0.65  # of the window, which leaves at one eviction
# Of the digest's room: at least and, however much of it is firm, at most.
_NEVER_LENT, _NEVER_LENT_IF_EXPLICIT = (0.4, 0.9), (0.0, 0.4)


@dataclass(frozen=True)
class Demands:
    """What a request asks of its plan."""

    budget: int
    fixed: int  # leading system messages, tools, output schema and the reply's framing
    context: int = 0
    pins: frozenset[int] = frozenset()
    recall: bool | int = True  # or the most tokens that it may take
    has_tools: bool = False


@dataclass(frozen=True)
class Plan:
    """Which messages go out, and the quotes that stand in for the others."""

    kept: list[int]
    start: int = 0  # the first message of the window, which the digest opens
    digest: Digest = field(default_factory=Digest)
    recall: Block = field(default_factory=Block)
    traces: Block = field(default_factory=Block)  # of the newest turn's rounds that were left out
    result_cap: int | None = None  # for tool results that are not pinned
    rounds_dropped: int = 0


class Want(NamedTuple):
    """The tokens that recall could use well. A question that is not `explicit` may be about something new."""

    tokens: int = 0
    explicit: bool = False


class Quoting(Protocol):
    """Fills the room that a plan gives to each kind of memory. Positions are those of messages."""

    def steady(self, room: int) -> int:
        """A little under `room`, and unchanged while it only jitters, as with a date in the system prompt."""

    def wanted(self, head: int, start: int) -> Want: ...

    def digest(self, evicted: Evicted) -> Digest: ...

    def lent(self, digest: Digest, evicted: Evicted) -> Digest: ...

    def recall(self, head: int, start: int, room: int, carried: frozenset[Ref]) -> Block: ...

    def traces(self, start: int, stop: int, room: int, kept: frozenset[int]) -> Block: ...


class _Shares(NamedTuple):
    """The budget's division, which does not depend on the newest message."""

    digest: int
    recall: int  # that is always free for it
    rounds: int  # that is kept free for the first tool rounds, so that they move nothing
    window: int
    step: int  # of the grid


@dataclass(frozen=True)
class _Turn:
    """The newest turn, which a plan is built around, and the pins outside it."""

    log: Log
    head: int  # its user message
    rounds: list[int]
    end: int
    free: int  # the room for history and memory
    pinned: frozenset[int] = frozenset()

    @property
    def asked(self) -> int:
        """Where the first round starts, or would."""
        return self.rounds[0] if self.rounds else self.end

    def kept(self, start: int, resume: int) -> list[int]:
        """The window from `start`, less the rounds before `resume`."""
        window = [*range(start, self.asked), *range(resume, self.end)]
        return sorted({*window, *self.pinned, *self.log.system_messages})

    def spare(self, start: int, resume: int) -> int:
        outside = [at for at in self.pinned if not (start <= at < self.asked or resume <= at < self.end)]
        window = self.log.tokens(start, self.asked) + self.log.tokens(resume, self.end)
        return self.free - window - _tokens(self.log, outside)


def plan_request(log: Log, demands: Demands, quoting: Quoting) -> Plan:
    end = len(log.messages)
    free = demands.budget - demands.fixed - demands.context
    free -= sum(log.messages[at].tokens for at in log.system_messages)
    if log.tokens(0, end) <= free:
        return Plan(list(range(end)))
    if not log.turn_starts:
        raise BudgetError(demands.budget - free, demands.budget)
    turn = _Turn(log, log.turn_starts[-1], log.rounds(len(log.turn_starts) - 1), end, free)
    turn = replace(turn, pinned=_pinned(turn, demands.pins))
    used_tools = bool(log.outputs) and log.owners[log.outputs[0]] < turn.head
    room = quoting.steady(free + demands.context - _tokens(log, turn.pinned))
    shares = _share_out(room, demands.recall, has_tools=demands.has_tools or used_tools)
    # Planned as if no tool had been called yet, so that it stays the same through the tool rounds.
    plan = _opening(turn, shares, demands, quoting)
    if turn.spare(plan.start, turn.asked) >= _size(plan.digest.block, plan.recall):
        return replace(plan, kept=turn.kept(plan.start, turn.asked))
    return _with_many_rounds(turn, shares, demands, quoting, plan)


def _share_out(room: int, recall: bool | int, *, has_tools: bool) -> _Shares:
    """The digest's share tapers, so that a large budget goes mostly to the window."""
    rounds = min(max(0, room) // 7, _ROUNDS_RESERVE) if has_tools else 0
    room = max(0, room) - rounds
    reserved = min(room // 7, _RECALL_RESERVE, room if recall is True else recall)
    digest = int(min(room * 0.62, 900 + room * 0.32, 4000 + room * 0.12, (room - reserved) * 0.66))
    window = room - reserved - digest
    return _Shares(digest, reserved, rounds, window, max(1, int(window * _STEP_SHARE)))


def _opening(turn: _Turn, shares: _Shares, demands: Demands, quoting: Quoting) -> Plan:
    log, head = turn.log, turn.head
    if log.tokens(0, turn.asked) <= turn.free:
        return Plan([])
    before_rounds = replace(turn, pinned=frozenset(at for at in turn.pinned if at < turn.asked))
    left = partial(before_rounds.spare, resume=turn.end)
    room = shares.window - max(0, demands.context - shares.recall // 2)
    start = _first_kept(log, log.turn_starts, turn.asked, room, shares.step)
    # The last exchange comes before recall and half of the digest, and the one before it before recall.
    for earlier, keeping in zip(
        reversed(log.turn_starts[-3:-1]), (shares.digest // 2, shares.digest), strict=False
    ):
        if 0 < earlier < start and left(earlier) >= keeping + _JOIN:
            start = earlier
    if left(start) < 0:
        raise _too_small(demands, turn.spare(head, turn.rounds[-1] if turn.rounds else turn.end))
    digest = _digest(turn, shares, quoting, start, left(start))
    if start == 0 or not demands.recall:
        return Plan([], start, digest)
    most = turn.free if demands.recall is True else demands.recall
    most = min(most, int(turn.free * _RECALL_BESIDE_TOOLS)) if shares.rounds else most
    before_rounds = replace(before_rounds, free=turn.free - shares.rounds)
    left = partial(before_rounds.spare, resume=turn.end)
    wanted, explicit = quoting.wanted(head, start)
    if (wanted := min(most, wanted)) > left(start) - _size(digest.block) >= -shares.rounds:
        start, digest = _borrowed(before_rounds, shares, quoting, start, digest, Want(wanted, explicit))
    if (room := min(most, left(start) - _size(digest.block) - _JOIN)) <= 0:
        return Plan([], start, digest)
    whole = {
        ref for at in before_rounds.pinned for entry in log.entries_of(at, at + 1) for ref in log.refs(entry)
    }
    return Plan([], start, digest, quoting.recall(head, start, room, digest.block.refs | whole))


def _borrowed(
    turn: _Turn, shares: _Shares, quoting: Quoting, start: int, digest: Digest, want: Want
) -> tuple[int, Digest]:
    """A window and a digest that leave recall about what it wants."""
    log, left, size = turn.log, partial(turn.spare, resume=turn.end), _size(digest.block)
    if (wanted := want.tokens) < 1.5 * max(shares.recall, left(start) - size):
        return start, digest  # a little more is not worth the provider's cache
    later = [start, *(at for at in log.turn_starts[log.turn_of(start) + 1 : -1])]
    if log.tokens(later[-1], turn.head) > turn.free // 2:  # or else the last exchange is never lent
        later.append(turn.head)
    start = next((at for at in later if left(at) >= size + wanted + log.tokens(start, at) // 8), later[-1])
    never_lent = _NEVER_LENT_IF_EXPLICIT if want.explicit else _NEVER_LENT
    least, most = (int(shares.digest * share) for share in never_lent)
    room = max(left(start) - wanted, min(max(least, digest.firm), most))
    room = min(room, left(start) - 2 * _JOIN, size + log.tokens(later[0], start) // 4)
    return start, quoting.lent(digest, Evicted(start, room, _pinned_before(turn, start))) if size else digest


def _with_many_rounds(
    turn: _Turn, shares: _Shares, demands: Demands, quoting: Quoting, opening: Plan
) -> Plan:
    """The tool rounds have outgrown the slack: evict more turns, then earlier rounds, then cut results."""
    log, recall = turn.log, opening.recall
    room = turn.free - _tokens(log, turn.pinned) - _size(recall)
    start = _first_kept(log, log.turn_starts, turn.end, room - shares.digest - _JOIN, shares.step)
    if (start := max(start, opening.start)) < turn.head:
        digest = _digest(turn, shares, quoting, start, shares.digest + _JOIN)
        return Plan(turn.kept(start, turn.asked), start, digest, recall)

    beside = min(turn.spare(start, turn.end), int(turn.free * _DIGEST_BESIDE_ROUNDS))
    digest = _digest(turn, shares, quoting, start, max(beside, turn.spare(start, turn.asked) - _size(recall)))
    room -= log.tokens(start, turn.asked) + _size(digest.block)
    resume, traces = _first_round(turn, shares, quoting, room)
    spare = turn.spare(start, resume)
    if spare < 0 and not any(message.role == "tool" for message in log.messages[resume : turn.end]):
        return _without_last_reply(turn, shares, demands, quoting, opening)

    unpinned = (at for at in range(resume, turn.end) if at not in demands.pins)
    results = [size for at in unpinned for size in log.messages[at].result_tokens]
    if oversized := spare < 0:
        spare += sum(max(0, size - SMALLEST_RESULT) for size in results)
        if spare < 0:
            raise _too_small(demands, spare)
    for_memory = spare * 3 // 4 if oversized else spare
    if _size(traces, digest.block, recall) > for_memory:
        traces = quoting.traces(turn.asked, resume, for_memory // 2 - _JOIN, turn.pinned)
        digest = _digest(
            turn, shares, quoting, start, min(for_memory - _size(traces), spare // (1 + oversized), beside)
        )
        recall = recall if _size(traces, digest.block, recall) <= for_memory else Block()
    floor = sum(min(size, SMALLEST_RESULT) for size in results)
    cap = _result_cap(results, floor + spare - _size(traces, digest.block, recall)) if oversized else None
    dropped = sum(first < resume and first not in turn.pinned for first in turn.rounds)
    return Plan(turn.kept(start, resume), start, digest, recall, traces, cap, dropped)


def _first_round(turn: _Turn, shares: _Shares, quoting: Quoting, room: int) -> tuple[int, Block]:
    """The first round to send whole, and the traces of those before it, which take room from the rest."""
    resume, traces, step = turn.asked, Block(), max(1, shares.step // 2)
    while (first := _first_kept(turn.log, turn.rounds, turn.end, room - _size(traces), step)) > resume:
        resume, traces = first, quoting.traces(turn.asked, first, int(room * _TRACES_SHARE), turn.pinned)
    return resume, traces


def _without_last_reply(
    turn: _Turn, shares: _Shares, demands: Demands, quoting: Quoting, opening: Plan
) -> Plan:
    """The history ends in a reply that is too large, and that is no tool round."""
    shorter = replace(turn, rounds=turn.rounds[:-1], end=turn.rounds[-1])
    if shorter.end in turn.pinned:
        raise _too_small(demands, shorter.spare(turn.head, shorter.end))
    if shorter.rounds:
        plan = _with_many_rounds(shorter, shares, demands, quoting, opening)
    else:
        plan = replace(opening, kept=shorter.kept(opening.start, shorter.end))
    return replace(plan, rounds_dropped=plan.rounds_dropped + 1)


def _pinned(turn: _Turn, pins: frozenset[int]) -> frozenset[int]:
    """Pinned messages with their whole turns if those are small, else with only what keeps them valid."""
    log = turn.log
    spoken = [at for at in pins if log.messages[at].role != "system"]
    turns = [log.turn(log.turn_of(at)) for at in spoken]
    least = {at for pin in spoken for at in log.round_of(pin)} | {each.start for each in turns}
    whole = least | {at for each in turns if each.start < turn.head for at in each}
    needed = {*range(turn.head, turn.asked), *range(max(turn.rounds, default=turn.end), turn.end)}
    roomy = _tokens(log, whole) <= turn.free * _PINNED_TURNS_SHARE
    return frozenset(whole if roomy and _tokens(log, whole | needed) <= turn.free else least)


def _digest(turn: _Turn, shares: _Shares, quoting: Quoting, start: int, spare: int) -> Digest:
    room = shares.digest
    while room and room + _JOIN > spare:
        room = room * 2 // 3  # coarse steps, so that the digest does not change with every token
    if start == 0 or room == 0:
        return Digest()
    return quoting.digest(Evicted(start, room, _pinned_before(turn, start), shares.step))


def _pinned_before(turn: _Turn, start: int) -> frozenset[int]:
    return frozenset(at for at in turn.pinned if at < start)


def _first_kept(log: Log, starts: Sequence[int], end: int, room: int, step: int) -> int:
    """The earliest of `starts` on the grid from which the messages up to `end` fit; else the last."""
    excess = log.tokens(starts[0], end) - room
    if excess <= 0:
        return starts[0]
    line = log.totals[starts[0]] + -(-excess // step) * step
    return starts[min(bisect_left(starts, line, key=log.totals.__getitem__), len(starts) - 1)]


def _result_cap(sizes: Sequence[int], room: int) -> int:
    """The largest size to which the big tool results can be cut so that all of them fit `room`."""
    for done, size in enumerate(sorted(sizes)):
        if size > (fair := room // (len(sizes) - done)):
            return fair
        room -= size
    return max(sizes, default=0)


def _too_small(demands: Demands, spare: int) -> BudgetError:
    return BudgetError(demands.budget - spare, demands.budget)


def _tokens(log: Log, positions: Collection[int]) -> int:
    return sum(log.tokens(at, at + 1) for at in positions)


def _size(*blocks: Block) -> int:
    return sum(block.tokens + _JOIN for block in blocks if block.text)
