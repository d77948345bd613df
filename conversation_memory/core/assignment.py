"""What the condenser reads at one eviction: unread turns in full, each part beside what the record holds."""

import heapq
import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from ..text.terms import terms_in
from .analysis import Count, Passage
from .gist import telling_lines
from .log import Log
from .marks import Judgement, Mark
from .pointing import Shown, parts, shown

STRETCH = 1500  # tokens of history for each round of calls, at least; less is not worth the instructions
CALLS_PER_EVICTION = 4

_PART = 2000, 16_000  # tokens: at least, and at most
_SHOWN_SHARE, _INSTRUCTIONS = 0.65, 500  # of a part, for the record and the instructions' tokens together
_LEAST_SHOWN = 300
_RARE, _MOST_KIN = 8, 8  # entries that hold a term; passages that are shown for sharing such terms
_OF_A_RESULT = 500  # characters
_MOST_HELD = 300  # marks that are considered for showing


@dataclass(frozen=True)
class Job:
    """One call. `held` passages are of the record, and each is shown with its mark."""

    unread: list[Shown] = field(repr=False)
    held: list[tuple[Shown, Mark]] = field(repr=False)
    full: bool  # whether the marks have outgrown the record


@dataclass
class Assignment:
    """Plain data, apart from the log. Each job sees the marks that those before it brought."""

    parts: list[list[Shown]] = field(repr=False)
    kin: list[list[Shown]] = field(repr=False)  # for each part, earlier passages that it may replace
    marked: dict[Passage, Shown] = field(repr=False)
    keys: dict[int, str]  # of the messages that any of these are in
    judgements: dict[int, Judgement]
    room: int  # the record's

    def job(self, number: int) -> Job:
        unread, new = self.parts[number], {one.passage for one in self.parts[number]}
        marked = [one for one in self.marked.values() if self._mark(one).weight and one.passage not in new]
        marked.sort(
            key=lambda one: (self._mark(one).lasting, self._mark(one).weight, one.passage), reverse=True
        )
        held = next(parts(marked, self.room), [])
        full, size = len(held) < len(marked), sum(one.tokens for one in unread)
        room = max(_LEAST_SHOWN, int(size * _SHOWN_SHARE) - _INSTRUCTIONS + _LEAST_SHOWN)
        oldest = sorted((one for one in held if full and not self._mark(one).lasting), key=_place)
        wanted = [
            *next(parts(self.kin[number], room // 4), []),
            *next(parts(oldest, room // 5), []),
            # It is mostly what a user said that is later changed or lifted.
            *sorted(held, key=lambda one: not one.by_user),
        ]
        found = next(parts({one.passage: one for one in wanted if one.tokens < room}.values(), room), [])
        return Job(unread, [(one, self._mark(one)) for one in sorted(found, key=_place)], full)

    def take(self, job: Job, marks: Iterable[tuple[Shown, Mark]]) -> dict[int, Judgement]:
        """Take in a job's marks, and return the judgements that changed."""
        changed = {one.position: self._judgement(one)._replace(read=one.span[1]) for one in job.unread}
        for one, mark in marks:
            read, known = changed.get(one.position) or self._judgement(one)
            others = (other for other in known if not one.span[0] <= other.span[0] < one.span[1])
            changed[one.position] = Judgement(read, tuple(sorted([*others, mark])))
            self.marked[one.passage] = one
        self.judgements |= changed
        return changed

    def _judgement(self, one: Shown) -> Judgement:
        return self.judgements.get(one.position, Judgement())

    def _mark(self, one: Shown) -> Mark:
        return next((mark for mark in self._judgement(one).marks if mark.span == one.span), Mark(one.span))


def unread(log: Log, entries: Iterable[int]) -> Iterator[int]:
    """The entries that the condenser has yet to finish, with a result's last standing for all of it.

    The inside of a very long text is not read.
    """
    for entry in entries:
        said, read, step = log.entries[entry], log.marks.read(log.owners[entry]), log.steps.get(entry)
        if step is None:
            if not said.pasted and said.start + len(said.body.rstrip()) > max(read, said.start):
                yield entry
        elif (
            entry == step.entries[-1]
            and said.body
            and (offset := log.offset(entry)) is not None
            and read <= offset
        ):
            yield entry


def assign(
    log: Log, entries: range, budget: int, room: int, count: Count, skipped: Collection[int] = ()
) -> Assignment | None:
    """If more is unread than one eviction's calls can read: the oldest of it, and the newest."""
    size = min(max(budget * 11 // 20, _PART[0]), _PART[1])
    calls = max(CALLS_PER_EVICTION, budget // 2 // size + 1)

    def passages(order: Iterable[int], step: int) -> Iterator[Shown]:
        for entry in unread(log, (one for one in order if log.owners[one] not in skipped)):
            yield from (shown(log, one, count) for one in _to_read(log, entry)[::step])

    found = list(islice(parts(passages(entries, 1), size), calls + 1))
    if len(found) > calls:
        # A message is read from its start, since a judgement says only how far the reading has come.
        newest = next(parts(passages(reversed(entries), -1), size))[::-1]
        whole = [
            one for one in newest if one.position > max(newest[0].position, found[calls - 2][-1].position)
        ]
        found = [*found[: calls - 1], whole or found[calls - 1]]
    elif len(found) > 1 and sum(one.tokens for one in found[-1]) < size // 4:
        found[-2:] = [[*found[-2], *found[-1]]]
    if not found:
        return None
    kin = [[shown(log, one, count) for one in _kin(log, part)] for part in found]
    marks = log.marks.of
    best = heapq.nlargest(_MOST_HELD, marks, key=lambda one: (marks[one].lasting, marks[one].weight, one))
    marked = {one: shown(log, one, count) for one in best if marks[one].weight}
    positions = {one.position for group in (*found, *kin, marked.values()) for one in group}
    judgements = {at: log.marks.judgements[at] for at in positions if at in log.marks.judgements}
    return Assignment(found, kin, marked, {at: log.key(at) for at in positions}, judgements, room)


def _to_read(log: Log, entry: int) -> list[Passage]:
    if (step := log.steps.get(entry)) is None:
        read = log.marks.read(log.owners[entry])
        return [one for one in log.passages(entry) if log.span(one)[0] >= read]
    lines = telling_lines(step.parts[step.result :], _OF_A_RESULT)
    return [Passage(step.first + step.result + part, line, line + 1) for part, line in lines]


def _kin(log: Log, part: list[Shown]) -> list[Passage]:
    """Recall may quote a passage that the record has dropped, so its replacement must be found too."""
    index, start, end = log.index, part[0].passage.entry, part[-1].passage.entry + 1
    shared = defaultdict[tuple[int, int], set[str]](set)
    for entry in {one.passage.entry for one in part if not one.said.is_laid_out(one.passage.first)}:
        for term in log.entries[entry].said:
            if (postings := index.postings(term))[0] < start and bisect_left(postings, end) <= _RARE:
                for earlier in postings[: bisect_left(postings, start)]:
                    shared[earlier, entry].add(term)

    def kinship(pair: tuple[int, int]) -> tuple[float, tuple[int, int]]:
        return len(shared[pair]) / math.prod(index.length(entry) + 2 for entry in pair) ** 0.5, pair

    said = (pair for pair in shared if pair[0] not in log.steps and not log.entries[pair[0]].pasted)
    found = [
        max(log.passages(pair[0]), key=lambda one: len(shared[pair] & terms_in(log.text(one))))
        for pair in heapq.nlargest(_MOST_KIN, (pair for pair in said if log.same_speaker(*pair)), key=kinship)
    ]
    return [passage for passage in dict.fromkeys(found) if not log.asks(passage)]


def _place(one: Shown) -> Passage:
    return one.passage
