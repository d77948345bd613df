"""An interviewer that listens to one person. Rules decide consent, stopping and deleting; a model never does.

Before consent nothing is stored. After it, each reply is stored before a model is called, and all state is in
the conversation's metadata, so that any process can carry on.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ..conversations.conversation import Conversation
from ..conversations.entries import SKIPPED
from ..errors import InputError, StoreError
from ..runtime.flow import Model
from ..store.records import REDACTED
from .assistance import Assistance
from .explaining import answer_enquiry, defined, explain
from .guide import Guide
from .intents import Intent, enquiry_in, intent_of
from .progress import Coverage, Progress, Said, text_of
from .questioning import Questioner
from .yes_no import agreement, choice_in

Status = Literal[
    "consent", "question", "confirm_stop", "confirm_delete", "finished", "stopped", "declined", "withdrawn"
]

_WORDING: dict[Status, str] = {
    "confirm_stop": "Of course. Say “stop” to end here and keep your answers, “delete” to end and delete "
    "them, or “continue” to go on, now or later.",
    "confirm_delete": "I have stopped asking. Shall I delete everything that you have said? This cannot be "
    "undone. Say “yes” to delete it, “stop” to end and keep it, or “continue” to go on.",
    "finished": "That was the last question. Thank you.",
    "stopped": "The interview has ended, and your answers so far are kept. Thank you for your time.",
    "declined": "That is fine. There will be no interview, and nothing that you wrote was kept.",
    "withdrawn": "You have withdrawn. Everything that you said has been deleted.",
}
_DELETE_AFTERWARDS = "Shall I delete everything that you have said? This cannot be undone. Say “yes” or “no”."
_NEEDS_YES = "I can begin only after a plain yes. Please answer yes or no."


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


class Interviewer:
    """Interviews one person from a guide. Show them `start()`, then pass each message to `respond`.

    Args:
        guide: From `read_guide`.
        conversation: Where the interview is kept, with the interviewer as `user`.
        model: Words probes and explanations. Without one, or while it fails, the guide alone is followed.
        budget: The most prompt tokens in a request to the model.
        metadata: Stored with the first message, so that not even a name is kept before consent.
        on_failure: Told of the model's failures, which are otherwise logged.
    """

    def __init__(
        self,
        guide: Guide,
        conversation: Conversation,
        *,
        model: Model | None = None,
        budget: int = 8000,
        metadata: Mapping[str, Any] | None = None,
        on_failure: Callable[[Exception], object] | None = None,
    ) -> None:
        if not isinstance(guide, Guide) or not isinstance(conversation, Conversation):
            raise InputError("Give a guide from read_guide() and a conversation from Memory.conversation().")
        if model is not None and not callable(model):
            raise InputError("model must be a function from chat messages to text, such as a ChatClient.")
        self._guide, self._conversation = guide, conversation
        self._metadata = {"simulated": False, **(metadata or {})}
        self._model = Assistance(model, budget, on_failure)
        self._questioner = Questioner(guide, self._model)
        self._withdrawn = False

    def start(self) -> InterviewerReply:
        """The first question or, in an interview that has begun, the one that awaits an answer."""
        said, progress = self._state()
        if standing := self._standing(progress):
            return standing
        if said and said[-1]["role"] == "user" and progress.asked:
            return self._reply("question", progress, text_of(said[-1]))
        return self._go_on(said, progress)

    def respond(self, text: str) -> InterviewerReply:
        """Hear one message from the participant."""
        if not isinstance(text, str) or not text.strip():
            raise InputError("A participant's message must be a string that is not empty.")
        said, progress = self._state()
        intent = _intent(text)
        if progress.confirming:
            return self._confirm(text, intent, progress)
        if self._awaits_consent(progress):
            return self._hear_consent(text, intent, said, progress)
        if self._withdrawn or self._conversation.ended or not progress.asked:
            return self.withdraw(confirm=True) if intent == "delete" else self.start()
        if intent != "answer":
            progress = replace(progress, asides=(*progress.asides, len(said)))
        if intent == "stop" or intent == "delete":
            progress = replace(progress, confirming=intent)
        if intent == "skip" and not progress.probes:
            progress = replace(progress, passed=(*progress.passed, progress.asked[-1]))
        # Even a request is stored, since it may have been an answer after all.
        self._store(said, progress, {"role": "assistant", "content": text})
        return self.start()

    def skip(self) -> InterviewerReply:
        """Leave the open question unanswered."""
        reply = self.start()
        return self.respond(SKIPPED) if reply.status == "question" else reply

    def stop(self, *, confirm: bool = False) -> InterviewerReply:
        """End the interview and keep its answers. With `confirm`, ask the participant first."""
        _, progress = self._state()
        if self._withdrawn or (self._conversation.ended and not progress.confirming):
            return self.start()
        if not progress.asked:
            return self._reply("declined", progress)
        if self._conversation.ended:
            return self._update(progress, confirming=None)
        if confirm:
            return self._update(progress, confirming="stop")
        self._conversation.update_metadata(
            {"progress": replace(progress, confirming=None, stopped=True).as_json()}
        )
        self._conversation.end()
        return self.start()

    def withdraw(self, *, confirm: bool = False) -> InterviewerReply:
        """Erase the interview for good. With `confirm`, ask the participant first."""
        said, progress = self._state()
        if not said and not self._withdrawn:
            return self._reply("declined", progress)
        if confirm and not self._withdrawn:
            return self._update(progress, confirming="delete")
        self._model.forget()
        self._conversation.erase(withdrawn=True)
        self._withdrawn = True
        return self.start()

    def coverage(self) -> list[Coverage]:
        """What became of each question of the guide."""
        said, progress = self._state()
        return progress.coverage(self._guide, said)

    def _state(self) -> tuple[Said, Progress]:
        return self._conversation.transcript, Progress.of(self._conversation.metadata.get("progress"))

    def _awaits_consent(self, progress: Progress) -> bool:
        begun = progress.consent is not None or progress.asked or self._withdrawn or self._conversation.ended
        return bool(self._guide.consent) and not begun

    def _standing(self, progress: Progress) -> InterviewerReply | None:
        """What to say while no question of the guide may be asked."""
        ended = self._conversation.ended
        if self._withdrawn:
            return self._reply("withdrawn", progress)
        if progress.confirming == "delete":
            return self._reply("confirm_delete", progress, _DELETE_AFTERWARDS if ended else "")
        if ended:
            closing = "" if progress.stopped else self._guide.closing
            return self._reply("stopped" if progress.stopped else "finished", progress, closing)
        if progress.confirming:
            return self._reply("confirm_stop", progress)
        return (
            self._reply("consent", progress, self._invitation()) if self._awaits_consent(progress) else None
        )

    def _invitation(self) -> str:
        guide = self._guide
        return "\n\n".join(filter(None, (guide.opening, *guide.information, guide.consent)))

    def _hear_consent(self, text: str, intent: Intent, said: Said, progress: Progress) -> InterviewerReply:
        agreed = agreement(text)
        if agreed:
            exchange = {"role": "user", "content": self._invitation()}, {"role": "assistant", "content": text}
            self._store(said, replace(progress, consent=len(said) + 1), *exchange)
            return self.start()
        if agreed is False or intent in ("stop", "delete"):
            return self._reply("declined", progress)
        lead = self._information(text, progress) or defined(text, "", self._guide) or _NEEDS_YES
        return self._reply("consent", progress, f"{lead}\n\n{self._guide.consent}")

    def _confirm(self, text: str, intent: Intent, progress: Progress) -> InterviewerReply:
        choice = choice_in(text, progress.confirming or "stop")
        if choice == "delete":
            return self.withdraw()
        if choice == "stop":
            return self.stop()
        refused = progress.confirming == "delete" and intent != "delete" and agreement(text) is False
        if choice == "continue" or refused:
            return self._update(progress, confirming="stop" if refused and choice is None else None)
        reply = self.withdraw(confirm=True) if intent == "delete" else self.start()
        return replace(reply, text=f"{self._information(text, progress)}\n\n{reply.text}".strip())

    def _go_on(self, said: Said, progress: Progress) -> InterviewerReply:
        """Answer the last message, which is stored already."""
        self._model.try_again()
        last = text_of(said[-1]) if said and progress.asked else ""
        intent = _intent(last) if len(said) - 1 in progress.asides else "answer"
        lead = self._information(last, progress)
        if intent in ("answer", "skip"):
            text, progress = self._questioner.next_question(said, progress, f"{lead}\n\n" if lead else "")
        else:
            question = self._open_question(said, progress)
            term = defined(last, question if intent == "explain" else "", self._guide)
            if intent == "explain" or (intent == "enquire" and term):
                lead = term or explain(last, question, self._questioner.ask)
            text = f"{lead}\n\n{question}".strip()
        if said and not self._conversation.transcript:
            raise StoreError(f"{self._conversation.id!r} was erased meanwhile, so nothing was stored.")
        if text is None:
            self._conversation.update_metadata({"progress": progress.as_json()})
            self._conversation.end()
            reply = self.start()
            return replace(reply, text=f"{lead}\n\n{reply.text}".strip())
        self._store(said, progress, {"role": "user", "content": text})
        return self._reply("question", progress, text)

    def _open_question(self, said: Said, progress: Progress) -> str:
        asked = [at for at, each in enumerate(said) if each["role"] == "user"]
        at, start = progress.open or (asked[-1], 0)
        if (text := text_of(said[at])) != REDACTED:
            return text[start:]
        wordings = {each.key: each.text for each in self._guide.questions}
        return wordings.get(progress.asked[-1], text)

    def _information(self, text: str, progress: Progress) -> str:
        enquiry = enquiry_in(text) if _intent(text) in ("answer", "enquire") else None
        left = len(self._guide.questions) - progress.covered(self._guide)
        return answer_enquiry(enquiry, self._guide, left) if enquiry else ""

    def _store(self, said: Said, progress: Progress, *messages: dict[str, str]) -> None:
        """The key counts messages, so that a second run of the same interview cannot ask or answer twice."""
        key = f"{'question' if messages[0]['role'] == 'user' else 'answer'} {len(said)}"
        self._conversation.extend(messages, key, metadata={**self._metadata, "progress": progress.as_json()})

    def _update(self, progress: Progress, confirming: Literal["stop", "delete"] | None) -> InterviewerReply:
        confirming = None if confirming == "stop" and self._conversation.ended else confirming
        self._conversation.update_metadata({"progress": replace(progress, confirming=confirming).as_json()})
        return self.start()

    def _reply(self, status: Status, progress: Progress, text: str = "") -> InterviewerReply:
        total = len(self._guide.questions)
        return InterviewerReply(text or _WORDING[status], status, progress.covered(self._guide), total)


def _intent(text: str) -> Intent:
    return "skip" if text == SKIPPED else intent_of(text)
