"""The steps of one person's interview. A model may hear a request; only the participant confirms it.

Before consent nothing is stored or sent. After it, `take` stores a reply without calling a model, and `go_on`
answers it. All state is in the store, so any process can carry on.
"""

import time
from dataclasses import dataclass, field, replace
from typing import Literal

from ..conversations.entries import SKIPPED
from ..store.records import REDACTED
from ..store.transcripts import erased
from .assistance import Assistance
from .explaining import answer_enquiry, defined, explain, informed
from .guide import Guide
from .hearing import Heard
from .intents import Choice, Intent, agreement, choice_in, intent_of, plainly_deletes
from .listening import Listener
from .progress import Progress, Request, text_of
from .questioning import Next, Questioner
from .record import Record, State, message

Status = Literal[
    "consent", "question", "confirm_stop", "confirm_delete", "finished", "stopped", "declined", "withdrawn"
]


@dataclass(frozen=True)
class InterviewerReply:
    """What to say to the participant. `covered` of the guide's `total` questions have been reached."""

    text: str = field(repr=False)
    status: Status
    covered: int
    total: int

    @property
    def over(self) -> bool:
        return self.status in ("finished", "stopped", "declined", "withdrawn")


class Interview:
    """With `buttons`, a confirmation does not say what to type."""

    def __init__(self, guide: Guide, record: Record, model: Assistance, *, buttons: bool = False) -> None:
        self.guide, self.record, self.model, self._buttons = guide, record, model, buttons
        self._says, self._listener = guide.language.says, Listener(guide, record, model)
        self._unaided = Questioner(guide, lambda _: "")

    def standing(self, state: State) -> InterviewerReply | None:
        """What the participant has before them, or None if it is the interviewer's turn."""
        progress = state.progress
        if progress.confirming == "delete" or (progress.confirming and not state.ended):
            status: Status = "confirm_delete" if progress.confirming == "delete" else "confirm_stop"
            how = "" if self._buttons else self._says("type_yes_or_no" if state.ended else "type_choice")
            return self.reply(status, state, f"{self._says(status)} {how}".strip())
        if state.ended:
            closing = "" if progress.stopped else self.guide.closing
            return self.reply("stopped" if progress.stopped else "finished", state, closing)
        if self.guide.consent and progress.consent is None and not progress.asked:
            return self.reply("consent", state, self._invitation())
        if progress.asked and state.said and state.said[-1]["role"] == "user":
            text = text_of(state.said[-1])
            return self.reply("question", state, self._open_question(state) if text == REDACTED else text)
        return None

    def first_question(self, state: State) -> InterviewerReply:
        """What `go_on` would begin with. This stores nothing."""
        text, progress, _ = self._unaided.next_question([], state.progress)
        return self.reply("question", replace(state, progress=progress), text or "")

    def caught_up(self) -> State:
        """The state, in which a request that was heard late now awaits its confirmation."""
        state = self.record.read()
        if state.progress.late:
            self.record.change(state, lambda now: _confirming(now, now.late, state.ended))
            return self.record.read()
        return state

    def go_on(self) -> InterviewerReply:
        """Say whatever is due. This may wait for the model, for as long as its patience lasts."""
        lead, state = "", self.caught_up()
        while not (reply := self.standing(state)):
            lead, state = self._take_turn(state), self.caught_up()
            if state.head is None:
                raise erased(self.record.id)
        return led(lead, reply) if reply.over else reply

    def take(self, state: State, text: str) -> None:
        """Store a reply to the open question. Even a request is stored, as it may be an answer after all."""
        deletes = plainly_deletes(text, self.guide.language)
        while state.head and not state.ended:
            progress, at = state.progress, len(state.said)
            if deletes:
                progress = replace(progress, asides=(*progress.asides, at), confirming="delete")
            if self.record.advance(state, progress, [message("assistant", text)]):
                return
            state = self.record.read()

    def overhear(self) -> None:
        """Have the last reply heard although nothing more will be asked, since it may ask for deletion."""
        state = self.record.read()
        if state.said and len(state.said) - 1 not in state.progress.asides:
            self._listener.hear(state, None, waiting=False)
            self._listener.note(state, Heard(intent_of(text_of(state.said[-1]), self.guide.language)))

    def hear_afterwards(self, state: State, text: str) -> None:
        """A message after the end is not stored, but it may ask for deletion."""
        longer = replace(state, said=[*state.said, {"role": "assistant", "content": text}])
        if heard := self._listener.hear(longer, None):
            self._listener.note(longer, heard)

    def hear_consent(self, state: State, text: str) -> InterviewerReply | None:
        """None once they have agreed. Until then, the whole invitation stays before them."""
        agreed, intent = agreement(text, self.guide.language), intent_of(text, self.guide.language)
        if agreed:
            self.agree(state, text)
            return None
        if agreed is False or intent in ("stop", "delete"):
            return self.decline(state)
        lead = defined(text, "", self.guide) or self._says(
            "ask_researcher" if intent == "enquire" else "needs_yes"
        )
        return led(lead, self.reply("consent", state, self._invitation()))

    def agree(self, state: State, text: str) -> None:
        exchange = [message("user", self._invitation()), message("assistant", text)]
        self.record.advance(state, replace(state.progress, consent=len(state.said) + 1), exchange)

    def decline(self, state: State) -> InterviewerReply:
        self.record.decline()
        return self.reply("declined", state)

    def hear_choice(self, state: State, text: str) -> Choice | None:
        """What they chose at a confirmation. Short of a choice, they may still change what is offered."""
        language, offered = self.guide.language, state.progress.confirming or "stop"
        if choice := choice_in(text, offered, language):
            return choice
        if intent_of(text, language) == "delete":
            self.offer(state, "delete")
        elif offered == "delete" and agreement(text, language) is False:
            self.record.change(state, lambda now: replace(now, confirming=None if state.ended else "stop"))
        return None

    def offer(self, state: State, request: Request) -> None:
        """Ask for a confirmation."""
        self.record.change(state, lambda now: _confirming(now, request, state.ended))

    def resume(self, state: State) -> None:
        self.record.change(state, lambda now: replace(now, confirming=None))

    def end(self, state: State) -> None:
        """End the interview and keep its answers."""
        stopped = state.progress.stopped or not state.ended
        self.record.change(state, lambda now: replace(now, confirming=None, stopped=stopped), end=True)

    def erase(self, state: State) -> InterviewerReply:
        self.model.forget()
        self.record.erase()
        return self.reply("withdrawn", replace(state, progress=Progress()))

    def reply(self, status: Status, state: State, text: str = "") -> InterviewerReply:
        covered, total = state.progress.covered(self.guide), len(self.guide.questions)
        return InterviewerReply(text or self._says(status), status, covered, total)

    def _take_turn(self, state: State) -> str:
        """Answer the last message, unless something else happens first. Returns what was told them."""
        said, progress = state.said, state.progress
        deadline = time.monotonic() + (0 if progress.slow else self.model.patience)
        last = text_of(said[-1]) if said and progress.asked else ""
        if last and len(said) - 1 in progress.asides:  # they chose to go on after all
            self._say(state, self._again(state, "", progress))
            return ""
        heard: Heard | None = Heard("skip" if last else "answer")
        if last not in ("", SKIPPED):
            hints = self._unaided.hints(said, self._unaided.answered(said, progress))
            heard = self._listener.hear(state, hints)
        questioner = Questioner(self.guide, self.model.until(deadline if heard else 0))
        heard = heard or Heard()
        intent, lead = (
            heard.intent or intent_of(last, self.guide.language),
            informed(heard.information, self.guide),
        )
        if intent == "stop" or intent == "delete":
            self._listener.note(state, replace(heard, intent=intent))
        else:
            self._say(state, self._next(state, intent, heard, questioner))
        if last == SKIPPED and not progress.slow and time.monotonic() >= deadline:
            self._listener.give_up(state)
        return lead

    def _next(self, state: State, intent: Intent, heard: Heard, questioner: Questioner) -> Next:
        said, progress = state.said, state.progress
        if intent == "answer":
            progress = questioner.answered(said, progress, heard.yes)
        else:
            progress = replace(progress, asides=(*progress.asides, len(said) - 1))
        if intent == "skip" and not progress.probes:
            progress = replace(progress, passed=(*progress.passed, progress.asked[-1]))
        if intent == "repeat":
            return self._again(state, "", progress)
        if intent == "enquire":
            return self._again(state, answer_enquiry(text_of(said[-1]), heard, self.guide), progress)
        if intent == "explain":
            lead = explain(text_of(said[-1]), self._open_question(state), heard, self.guide)
            return self._again(state, lead, progress)
        lead = informed(heard.information, self.guide)
        return questioner.next_question(said, progress, lead and f"{lead}\n\n", heard.probe)

    def _again(self, state: State, lead: str, progress: Progress) -> Next:
        return Next(f"{lead}\n\n{self._open_question(state)}".strip(), progress, worded=bool(progress.probes))

    def _say(self, state: State, step: Next) -> None:
        drafts = [] if step.text is None else [message("user", step.text, worded=step.worded)]
        self.record.advance(state, step.progress, drafts, end=not drafts)

    def _open_question(self, state: State) -> str:
        asked = [at for at, each in enumerate(state.said) if each["role"] == "user"]
        at, start = state.progress.open or (asked[-1], 0)
        text, current = text_of(state.said[at]), self._unaided.current(state.progress)
        return current.text if REDACTED in text and current else text[start:] or text

    def _invitation(self) -> str:
        return "\n\n".join(filter(None, (self.guide.opening, *self.guide.information, self.guide.consent)))


def led(lead: str, reply: InterviewerReply) -> InterviewerReply:
    return replace(reply, text=f"{lead}\n\n{reply.text}".strip())


def _confirming(progress: Progress, request: Request | None, ended: bool) -> Progress:
    """A wish to stop never replaces one to delete."""
    wishes = (request, progress.late, progress.confirming)
    if "delete" in wishes:
        return replace(progress, confirming="delete", late=None)
    return replace(progress, confirming="stop" if "stop" in wishes and not ended else None, late=None)
