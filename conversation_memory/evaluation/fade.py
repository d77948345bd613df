"""What is lost when a memory is made from a memory, beside a record that is made from the original."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import fsum, sqrt
from typing import Any

from ..core.analysis import Analysis, Count, Message, Sentence
from ..core.filling import Evicted
from ..core.log import Log
from ..core.record import build_digest
from ..core.rendering import MEMORY_FRAME, framed
from ..errors import InputError, ProviderError
from ..text.reasoning import without_reasoning
from ..text.terms import content_terms
from ..verifier import Verifier
from .fade_losses import Details, details_in

Model = Callable[[list[dict[str, str]]], str]

LONGEST_PASSAGE = 200_000  # characters
_WORDS_PER_TOKEN = 0.75
_FEWEST_WORDS = 10


@dataclass(frozen=True)
class Unverified:
    """A sentence of the model's summary that the original does not bear out word for word."""

    sentence: str
    reasons: tuple[str, ...]
    new_words: tuple[str, ...]


@dataclass(frozen=True)
class Recollection:
    text: str
    tokens: int
    content_left: float  # the share of the original's distinct content words
    lost: Details
    unverified: tuple[Unverified, ...] = ()


@dataclass(frozen=True)
class Pass:
    number: int
    chain: Recollection  # made from the pass before
    record: Recollection  # made from the original, in no more tokens


class Fade:
    """A passage, as chat messages, and the recollections of it."""

    def __init__(self, messages: Sequence[Mapping[str, Any]], count: Count) -> None:
        log = Log()
        for message in messages:
            if message["role"] in ("user", "assistant") and (said := _tidied(message.get("content") or "")):
                log.append(Message(message["role"], count(said), Analysis(said), message.get("name")))
        self.text = "\n\n".join(message.speech.text for message in log.messages)
        if len(self.text) > LONGEST_PASSAGE:
            raise InputError(f"The passage is too long: the limit is {LONGEST_PASSAGE:,} characters.")
        self._frequency = Counter(content_terms(self.text))
        if not self._frequency:
            raise InputError("The passage holds no words to remember.")
        self.tokens, self._count = count(self.text), count
        self._details = details_in(self.text)
        self._log = log

    def passes(self, number: int, keep: float, model: Model | None = None) -> Iterator[Pass]:
        """Each pass has `keep` times the room of the one before."""
        text = self.text
        sentences = [each for message in self._log.messages for each in message.speech.sentences]
        for done in range(number):
            room = int(self._count(text) * keep)
            if model:
                text = _summary(model, text, room)
            else:
                sentences = self._recall(sentences, room)
                text = " ".join(sentence.text for sentence in sentences)
            chain = self._measure(text, self._unverified(text) if model else ())
            yield Pass(done + 1, chain, self._measure(self._record(chain.tokens)))

    def _recall(self, sentences: list[Sentence], room: int) -> list[Sentence]:
        """The best sentences that fit, with no regard for what they lean on. The best one always stays."""

        def gist(at: int) -> float:
            terms = sentences[at].terms
            central = fsum(sqrt(self._frequency[term]) for term in terms)
            return central / sqrt((len(terms) + 1) * sentences[at].size)

        taken: list[int] = []
        for at in sorted(range(len(sentences)), key=gist, reverse=True):
            if (tokens := self._count(sentences[at].text)) <= room or not taken:
                room -= tokens
                taken.append(at)
        return [sentences[at] for at in sorted(taken)]

    def _record(self, size: int) -> str:
        """The record's frame and labels are not counted, since the chain has none."""
        log, framing, best = self._log, self._count(framed([], MEMORY_FRAME)), ""
        low, high = size + framing, 2 * size + 2 * framing
        while low <= high:
            room = (low + high) // 2
            digest = build_digest(log, Evicted(len(log.messages), room), self._count)
            text = " ".join(quote.text for quote in digest.block.quotes)
            if self._count(text) <= size:
                best, low = max(best, text, key=len), room + 1 + size // 50
            else:
                high = room - 1 - size // 50
        return best

    def _measure(self, text: str, unverified: tuple[Unverified, ...] = ()) -> Recollection:
        left = len(self._frequency.keys() & content_terms(text)) / len(self._frequency)
        return Recollection(text, self._count(text), left, self._details.missing_from(text), unverified)

    def _unverified(self, summary: str) -> tuple[Unverified, ...]:
        verifier, found = Verifier(self.text), []
        for sentence in Analysis(summary).sentences:
            if not (verdict := verifier.alone(sentence.text)).ok:
                words = dict.fromkeys(word.strip('.,;:!?"“”()') for word in sentence.text.split())
                new = (word for word in words if set(content_terms(word)) - self._frequency.keys())
                found.append(Unverified(sentence.text, verdict.reasons, tuple(new)))
        return tuple(found)


def _tidied(text: str) -> str:
    """How a file was saved should not change its size in tokens."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()


def _summary(model: Model, text: str, room: int) -> str:
    words = max(_FEWEST_WORDS, round(room * _WORDS_PER_TOKEN))
    instruction = f"Summarise the user's text in at most {words} words. Reply with the summary alone."
    summary = without_reasoning(
        model([{"role": "system", "content": instruction}, {"role": "user", "content": text}])
    ).strip()
    if not summary:
        raise ProviderError("The model's summary was empty. If it is a reasoning model, raise --max-tokens.")
    return summary
