"""Where the words of a line stand in a sentence. Only equal words are paired."""

from collections.abc import Iterator

from rapidfuzz.distance import LCSseq

_MOST_WORDS = 400  # rapidfuzz fills a table, so longer sentences get only the linear passes


def earliest(line: list[str], start: int, said: list[str]) -> list[int]:
    """The first possible position of each word of the line from `start` on, for as long as there is one."""
    positions, at = [], -1
    try:
        for index in range(start, min(len(line), start + len(said))):
            at = said.index(line[index], at + 1)
            positions.append(at)
    except ValueError:
        pass
    return positions


def alignments(line: list[str], said: list[str], first: list[int]) -> Iterator[list[int]]:
    """A repeated word can be read in several ways, and one harmless reading is enough."""
    last = _latest(line, said)
    if first == last:
        yield first
        return
    tried = [_in_runs(line, said, last)]
    yield tried[0]
    for positions in (first, last, _by_edits(line, said) if len(said) <= _MOST_WORDS else first):
        if positions not in tried:
            tried.append(positions)
            yield positions


def _latest(line: list[str], said: list[str]) -> list[int]:
    backwards = earliest(line[::-1], 0, said[::-1])
    return [len(said) - 1 - at for at in reversed(backwards)]


def _in_runs(line: list[str], said: list[str], last: list[int]) -> list[int]:
    """After each deletion, go on where most of the next words follow one another."""
    positions, at = [], 0
    for index, key in enumerate(line):
        if said[at] != key or index == 0:
            nearest = said.index(key, at)
            places = (
                place for place in range(nearest, min(last[index], nearest + 30) + 1) if said[place] == key
            )
            at = max(places, key=lambda place: _run(line[index : index + 6], said[place : place + 6]))
        positions.append(at)
        at += 1
    return positions


def _run(line: list[str], said: list[str]) -> int:
    return next((at for at, (a, b) in enumerate(zip(line, said, strict=False)) if a != b), len(line))


def _by_edits(line: list[str], said: list[str]) -> list[int]:
    blocks = LCSseq.editops(line, said).as_matching_blocks()
    return [block.b + offset for block in blocks for offset in range(block.size)]
