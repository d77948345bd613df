"""Decides what one request carries.

Turns leave in batches, and a cut does not wander when the rest of the request changes by a few tokens, so
provider caches keep hitting.

An ordinary message carries a full record and window, and recall has what they leave. For a message that looks
back, recall borrows: first the window's older turns, and then the digest's least useful passages.

When room is short, things give way in this order: earlier results, long arguments, old turns and rounds,
recall, notes and record, the latest results, and the task.
"""

from bisect import bisect_left
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from ..errors import BudgetError
from .analysis import Ref
from .excerpt import Block
from .filling import Evicted
from .log import Log
from .record import Digest
from .shares import Shares, is_at_work, share_out
from .window import Turn, on_the_grid, replayed, tokens

_JOIN = 2  # tokens between a block and the message that it opens
_PINNED_TURNS_SHARE = 0.4
_TRACES_SHARE = 0.6  # of memory's room, for the rounds that left the window's first turn
_BESIDE_RESULTS = 0.15  # of the free room, that memory keeps beside the task and a result that is cut
_RECALL_BESIDE_TOOLS = 0.3  # of the free room, at most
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

    kept: list[int] = field(default_factory=list)
    start: int = 0  # from here on, the window lacks no message
    opener: int = 0  # the user message of that turn, which digest and traces open
    digest: Digest = field(default_factory=Digest)
    traces: Block = field(default_factory=Block)  # of that turn's rounds before `start`
    recall: Block = field(default_factory=Block)
    caps: dict[int, int] = field(default_factory=dict)  # for the results or long arguments of these messages
    latest: int = 0  # where the latest round starts
    rounds_dropped: int = 0
    lent: range = range(0)  # the messages that would be in the window, had recall not borrowed their room
    pushed: range = range(0)  # and those that were in it until the newest turn's tool rounds came

    @property
    def memory(self) -> int:
        return _size(self.digest.block, self.traces)


class Want(NamedTuple):
    """The tokens that recall could use well. A question that is not `explicit` may be about something new."""

    tokens: int = 0
    explicit: bool = False


class Quoting(Protocol):
    """Fills the room that a plan gives to each kind of memory. Positions are those of messages."""

    def steady(self, room: int) -> int:
        """A little under `room`, and unchanged while it only jitters, as with a date in the system prompt."""

    def wanted(self, head: int, start: int, cleared: frozenset[int]) -> Want: ...

    def digest(self, evicted: Evicted) -> Digest: ...

    def lent(self, digest: Digest, evicted: Evicted) -> Digest: ...

    def recall(
        self, head: int, start: int, cleared: frozenset[int], room: int, carried: frozenset[Ref]
    ) -> Block: ...

    def traces(self, evicted: Evicted, digest: Digest) -> Block: ...


def plan_request(log: Log, demands: Demands, quoting: Quoting) -> Plan:
    end = len(log.messages)
    free = demands.budget - demands.fixed - demands.context
    free -= sum(log.messages[at].tokens for at in log.system_messages)
    if log.tokens(0, end) <= free:
        return Plan(list(range(end)))
    if not log.turn_starts:
        raise BudgetError(demands.budget - free, demands.budget)
    turn = Turn(log, log.turn_starts[-1], end, free)
    turn = replace(turn, pinned=_pinned(turn, demands.pins))
    room = quoting.steady(free + demands.context - tokens(log, turn.pinned))
    has_tools = demands.has_tools or log.tool_totals[turn.head] > 0
    asking, working = (
        share_out(room, demands.recall, has_tools=has_tools, at_work=is_at_work(log, at, room))
        for at in (turn.asked, end)
    )
    return _Planner(working, demands, quoting).plan(turn, asking)


@dataclass(frozen=True)
class _Planner:
    shares: Shares
    demands: Demands
    quoting: Quoting

    def plan(self, turn: Turn, asking: Shares) -> Plan:
        """`asking` is how the budget was divided when the newest user message came."""
        log, unanswered = turn.log, range(turn.latest, turn.end)
        if unanswered and not any(log.messages[at].role == "tool" for at in unanswered):
            # The history ends in a reply, which goes whole or not at all.
            whole = replace(turn, pinned=turn.pinned.union(unanswered))
            if (spare := whole.spare(turn.last_cut)) >= 0:
                turn = whole
            elif turn.latest in turn.pinned:
                raise self._too_small(spare)
            else:
                plan = self.plan(turn.until(turn.latest), asking)
                return replace(plan, rounds_dropped=plan.rounds_dropped + 1)
        if (spare := turn.spare(turn.last_cut) + turn.squeezable) < 0:
            raise self._too_small(spare)
        # Planned as if no tool had been called yet, so that it stays the same through the tool rounds.
        plan = replace(self, shares=asking)._opening(turn.until(turn.asked))
        if self.shares.at_work or turn.spare(plan.start) - turn.results < plan.memory + _size(plan.recall):
            plan = self._with_rounds(turn, plan)
        first, stop = (bisect_left(log.round_starts, at) for at in (plan.opener, plan.start))
        return replace(
            plan,
            kept=turn.kept(plan.start),
            caps=self._caps(turn, plan, _size(plan.recall)),
            latest=turn.latest,
            rounds_dropped=sum(at not in turn.pinned for at in log.round_starts[first:stop]),
        )

    def _opening(self, turn: Turn) -> Plan:
        log, shares, recall = turn.log, self.shares, self.demands.recall
        if log.tokens(0, turn.end) <= turn.free:
            return Plan()
        if self.shares.at_work:
            start = self._fitted(turn, replayed(turn, shares), 0)
            plan = self._remembering(turn, start, min(turn.memory_room(start, shares), turn.spare(start)))
        else:
            start = self._first_turn(turn)
            plan = self._remembering(turn, start, _stepped(shares.digest, turn.spare(start)) + _JOIN)
        most = turn.free if recall is True else recall
        most = min(most, int(turn.free * _RECALL_BESIDE_TOOLS)) if shares.rounds else most
        # What recall's own room would clear must be within its reach too.
        cleared = frozenset(self._caps(turn, plan, min(most, turn.spare(start) - plan.memory)))
        if not (recall and (start or cleared)):
            return plan
        if not self.shares.at_work:
            turn = replace(turn, free=turn.free - shares.rounds)
            wanted, explicit = self.quoting.wanted(turn.head, start, cleared)
            if (wanted := min(most, wanted)) > turn.spare(start) - plan.memory >= -shares.rounds:
                plan = self._borrowed(turn, plan, Want(wanted, explicit))
        if (room := min(most, turn.spare(plan.start) - plan.memory - _JOIN)) <= 0:
            return plan
        whole = (log.entries_of(at, at + 1) for at in (*turn.pinned, *turn.opening(plan.start)))
        carried = plan.digest.block.refs.union(
            plan.traces.refs, *(log.refs(one) for each in whole for one in each)
        )
        return replace(plan, recall=self.quoting.recall(turn.head, plan.start, cleared, room, carried))

    def _first_turn(self, turn: Turn) -> int:
        log, shares = turn.log, self.shares
        if log.lean[turn.end] < log.totals[turn.end] and turn.spare(0) >= shares.rounds + shares.recall:
            return 0
        room = shares.window - max(0, self.demands.context - shares.recall // 2)
        start = on_the_grid(turn, room, shares.step)
        # The last exchange comes before recall and half of the digest, and the one before it before recall.
        exchanges = reversed(log.turn_starts[-3:-1])
        for earlier, keeping in zip(exchanges, (shares.digest // 2, shares.digest), strict=False):
            if 0 < earlier < start and turn.spare(earlier) >= keeping + _JOIN:
                start = earlier
        return start

    def _borrowed(self, turn: Turn, plan: Plan, want: Want) -> Plan:
        """A window and a digest that leave recall about what it wants."""
        log, left, start, digest, size = turn.log, turn.spare, plan.start, plan.digest, plan.memory
        # A little more is not worth the provider's cache, unless the message is known to need it.
        wanted, spare = want.tokens, left(start) - size
        if wanted < (spare if want.explicit else 1.5 * max(self.shares.recall, spare)) or not start:
            return plan
        later = [start, *(at for at in log.turn_starts[log.turn_of(start) + 1 : -1])]
        # The last exchange is lent only if it takes half of the room.
        if log.lean[turn.head] - log.lean[later[-1]] > turn.free // 2:
            later.append(turn.head)
        start = next(
            (at for at in later if left(at) >= size + wanted + log.tokens(start, at) // 8), later[-1]
        )
        never_lent = _NEVER_LENT_IF_EXPLICIT if want.explicit else _NEVER_LENT
        fewest, most = (int(self.shares.digest * share) for share in never_lent)
        room = max(left(start) - wanted, min(max(fewest, digest.firm), most))
        room = min(room, left(start) - 2 * _JOIN, size + log.tokens(later[0], start) // 4)
        evicted = Evicted(start, room, _pinned_before(turn, start), task=turn.task(start))
        digest = self.quoting.lent(digest, evicted) if size else digest
        return Plan([], start, start, digest, lent=range(plan.start, start))

    def _with_rounds(self, turn: Turn, opening: Plan) -> Plan:
        """Evict more turns and rounds, then give up recall and memory, then cut the latest results."""
        shares, recall = self.shares, opening.recall
        passing = max(0, _size(recall) + self.demands.context - shares.recall - shares.rounds // 2)
        narrower = shares._replace(window=shares.window - passing)
        start = (
            replayed(turn, narrower, opening.start, turn.asked) if turn.asked < turn.end else opening.start
        )
        start = self._fitted(turn, start, _size(recall))
        spare = turn.spare(start) - turn.results
        if start == opening.start and spare >= opening.memory + _size(recall):
            return opening
        room = turn.memory_room(start, shares)
        if turn.results and spare < min(room, turn.owed(start)):
            # They must be cut, but keep at least a quarter of what they and memory can share.
            shared = turn.spare(start) + turn.squeezable
            spare = min(turn.owed(start) + int(turn.free * _BESIDE_RESULTS), shared * 3 // 4)
        plan = self._remembering(turn, start, min(room, max(0, spare)))
        if turn.asked < turn.end:
            plan = replace(plan, lent=opening.lent, pushed=range(opening.start, start))
        else:  # with no round yet, only recall can have moved the start
            plan = replace(plan, lent=range(opening.start, start))
        fits = turn.spare(start) - turn.results >= plan.memory + _size(recall)
        return replace(plan, recall=recall) if fits else plan

    def _fitted(self, turn: Turn, start: int, recall: int) -> int:
        """For this request alone, as much later as its latest results, context and pins make it."""
        shares, needed = self.shares, turn.results + recall
        while (
            start < turn.last_cut
            and (short := turn.memory_room(start, shares) + needed - turn.spare(start)) > 0
        ):
            start = turn.cut_from(bisect_left(turn.log.lean, turn.log.lean[start] + short), shares)
        return start

    def _remembering(self, turn: Turn, start: int, room: int) -> Plan:
        """The digest of the turns before the window's first, and the traces of that turn's rounds."""
        opening, plan = turn.opening(start), Plan([], start, turn.opener(start))
        traced = min(int(room * _TRACES_SHARE), turn.log.tokens(opening.stop, start), room - turn.owed(start))
        traced = max(0, traced) if opening else 0
        if plan.opener and (left := room - traced - _JOIN) > 0:
            kept = _pinned_before(turn, plan.opener)
            evicted = Evicted(plan.opener, left, kept, self.shares.step, turn.task(start), names=not traced)
            plan = replace(plan, digest=self.quoting.digest(evicted))
        if traced and (left := room - plan.memory - _JOIN) > 0:
            evicted = Evicted(start, left, _pinned_before(turn, start))
            plan = replace(plan, traces=self.quoting.traces(evicted, plan.digest))
        return plan

    def _caps(self, turn: Turn, plan: Plan, recall: int) -> dict[int, int]:
        context, memory = self.demands.context, plan.memory
        if self.shares.at_work:  # as the replay reckoned, so that the two agree on when it is full
            jitter = turn.free + context - tokens(turn.log, turn.pinned) - self.shares.room
            planned = turn.memory_room(plan.start, self.shares) + jitter
            memory = max(memory, min(planned, turn.spare(plan.start) - turn.results - recall))
        return turn.caps(plan.start, self.shares, memory - context, recall + context)

    def _too_small(self, spare: int) -> BudgetError:
        return BudgetError(self.demands.budget - spare, self.demands.budget)


def _pinned(turn: Turn, pins: frozenset[int]) -> frozenset[int]:
    """Pinned messages with their whole turns if those are small, else with only what keeps them valid."""
    log = turn.log
    spoken = [at for at in pins if log.messages[at].role != "system"]
    turns = [log.turn(log.turn_of(at)) for at in spoken]
    fewest = {at for pin in spoken for at in log.round_of(pin)} | {each.start for each in turns}
    whole = fewest | {at for each in turns if each.start < turn.head for at in each}
    needed = {*range(turn.head, turn.asked), *range(turn.latest, turn.end)}
    roomy = tokens(log, whole) <= turn.free * _PINNED_TURNS_SHARE
    return frozenset(whole if roomy and tokens(log, whole | needed) <= turn.free else fewest)


def _stepped(room: int, spare: int) -> int:
    while room and room + _JOIN > spare:
        room = room * 2 // 3  # coarse steps, so that the digest does not change with every token
    return room


def _pinned_before(turn: Turn, start: int) -> frozenset[int]:
    return frozenset(at for at in turn.pinned if at < start)


def _size(*blocks: Block) -> int:
    return sum(block.tokens + _JOIN for block in blocks if block.text)
