"""Evicted speech, and what each sentence of it needs in order to stay true when quoted.

Notes, record and recall all quote through `Archive.closure`. It adds what a sentence leans on (its
question, its antecedent, the frame of its quotation) and what later took it back.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from ..text import cues
from ..text.bonds import EARLIER
from ..text.marks import NEGATION
from ..text.terms import in_order
from .corrections import Corrections
from .highlights import Highlight, highlights_of
from .history import History
from .index import Index
from .message import Ref, Sentence, Speech
from .replies import Replies

__all__ = ["Archive", "Ref"]

_LOOK_AROUND = 8  # spoken messages to search for a question or its answer
_MOST_QUESTIONS = 3
_FEW_TERMS = 6
_OPENING = 3  # sentences of an answer that stand under its question
_MOST_REMEMBERED = 3000  # sentences whose needs are kept from one eviction to the next
_MOST_SENTENCES = 40  # a sentence that needs more than this is not quoted


class Archive:
    """Reads each message once, as it leaves the window. `end` is always the first message not evicted."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.index = Index()
        self.promise: list[float] = []
        self.corrections = Corrections(self)
        self._replies = Replies(self)
        self._last_said: list[str] = []
        # These look only backwards, so they hold for good.
        self._questions: dict[int, list[Ref]] = {}
        self._highlights: dict[int, list[Highlight]] = {}
        # These look ahead as far as `_needed_at`.
        self._needed: dict[Ref, tuple[Ref, ...]] = {}
        self._needed_at = 0

    def __len__(self) -> int:
        return len(self.promise)

    def extend(self, end: int) -> None:
        messages = self.history.messages
        for index in range(len(self), end):
            text = messages[index].speech.text
            sequence = in_order(text)
            said = set(sequence)
            self.index.add(index, messages[index], said)
            self.promise.append(cues.promise_of(said, len(text)) if text else 0.0)
            self._replies.read(index, said)
            self.corrections.file(index, sequence, said, self._last_said)
            self._last_said = sequence or self._last_said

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
        if self._needed_at != end:
            self.extend(end)
            self._move_to(end)
        needed = self._needed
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

    def _move_to(self, end: int) -> None:
        """Forget what the messages evicted since the last call may have changed."""
        start, self._needed_at = self._needed_at, end
        if end < start or len(self._needed) > _MOST_REMEMBERED:
            self._needed = {}
            return
        corrected = self.corrections.terms_between(start, end)
        settled = min(self.spoken(range(start - 1, -1, -1)), default=0)
        self._needed = {
            ref: needs
            for ref, needs in self._needed.items()
            if ref.message < settled and corrected.isdisjoint(self.corrections.subject(ref))
        }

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
        return (*self._leans_on(ref), *self._replies.ahead(ref, end), *self.corrections.of(ref, end))

    def _leans_on(self, ref: Ref) -> Iterator[Ref]:
        needs = self.speech(ref.message).needs[ref.sentence]
        yield from (Ref(ref.message, other) for other in needs if other != EARLIER)
        sentence = self.sentence(ref)
        if "correction" in sentence.kinds:
            yield from self.corrections.with_new_value(ref)[1:]
            if ref.sentence and self.corrections.subject(ref) - sentence.terms:  # its subject came before
                yield Ref(ref.message, ref.sentence - 1)
        if sentence.text.startswith("|"):  # a row of a table needs the head
            sentences, first = self.speech(ref.message).sentences, ref.sentence
            while first and sentences[first - 1].text.startswith("|"):
                first -= 1
            yield Ref(ref.message, first)
        yield from self._replies.behind(ref)
        if ref.sentence == 0 and cues.is_polar(sentence.text):
            yield from self.question_of(ref.message) or self._last_words(ref.message, by_other=True)
        elif cues.is_pleasantry(sentence.text):  # it asserts nothing, so it cannot mislead
            return
        elif EARLIER in needs:
            yield from self.question_of(ref.message) or self._last_words(ref.message, by_other=False)
        elif ref.sentence < _OPENING and not sentence.asks and (question := self.question_of(ref.message)):
            yield from question if self._is_framed(ref, question) else ()

    def _is_framed(self, ref: Ref, question: list[Ref]) -> bool:
        """Whether an early sentence of an answer leaves it to the question to say what it is about."""
        sentence, asked = self.sentence(ref), list(map(self.sentence, question))
        if any(cues.shifts_frame(one.text) for one in asked):
            return True
        if not all(
            cues.is_filler(before.text) for before in self.speech(ref.message).sentences[: ref.sentence]
        ):
            return False
        if not sentence.kinds & {"name", "first person"}:
            return True
        return len(sentence.terms) <= _FEW_TERMS and all(
            sentence.terms.isdisjoint(one.terms) for one in asked
        )

    def _missing_answers(self, asked: set[int], found: set[Ref], end: int) -> Iterator[Ref]:
        """A quoted question brings its answer, and above all the "No" that the answer opened with."""
        for message in sorted(asked):
            if (answer := self.answer_to(message, end)) is None:
                continue
            if cues.is_polar(self.speech(answer).text):
                yield Ref(answer, 0)
                continue
            opening = [
                ref
                for ref in self.statements(answer)[:_OPENING]
                if not cues.is_filler(self.sentence(ref).text)
            ]
            if any(cues.is_yes_or_no_question(self.sentence(ref).text) for ref in self.questions_in(message)):
                yield from [ref for ref in opening if NEGATION in self.sentence(ref).said][:1]
            if all(ref.message != answer for ref in found):
                yield opening[0] if opening else Ref(answer, 0)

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
