"""Checks a shortened line against the words that it came from. Pure and deterministic.

1. `matching` pairs each statement of the line with one sentence of the source, word for word.
2. `checks` must recognise every deletion as harmless. What it does not recognise fails.
3. `checks.context` asks whether the kept sentences can do without the others.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from ..errors import InputError
from ..text.bonds import Bonds
from ..text.sentences import Span, split_sentences
from ..text.tokens import Tokens
from .checks.context import faults_in
from .cut import Match
from .matching import Matcher
from .reasons import Reason, for_mismatch
from .spans import spans_of

__all__ = ["Verdict", "Verifier", "verify"]

_READINGS = 3  # a sentence that was said twice may stand free the second time


@dataclass(frozen=True)
class Verdict:
    """`reasons` is empty when the line passes; `spans` are the offsets of the source that it keeps."""

    ok: bool
    reasons: tuple[str, ...] = ()
    spans: tuple[Span, ...] = ()

    def __bool__(self) -> bool:
        return self.ok


def verify(line: str, source: str) -> Verdict:
    """Say whether `line` is `source` with only harmless words and sentences deleted."""
    if not isinstance(line, str) or not isinstance(source, str):
        raise InputError("verify(line, source) takes two strings.")
    return Verifier(source).alone(line)


class Verifier:
    """Reads a source once, for any number of lines."""

    def __init__(self, source: str, sentences: list[Span] | None = None) -> None:
        self._source = Bonds(source, sentences or split_sentences(source))

    def alone(self, line: str) -> Verdict:
        """For a line that stands for the whole source."""
        return self._judge(line, set(), others_stay=False)

    def in_place(self, line: str, sentence: int | None = None) -> Verdict:
        """For a line that replaces its sentence, and is quoted with whatever that sentence needs."""
        others = set() if sentence is None else set(range(len(self._source.spans))) - {sentence}
        return self._judge(line, others, others_stay=True)

    def _judge(self, line: str, avoiding: set[int], *, others_stay: bool) -> Verdict:
        written, source = Tokens(line), self._source
        if not written.keys:
            return _refusal([Reason.EMPTY])
        matcher, faults = Matcher(written, source), dict[int, Reason]()
        for _ in range(_READINGS):
            matches = matcher.match(avoiding)
            if matches is None:
                break
            found = dict(faults_in(matches, source, others_stay=others_stay)) if len(source) > 1 else {}
            if not found:
                return Verdict(True, (), _spans(matches, source))
            faults |= found
            avoiding |= found.keys()
        return _refusal(
            faults.values()
            or matcher.reasons
            or for_mismatch(written, (source[at] for at in range(len(source))))
        )


def _refusal(reasons: Iterable[Reason]) -> Verdict:
    return Verdict(False, tuple(dict.fromkeys(reason.value for reason in reasons)))


def _spans(matches: list[Match], passage: Bonds) -> tuple[Span, ...]:
    spans: list[Span] = []
    for match in matches:
        start, end = passage.spans[match.sentence]
        spans += spans_of(match.cut, start) if match.cut.gaps else [(start, end)]
        # In a chat or a list, only the line break closes a sentence.
        if match is not matches[-1] and not match.cut.said.gaps[-1].strip(")*`\"'"):
            line_end = passage.text.find("\n", end, passage.spans[match.sentence + 1][0]) + 1
            if line_end:
                spans[-1:] = (
                    [(spans[-1][0], line_end)] if spans[-1][1] == end else [spans[-1], (end, line_end)]
                )
    return tuple(spans)
