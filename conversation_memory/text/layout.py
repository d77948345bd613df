"""Divides a message into the pieces that can be quoted, and finds its code, tables and lists.

Prose is divided into sentences. Literal text (code, XML, a pasted log, a tool's output) is divided between
lines, and no rule about speech applies to it.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .sentences import LIST_MARK, Span, split_sentences, trimmed

_ITEM = rf"{LIST_MARK.pattern}|\|"
_LITERAL = re.compile(
    rf"""^[ \t]*+(?:
        (?P<fence>```|~~~)(?s:.*?)(?:(?P=fence)|\Z)
      | <(?P<tag>[A-Za-z][\w:.-]*+)[^<>]*+>(?s:.*?)</(?P=tag)>
    )
    | (?:^(?![ \t]*+(?:{_ITEM}))
        (?=[^\n]*?[\d=;{{}}\[\]])[^\n]++(?<![.?!])(?:\n|\Z)){{8,}}
    """,
    re.VERBOSE | re.MULTILINE,
)
# Items, rows and indented lines, with the line that introduces them.
_RUN = re.compile(rf"^(?:[^\n]++\n{{1,2}})??(?:(?:[ \t]++\S|{_ITEM})[^\n]*+(?:\n++|\Z))++", re.MULTILINE)
_LITERAL_PIECE = 400  # characters
_LONGEST_SENTENCE = 1200  # characters; more than this over several lines is no sentence
_UNPUNCTUATED_PIECE = 300  # characters; a longer "sentence" than that on one line is divided too
_NONE = frozenset[int]()


class Layout(NamedTuple):
    """A text's pieces in order, the positions of those that are literal, and the runs that form blocks."""

    spans: list[Span]
    literal: frozenset[int] = frozenset()
    blocks: tuple[range, ...] = ()
    unfinished: frozenset[int] = frozenset()  # those whose sentence goes on in the next piece


def layout_of(text: str) -> Layout:
    if "\n" not in text and not text.startswith("<"):
        regions, blocks = [(*span, False) for span in split_sentences(text)], []
    else:
        regions, blocks = list(_regions(text)), [run.span() for run in _RUN.finditer(text)]
    spans, literal, unfinished = list[Span](), set[int](), set[int]()
    for start, end, is_literal in regions:
        found = [(start, end)]
        if is_literal:
            found = pieces(text, start, end, _LITERAL_PIECE)
            literal.update(range(len(spans), len(spans) + len(found)))
            blocks.append((start, end))
        elif end - start > _LONGEST_SENTENCE:
            found = pieces(text, start, end, _UNPUNCTUATED_PIECE)
            unfinished.update(range(len(spans), len(spans) + len(found) - 1))
        spans += found
    return Layout(
        spans, frozenset(literal) or _NONE, _runs(spans, sorted(blocks)), frozenset(unfinished) or _NONE
    )


def pieces(text: str, start: int, end: int, most: int) -> list[Span]:
    """Stretches of at most `most` characters, which end at the strongest break that there is."""
    found = []
    while end - start > most:
        breaks = (
            text.rfind(mark, start + most // 4, start + most) for mark in ("\n\n", "\n", ". ", ", ", " ")
        )
        stop = next((at + 1 for at in breaks if at >= 0), start + most)
        found += trimmed(text, start, stop)
        start = stop
    return found + trimmed(text, start, end)


def lines(text: str) -> list[Span]:
    return [line.span() for line in re.finditer(r"[^\n]+", text)]


def _regions(text: str) -> Iterator[tuple[int, int, bool]]:
    """Each sentence and each stretch of literal text, and whether it is literal."""
    done = 0
    for start, end in [*(found.span() for found in _LITERAL.finditer(text)), (len(text), len(text))]:
        for first, last in split_sentences(text[done:start]):
            runs_on = last - first > _LONGEST_SENTENCE and text.count("\n", done + first, done + last) > 3
            yield done + first, done + last, runs_on
        if start < end:
            yield start, end, True
        done = end


def _runs(spans: list[Span], blocks: list[Span]) -> tuple[range, ...]:
    """The positions that each block covers. Blocks that overlap are one."""
    runs: list[range] = []
    at = 0
    for start, end in blocks:
        while at < len(spans) and spans[at][1] <= start:
            at += 1
        stop = next((later for later in range(at, len(spans)) if spans[later][0] >= end), len(spans))
        if runs and at < runs[-1].stop:
            runs[-1] = range(runs[-1].start, max(stop, runs[-1].stop))
        elif at < stop:
            runs.append(range(at, stop))
    return tuple(runs)
