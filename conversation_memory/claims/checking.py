"""Whether a claim was said, by rules. A wrong "supported" or "contradicted" is worse than any "unsure"."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, get_args

from ..core.analysis import Passage, Ref
from ..core.context import question_of
from ..core.log import Log
from ..core.rendering import Quote, quotes_of
from ..core.report import Reading
from ..errors import InputError
from ..recall import Among, Embed
from ..recall.lookup import hits, widened
from ..text.sentences import is_question, sentences_of
from ..text.terms import content_terms, terms_in
from ..text.tokens import Tokens
from .comparing import compare
from .drift import mentioning, rivals
from .evidence import is_announced, is_meant, shaken_by, statements
from .reading import Statement, statements_of
from .speakers import attributed, voices_of
from .vocabulary import stems

Status = Literal["supported", "contradicted", "not_found", "unsure"]

STATUSES: tuple[Status, ...] = get_args(Status)
LONGEST_CLAIM = 10_000  # characters

_QUOTED = 5  # passages that may bear on an undecided claim
_KNOWN = 3  # of a claim's words


@dataclass(frozen=True)
class Finding:
    """The answer to "was this said?". The quotes that decide it come first, and then what they need."""

    status: Status
    quotes: tuple[Quote, ...] = ()
    verbatim: bool = False  # whether these very sentences were said, whatever became of them
    reading: Reading | None = None  # if a model was asked


class Verdict(NamedTuple):
    """A status and the sentences that decide it, best first."""

    status: Status
    refs: list[Ref]


def require_claim(claim: object) -> None:
    if not isinstance(claim, str) or not claim.strip():
        raise InputError("check needs a claim, in words.")
    if len(claim) > LONGEST_CLAIM:
        raise InputError(f"A claim may have at most {LONGEST_CLAIM:,} characters. Check it in parts.")


def check(log: Log, claim: str, speaker: str | None = None, embed: Embed | None = None) -> Finding:
    voices = voices_of(log, speaker)
    runs = list(_runs(log, claim, voices))
    verdict = _standing(log, runs[-1], verbatim=True) if runs else _by_comparison(log, claim, voices)
    if verdict.status == "unsure" and not runs:
        near = hits(
            log, claim, _QUOTED, embed, lambda entry: voices(entry) or (not speaker and log.is_result(entry))
        )
        near = [widened(log, one) for one in near]
        if not (verdict.refs or any(_is_related(log, claim, one) for one in near) or (embed and near)):
            return Finding("not_found")
        verdict = Verdict("unsure", [*verdict.refs, *(ref for one in near for ref in one.refs)])
    return finding_of(log, verdict, bool(runs))


def finding_of(log: Log, verdict: Verdict, verbatim: bool) -> Finding:
    """Each deciding sentence comes with its question, and with whatever shakes it."""
    refs = list(dict.fromkeys(verdict.refs))
    opening = {ref.entry: ref for ref in reversed(refs)}.values()
    needed = [other for ref in refs[:_QUOTED] for other in shaken_by(log, ref)]
    needed += (
        other for ref in opening if ref.entry not in log.steps for other in question_of(log, ref.entry)
    )
    by_entry = dict[int, set[Ref]]()
    for ref in (*refs, *needed):
        by_entry.setdefault(log.steps[ref.entry].first if ref.entry in log.steps else ref.entry, set()).add(
            ref
        )
    return Finding(
        verdict.status, tuple(one for own in by_entry.values() for one in quotes_of(log, own)), verbatim
    )


def _is_related(log: Log, claim: str, passage: Passage) -> bool:
    """One shared word is chance, unless it is a name, or the claim's other words were said somewhere too."""
    terms, said = terms_in(claim) - stems("vague") or terms_in(claim), Tokens(claim)
    asked = () if passage.entry in log.steps else question_of(log, passage.entry)
    texts = [log.text(passage), *(log.sentence(ref).text for ref in asked)]
    shared = terms & terms_in(" ".join(texts))
    known = [term for term in terms if log.index.frequency(term, len(log.entries))]
    if len(shared) != 1 or len(known) >= min(_KNOWN, len(terms)):
        return bool(shared)
    capitalised = terms_in(" ".join(word for word in said.words if word[:1].isupper()))
    names = (each.words[at] for each in map(Tokens, texts) for at in range(len(each)) if each.is_name(at))
    return shared <= capitalised & terms_in(" ".join(names))


def _standing(log: Log, said: list[Ref], *, verbatim: bool = False) -> Verdict:
    """Words that were said are supported if they were meant, and left standing."""
    if log.sentence(said[0]).asks:
        return Verdict("supported", said)
    against = [
        other
        for ref in said
        for other in (*shaken_by(log, ref, verbatim=verbatim), *rivals(log, ref))
        if other not in said
    ]
    if against and max(against) < said[0] and is_announced(log, said[0]):
        against = []  # an announced change settles which of two stands
    return Verdict(
        "supported" if is_meant(log, said[0], verbatim=verbatim) and not against else "unsure",
        [*said, *against],
    )


def _runs(log: Log, claim: str, voices: Among) -> Iterator[list[Ref]]:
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


def _by_comparison(log: Log, claim: str, voices: Among) -> Verdict:
    verdicts = []
    for sentence in dict.fromkeys(sentences_of(claim)):
        text, named, reported = attributed(log, sentence)
        parts = [] if is_question(text) else statements_of(text)
        if reported:  # "You said you lived in Oslo" reports "I live in Oslo" too
            parts = [replace(one, tense="") if one.tense == "past" else one for one in parts]
        own = [_judge(log, one, voices, named or voices) for one in parts]
        # Clauses that were said apart do not show that one is the other's reason.
        apart = len({one.refs[0] for one in own if one.refs}) != 1
        verdicts += [*own, *[Verdict("unsure", [])] * apart]
    if wrong := [ref for status, refs in verdicts if status == "contradicted" for ref in refs]:
        return Verdict("contradicted", wrong)
    agreed = verdicts and all(status == "supported" for status, _ in verdicts)
    return Verdict("supported" if agreed else "unsure", [ref for _, refs in verdicts for ref in refs])


def _judge(log: Log, claim: Statement, *voices: Among) -> Verdict:
    agreeing, refuting = list[Ref](), list[Ref]()
    for ref in mentioning(log, claim, len(log.entries), lambda entry: all(one(entry) for one in voices)):
        outcomes = {compare(one, claim) for one in statements(log, ref)} - {None}
        (agreeing if "same" in outcomes else refuting if outcomes else []).append(ref)
    firm = [ref for ref in refuting if is_meant(log, ref) and not shaken_by(log, ref)][-1:]
    if not agreeing:
        return Verdict("contradicted" if firm else "unsure", firm or refuting[-1:])
    said = agreeing[-1]
    if firm and firm[0] > said and log.same_speaker(firm[0].entry, said.entry) and is_announced(log, firm[0]):
        return Verdict("contradicted", [*firm, said])
    return _standing(log, [said])
