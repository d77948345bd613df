"""The condenser's judgements. They are offsets and numbers, so they cannot put a word into a prompt."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from ..text.sentences import Span
from .analysis import Passage, Ref

if TYPE_CHECKING:
    from .log import Log

Line = tuple[Span, ...]  # a shortening of one sentence, as offsets into its message's speech

# A mark weighs one of these, and up to one more for its place among its equals. A fixed scale lets marks from
# different calls be compared.
ESSENTIAL, IMPORTANT, USEFUL = 4.0, 3.0, 2.0
GRADES = {"essential": ESSENTIAL, "important": IMPORTANT, "useful": USEFUL}


class Tie(NamedTuple):
    """A passage that stands so many messages `back` from the one that bears the tie."""

    back: int
    span: Span


class Mark(NamedTuple):
    """A judgement on one passage."""

    span: Span
    weight: float = 0.0  # with none, the passage is ranked as if it had no mark
    lasting: bool = False
    replaces: tuple[Tie, ...] = ()
    needs: tuple[Tie, ...] = ()
    shorter: tuple[Line, ...] = ()
    words: tuple[str, ...] = ()  # terms by which it may be asked for; they go into no prompt

    @property
    def grade(self) -> str:
        """The list that the condenser put it in, if any."""
        return (
            "lasting"
            if self.lasting
            else next((name for name, one in GRADES.items() if self.weight >= one), "")
        )


class Judgement(NamedTuple):
    """The marks of one message, whose text the condenser has `read` up to that offset."""

    read: int = 0
    marks: tuple[Mark, ...] = ()


@dataclass
class Marks:
    """The judgements that a log has taken up, by the passages that they point at."""

    judgements: dict[int, Judgement] = field(default_factory=dict)  # by message
    of: dict[Passage, Mark] = field(default_factory=dict)
    lasting: set[Passage] = field(default_factory=set)
    replaced_by: dict[Passage, frozenset[Passage]] = field(default_factory=dict)
    needs: dict[Passage, frozenset[Passage]] = field(default_factory=dict)
    lines: dict[Ref, Line] = field(default_factory=dict)  # verified only when they are used
    postings: defaultdict[str, set[int]] = field(default_factory=lambda: defaultdict(set))  # of search words

    def prefix(self, length: int, end: int) -> "Marks":
        """Those of the first `length` messages, which are `end` entries."""

        def early(passages: frozenset[Passage] | set[Passage]) -> frozenset[Passage]:
            return frozenset(passage for passage in passages if passage.entry < end)

        postings = {word: {one for one in entries if one < end} for word, entries in self.postings.items()}
        return Marks(
            {position: one for position, one in self.judgements.items() if position < length},
            {passage: mark for passage, mark in self.of.items() if passage.entry < end},
            set(early(self.lasting)),
            {passage: early(later) for passage, later in self.replaced_by.items() if passage.entry < end},
            {passage: earlier for passage, earlier in self.needs.items() if passage.entry < end},
            {ref: line for ref, line in self.lines.items() if ref.entry < end},
            defaultdict(set, postings),
        )

    def read(self, position: int) -> int:
        return self.judgements.get(position, _UNREAD).read


_UNREAD = Judgement()


def take_up(log: "Log", position: int, judgement: Judgement) -> None:
    """Whatever a row of the store says, only a user's speech can last, and a tool's line gets no ties."""
    marks = log.marks
    for mark in judgement.marks:
        if (ref := _sentence_at(log, position, mark.span[0])) is None:
            continue
        if ref.entry in log.steps:
            mark = Mark(mark.span, mark.weight, words=mark.words)
        marks.of[passage := log.passage_of(ref)] = mark
        if mark.lasting and log.messages[position].side == "user":
            marks.lasting.add(passage)
        replaced, needed = _tied(log, position, mark.replaces), _tied(log, position, mark.needs)
        for earlier in filter(None, replaced):
            marks.replaced_by[earlier] = marks.replaced_by.get(earlier, frozenset()) | {passage}
        if needed:
            marks.needs[passage] = frozenset(filter(None, needed))
        if None in replaced:  # an edit has moved it, so the condenser must find it again
            judgement = judgement._replace(read=0)
        for line in mark.shorter:
            if shortened := _sentence_at(log, position, line[0][0]):
                marks.lines[shortened] = line
        for word in mark.words:
            marks.postings[word].add(passage.entry)
    marks.judgements[position] = judgement


def _tied(log: "Log", position: int, ties: tuple[Tie, ...]) -> list[Passage | None]:
    """None for a passage that is no longer in its place. One from before the log's start is left out."""
    found = []
    for back, span in (tie for tie in ties if tie.back <= position):
        passage = (ref := _sentence_at(log, position - back, span[0])) and log.passage_of(ref)
        in_place = passage and passage.entry not in log.steps and log.span(passage) == span
        found.append(passage if in_place else None)
    return found


def _sentence_at(log: "Log", position: int, offset: int) -> Ref | None:
    for entry in log.entries_of(position, position + 1):
        start = log.offset(entry)
        if start is not None and (at := log.entries[entry].sentence_at(offset - start)) is not None:
            return Ref(entry, at)
    return None
