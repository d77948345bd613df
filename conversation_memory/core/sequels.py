"""What became of a thing: the later calls on its id, path or command, which a quoted call brings along."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Set

from ..text.terms import terms_in
from .analysis import Passage, Ref
from .gist import head_of
from .index import idf
from .log import Log
from .names import subjects_in
from .steps import Step

_LOOKED_AT, _MOST_BROUGHT = 200, 4  # later calls, on one subject and in all
_SHORT_RESULT = 240  # bytes
_LINES = 2  # of a longer one


def call_in_context(log: Log, passage: Passage, end: int) -> frozenset[Ref]:
    """Lines of a call, how it came out, and what the later calls say on the matter of those lines."""
    step, said = log.steps[passage.entry], log.entries[passage.entry]
    refs = {*passage.refs, *(Ref(passage.entry, at) for at in head_of(said, passage.first))}
    refs.update(outcome(log, step) if not log.is_result(passage.entry) else ())
    lines = " ".join(log.sentence(ref).text for ref in refs)
    if not (later := later_steps(log, step.subjects | subjects_in(lines), step.first, end)):
        return frozenset(refs)
    weights = {term: idf(log.index.frequency(term, end), end) for term in sorted(terms_in(lines))}
    for other in {*newest_of_each_tool(later), *_on_the_matter(log, later, weights)}:
        refs.update(outcome(log, other), _lines_on(log, other, weights))
    return frozenset(refs)


def outcome(log: Log, step: Step) -> list[Ref]:
    """A short result whole. Of a long one, the line that tells most and the last."""
    entry, said = step.entries[-1], step.parts[-1]
    refs = log.refs(entry)
    if said.size <= _SHORT_RESULT:
        return refs
    last = refs[0 if said.structured else -1]
    return [*(refs[at] for _, at in said.telling[:1]), *[last] * bool(log.sentence(last).terms)] or refs[:1]


def later_steps(log: Log, subjects: Iterable[str], after: int, end: int) -> list[Step]:
    """Those on any of these subjects that start between the two entries, in order."""
    memo = log.memo
    for first in log.step_starts[memo.steps_filed :]:
        for subject in log.steps[first].subjects:
            memo.steps_on.setdefault(subject, []).append(first)
    memo.steps_filed, found = len(log.step_starts), set[int]()
    for firsts in filter(None, map(memo.steps_on.get, subjects)):
        stop = bisect_left(firsts, end)
        found.update(firsts[max(bisect_right(firsts, after), stop - _LOOKED_AT) : stop])
    return [log.steps[first] for first in sorted(found)]


def newest_of_each_tool(steps: list[Step]) -> list[Step]:
    """A cancellation thus comes along however many notes were added after it."""
    newest = {step.call.name: step for step in steps}
    return sorted(newest.values(), key=lambda step: step.first)[-_MOST_BROUGHT:]


def _on_the_matter(log: Log, later: list[Step], weights: dict[str, float]) -> list[Step]:
    """The newest of those that have most in common with the lines: the edit of this line, not of another."""
    shared, among = Counter[Step](), set(later)
    for term, weight in weights.items():
        postings = log.index.postings(term)
        entries = postings[
            bisect_left(postings, later[0].first) : bisect_left(postings, later[-1].entries.stop)
        ]
        for step in among.intersection(map(log.steps.get, entries[-_LOOKED_AT:])):
            shared[step] += int(100 * weight)
    least, most = min(shared[step] for step in later), max(shared.values(), default=0)
    return [step for step in later if 4 * (shared[step] - least) >= most - least > 0][-_MOST_BROUGHT:]


def _lines_on(log: Log, step: Step, weights: dict[str, float]) -> Iterable[Ref]:
    for entry in step.entries:
        if not weights.keys().isdisjoint(log.entries[entry].said):
            scored = [(_weight(log.sentence(ref).terms, weights), ref) for ref in log.refs(entry)]
            best = max(scored)[0]
            yield from [ref for score, ref in sorted(scored) if 2 * score > best][-_LINES:]


def _weight(terms: Set[str], weights: dict[str, float]) -> float:
    return sum(weight for term, weight in weights.items() if term in terms)
