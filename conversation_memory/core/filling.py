"""A block of memory in the making: speech, the traces of calls, and the names that neither had room for."""

from array import array
from itertools import chain
from typing import NamedTuple

from .allotments import Allotment, Purpose, Refusal
from .analysis import SHORT, Count, Passage, Ref
from .excerpt import Block, Excerpt
from .instructions import standing
from .log import Log
from .names import spelt_in
from .ranks import best_first
from .rendering import ALSO_NAMED, NOT_SHOWN, TRACE_FRAME
from .selection import fill
from .shortening import shortest
from .task import Task
from .traces import add_traces, name_worths, named, steps_in

# Each of the room that is left by then.
_INSTRUCTIONS_SHARE, _EARLIER_TASKS_SHARE = 0.6, 0.2
_NAMES_SHARE = 0.3
_TRACES_SHARE = 0.25, 0.8  # at least and at most; between them, the calls' share of the history
_MARKED_LINES_SHARE = 0.5  # of the traces'


class Evicted(NamedTuple):
    """The messages that a block stands for, and its room."""

    start: int  # the first message that it does not stand for
    room: int
    kept: frozenset[int] = frozenset()  # earlier messages that the request carries whole
    noted: int = 0  # the tokens of history, just before `start`, whose turns have notes
    task: Task = Task()
    names: bool = True  # whether to list them, or leave that to a block that follows


class Filling:
    """Of the entries from `first` on. Sentences are shortened in those before `record_end`."""

    def __init__(
        self,
        log: Log,
        evicted: Evicted,
        count: Count,
        frame: tuple[str, str],
        first: int = 0,
        record_end: int = 0,
    ) -> None:
        self.end = log.first_entries[evicted.start]
        self._log, self._evicted, self._count, self._frame = log, evicted, count, frame
        self._first, self._record_end = first, record_end
        self._excerpt = Excerpt(log, count, frame, evicted.room)
        self._verbatim: set[Ref] = set()
        steps = steps_in(log, self.end, evicted.kept)
        self._steps = [step for step in steps if step.first >= first]
        self._worths = name_worths(steps, evicted.room)
        self._for_traces = self._for_remarks = 0
        self._allotments: list[Allotment] = []

    def add(self, ranked: list[Passage], share: float, purpose: Purpose) -> list[Passage]:
        """Takes up to that share of what is left for speech, and returns the passages that it quoted."""
        excerpt, owners, kept = self._excerpt, self._log.owners, self._evicted.kept
        wanted = [passage for passage in ranked if owners[passage.entry] not in kept] if kept else ranked
        reserved = self._for_traces + self._for_remarks
        keeping = reserved + (excerpt.left - reserved) * (1 - share)
        left, first = excerpt.left, len(excerpt.groups)
        taken = fill(excerpt, wanted, self.end, keeping=keeping, vet=self._vetted)
        self._allot(purpose, left, wanted, taken, first)
        return taken

    def add_what_binds(self) -> list[Passage]:
        """The task, whole if it fits, and lasting instructions."""
        log, task = self._log, self._evicted.task
        firm, earlier, instructions = (
            self._wholes(task.firm),
            self._wholes(task.earlier),
            standing(log, self.end),
        )
        self._verbatim = {ref for passage in (*firm, *earlier, *instructions) for ref in passage.refs}
        self._excerpt.as_written = {one.entry for one in firm}
        # A long reply must not crowd out the few words that steered the task.
        chosen = self.add(sorted(firm, key=lambda one: log.entries[one.entry].size > SHORT), 1, "task")
        chosen += self.add(instructions, _INSTRUCTIONS_SHARE, "instruction")
        too_long = [one.entry for one in firm if one not in chosen]
        chosen += self.add(best_first(log, too_long, self.end), _INSTRUCTIONS_SHARE, "task")
        return chosen + self.add(earlier, _EARLIER_TASKS_SHARE, "task")

    def keep_room_for_calls(self) -> None:
        log, start, left = self._log, self._evicted.start, self._excerpt.left
        if self._evicted.names and self._worths:
            needed = sum(len(name) // 4 + 1 for name in self._worths)
            self._for_remarks = min(needed + self._count(ALSO_NAMED), int(left * _NAMES_SHARE))
        if self._steps and self._frame == TRACE_FRAME:
            self._for_remarks += self._count(NOT_SHOWN.format(len(log.steps))) + 1
        if self._steps:
            first = log.owners[self._first] if self._first else 0
            calls = log.tool_totals[start] - log.tool_totals[max(0, first - 1)]
            share = min(max(calls / log.tokens(first, start), _TRACES_SHARE[0]), _TRACES_SHARE[1])
            self._for_traces = min(2 * calls, int(max(0, left - self._for_remarks) * share))

    def add_last(self, ranked: list[Passage], purpose: Purpose, elsewhere: str = "") -> list[Passage]:
        """These, the traces and the names, each of which may use what the others leave.

        The request also holds the text `elsewhere`, whose names need no room here.
        """
        log, excerpt = self._log, self._excerpt
        spoken = [one for one in ranked if one.entry not in log.steps]
        taken = self.add(spoken, 1, purpose)
        if not (self._steps or self._for_remarks):
            return taken
        self._for_traces = 0
        lines = [
            one
            for one in ranked
            if one.entry in log.steps and (mark := log.marks.of.get(one)) and mark.weight
        ]
        marked = self.add(lines, _MARKED_LINES_SHARE, purpose)
        seen = spelt_in(" ".join([elsewhere, *(log.sentence(ref).text for ref in excerpt.refs)]))
        left, first = excerpt.left, len(excerpt.groups)
        traced = add_traces(excerpt, self._steps, excerpt.left - self._for_remarks, seen, self._worths)
        unshown = NOT_SHOWN.format(self._unshown()) if self._frame == TRACE_FRAME and self._unshown() else ""
        excerpt.close_with(unshown)
        if self._evicted.names:
            names = named(self._worths, seen, excerpt.left - self._count(ALSO_NAMED) - 1, self._count)
            excerpt.close_with(ALSO_NAMED.format(" ".join(names)) if names else "")
        self._for_remarks = 0
        self._allot("trace", left, [], [Passage(step.first, 0, 0) for step in traced], first)
        return [*dict.fromkeys([*taken, *self.add(spoken, 1, purpose)]), *marked]

    def finish(self) -> tuple[Block, tuple[Allotment, ...]]:
        """The exact count may give back the latest passages, which were then too long after all."""
        block = self._excerpt.finish()
        allotments, staying = [], len(self._excerpt.groups)
        for one in self._allotments:
            given_back: dict[Passage, Refusal] = {passage: "long" for passage, _ in one.quoted[staying:]}
            allotments.append(
                one._replace(quoted=one.quoted[:staying], refused={**one.refused, **given_back})
            )
            staying = max(0, staying - len(one.quoted))
        return block, tuple(allotments)

    def _allot(
        self, purpose: Purpose, left: int, offered: list[Passage], taken: list[Passage], first: int
    ) -> None:
        """Notes a pass that began with `left` tokens, and whose groups start at `first`."""
        excerpt = self._excerpt
        if offered or taken or left > excerpt.left:
            brought = (tuple({ref.entry for ref in group}) for group in excerpt.groups[first:])
            quoted, fields = tuple(zip(taken, brought, strict=True)), array("I", chain.from_iterable(offered))
            self._allotments.append(Allotment(purpose, left - excerpt.left, quoted, excerpt.refused, fields))
            excerpt.refused = {}

    def _unshown(self) -> int:
        log, starts = self._log, self._log.step_starts
        quoted = {log.steps.get(ref.entry) for ref in self._excerpt.refs}
        left_out = (
            one
            for one in starts
            if self._first <= one < self.end and log.owners[one] not in self._evicted.kept
        )
        return sum(log.steps[one] not in quoted for one in left_out)

    def _wholes(self, positions: tuple[int, ...]) -> list[Passage]:
        log = self._log
        entries = (one for at in positions for one in log.entries_of(at, at + 1))
        return [log.whole(one) for one in entries if log.is_own_speech(one) and log.refs(one)]

    def _vetted(self, group: frozenset[Ref]) -> frozenset[Ref]:
        """Without what the request carries whole, and shortened where it belongs to the record."""
        owners, kept = self._log.owners, self._evicted.kept
        group = frozenset(ref for ref in group if ref.entry >= self._first and owners[ref.entry] not in kept)
        for ref in group - self._verbatim - self._excerpt.refs:
            if ref.entry < self._record_end and (line := shortest(self._log, ref)):
                self._excerpt.lines[ref] = line
        return group
