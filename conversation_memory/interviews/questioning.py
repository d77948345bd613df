"""What to ask next. Code walks the guide; the model only words probes and points at earlier answers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ..errors import BudgetError
from .answered import earlier_answer
from .guide import Guide, Question, condition_in
from .intents import polarity
from .language import words_of
from .probes import repeats, usable_probe
from .progress import Progress, Said, quote_at, text_of

_SYSTEM = (
    "You are a research interviewer. You ask one short, open, neutral question at a time. You never answer, "
    "advise or give opinions, and never ask what has already been answered."
)
_READY = "Hello."  # many chat templates need a user message first
_PROBE = (
    "Reply to the answer below with one short follow-up question about a detail in it. "
    "Where it fits, connect it to an earlier answer."
)
_BRIEF = 6  # words; a reply this short to an acknowledged question adds nothing to probe


class Next(NamedTuple):
    """What to say, or None at the guide's end, and whether a model worded it."""

    text: str | None
    progress: Progress
    worded: bool = False


@dataclass(frozen=True)
class Questioner:
    """Chooses an interview's questions. `model` is a model with memory, as from `Memory.wrap`."""

    guide: Guide
    model: Callable[..., str]

    def next_question(self, said: Said, progress: Progress, lead: str = "", probe: str | None = None) -> Next:
        """What to say next, which opens with `lead`. Unless a `probe` is proposed, the model is asked."""
        current = self.current(progress)
        if current and len(said) - 1 not in progress.asides:
            progress = self.answered(said, progress)
            if (hints := self.hints(said, progress)) is not None:
                worded = self._worded(said, progress, hints, probe)
                # A guide's probe may be a mere cue, such as "cost", which cannot be put to anyone as it is.
                ready = (each for each in hints if each.endswith(("?", ".", "？", "。", "؟")))
                if text := worded or next(ready, None):
                    progress = replace(progress, probes=progress.probes + 1, open=(len(said), len(lead)))
                    return Next(lead + text, progress, bool(worded))
        if self.guide.opening and not progress.done and progress.consent is None:
            lead += f"{self.guide.opening} "
        for question in self.guide.questions:
            key = question.key
            if key in progress.done:
                continue
            if not self._applies(question, said, progress):
                progress = replace(progress, unmet=(*progress.unmet, key))
                continue
            if self._may_skip(question) and (
                found := earlier_answer(question, progress.answers(said), self._ask)
            ):
                progress = replace(progress, evidence={**progress.evidence, key: found.place})
                if found.certain:
                    progress = replace(progress, skipped=(*progress.skipped, key))
                    continue
                lead += self.guide.language.says("earlier", quote=quote_at(said, found.place)) + " "
            progress = replace(progress, asked=(*progress.asked, key), probes=0, open=(len(said), len(lead)))
            return Next(lead + question.text, progress)
        return Next(None, progress)

    def current(self, progress: Progress) -> Question | None:
        return next((each for each in self.guide.questions if (each.key,) == progress.asked[-1:]), None)

    def answered(self, said: Said, progress: Progress, yes: bool | None = None) -> Progress:
        """With the last message as the answer. `yes` is a model's reading, kept only if it is needed."""
        if progress.probes or not (question := self.current(progress)):
            return progress
        conditional = any(condition_in(each, self.guide.language) is not None for each in question.probes)
        if yes is not None and (conditional or self._dependants(question)):
            progress = replace(progress, plain={**progress.plain, question.key: yes})
        return replace(progress, replies={**progress.replies, question.key: len(said) - 1})

    def hints(self, said: Said, progress: Progress) -> list[str] | None:
        """The guide's probes that fit the last answer and are unused. None if it is not to be probed."""
        question = self.current(progress)
        if question is None or progress.probes >= question.max_probes:
            return None
        if question.key in progress.evidence and len(words_of(text_of(said[-1]))) <= _BRIEF:
            return None
        # The guide has its own next question for this answer, which a probe would only anticipate.
        waiting = (each for each in self._dependants(question) if each.key not in progress.done)
        if any(self._applies(each, said, progress) for each in waiting):
            return None
        answer, language = self._said_to(question.key, said, progress), self.guide.language
        fitting = (
            each
            for each in question.probes
            if answer is None or condition_in(each, language) in (None, answer)
        )
        return [each for each in fitting if not repeats(each, _asked(said))]

    def _worded(self, said: Said, progress: Progress, hints: list[str], probe: str | None) -> str | None:
        if probe is None:
            system = f"{_SYSTEM} The study's goal: {self.guide.goal}" if self.guide.goal else _SYSTEM
            worth = f" Worth probing: {' '.join(hints)}" if hints else ""
            probe = self._ask(view_of(said, system), context=_PROBE + worth)
        taken = [*_asked(said), *(each.text for each in self.guide.questions)]
        return usable_probe(probe, taken, list(progress.answers(said).values()))

    def _ask(self, messages: list[dict[str, Any]], **options: str) -> str:
        try:
            return self.model(messages, **options)
        except BudgetError:
            return ""  # the answer alone is larger than the budget, so the guide takes over

    def _dependants(self, question: Question) -> list[Question]:
        return [each for each in self.guide.questions if each.after == question.key]

    def _may_skip(self, question: Question) -> bool:
        """A question that others depend on needs its own yes or no."""
        return self.guide.skip_answered and not self._dependants(question)

    def _applies(self, question: Question, said: Said, progress: Progress) -> bool:
        """In doubt it does, since a question that is skipped by mistake is lost to the study."""
        if question.when is None:
            return True
        if question.after in (*progress.unmet, *progress.passed):
            return False
        return self._said_to(question.after, said, progress) in (None, question.when)

    def _said_to(self, key: str, said: Said, progress: Progress) -> bool | None:
        at = progress.replies.get(key, len(said))
        plain = polarity(text_of(said[at]), self.guide.language) if at < len(said) else None
        return progress.plain.get(key) if plain is None else plain


def view_of(said: Said, system: str) -> list[dict[str, Any]]:
    """The interview from the interviewer's side."""
    messages = [{"role": "system", "content": system}, {"role": "user", "content": _READY}]
    other = {"user": "assistant", "assistant": "user"}
    spoken = (each for each in said if each["role"] in other and text_of(each))
    return messages + [{"role": other[each["role"]], "content": text_of(each)} for each in spoken]


def _asked(said: Said) -> list[str]:
    return [text_of(each) for each in said if each["role"] == "user"]
