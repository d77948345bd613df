"""Whether a claim was said. A wrong "supported" or "contradicted" is worse than any number of "unsure"."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from ..core.analysis import Ref
from ..core.log import Log
from ..core.rendering import Quote, quotes_of
from ..errors import InputError
from ..text.sentences import is_question, split_sentences
from ..text.terms import content_terms
from ..text.tokens import Tokens
from .comparing import bears_out, disagreement, is_specific, refutes
from .evidence import MOST_CLAUSES, distinct, mentions, statements
from .nearest import nearest
from .reading import Statement, statements_of
from .speakers import Voices, attributed, voices_of
from .standing import around, doubts, is_announced, is_supposed
from .vocabulary import spellings

Status = Literal["supported", "contradicted", "not_found", "unsure"]

LONGEST_CLAIM = 10_000  # characters

_ENTRIES = 60  # that are read for each statement
_PLAIN_JOINTS = ("", "and", "but")


@dataclass(frozen=True)
class Finding:
    """The answer to "was this said?". The quotes that decide it come first, and then what they need."""

    status: Status
    quotes: tuple[Quote, ...] = ()
    verbatim: bool = False  # whether these very sentences were said, whatever became of them


_Verdict = tuple[Status, list[Ref]]


def check(log: Log, claim: str, speaker: str | None = None) -> Finding:
    if not isinstance(claim, str) or not claim.strip():
        raise InputError("check needs a claim, in words.")
    if len(claim) > LONGEST_CLAIM:
        raise InputError(f"A claim may have at most {LONGEST_CLAIM:,} characters. Check it in parts.")
    voices = voices_of(log, speaker)
    exact = _word_for_word(log, claim, voices)
    status, refs = exact or _by_meaning(log, claim, voices, speaker is None)
    refs, end = list(dict.fromkeys(refs)), len(log.entries)
    whole = quotes_of(log, {other for ref in refs for other in around(log, ref, end)})
    places = {(one.turn, one.original): at for at, one in enumerate(quotes_of(log, [ref])[0] for ref in refs)}
    whole.sort(key=lambda one: places.get((one.turn, one.original), len(refs)))
    return Finding(status, tuple(whole), exact is not None)


def _word_for_word(log: Log, claim: str, voices: Voices) -> _Verdict | None:
    """A claim that is whole sentences of a message was said, though it may not have been left standing."""
    runs = list(_runs(log, claim, voices))
    for run in reversed(runs):
        if not any(doubts(log, ref, run) for ref in run):
            rivals = [other for ref in run for other in _rivals(log, ref) if other not in run]
            return _against(log, run, rivals)
    if not runs:
        return None
    return "unsure", [*runs[-1], *(other for ref in runs[-1] for other in doubts(log, ref, runs[-1]))]


def _runs(log: Log, claim: str, voices: Voices) -> Iterator[list[Ref]]:
    keys, terms = Tokens(claim).keys, set(content_terms(claim))
    rarest = min(map(log.index.postings, terms), key=len, default=range(len(log.entries)))
    for entry in filter(voices, rarest):
        sentences = log.entries[entry].sentences
        for first in range(len(sentences)):
            found: list[str] = []
            for at in range(first, len(sentences)):
                if not sentences[at].terms <= terms:
                    break
                found += (more := Tokens(sentences[at].text).keys)
                if found != keys[: len(found)] or not (more or found or sentences[at].text == claim.strip()):
                    break
                if len(found) == len(keys):
                    # A question presumes what it would state without its mark.
                    if is_question(claim.strip()) or not is_question(sentences[at].text):
                        yield [Ref(entry, each) for each in range(first, at + 1)]
                    break


def _by_meaning(log: Log, claim: str, voices: Voices, with_tools: bool) -> _Verdict:
    verdicts = []
    for sentence in dict.fromkeys(claim[start:end] for start, end in split_sentences(claim)):
        text, named, reported = attributed(log, sentence)
        parts = [] if is_question(text) else statements_of(text)
        if reported:  # "You said you lived in Oslo" reports "I live in Oslo" too
            parts = [replace(one, tense="") if one.tense == "past" else one for one in parts]
        verdicts += _judge_parts(log, parts, voices if named is None else _both(voices, named))
    if wrong := [ref for status, refs in verdicts if status == "contradicted" for ref in refs]:
        return "contradicted", wrong
    refs = [ref for _, refs in verdicts for ref in refs]
    if verdicts and all(status == "supported" for status, _ in verdicts):
        return "supported", refs
    near = nearest(log, claim, lambda entry: voices(entry) or (with_tools and log.is_result(entry)))
    return ("unsure", refs + near) if near or refs else ("not_found", [])


def _both(voices: Voices, named: Voices) -> Voices:
    return lambda entry: voices(entry) and named(entry)


def _judge_parts(log: Log, parts: list[Statement], voices: Voices) -> list[_Verdict]:
    """The clauses of a sentence are looked for in one sentence. Apart, each must stand by itself."""
    if len(parts) > MOST_CLAUSES:
        return [("unsure", [])]
    if len(parts) < 2:
        return [_judge(log, one, voices) for one in parts] or [("unsure", [])]
    candidates = _candidates(log, max(parts, key=lambda one: len(one.terms)), voices)
    if among := [ref for ref in candidates if _has_all(statements(log, ref), parts)]:
        return [_judge(log, one, voices, among) for one in parts]
    found = [_judge(log, one, voices) if is_specific(one) else ("unsure", []) for one in parts]
    speakers = {log.message_of(refs[0].entry).speaker for _, refs in found if refs}
    joined = len(speakers) == 1 and all(one.joint in _PLAIN_JOINTS for one in parts)
    return found if joined else [*found, ("unsure", [])]


def _has_all(said: list[Statement], parts: list[Statement]) -> bool:
    """In the same order, and joined alike where one is the other's reason."""
    rest = iter(said)
    return all(
        any(
            (bears_out(one, part) or refutes(one, part)) and part.joint in (*_PLAIN_JOINTS, one.joint)
            for one in rest
        )
        for part in parts
    )


def _judge(log: Log, claim: Statement, voices: Voices, among: list[Ref] | None = None) -> _Verdict:
    agreeing, refuting, doubted = list[Ref](), list[Ref](), list[Ref]()
    for ref in sorted(among or _candidates(log, claim, voices)):
        # What one speaker says of the other is not what the other said.
        said = [one for one in statements(log, ref) if one.person != "you" or one.limits or not claim.person]
        if any(bears_out(one, claim) for one in said):
            (doubted if doubts(log, ref) else agreeing).append(ref)
        elif any(refutes(one, claim) for one in said) and not doubts(log, ref):
            refuting.append(ref)
    said_at = max(agreeing + doubted, default=None)
    if said_at and refuting and refuting[-1] > said_at and is_announced(log, refuting[-1]):
        speakers = {log.message_of(ref.entry).speaker for ref in (*agreeing, said_at, refuting[-1])}
        if len(speakers) == 1:
            return "contradicted", [refuting[-1], said_at]
    if agreeing:
        own = [ref for ref in refuting if log.same_speaker(ref.entry, agreeing[-1].entry)]
        return _against(log, agreeing[-1:], [*own, *_rivals(log, agreeing[-1])])
    if refuting and not doubted:
        return ("unsure" if _may_be_said(log, claim, voices, refuting) else "contradicted"), refuting[-1:]
    return "unsure", [*doubted[-1:], *(doubts(log, doubted[-1]) if doubted else ()), *refuting[-1:]]


def _against(log: Log, said: list[Ref], rivals: list[Ref]) -> _Verdict:
    """An announced change settles which of two statements stands. A silent one does not."""
    if not rivals or (max(rivals) < said[0] and is_announced(log, said[0])):
        return "supported", said
    return "unsure", [*said, max(rivals)]


def _candidates(log: Log, claim: Statement, voices: Voices) -> list[Ref]:
    wanted = {spelling for term in claim.terms for spelling in spellings(term)}
    entries = list(filter(voices, mentions(log, claim.terms, len(log.entries), len(log.entries))))
    refs = (ref for entry in entries[:_ENTRIES] for ref in log.refs(entry))
    return distinct(log, (ref for ref in refs if ref.sentence < 2 or wanted & log.sentence(ref).terms))


def _rivals(log: Log, ref: Ref) -> Iterator[Ref]:
    """The statements that disagree with this one, made by its speaker or by the one that it calls "you"."""
    for one in statements(log, ref):
        about_other = one.person == "you"
        ours = replace(one, person="we") if about_other else one

        def concerned(entry: int, about_other: bool = about_other) -> bool:
            return entry not in log.steps and log.same_speaker(entry, ref.entry) != about_other

        for other in _candidates(log, one, concerned) if ref.entry not in log.steps else ():
            pairs = ((theirs, ours) if other < ref else (ours, theirs) for theirs in statements(log, other))
            if other != ref and any(disagreement(*pair) for pair in pairs) and not is_supposed(log, other):
                yield other


def _may_be_said(log: Log, claim: Statement, voices: Voices, refuting: list[Ref]) -> bool:
    """Whether the claim's own figures and names were also said of it, in words that no rule reads."""
    if any(refutes(one, claim) == "negation" for one in statements(log, refuting[-1])):
        return False
    for ref in _candidates(log, claim, voices):
        said = [] if ref in refuting else statements(log, ref)
        terms = frozenset[str]().union(*(one.terms | one.topic for one in said))
        figures = [figure for one in said for figure in one.figures]
        if (
            (claim.figures or claim.names)
            and all(any(figure.bears_out(ours) for figure in figures) for ours in claim.figures)
            and all(name.terms <= terms for name in claim.names if name.certain)
            and 2 * len(claim.terms & terms) > len(claim.terms)
        ):
            return True
    return False
