"""What the calls that left the window leave behind, for as many as a room can hold.

The room goes first to calls and how they came out, then to their names, and then to more of their lines.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from functools import partial

from ..text.sentences import Span
from .analysis import Count, Ref
from .excerpt import Excerpt
from .gist import Gist, merged, read_closely
from .log import Log
from .names import names_in, spelt_in, subjects_in
from .rendering import call_label
from .sequels import later_steps, newest_of_each_tool
from .steps import Step

_MOST_STEPS = 2000
_FEWEST_READ, _TOKENS_PER_READ = 60, 12  # steps whose names are read; or else one for so many tokens of room
_CALLS_SHARE = 0.3
_OUTCOME = 45  # tokens of a result that is kept whole; a longer one keeps half as many
_NAMES = 60, 6  # tokens for one step's: at least so many, and else one in so many of the room
_LINES = 60  # tokens for one step's at a time, at least
_AROUND_A_CALL = 4  # tokens
_CALLED, _WRITTEN = 4, 2  # what a name in a short argument or a long one counts for, beside one in a result
_RECENCY = 4  # steps, after which a mention counts half
_PER_NAME = 30  # characters that are added to its length, so that a path is not lost to short words


def steps_in(log: Log, end: int, kept: Collection[int]) -> list[Step]:
    """Those of the first `end` entries, newest first, and without those in the `kept` messages."""
    stop = bisect_left(log.step_starts, end)
    newest = reversed(log.step_starts[max(0, stop - _MOST_STEPS) : stop])
    return [log.steps[entry] for entry in newest if log.owners[entry] not in kept]


def name_worths(steps: list[Step], room: int) -> dict[str, float]:
    """A name is likely to be needed again if it came up often and lately, above all in a call."""
    worths = defaultdict[str, float](float)
    for age, step in enumerate(steps[: max(_FEWEST_READ, room // _TOKENS_PER_READ)]):
        parts = (step.parts[at] for at in reversed(read_closely(step.parts)))
        weights = {name: 1 if part.value is None else _WRITTEN for part in parts for name in part.names}
        weights |= dict.fromkeys(names_in(" ".join(step.short_values)), _CALLED)
        for name, weight in weights.items():
            worths[name] += weight / (age + _RECENCY)
    return worths


def named(worths: Mapping[str, float], seen: set[str], room: int, count: Count) -> list[str]:
    """The worthiest names that stand nowhere else, newest first. A figure alone would mean nothing."""
    found = set()
    for name in sorted(worths, key=lambda name: -worths[name] / (len(name) + _PER_NAME)):
        if room < 3:
            break
        stands_alone = len(name) > 3 and not name.replace(".", "").isdigit()
        if stands_alone and name not in seen and (cost := count(f" {name}")) <= room:
            found.add(name)
            seen.update(spelt_in(name))
            room -= cost
    return [name for name in worths if name in found]


def add_traces(
    excerpt: Excerpt, steps: list[Step], room: int, seen: set[str], worths: Mapping[str, float]
) -> list[Step]:
    """Returns the calls that found room, worthiest first. The names in `seen` stand elsewhere."""
    if not steps:
        return []
    traces, ordered = _Traces(excerpt, steps, room, seen), _by_worth(steps)
    all(traces.open(step, room * (1 - _CALLS_SHARE)) for step in ordered)
    for step in ordered:
        if not traces.open(step, 0):
            break
        traces.left -= traces.gists[step].add_names(
            min(max(_NAMES[0], room // _NAMES[1]), traces.left), worths
        )
    while traces.add_lines():
        pass
    for step, gist in traces.gists.items():
        lines = defaultdict[Ref, list[Span]](list)
        for part, line, span in gist.picks:
            lines[Ref(step.first + part, line)].append(span)
        excerpt.add_lines({ref: merged(spans) for ref, spans in lines.items()} or {Ref(step.first, 0): ()})
    return list(traces.gists)


def _by_worth(steps: list[Step]) -> list[Step]:
    """The tools take turns, so one refund outlasts sixty searches. A call that was made again comes last."""
    results, of_tool, places = defaultdict[tuple[str, ...], set[str]](set), Counter[str](), []
    for step in steps:
        later = results[step.call[1:]]
        if step.parts[-1].text not in later:
            places.append((bool(later), of_tool[step.call.name], -step.first, step))
            of_tool[step.call.name] += not later
            later.add(step.parts[-1].text)
    return [step for *_, step in sorted(places)]


class _Traces:
    """Traces in the making. None stands without the newest calls on the same thing."""

    def __init__(self, excerpt: Excerpt, steps: list[Step], room: int, seen: set[str]) -> None:
        self.gists: dict[Step, Gist] = {}  # worthiest first
        self.left = room
        self._log, self._count, self._seen = excerpt.log, excerpt.count, seen
        self._steps, self._end = set(steps), steps[0].entries.stop

    def open(self, step: Step, keeping: float) -> bool:
        """Whether the call now stands, with its outcome."""
        if step in self.gists:
            return True
        label = self._count(call_label(step.call.name, step.brief)) + _AROUND_A_CALL
        if label > self.left - keeping:
            return False
        if not all(self.open(later, keeping + label) for later in reversed(self._owed(step, step.subjects))):
            return False
        result = Gist(step.parts[step.result :], self._count, set())
        if step.parts[-1].size <= 4 * _OUTCOME:
            result.add_run(2 * _OUTCOME)
        else:
            result.add_lines(_OUTCOME / 2, partial(self._is_current, step))
        picks = [pick._replace(part=pick.part + step.result) for pick in result.picks]
        gist = Gist(step.parts, self._count, self._seen)
        if label + gist.cost(picks) > self.left - keeping:
            return False
        self.left -= label + gist.add(picks, self.left)
        self._seen.update(spelt_in(step.brief))
        self._log.refs(step.entries[-1])  # so that the cache knows what was read
        self.gists[step] = gist
        return True

    def add_lines(self) -> bool:
        """A few more for each, newest first, and whether there were any."""
        before = self.left
        for step in sorted(self.gists, key=lambda step: -step.first):
            room = min(max(_LINES, before // len(self.gists)), self.left)
            self.left -= self.gists[step].add_lines(room, partial(self._is_current, step))
        return self.left < before

    def _is_current(self, step: Step, line: str) -> bool:
        return not self._owed(step, subjects_in(line))

    def _owed(self, step: Step, subjects: frozenset[str]) -> list[Step]:
        later = newest_of_each_tool(later_steps(self._log, subjects, step.first, self._end))
        return [one for one in later if one in self._steps and one not in self.gists]
