"""What to ask next. Code walks the guide; the model only words probes and points at earlier answers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ..errors import BudgetError
from .answered import earlier_answer
from .guide import Guide, Question, condition_in
from .probes import repeats, usable_probe
from .progress import Progress, Said, quote_at, text_of
from .yes_no import polarity

_SYSTEM = (
    "You are a research interviewer. You ask one short, open, neutral question at a time. You never answer, "
    "advise or give opinions, and never ask what has already been answered."
)
_READY = "Hello."  # many chat templates need a user message first
_PROBE = (
    "Reply to the answer below with one short follow-up question about a detail in it. "
    "Where it fits, connect it to an earlier answer."
)
_ACKNOWLEDGE = "Earlier you said: “{}” If that covers the next question, just say so. "
_BRIEF = 6  # words; a reply this short to an acknowledged question adds nothing to probe


@dataclass(frozen=True)
class Questioner:
    """Chooses an interview's questions. `model` is a model with memory, as from `Memory.wrap`."""

    guide: Guide
    model: Callable[..., str]

    def next_question(self, said: Said, progress: Progress, lead: str = "") -> tuple[str | None, Progress]:
        """What to say next, which opens with `lead`, or None at the guide's end."""
        current = next((each for each in self.guide.questions if (each.key,) == progress.asked[-1:]), None)
        if current and len(said) - 1 not in progress.asides:
            if not progress.probes:
                progress = replace(progress, replies={**progress.replies, current.key: len(said) - 1})
            if probe := self._probe(current, said, progress):
                return lead + probe, replace(
                    progress, probes=progress.probes + 1, open=(len(said), len(lead))
                )
        if self.guide.opening and not progress.done and progress.consent is None:
            lead += f"{self.guide.opening} "
        for question in self.guide.questions:
            key = question.key
            if key in progress.done:
                continue
            if not _applies(question, said, progress):
                progress = replace(progress, unmet=(*progress.unmet, key))
                continue
            if self._may_skip(question) and (
                found := earlier_answer(question, progress.answers(said), self.ask)
            ):
                progress = replace(progress, evidence={**progress.evidence, key: found.place})
                if found.certain:
                    progress = replace(progress, skipped=(*progress.skipped, key))
                    continue
                lead += _ACKNOWLEDGE.format(quote_at(said, found.place))
            progress = replace(progress, asked=(*progress.asked, key), probes=0, open=(len(said), len(lead)))
            return lead + question.text, progress
        return None, progress

    def ask(self, messages: list[dict[str, Any]], **options: str) -> str:
        try:
            return self.model(messages, **options)
        except BudgetError:
            return ""  # the answer alone is larger than the budget, so the guide takes over

    def _may_skip(self, question: Question) -> bool:
        """A question that others depend on needs its own yes or no."""
        return self.guide.skip_answered and all(each.after != question.key for each in self.guide.questions)

    def _probe(self, question: Question, said: Said, progress: Progress) -> str | None:
        covered = question.key in progress.evidence and len(text_of(said[-1]).split()) <= _BRIEF
        # The guide has its own next question for this answer, which a probe would only anticipate.
        followed = (each for each in self.guide.questions if each.after == question.key)
        if progress.probes >= question.max_probes or covered:
            return None
        if any(each.key not in progress.done and _applies(each, said, progress) for each in followed):
            return None
        asked = [text_of(each) for each in said if each["role"] == "user"]
        answer = _said_to(question.key, said, progress)
        fitting = (each for each in question.probes if answer is None or condition_in(each) in (None, answer))
        unused = [probe for probe in fitting if not repeats(probe, asked)]
        hints = f" Worth probing: {' '.join(unused)}" if unused else ""
        reply = self.ask(self._view(said), context=_PROBE + hints)
        taken = [*asked, *(each.text for each in self.guide.questions)]
        # A guide's probe may be a mere cue, such as "cost", which cannot be put to anyone as it stands.
        ready = (probe for probe in unused if probe.endswith(("?", ".", "？", "。")))
        return usable_probe(reply, taken, list(progress.answers(said).values())) or next(ready, None)

    def _view(self, said: Said) -> list[dict[str, Any]]:
        """The interview from the interviewer's side."""
        system = f"{_SYSTEM} The study's goal: {self.guide.goal}" if self.guide.goal else _SYSTEM
        messages = [{"role": "system", "content": system}, {"role": "user", "content": _READY}]
        other = {"user": "assistant", "assistant": "user"}
        spoken = (each for each in said if each["role"] in other and text_of(each))
        return messages + [{"role": other[each["role"]], "content": text_of(each)} for each in spoken]


def _applies(question: Question, said: Said, progress: Progress) -> bool:
    """In doubt it does, since a question that is skipped by mistake is lost to the study."""
    if question.when is None:
        return True
    if question.after in (*progress.unmet, *progress.passed):
        return False
    return _said_to(question.after, said, progress) in (None, question.when)


def _said_to(key: str, said: Said, progress: Progress) -> bool | None:
    at = progress.replies.get(key, len(said))
    return polarity(text_of(said[at])) if at < len(said) else None
