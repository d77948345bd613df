"""How the record's sentences get shorter: by the condenser's verified lines, or else by losing stumbles."""

from ..text.lexicon import EN
from ..text.tokens import Tokens
from ..verifier import Verifier
from ..verifier.spans import read
from ..verifier.tidying import tidied
from .analysis import Analysis, Ref
from .log import Log
from .marks import Line


def shortest(log: Log, ref: Ref) -> Line | None:
    """A marked line is verified here, where it is used, since a store's rows can be edited."""
    offered, memo = log.marks.lines.get(ref), log.memo.tidied
    if (ref, offered) not in memo:
        said, sentence = log.entries[ref.entry], log.sentence(ref)
        spoken = not (sentence.literal or said.structured or _is_piece(said, ref.sentence))
        lines = [tidied(sentence.text, sentence.span[0])] if spoken else []
        lines += [offered] if spoken and offered and holds(said, offered) else []
        memo[ref, offered] = min(filter(None, lines), key=_size, default=None)
    return memo[ref, offered]


def holds(speech: Analysis, line: Line) -> bool:
    """Whether offsets are a faithful shortening of one sentence, read in its place among the others."""
    at = speech.sentence_at(line[0][0]) if _is_ordered(speech, line) and not speech.structured else None
    if at is None or line[-1][1] > speech.sentences[at].span[1]:
        return False
    return Verifier(speech.body, speech.layout.spans).in_place(read(speech.text, line), at).ok


def could_have_held(speech: Analysis, line: Line) -> bool:
    """Whether any version of the verifier could have passed it. If not, it was damaged in the store.

    A line that only today's rules refuse is merely not used. No rules have ever let a stored line split a
    word, lose a figure, or lose nothing but a sentence's only negation.
    """
    if not _is_ordered(speech, line):
        return False
    first, last = speech.sentence_at(line[0][0]), speech.sentence_at(line[-1][1] - 1)
    if first is None or last is None:
        return False
    text, edges = speech.text, [edge for span in line for edge in span]
    if any(edge and text[edge - 1 : edge + 1].isalpha() and edge < len(text) for edge in edges):
        return holds(speech, line)  # some scripts put no space between sentences
    bounds = [speech.sentences[first].span[0], *edges, speech.sentences[last].span[1]]
    gaps = [set(Tokens(text[start:end]).keys) for start, end in zip(bounds[::2], bounds[1::2], strict=True)]
    kept = set(Tokens(read(text, line)).keys)
    unsays = EN.negations.isdisjoint(kept) and any(gap and gap <= EN.negations for gap in gaps)
    return not unsays and not any(key[-1].isdigit() for gap in gaps for key in gap - kept)


def _is_piece(said: Analysis, at: int) -> bool:
    return not said.layout.unfinished.isdisjoint((at - 1, at))


def _is_ordered(speech: Analysis, line: Line) -> bool:
    edges = [0, *(edge for span in line for edge in span), len(speech.text)]
    return bool(line) and edges == sorted(edges)


def _size(line: Line) -> int:
    return sum(end - start for start, end in line)
