"""One request on a link: what its page shows, and what its form and buttons do. No HTTP, and no model."""

import time
from collections import deque
from dataclasses import dataclass, field

from ..conversations.entries import SKIPPED
from ..interviews.intents import agreement, intent_of
from ..interviews.interview import Interview, InterviewerReply
from ..interviews.progress import text_of
from ..interviews.record import State

LONGEST_MESSAGE = 10_000  # characters
MESSAGES_A_MINUTE = 20


@dataclass(frozen=True)
class View:
    """What a page shows. Without a `reply`, the interviewer has yet to answer the last message."""

    history: list[tuple[str, str]] = field(repr=False)  # each message's role and text
    reply: InterviewerReply | None
    length: int  # of the transcript, the open question included
    ended: bool = False

    @property
    def status(self) -> str:
        return self.reply.status if self.reply else "waiting"

    @property
    def step(self) -> str:
        """Names the state that the page's form answers, so that a form counts only once."""
        return f"{self.length}-{self.status}"


class NotSentError(Exception):
    """A message that was refused, with the phrase that tells its sender why, and the HTTP status."""

    def __init__(self, phrase: str, status: int) -> None:
        self.phrase, self.status = phrase, status


class Rate:
    def __init__(self) -> None:
        self._sent: deque[float] = deque(maxlen=MESSAGES_A_MINUTE)

    def admit(self) -> None:
        now = time.monotonic()
        if len(self._sent) == MESSAGES_A_MINUTE and now - self._sent[0] < 60:
            raise NotSentError("too_fast", 429)
        self._sent.append(now)


@dataclass(frozen=True)
class Visit:
    interview: Interview
    declined: bool
    rate: Rate

    def view(self) -> View:
        """Looking stores nothing, since a messenger looks too, for its preview."""
        return self._view(self.interview.caught_up())

    def status(self) -> str:
        """As their page last showed it."""
        return self._view(self.interview.record.read()).status

    def act(self, action: str, text: str, step: str) -> View | None:
        """Returns a view only if it holds a reply that is not stored, as one before consent."""
        interview, state = self.interview, self.interview.record.read()
        before, language = self._view(state), self.interview.guide.language
        current = step == before.step
        refuses = step.endswith("consent") and (action == "no" or agreement(text, language) is False)
        # Leaving is never refused: not for its rate, nor from a page that is out of date.
        if action in ("withdraw", "delete") or (refuses and action != "yes"):
            self._leave(state, confirmed=action == "delete" and "confirm" in step)
        elif action == "stop":
            self._stop(before, text, step)
        elif action == "end" and state.said:
            interview.end(state)
        elif not current:
            self._out_of_date(state, before, action, text, step)
        elif action == "again" and self.declined:
            interview.record.reconsider()
        elif action == "continue" and state.progress.confirming:
            interview.resume(state)
        elif action == "yes" and before.status == "consent":
            interview.agree(state, language.says("yes_button"))
        elif before.status == "consent":
            reply = interview.hear_consent(state, self._admitted(text))
            return View([], reply, 0) if reply and not reply.over else None
        elif before.status == "question":
            text = self._admitted(SKIPPED if action == "skip" else text)
            interview.take(self._begun(), text)
        return None

    def _view(self, state: State) -> View:
        history = [(each["role"], text_of(each)) for each in state.said]
        if self.declined and not history:
            return View([], self.interview.reply("declined", state), 0)
        reply = self.interview.standing(state)
        if reply is None and not history:
            return View([], self.interview.first_question(state), 1)
        asking = reply and reply.status == "question"
        return View(history[:-1] if asking else history, reply, len(history), state.ended)

    def _leave(self, state: State, *, confirmed: bool) -> None:
        if not state.said:
            self.interview.decline(state)
        elif confirmed:
            self.interview.erase(state)
        else:
            self.interview.offer(state, "delete")

    def _stop(self, before: View, text: str, step: str) -> None:
        """What they had typed is one of the answers that they may keep."""
        if before.status in ("consent", "declined"):
            return self._leave(self.interview.record.read(), confirmed=False)
        state = self._begun()
        try:
            if text and step == before.step and before.status == "question":
                self.interview.take(state, self._admitted(text))
                self.interview.overhear()
            elif text and not _is_stored(state, text, step):
                raise NotSentError("moved_on", 409)
        finally:
            self.interview.offer(state, "stop")

    def _out_of_date(self, state: State, before: View, action: str, text: str, step: str) -> None:
        """A form that comes a second time has had its effect. Any other gets a notice."""
        if action == "send" and state.said and intent_of(text, self.interview.guide.language) == "delete":
            return self.interview.offer(state, "delete")
        done = {
            "yes": bool(state.said),
            "again": not self.declined,
            "continue": not state.progress.confirming,
            "skip": _is_stored(state, SKIPPED, step),
        }
        if not done.get(action, _is_stored(state, text, step)):
            raise NotSentError("moved_on", 409)
        return None

    def _begun(self) -> State:
        """Without a consent question, the first question is stored only once someone responds to it."""
        if not (state := self.interview.record.read()).said:
            self.interview.go_on()
        return state if state.said else self.interview.record.read()

    def _admitted(self, text: str) -> str:
        if not text or len(text) > LONGEST_MESSAGE:
            raise NotSentError("too_long", 413) if text else NotSentError("empty", 400)
        self.rate.admit()
        return text


def _is_stored(state: State, text: str, step: str) -> bool:
    length, _, status = step.partition("-")
    at = int(length) + (status == "consent") if length.isdecimal() and len(length) < 9 else len(state.said)
    return at < len(state.said) and text_of(state.said[at]) == text
