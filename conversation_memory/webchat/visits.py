"""One link's interview: what its page shows, and what its form and buttons do. No HTTP."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from ..conversations.conversation import Conversation
from ..interviews.interviewer import Interviewer, InterviewerReply
from ..interviews.progress import text_of

LONGEST_MESSAGE = 10_000  # characters
MESSAGES_A_MINUTE = 20

_TOO_LONG = f"That was not sent: a message may have {LONGEST_MESSAGE:,} characters. Please shorten it."
_TOO_FAST = f"That was not sent: the limit is {MESSAGES_A_MINUTE} messages a minute. Please wait a moment."
_STALE = "The interview had moved on, so that was not sent. It is still in the box if you want to send it."
_EMPTY = "Please write something first."


@dataclass(frozen=True)
class View:
    """What a page shows. `step` names the state that its form answers, so that a form counts only once."""

    history: list[tuple[str, str]] = field(repr=False)  # each message's role and text
    reply: InterviewerReply
    step: str


class NotSentError(Exception):
    """A message that was refused, with the reason for its sender and the HTTP status."""

    def __init__(self, reason: str, status: int) -> None:
        super().__init__(reason)
        self.status = status


class Visit:
    """One participant's requests, which must come one at a time. `on_change` hears of each new status."""

    def __init__(
        self, interviewer: Interviewer, conversation: Conversation, on_change: Callable[[str], None]
    ) -> None:
        self._interviewer, self._conversation, self._on_change = interviewer, conversation, on_change
        self._sent: deque[float] = deque(maxlen=MESSAGES_A_MINUTE)
        self._last: tuple[str, str, str] | None = None
        # A reply that the store does not hold, such as one before consent, and the step that it belongs to.
        self._unstored: tuple[str, InterviewerReply] | None = None

    def act(self, action: str, text: str, step: str) -> None:
        before, interviewer = self.view(), self._interviewer
        # Leaving is never refused: not for its rate, nor from a page that is out of date.
        if action == "stop":
            reply = interviewer.stop(confirm=True)
        elif action == "withdraw":
            reply = interviewer.withdraw(confirm=True)
        elif step != before.step:
            if text.strip() and self._last != (action, text, step):
                raise NotSentError(_STALE, 409)
            return
        elif action in ("yes", "no") and before.reply.status == "consent":
            reply = interviewer.respond(action.capitalize())
        elif action in ("delete", "end", "continue") and before.reply.status.startswith("confirm"):
            reply = interviewer.respond("stop" if action == "end" else action)
        elif action == "skip":
            self._admit()
            reply = interviewer.skip()
        else:
            if not text.strip() or len(text) > LONGEST_MESSAGE:
                raise NotSentError(_TOO_LONG, 413) if text.strip() else NotSentError(_EMPTY, 400)
            self._admit()
            reply = interviewer.respond(text.strip())
        self._last, self._unstored = (action, text, step), None
        self._unstored = self.view().step, reply
        if reply.status != before.reply.status:
            self._on_change(reply.status)

    def forget_refusal(self) -> None:
        """Someone who declined may change their mind."""
        self._unstored = self._last = None

    def view(self) -> View:
        reply = self._interviewer.start()
        history = [(each["role"], text_of(each)) for each in self._conversation.transcript]
        step = f"{len(history)}-{reply.status}"
        if self._unstored and self._unstored[0] == step:
            reply = self._unstored[1]
        return View(history[:-1] if history[-1:] == [("user", reply.text)] else history, reply, step)

    def _admit(self) -> None:
        now = time.monotonic()
        if len(self._sent) == MESSAGES_A_MINUTE and now - self._sent[0] < 60:
            raise NotSentError(_TOO_FAST, 429)
        self._sent.append(now)
