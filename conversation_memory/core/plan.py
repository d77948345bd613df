"""Decides what one request carries.

When room is short, things give way in this order: old turns, earlier tool rounds, recall, notes and record.
A tool result is cut only if it could not fit even alone.
"""

from dataclasses import dataclass, field, replace

from ..errors import BudgetError
from ..recall import Embed
from .archive import Ref
from .derived import Derived
from .excerpt import Block
from .record import Digest
from .window import first_kept, result_cap, share_out

SMALLEST_RESULT = 32  # tokens: enough for the marker that replaces what was cut
_JOIN = 2  # tokens between a block and the message that it opens
_PINNED_TURNS_SHARE = 0.4


@dataclass(frozen=True)
class Demands:
    budget: int
    fixed: int  # leading system messages, tools, output schema and the reply's framing
    context: int = 0
    pins: frozenset[int] = frozenset()
    recall: bool = True
    embed: Embed | None = None


@dataclass(frozen=True)
class Plan:
    kept: list[int]  # the messages that go out, in order
    start: int = 0  # the first message of the window, which the digest opens
    digest: Digest = field(default_factory=Digest)
    recall: Block = field(default_factory=Block)
    result_cap: int | None = None  # for tool results that are not pinned
    rounds_dropped: int = 0


def plan_request(derived: Derived, demands: Demands) -> Plan:
    return _Planner(derived, demands).plan()


class _Planner:
    def __init__(self, derived: Derived, demands: Demands) -> None:
        self.derived, self.demands, self.history = derived, demands, derived.history
        history = self.history
        self.end = len(history.messages)
        self.fixed = demands.fixed + sum(history.messages[index].tokens for index in history.instructions)
        self.free = demands.budget - self.fixed - demands.context

    def plan(self) -> Plan:
        history = self.history
        if history.tokens(0, self.end) <= self.free:
            return Plan(list(range(self.end)))
        if not history.turn_starts:
            raise self._too_small(0)
        self.head = history.turn_starts[-1]
        self.rounds = history.rounds(len(history.turn_starts) - 1)
        self.asked = self.rounds[0] if self.rounds else self.end
        self.pinned = self._pinned()
        room = self.demands.budget - self.fixed - self._tokens(self.pinned)
        self.shares = share_out(self.derived.steady_room(room), recall=self.demands.recall)
        # Planned as if no tool had been called yet, so that it stays the same through the tool rounds.
        opening = self._opening()
        if (
            self._size(opening.start, self.asked) + _tokens_of(opening.digest.block, opening.recall)
            <= self.free
        ):
            return replace(opening, kept=self._kept(opening.start, self.asked))
        return self._with_many_rounds(opening)

    def _opening(self) -> Plan:
        history, shares, starts = self.history, self.shares, self.history.turn_starts
        if history.tokens(0, self.asked) <= self.free:
            return Plan([])
        room = shares.window - max(0, self.demands.context - shares.recall // 2)
        start = first_kept(history, starts, self.asked, room, shares.step)
        # The turn just before matters more than recall does, so it may borrow recall's room.
        if start == self.head and len(starts) > 2 and self._spare(starts[-2]) >= shares.memory + _JOIN:
            start = starts[-2]
        spare = self._spare(start)
        if spare < 0:
            raise self._too_small(self._size(self.head, self.rounds[-1] if self.rounds else self.end))
        digest = self._digest(start, spare)
        room = min(shares.recall, spare - _tokens_of(digest.block) - _JOIN)
        if room <= 0 or start == 0:
            return Plan([], start, digest)
        whole = {
            Ref(index, at)
            for index in self.pinned
            for at in range(len(history.messages[index].speech.sentences))
        }
        carried = digest.block.refs | whole if whole else digest.block.refs
        recall = self.derived.recall.passages(
            self.head, start, room, self.derived.count, carried, self.demands.embed
        )
        return Plan([], start, digest, recall)

    def _with_many_rounds(self, opening: Plan) -> Plan:
        """The tool rounds have outgrown the slack: evict more turns, then the earlier rounds."""
        history, shares, recall = self.history, self.shares, opening.recall
        room = self.free - self._tokens(self.pinned) - _tokens_of(recall)
        starts = history.turn_starts
        start = max(
            opening.start, first_kept(history, starts, self.end, room - shares.memory - _JOIN, shares.step)
        )
        if start < self.head:
            return Plan(
                self._kept(start, self.asked), start, self._digest(start, shares.memory + _JOIN), recall
            )
        room -= history.tokens(start, self.asked) + _tokens_of(self._digest(start, self._spare(start)).block)
        resume = first_kept(history, self.rounds, self.end, room, shares.step)
        spare, cap = self.free - self._size(start, resume), None
        if spare < 0 and not any(message.role == "tool" for message in history.messages[resume : self.end]):
            return self._without_last_reply(opening)
        sizes = [
            size
            for index in range(resume, self.end)
            if index not in self.demands.pins
            for size in history.messages[index].result_tokens
        ]
        if oversized := spare < 0:
            spare += sum(max(0, size - SMALLEST_RESULT) for size in sizes)
            if spare < 0:
                raise self._too_small(self.free - spare)
        for_memory = spare // 2 if oversized else spare
        digest = self._digest(start, for_memory)
        if _tokens_of(digest.block, recall) > (spare * 3 // 4 if oversized else spare):
            recall = Block()
        if oversized:
            floor = sum(min(size, SMALLEST_RESULT) for size in sizes)
            cap = result_cap(sizes, floor + spare - _tokens_of(digest.block, recall))
        dropped = sum(first < resume and first not in self.pinned for first in self.rounds)
        return Plan(self._kept(start, resume), start, digest, recall, cap, dropped)

    def _without_last_reply(self, opening: Plan) -> Plan:
        """The history ends in a reply that is too large, and that is no tool round."""
        self.end = self.rounds.pop()
        if self.end in self.pinned:
            raise self._too_small(self._size(self.head, self.end))
        if self.rounds:
            plan = self._with_many_rounds(opening)
        else:
            plan = replace(opening, kept=self._kept(opening.start, self.end))
        return replace(plan, rounds_dropped=plan.rounds_dropped + 1)

    def _pinned(self) -> frozenset[int]:
        """Pinned messages with their whole turns if those are small, else with only what keeps them valid."""
        history = self.history
        pins = [index for index in self.demands.pins if history.messages[index].role != "system"]
        turns = [history.turn(history.turn_of(index)) for index in pins]
        least = {index for pin in pins for index in history.round_of(pin)} | {turn.start for turn in turns}
        whole = least | {index for turn in turns if turn.start < self.head for index in turn}
        needed = (
            least
            | set(range(self.head, self.asked))
            | set(range(max(self.rounds, default=self.end), self.end))
        )
        roomy = self._tokens(whole) <= self.free * _PINNED_TURNS_SHARE
        return frozenset(whole if roomy and self._tokens(whole | needed) <= self.free else least)

    def _digest(self, start: int, spare: int) -> Digest:
        room = self.shares.memory
        while room and room + _JOIN > spare:
            room = room * 2 // 3  # coarse steps, so that the digest does not change with every token
        if start == 0 or room == 0:
            return Digest()
        return self.derived.digest(start, room, frozenset(index for index in self.pinned if index < start))

    def _spare(self, start: int) -> int:
        """The room left beside the window up to the newest user message."""
        outside = (index for index in self.pinned if not start <= index < self.asked)
        before_rounds = (index for index in outside if index < self.asked)
        return self.free - self.history.tokens(start, self.asked) - self._tokens(set(before_rounds))

    def _size(self, start: int, resume: int) -> int:
        outside = {
            index for index in self.pinned if not (start <= index < self.asked or resume <= index < self.end)
        }
        return (
            self.history.tokens(start, self.asked)
            + self.history.tokens(resume, self.end)
            + self._tokens(outside)
        )

    def _kept(self, start: int, resume: int) -> list[int]:
        window = [*range(start, self.asked), *range(resume, self.end)]
        extra = [*self.pinned, *self.history.instructions]
        return sorted({*window, *extra}) if extra else window

    def _tokens(self, indexes: frozenset[int] | set[int]) -> int:
        return sum(self.history.tokens(index, index + 1) for index in indexes)

    def _too_small(self, messages: int) -> BudgetError:
        return BudgetError(self.demands.budget - self.free + messages, self.demands.budget)


def _tokens_of(*blocks: Block) -> int:
    return sum(block.tokens + _JOIN for block in blocks if block.text)
