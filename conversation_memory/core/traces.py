"""What tool rounds leave behind: each call, with the few lines that say how it came out."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator

from .analysis import Ref
from .context import frame_of
from .excerpt import Block, Count, Excerpt
from .log import Log
from .rendering import TRACE_FRAME

_LONGEST_TRACE = 240  # characters of output
_LINES_READ = 40  # at each end of an output
_MOST_CALLS = 2000
_OUTCOME = re.compile(r"(?<![a-z])(?:error|fail|denied|declin|status|success|result|id\b)", re.IGNORECASE)
_LOOK_UP = re.compile(
    r"(?<![a-z])(?:get|list|search|read|look|find|fetch|query|view|show|grep)", re.IGNORECASE
)
_UNSHOWN = "[Tool calls before these, not shown: {}]"


def traces_of(log: Log, entries: range, kept: Collection[int]) -> Iterator[frozenset[Ref]]:
    """Actions before look-ups, since doing a thing twice is worse than asking twice. Then newest first."""
    outputs = log.outputs[bisect_left(log.outputs, entries.start) : bisect_left(log.outputs, entries.stop)]
    first = {(log.owners[entry], log.calls[entry].id): entry for entry in reversed(outputs[-_MOST_CALLS:])}
    calls = [entry for (message, _), entry in first.items() if message not in kept]
    for entry in sorted(calls, key=lambda entry: bool(_LOOK_UP.match(log.calls[entry].name))):
        yield _trace(log, entry)


def trace_block(log: Log, entries: range, kept: Collection[int], room: int, count: Count) -> Block:
    """The traces of the newest turn's rounds that the request leaves out, and how many found no room."""
    traces = list(traces_of(log, entries, kept))
    for frame in (TRACE_FRAME, (f"{TRACE_FRAME[0]}\n{_UNSHOWN.format(len(traces))}", TRACE_FRAME[1])):
        excerpt = Excerpt(log, count, frame, room)
        all(map(excerpt.add_if_room, traces))
        block = excerpt.finish()
        if (unshown := len(traces) - len(block.quotes)) == 0:
            return block
    text = block.text.replace(_UNSHOWN.format(len(traces)), _UNSHOWN.format(unshown), 1)
    return Block(text, count(text), block.quotes, block.refs)


def _trace(log: Log, entry: int) -> frozenset[Ref]:
    said = log.entries[entry]
    if said.trace is None:
        lines = said.sentences
        ends = sorted({*range(len(lines))[:_LINES_READ], *range(len(lines))[-_LINES_READ:]})
        telling = [at for at in ends if _OUTCOME.search(lines[at].text)]
        chosen, left = set[int](), _LONGEST_TRACE
        for at in dict.fromkeys([*telling[-1:], *telling[:2], 0, len(lines) - 1, *ends[:8]]):
            if len(lines[at].text) <= left or not chosen:
                chosen |= {at, *frame_of(said, at)}
                left -= len(lines[at].text)
        said.trace = tuple(chosen)
    return frozenset(Ref(entry, at) for at in said.trace)
