"""The statements of a log, each read with the question that it answers."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from heapq import nlargest

from ..core.analysis import Ref
from ..core.index import idf
from ..core.log import Log
from ..text.grammar import skip
from ..text.lexicon import EN, union
from ..text.tokens import Tokens
from . import cues
from .reading import Statement, statements_of
from .vocabulary import spellings, stems

_LONGEST = 2000  # characters of a sentence that is read
MOST_CLAUSES = 16  # of a sentence; with more it is a model in a loop, and each would be compared with each
_YES = frozenset({"yes", "yeah", "yep", "yup", "correct", "exactly", "absolutely"})
_NO = frozenset({"no", "nope", "nah", "never"})
_ECHO = union("subjects loose_subjects auxiliaries interjections") | {"right", "correct", "true", "not"}
_TURNED = {"you": "we", "your": "our", "i": "you", "my": "your", "any": ""}
_ASKING = frozenset({"what", "which", "who", "where", "when", "how"})
_HOW = frozenset({"many", "much", "big", "large", "long", "often", "far", "old", "heavy", "time"})


def statements(log: Log, ref: Ref) -> list[Statement]:
    """A question states nothing. A bare answer states what it was asked, with the gap filled."""
    memo = log.memo.statements
    if ref not in memo:
        memo[ref] = _read(log, ref)
    return memo[ref]  # type: ignore[no-any-return]


def asked(log: Log, ref: Ref) -> Ref | None:
    """The question that this sentence is the first to answer."""
    before = log.entries[ref.entry].sentences[: ref.sentence] if ref.sentence < 3 else None
    if before is None or ref.entry in log.steps or not all(cues.is_courtesy(one.text) for one in before):
        return None
    for earlier in log.before(ref.entry):
        questions = [one for one in log.refs(earlier) if cues.asks(log.sentence(one))]
        if log.same_speaker(earlier, ref.entry):
            if not (log.message_of(earlier).calls_tools or cues.is_courtesy(log.entries[earlier].body)):
                return None
        elif questions or not cues.is_courtesy(log.entries[earlier].body):
            return next(reversed(questions), None)
    return None


def distinct(log: Log, refs: Iterable[Ref]) -> list[Ref]:
    """In order, and of a sentence that a message repeats, only the last."""
    last = {(ref.entry, log.sentence(ref).text): ref for ref in sorted(refs)}
    return sorted(last.values())


def own_entry(log: Log, entry: int, others: Iterable[int]) -> list[Ref]:
    """The sentences of the first of the others that has this entry's speaker."""
    return next((log.refs(other) for other in others if log.same_speaker(entry, other)), [])


def mentions(log: Log, terms: Iterable[str], end: int, most: int, reach: int | None = None) -> list[int]:
    """The entries that hold most of the terms, or reply to one that does, among each term's last `reach`."""
    scores: defaultdict[int, float] = defaultdict(float)
    for term in sorted(terms):
        holding: set[int] = set()
        for postings in map(log.index.postings, spellings(term)):
            stop = bisect_left(postings, end)
            holding.update(postings[max(0, stop - (reach or stop)) : stop])
        weight = idf(len(holding), end)
        for entry in holding:
            scores[entry] += weight
            if entry + 1 < end and entry + 1 not in holding:
                scores[entry + 1] += weight / 2
    return nlargest(most, scores, key=lambda entry: (scores[entry], entry))


def _read(log: Log, ref: Ref) -> list[Statement]:
    sentence = log.sentence(ref)
    if (
        cues.asks(sentence)
        or len(sentence.text) > _LONGEST
        or (sentence.literal and ref.entry not in log.steps)
    ):
        return []
    own, question = statements_of(sentence.text), asked(log, ref)
    if len(own) > MOST_CLAUSES:
        return []
    if question is None or len(text := log.sentence(question).text) > _LONGEST:
        return own
    if filled := _confirmed(Tokens(text), Tokens(sentence.text), own):
        return filled
    if own and _is_bare(own[0]) and (whole := _filled(Tokens(text), sentence.text)):
        return whole
    parts = statements_of(text)
    if cues.shifts_frame(text) or any(one.negated or one.limits - {"can", "could", "when"} for one in parts):
        return [replace(one, limits=one.limits | {"would"}) if _is_bare(one) else one for one in own]
    topic = frozenset[str]().union(*(one.terms for one in parts)) - stems("vague")
    return [replace(one, topic=topic) for one in own[:1]] + own[1:]


def _is_bare(one: Statement) -> bool:
    verbless = not one.verb or (one.verb == "be" and one.points and not one.subject)
    return verbless and bool(one.figures or one.names)


def _filled(question: Tokens, answer: str) -> list[Statement]:
    """ "What do you pay?" and "$49." give "we pay $49"."""
    start = skip(question, 0, EN.interjections)
    verb = next((at for at in range(start, len(question)) if question.keys[at] in EN.auxiliaries), None)
    if question.key(start) not in _ASKING or verb is None or "and" in question.keys[start:]:
        return []
    if any(question.pauses[verb + 1 : -1]):
        return []
    said = Tokens(answer)
    opening = skip(said, 0, EN.interjections)
    opening += 2 * (said.key(opening) in ("it", "that") and said.key(opening + 1) in EN.copulas)
    stop = said.next_pause(opening) if opening < len(said) else opening
    value = [said.words[at] if said.words[at].istitle() else said.keys[at] for at in range(opening, stop)]
    counted = [key for key in question.keys[start + 1 : verb] if key not in _HOW and key not in value]
    if question.key(start) == "where" and said.key(opening) not in EN.prepositions:
        value.insert(0, "in")
    rest = answer[said.starts()[stop] :]
    return _uninverted(question, verb, f"{' '.join([*value, *counted])}{rest}")


def _confirmed(question: Tokens, said: Tokens, own: list[Statement]) -> list[Statement]:
    """ "Do you have a car?" and "No." give "we have no car". A reply that says more speaks for itself."""
    keys = set(said.keys)
    if own and any(one.figures or one.terms - {"correct", "true"} for one in own):
        return []
    agrees, denies = not _YES.isdisjoint(keys), not _NO.isdisjoint(keys)
    if agrees == denies or not keys <= _ECHO | _YES | _NO or (agrees and "not" in keys):
        return []
    start = skip(question, 0, EN.interjections)
    if question.key(start) in EN.auxiliaries:
        found = _uninverted(question, start, "")
    elif agrees and question.keys[-1] in ("right", "correct") and question.pauses[-2]:  # "..., right?"
        if question.key(start) == "you" and question.key(start + 1) in ("said", "mentioned"):
            start += 2
        found = statements_of(_turned(question, range(start, len(question) - 1)))
    else:
        return []
    if len(found) != 1 or found[0].negated or found[0].limits:
        return []
    return [replace(found[0], negated=denies)]


def _uninverted(question: Tokens, verb: int, ending: str) -> list[Statement]:
    auxiliary, rest = question.keys[verb], range(verb + 1, len(question))
    if auxiliary in ("do", "does", "did"):
        text = _turned(question, rest)
    elif question.key(verb + 1) in union("subjects loose_subjects"):
        text = f"{_turned(question, rest[:1])} {auxiliary} {_turned(question, rest[1:])}"
    else:
        text = f"{_turned(question, rest)} {auxiliary}"
    found = statements_of(f"{text} {ending}")
    if auxiliary == "did":
        found[:1] = [replace(one, tense="past") for one in found[:1]]
    return [] if cues.shifts_frame(question.text) else found


def _turned(question: Tokens, span: range) -> str:
    """The words as the one who is asked would say them."""
    keys = question.keys
    return " ".join(
        question.words[at] if question.is_name(at) else _TURNED.get(keys[at], keys[at]) for at in span
    )
