"""Evicted speech, and what each sentence of it needs in order to stay true when quoted.

Notes, record and recall all quote through `Archive.closure`. It adds what a sentence leans on (its
question, its antecedent, the frame of its quotation) and what later took it back.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from ..verify.bonds import EARLIER
from . import cues
from .history import History
from .message import Sentence, Speech
from .terms import words

_LOOK_AROUND = 8  # spoken messages to search for a question or its answer
_MOST_QUESTIONS = 3
_MOST_SENTENCES = 40  # a sentence that needs more than this is not quoted
_COMMON_TERM = 30  # a term in more corrections than this says nothing about what they correct
_CONCRETE = frozenset({"money", "figure", "date"})


class Ref(NamedTuple):
    """One sentence of one message. Refs sort in spoken order."""

    message: int
    sentence: int


class Archive:
    """Reads each message once, as it leaves the window. `end` is always the first message not evicted."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.promise: list[float] = []
        self._corrections: defaultdict[str, list[Ref]] = defaultdict(list)
        self._retractions: defaultdict[int, list[Ref]] = defaultdict(list)
        self._retracted: dict[Ref, int] = {}

    def __len__(self) -> int:
        return len(self.promise)

    def extend(self, end: int) -> None:
        for index in range(len(self), end):
            text = self.speech(index).text
            said = set(words(text))
            self.promise.append(cues.promise_of(said, len(text)) + 2 * ("$" in text) if said else 0.0)
            if cues.may_correct(said) or cues.retracts(text):
                self._note_corrections(index)

    def speech(self, message: int) -> Speech:
        return self.history.messages[message].speech

    def sentence(self, ref: Ref) -> Sentence:
        return self.speech(ref.message).sentences[ref.sentence]

    def statements(self, message: int) -> list[Ref]:
        """The sentences that may be quoted for their own sake, which questions may not."""
        speech = self.speech(message)
        if speech.is_backchannel and not (cues.is_polar(speech.text) and self.question_of(message)):
            return []
        return [Ref(message, at) for at, sentence in enumerate(speech.sentences) if not sentence.asks]

    def closure(self, refs: Iterable[Ref], end: int) -> frozenset[Ref] | None:
        """These sentences and all that they need, or None if that is too much to quote."""
        found: set[Ref] = set()
        waiting = list(refs)
        while waiting:
            ref = waiting.pop()
            if ref not in found:
                found.add(ref)
                if len(found) > _MOST_SENTENCES:
                    return None
                waiting.extend(self._needs(ref, end))
            if not waiting:
                waiting = [answer for answer in self._missing_answers(found, end) if answer not in found]
        return frozenset(found)

    def question_of(self, message: int) -> list[Ref]:
        """What the message answers, looking past an "Okay" or a "Let me think" in between."""
        messages = self.history.messages
        for index in self._spoken(range(message - 1, -1, -1)):
            speech = self.speech(index)
            if messages[index].speaker == messages[message].speaker:
                if not (cues.is_stall(speech.text) or messages[index].calls_tools):
                    return []
            elif not speech.is_backchannel:
                return self.questions_in(index)
        return []

    def questions_in(self, message: int) -> list[Ref]:
        sentences = self.speech(message).sentences
        asked = [at for at, sentence in enumerate(sentences) if sentence.asks]
        return [Ref(message, at) for at in asked[-_MOST_QUESTIONS:]]

    def _needs(self, ref: Ref, end: int) -> Iterator[Ref]:
        needs = self.speech(ref.message).needs[ref.sentence]
        yield from (Ref(ref.message, other) for other in needs if other != EARLIER)
        sentence = self.sentence(ref)
        if ref in self._retracted:
            yield from self._taken_back(self._retracted[ref], ref)
        elif ref.sentence == 0 and cues.is_polar(sentence.text):
            yield from self.question_of(ref.message) or self._last_words(ref.message, by_other=True)
        elif EARLIER in needs:
            yield from self.question_of(ref.message) or self._last_words(ref.message, by_other=False)
        elif ref.sentence == 0 and not sentence.asks and not sentence.kinds & {"name", "first person"}:
            yield from self.question_of(ref.message)
        yield from (later for later in self._corrections_of(ref) if later.message < end)

    def _missing_answers(self, found: set[Ref], end: int) -> Iterator[Ref]:
        """A quoted question brings its answer, and above all the "No" that the answer opened with."""
        quoted = {ref.message for ref in found}
        for asked in sorted({ref.message for ref in found if self.sentence(ref).asks}):
            for index in self._spoken(range(asked + 1, end)):
                question, speech = self.question_of(index), self.speech(index)
                if question and question[0].message == asked and not cues.is_stall(speech.text):
                    if cues.is_polar(speech.text):
                        yield Ref(index, 0)
                    elif index not in quoted:
                        yield (self.statements(index) or [Ref(index, 0)])[0]
                    break

    def _last_words(self, message: int, *, by_other: bool) -> list[Ref]:
        messages = self.history.messages
        for index in self._spoken(range(message - 1, -1, -1)):
            speech = self.speech(index)
            if by_other and (messages[index].speaker == messages[message].speaker or speech.is_backchannel):
                return [Ref(index, len(speech.sentences) - 1)] if speech.is_backchannel else []
            if not speech.is_backchannel:
                return [Ref(index, len(speech.sentences) - 1)]
        return []

    def _spoken(self, indexes: range) -> Iterator[int]:
        """The nearest of these messages that hold speech. The search is bounded, tool rounds included."""
        spoken = (index for index in indexes[:2000] if self.speech(index).text.strip())
        return islice(spoken, _LOOK_AROUND)

    def _note_corrections(self, message: int) -> None:
        messages = self.history.messages
        for at, sentence in enumerate(self.speech(message).sentences):
            ref = Ref(message, at)
            if at == 0 and cues.retracts(sentence.text) and not self.question_of(message):
                earlier = self._spoken(range(message - 1, -1, -1))
                own = (index for index in earlier if messages[index].speaker == messages[message].speaker)
                if (target := next(own, None)) is not None:
                    self._retractions[target].append(ref)
                    self._retracted[ref] = target
            if (
                cues.may_correct(words(sentence.text))
                and "correction" in sentence.kinds
                and not sentence.asks
            ):
                for term in sentence.terms:
                    self._corrections[term].append(ref)

    def _taken_back(self, message: int, retraction: Ref) -> list[Ref]:
        """The sentences that a "Sorry, no, 15." may be about: the last one, and those that are like it."""
        sentences, fix = self.speech(message).sentences, self.sentence(retraction)
        concrete = bool(fix.kinds & _CONCRETE)
        alike = [
            at
            for at, sentence in enumerate(sentences)
            if (concrete and sentence.kinds & _CONCRETE) or len(sentence.terms & fix.terms) > 1
        ]
        return [Ref(message, at) for at in alike or [len(sentences) - 1]]

    def _corrections_of(self, ref: Ref) -> Iterator[Ref]:
        for retraction in self._retractions.get(ref.message, ()):
            if ref in self._taken_back(ref.message, retraction):
                yield retraction
        sentence = self.sentence(ref)
        if sentence.asks:
            return
        shared: defaultdict[Ref, set[str]] = defaultdict(set)
        for term in sentence.terms:
            later = self._corrections.get(term, ())
            for correction in later if len(later) <= _COMMON_TERM else ():
                if correction > ref:
                    shared[correction].add(term)
        yield from (
            later for later, terms in shared.items() if _corrects(self.sentence(later), sentence, terms)
        )


def _corrects(later: Sentence, earlier: Sentence, shared: set[str]) -> bool:
    """Whether a sentence that announces a change is about the same thing as an earlier one."""
    overlap = len(shared) / min(len(later.terms), len(earlier.terms))
    if later.kinds & earlier.kinds & _CONCRETE:
        return overlap >= 0.25 or any(term[0].isdigit() and len(term) > 1 for term in shared)
    return overlap >= 0.5 if len(shared) > 1 else overlap >= 0.3 and "name" in later.kinds & earlier.kinds
