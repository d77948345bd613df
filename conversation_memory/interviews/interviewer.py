"""The interviewer. Code walks the guide; the model only words probes and confirms what was answered."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..errors import BudgetError, InputError, ProviderError
from ..text.reasoning import without_reasoning
from .guide import Guide, Question
from .probes import possible_answer, repeats, usable_probe

_SYSTEM = (
    "You are a research interviewer. You ask one short, open, neutral question at a time. You never answer, "
    "advise or give opinions, and never ask what has already been answered."
)
_READY = "Hello."  # many chat templates need a user message first
_PROBE = (
    "Reply to the answer below with one short follow-up question about a detail in it. "
    "Where it fits, connect it to an earlier answer."
)
_CONFIRM = 'Question: {}\nStatement: "{}"\nDoes the statement fully answer the question? Reply yes or no.'


@dataclass(frozen=True)
class Progress:
    """How far an interview has come. It is stored with each question, and holds none of the words."""

    asked: tuple[str, ...] = ()  # the keys of the guide's questions, in order
    skipped: tuple[str, ...] = ()
    probes: int = 0  # on the latest question

    @classmethod
    def of(cls, stored: object) -> "Progress":
        if stored is None:
            return cls()
        match stored:
            case {"asked": list(asked), "skipped": list(skipped), "probes": int(probes)}:
                return cls(tuple(map(str, asked)), tuple(map(str, skipped)), probes)
        raise InputError('The "progress" in the interview\'s metadata is not as this command wrote it.')

    def as_json(self) -> dict[str, Any]:
        return {"asked": list(self.asked), "skipped": list(self.skipped), "probes": self.probes}

    def covered(self, guide: Guide) -> int:
        done = {*self.asked, *self.skipped}
        return sum(question.key in done for question in guide.questions)


@dataclass(frozen=True)
class Interviewer:
    """`model` is a model with memory, as from `Memory.wrap`.

    `on_failure`, if given, is told of a model's failure, and the interview goes on from the guide alone.
    """

    guide: Guide
    model: Callable[..., str]
    on_failure: Callable[[Exception], None] | None = None

    def next_question(
        self, said: Sequence[Mapping[str, Any]], progress: Progress
    ) -> tuple[str | None, Progress]:
        """What to ask, or None at the guide's end. In `said` the interviewer is `user`."""
        current = next((each for each in self.guide.questions if (each.key,) == progress.asked[-1:]), None)
        if current and progress.probes < current.max_probes and (probe := self._probe(current, said)):
            return probe, replace(progress, probes=progress.probes + 1)
        for question in self.guide.questions:
            if question.key in progress.asked or question.key in progress.skipped:
                continue
            if self.guide.skip_answered and self._was_answered(question, said):
                progress = replace(progress, skipped=(*progress.skipped, question.key))
                continue
            text = question.text if said else f"{self.guide.opening} {question.text}".strip()
            return text, replace(progress, asked=(*progress.asked, question.key), probes=0)
        return None, progress

    def _probe(self, question: Question, said: Sequence[Mapping[str, Any]]) -> str | None:
        asked = _texts(said, "user")
        unused = [probe for probe in question.probes if not repeats(probe, asked)]
        hints = f" Worth probing: {' '.join(unused)}" if unused else ""
        system = f"{_SYSTEM} The study's goal: {self.guide.goal}" if self.guide.goal else _SYSTEM
        messages = [{"role": "system", "content": system}, {"role": "user", "content": _READY}]
        messages += [
            {"role": "assistant" if each["role"] == "user" else "user", "content": each["content"]}
            for each in said
        ]
        reply = self._call(messages, context=_PROBE + hints)
        taken = [*asked, *(each.text for each in self.guide.questions)]
        # A guide's probe may be a mere cue, such as "cost", which cannot be put to anyone as it stands.
        ready = (probe for probe in unused if probe.endswith(("?", ".", "？", "。")))
        return usable_probe(reply, taken, _texts(said, "assistant")) or next(ready, None)

    def _was_answered(self, question: Question, said: Sequence[Mapping[str, Any]]) -> bool:
        """Only if the words and the model agree: a question skipped by mistake is lost to the study."""
        if not (sentence := possible_answer(question.text, _texts(said, "assistant"))):
            return False
        reply = self._call([{"role": "user", "content": _CONFIRM.format(question.text, sentence)}])
        return without_reasoning(reply).strip(" \n*\"'").lower().startswith("yes")

    def _call(self, messages: list[dict[str, Any]], **options: str) -> str:
        try:
            return self.model(messages, **options)
        except BudgetError:
            return ""  # the answer alone is larger than the budget, so the guide takes over
        except ProviderError as error:
            if self.on_failure is None:
                raise
            self.on_failure(error)
            return ""


def _texts(said: Sequence[Mapping[str, Any]], role: str) -> list[str]:
    return [each["content"] for each in said if each["role"] == role]
