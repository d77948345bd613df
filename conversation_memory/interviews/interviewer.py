"""An interviewer for one person who types, as in a terminal or a chat bot."""

from collections.abc import Callable, Mapping
from typing import Any

from ..conversations.conversation import Conversation
from ..conversations.entries import SKIPPED
from ..errors import InputError
from ..runtime.flow import Model
from ..runtime.models import require_model
from .assistance import PATIENCE, Assistance
from .guide import Guide
from .intents import intent_of
from .interview import Interview, InterviewerReply
from .progress import Coverage
from .record import Record, State

_LONGEST_PATIENCE = 3600


class Interviewer:
    """Interviews one person from a guide. Show them `start()`, then pass each message to `respond`.

    Args:
        guide: From `read_guide`.
        conversation: Where the interview is kept, with the interviewer as `user`.
        model: Hears what each reply wants, and words probes. Without one, or while it fails, the guide and
            its language's phrases serve. It is called in another thread.
        budget: The most prompt tokens in a request to the model.
        metadata: Stored with the first message, so that not even a name is kept before consent.
        on_failure: Told of the model's failures, which are otherwise logged.
        patience: The most seconds that a person waits for the model.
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
        patience: float = PATIENCE,
    ) -> None:
        if not isinstance(guide, Guide) or not isinstance(conversation, Conversation):
            raise InputError("Give a guide from read_guide() and a conversation from Memory.conversation().")
        require_model(model)
        if not isinstance(patience, int | float) or not 0 < patience <= _LONGEST_PATIENCE:
            raise InputError(f"patience must be a number of seconds, above 0 and up to {_LONGEST_PATIENCE}.")
        self._guide, self._record = guide, Record(conversation, {"simulated": False, **(metadata or {})})
        self._interview = Interview(guide, self._record, Assistance(model, budget, patience, on_failure))
        self._farewell: InterviewerReply | None = None  # after a withdrawal, which leaves no conversation

    def start(self) -> InterviewerReply:
        """The first question or, in an interview that has begun, the one that awaits an answer."""
        return self._farewell or self._interview.go_on()

    def respond(self, text: str) -> InterviewerReply:
        """Hear one message from the participant."""
        if not isinstance(text, str) or not text.strip():
            raise InputError("A participant's message must be a string that is not empty.")
        if self._farewell:
            return self._farewell
        interview, state = self._interview, self._record.read()
        standing = interview.standing(state)
        if state.progress.confirming:
            return self._confirm(state, text)
        if standing and standing.status == "consent":
            return interview.hear_consent(state, text) or self.start()
        if state.progress.asked and not state.ended:
            interview.take(state, text)
        elif intent_of(text, self._guide.language) == "delete":
            return self.withdraw(confirm=True)
        elif state.ended:
            interview.hear_afterwards(state, text)
        return self.start()

    def skip(self) -> InterviewerReply:
        """Leave the open question unanswered."""
        reply = self.start()
        return self.respond(SKIPPED) if reply.status == "question" else reply

    def stop(self, *, confirm: bool = False) -> InterviewerReply:
        """End the interview and keep its answers. With `confirm`, ask the participant first."""
        state = self._record.read()
        if not state.said:
            return self._farewell or self._interview.decline(state)
        if confirm and not state.ended:
            self._interview.offer(state, "stop")
        else:
            self._interview.end(state)
        return self.start()

    def withdraw(self, *, confirm: bool = False) -> InterviewerReply:
        """Erase the interview for good. With `confirm`, ask the participant first."""
        state = self._record.read()
        if not state.said:
            return self._farewell or self._interview.decline(state)
        if confirm:
            self._interview.offer(state, "delete")
        else:
            self._farewell = self._interview.erase(state)
        return self.start()

    def coverage(self) -> list[Coverage]:
        """What became of each question of the guide."""
        state = self._record.read()
        return state.progress.coverage(self._guide, state.said)

    def _confirm(self, state: State, text: str) -> InterviewerReply:
        choice = self._interview.hear_choice(state, text)
        if choice == "continue":
            self._interview.resume(state)
        return self.withdraw() if choice == "delete" else self.stop() if choice == "stop" else self.start()
