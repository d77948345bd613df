"""Evicted speech, and what each sentence of it needs in order to stay true when quoted.

Notes, record and recall all quote through `Archive.closure`. It adds what a sentence leans on (its
question, its antecedent, the frame of its quotation) and what later took it back.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from ..verify.bonds import EARLIER
from . import cues
from .corrections import Corrections
from .highlights import Highlight, highlights_of
from .history import History
from .index import Index
from .message import Ref, Sentence, Speech
from .replies import Replies
from .terms import terms_and_marks

__all__ = ["Archive", "Ref"]

_LOOK_AROUND = 8  # spoken messages to search for a question or its answer
_MOST_QUESTIONS = 3
_MOST_SENTENCES = 40  # a sentence that needs more than this is not quoted


class Archive:
    """Reads each message once, as it leaves the window. `end` is always the first message not evicted."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.index = Index()
        self.promise: list[float] = []
        self.corrections = Corrections(self)
        self._replies = Replies(self)
        # These look only backwards, so they hold for good.
        self._questions: dict[int, list[Ref]] = {}
        self._leanings: dict[Ref, tuple[Ref, ...]] = {}
        self._highlights: dict[int, list[Highlight]] = {}
        # This holds until the next eviction.
        self._needed: tuple[int, dict[Ref, tuple[Ref, ...]]] = (0, {})

    def __len__(self) -> int:
        return len(self.promise)

    def extend(self, end: int) -> None:
        messages = self.history.messages
        for index in range(len(self), end):
            text = messages[index].speech.text
            said = terms_and_marks(text)
            self.index.add(index, messages[index], said)
            self.promise.append(cues.promise_of(said, len(text)) if text else 0.0)
            self._replies.read(index, said)
            if cues.may_correct(said):
                self.corrections.read(index)

    def speech(self, message: int) -> Speech:
        return self.history.messages[message].speech

    def sentence(self, ref: Ref) -> Sentence:
        return self.history.messages[ref[0]].speech.sentences[ref[1]]

    def refs(self, message: int) -> list[Ref]:
        return [Ref(message, at) for at in range(len(self.speech(message).sentences))]

    def statements(self, message: int) -> list[Ref]:
        """The sentences that may be quoted for their own sake, which questions may not."""
        speech = self.speech(message)
        if speech.is_backchannel and not (cues.is_polar(speech.text) and self.question_of(message)):
            return []
        return [Ref(message, at) for at, sentence in enumerate(speech.sentences) if not sentence.asks]

    def highlights(self, message: int) -> list[Highlight]:
        found = self._highlights.get(message)
        if found is None:
            found = highlights_of(self, message)
            if message < len(self):
                self._highlights[message] = found
        return found

    def closure(self, refs: Iterable[Ref], end: int) -> frozenset[Ref] | None:
        """These sentences and all that they need, or None if that is too much to quote."""
        if self._needed[0] != end:
            self._needed = (end, {})
        needed = self._needed[1]
        found: set[Ref] = set()
        asked: set[int] = set()
        waiting = list(refs)
        while waiting:
            ref = waiting.pop()
            if ref not in found:
                found.add(ref)
                if len(found) > _MOST_SENTENCES:
                    return None
                needs = needed.get(ref)
                if needs is None:
                    needs = needed[ref] = self._needs(ref, end)
                waiting += needs
                if self.sentence(ref).asks:
                    asked.add(ref.message)
            if asked and not waiting:
                waiting = [
                    answer for answer in self._missing_answers(asked, found, end) if answer not in found
                ]
                asked.clear()
        return frozenset(found)

    def question_of(self, message: int) -> list[Ref]:
        """What the message answers, looking past an "Okay" or a "Let me think" in between."""
        question = self._questions.get(message)
        if question is None:
            question = self._find_question(message)
            if message < len(self):  # a later message may yet be rewritten
                self._questions[message] = question
        return question

    def questions_in(self, message: int) -> list[Ref]:
        sentences = self.speech(message).sentences
        asked = [at for at, sentence in enumerate(sentences) if sentence.asks]
        return [Ref(message, at) for at in asked[-_MOST_QUESTIONS:]]

    def answer_to(self, asked: int, end: int) -> int | None:
        """The evicted message that answers the questions in message `asked`."""
        for index in self.spoken(range(asked + 1, end)):
            question = self.question_of(index)
            if question and question[0].message == asked and not cues.is_stall(self.speech(index).text):
                return index
        return None

    def _find_question(self, message: int) -> list[Ref]:
        messages = self.history.messages
        for index in self.spoken(range(message - 1, -1, -1)):
            speech = self.speech(index)
            if messages[index].speaker == messages[message].speaker:
                if not (cues.is_stall(speech.text) or messages[index].calls_tools):
                    return []
            elif not speech.is_backchannel:
                return self.questions_in(index)
        return []

    def _needs(self, ref: Ref, end: int) -> tuple[Ref, ...]:
        leanings = self._leanings.get(ref)
        if leanings is None:
            leanings = tuple(self._leans_on(ref))
            if ref.message < len(self):
                self._leanings[ref] = leanings
        return (*leanings, *self._replies.ahead(ref, end), *self.corrections.of(ref, end))

    def _leans_on(self, ref: Ref) -> Iterator[Ref]:
        needs = self.speech(ref.message).needs[ref.sentence]
        yield from (Ref(ref.message, other) for other in needs if other != EARLIER)
        sentence = self.sentence(ref)
        if "correction" in sentence.kinds:
            yield from self.corrections.with_new_value(ref)[1:]
        yield from self._replies.behind(ref)
        if ref.sentence == 0 and cues.is_polar(sentence.text):
            yield from self.question_of(ref.message) or self._last_words(ref.message, by_other=True)
        elif EARLIER in needs:
            yield from self.question_of(ref.message) or self._last_words(ref.message, by_other=False)
        elif ref.sentence == 0 and not sentence.asks and not sentence.kinds & {"name", "first person"}:
            yield from self.question_of(ref.message)

    def _missing_answers(self, asked: set[int], found: set[Ref], end: int) -> Iterator[Ref]:
        """A quoted question brings its answer, and above all the "No" that the answer opened with."""
        for message in sorted(asked):
            if (answer := self.answer_to(message, end)) is None:
                continue
            if cues.is_polar(self.speech(answer).text):
                yield Ref(answer, 0)
            elif all(ref.message != answer for ref in found):
                yield (self.statements(answer) or [Ref(answer, 0)])[0]

    def _last_words(self, message: int, *, by_other: bool) -> list[Ref]:
        messages = self.history.messages
        for index in self.spoken(range(message - 1, -1, -1)):
            speech = self.speech(index)
            if by_other and (messages[index].speaker == messages[message].speaker or speech.is_backchannel):
                return [Ref(index, len(speech.sentences) - 1)] if speech.is_backchannel else []
            if not speech.is_backchannel:
                return [Ref(index, len(speech.sentences) - 1)]
        return []

    def spoken(self, indexes: range) -> Iterator[int]:
        """The nearest of these messages that hold speech. The search is bounded, tool rounds included."""
        spoken = (index for index in indexes[:2000] if self.speech(index).text.strip())
        return islice(spoken, _LOOK_AROUND)
