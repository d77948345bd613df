"""Puts an inquiry to a model, part by part: within the budget, a few at once, and again if a part was cut."""

import logging
import threading
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Generic

from ..core.analysis import Count
from ..core.inquiry import Inquiry, Prompt, R, Unit
from ..core.pointing import Answer, T, UnusableReplyError
from ..core.report import Reading
from ..errors import BudgetError, ConversationMemoryError, InputError
from ..formats.replies import cached_tokens, prompt_tokens
from ..llm.overflow import overflow_of
from .flow import Ask, Call, Flow, Model, Together, Wait

log = logging.getLogger("conversation_memory")

_LARGEST_PART = 16_000  # tokens; in a longer prompt a model overlooks more
_SMALLEST_PART = 60
_FAILURES_IN_A_ROW = 4  # after which the rest is not asked
_ROUNDS = 8
_SMALLEST_WINDOW = 1000  # a lower count is more likely the part of a prompt that was not cached
_WELL_BELOW = 0.9


class _TooLongError(ConversationMemoryError):
    def __init__(self) -> None:
        super().__init__("The model's server cut or refused the prompt as too long.")


@dataclass
class Outcome(Generic[T, R]):
    """What the parts that were read came to, and what became of the others."""

    results: list[R] = field(default_factory=list)
    unread: list[T] = field(default_factory=list)
    error: Exception | None = None
    spent: list[tuple[int, int]] = field(default_factory=list)  # each call's tokens, in and out

    def raise_if_down(self) -> None:
        """A model that never answered is an error. One whose answers were of no use is only a poor model."""
        if self.error and not self.results and not isinstance(self.error, UnusableReplyError):
            raise self.error


@dataclass
class _Tally:
    done: int = 0
    total: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


@dataclass(frozen=True)
class Pace:
    """How many parts are read at once, and who hears how far the reading has come."""

    at_once: int
    on_progress: Callable[[int, int], object] | None = None
    _tally: _Tally = field(default_factory=_Tally)

    def shared_by(self, readers: int) -> tuple[int, "Pace"]:
        """How many of them may run at once, and the pace of each, with one count of progress for all."""
        running = max(1, min(readers, self.at_once))
        return running, replace(self, at_once=self.at_once // running)

    def advance(self, done: int, added: int) -> Flow[None]:
        tally = self._tally
        with tally.lock:
            state = tally.done, tally.total = tally.done + done, tally.total + added
        if self.on_progress:
            try:
                yield Call(partial(self.on_progress, *state))
            except Exception as error:
                log.warning("on_progress raised %s, which was ignored.", type(error).__name__)


@dataclass
class Pointer:
    """A model at work on one question. What it learns of the server holds for all of that work."""

    model: Model
    count: Count
    budget: int
    pace: Pace
    _window: int | None = None  # the server's count of a prompt that it seemed to have cut
    _failures: int = 0  # in a row
    _last_failure: Exception | None = None

    def try_again(self) -> None:
        """Another kind of work may succeed where the last kind failed."""
        self._failures = 0

    def room(self, inquiry: Inquiry[Any, Any]) -> int:
        """The tokens of passages that one prompt may hold."""
        return min(_LARGEST_PART, self.budget - self._size(inquiry.prompt([])))

    def read(self, units: Sequence[Unit[T]], inquiry: Inquiry[T, R]) -> Flow[Outcome[T, R]]:
        """It raises only for a mistake of the caller's. A reply of no use gets one more try, in halves."""
        outcome, waiting, most, retried = Outcome[T, R](), list(units), _LARGEST_PART, False
        for _ in range(_ROUNDS):
            if (room := min(most, self.room(inquiry))) < _SMALLEST_PART and waiting:
                outcome.error = outcome.error or BudgetError(self.budget - room + _SMALLEST_PART, self.budget)
            if room < _SMALLEST_PART or not waiting:
                break
            parts = yield Wait(partial(inquiry.divide, waiting, room))
            yield from self.pace.advance(0, len(parts))
            errors = yield Together([self._part(part, inquiry, outcome) for part in parts], self.pace.at_once)
            again, halved = set[Unit[T]](), False
            for part, (result, error) in zip(parts, errors, strict=True):
                if error is None:
                    outcome.results.append(result)
                    continue
                unusable = isinstance(error, UnusableReplyError) and not retried
                if len(part) > 1 and (isinstance(error, _TooLongError) or unusable):
                    again.update(part)
                    size = sum(one.tokens for one in inquiry.arrange(part))
                    most, halved = (
                        min(most, max(size * 6 // 10, room // 4, _SMALLEST_PART)),
                        halved or unusable,
                    )
                else:
                    outcome.unread += [unit[-1] for unit in part]
                outcome.error = error
            waiting, retried = [unit for unit in waiting if unit in again], retried or halved
        outcome.unread += [unit[-1] for unit in waiting]
        outcome.error = outcome.error if outcome.unread else None
        return outcome

    def _part(
        self, part: Sequence[Unit[T]], inquiry: Inquiry[T, R], outcome: Outcome[T, R]
    ) -> Flow[tuple[R | None, Exception | None]]:
        result, failure = None, self._last_failure
        if self._failures < _FAILURES_IN_A_ROW:
            try:
                passages = inquiry.arrange(part)
                reply = yield from self._ask(inquiry.prompt(passages), outcome.spent)
                result, failure, self._failures = inquiry.take(Answer.of(reply, passages)), None, 0
            except InputError:
                raise
            except _TooLongError as error:
                failure = error
            except Exception as error:
                failure = self._last_failure = error
                self._failures += 1
        yield from self.pace.advance(1, 0)
        return result, failure

    def _ask(self, prompt: Prompt, spent: list[tuple[int, int]]) -> Flow[str]:
        if (size := self._size(prompt)) > self.budget:
            raise _TooLongError
        heard, reply = list[object](), ""
        try:
            reply = yield Ask(self.model, list(prompt), None, lambda _, usage: heard.append({"usage": usage}))
        except Exception as error:
            if overflow_of(error) is None:
                raise
            self.budget = min(self.budget, size * 6 // 10)
            raise _TooLongError from error
        finally:
            spent.append((size, self.count(reply)))
        if heard and (reported := prompt_tokens(heard[-1])) and self._was_cut(size, reported, heard[-1]):
            self._window = min(reported, self._window or reported)
            self.budget = min(self.budget, min(size, reported) * 7 // 10)
            raise _TooLongError
        return str(reply)

    def _was_cut(self, size: int, reported: int, usage: object) -> bool:
        """A server that cuts counts its whole window, whatever was sent. A false alarm costs only calls."""
        if reported < _SMALLEST_WINDOW:
            return False
        if self._window:
            return reported >= self._window * _WELL_BELOW
        is_round = -reported % 1024 < 4 or reported % 1000 == 0
        return is_round or reported + cached_tokens(usage) < size * _WELL_BELOW

    def _size(self, prompt: Prompt) -> int:
        return 3 + sum(self.count(message["content"]) + 4 for message in prompt)


def reading_of(outcomes: Sequence[Outcome[Any, Any]], left_out: Collection[int] = ()) -> Reading:
    """The account of one conversation's reading."""
    spent = [call for outcome in outcomes for call in outcome.spent]
    failed = {one.turn for outcome in outcomes for one in outcome.unread}
    error = next((outcome.error for outcome in outcomes if outcome.error), None)
    return Reading(
        len(spent),
        sum(tokens for tokens, _ in spent),
        sum(tokens for _, tokens in spent),
        tuple(sorted({*failed, *left_out})),
        bool(left_out),
        cause_of(error) if error else None,
    )


def cause_of(error: Exception) -> str:
    """Another library's error text may quote the prompt."""
    if isinstance(error, BudgetError):
        return "The budget leaves no room for passages beside the question."
    ours = isinstance(error, ConversationMemoryError | UnusableReplyError)
    return str(error) if ours else f"It raised {type(error).__name__}."


def shortfall(reading: Reading) -> str:
    """In words: which turns were not read, and why."""
    unread = set(reading.unread)
    firsts, lasts = ([turn for turn in reading.unread if turn + step not in unread] for step in (-1, 1))
    runs = [str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True)]
    turns = ", ".join(runs[:12]) + f" and others, {len(unread):,} in all" * (len(runs) > 12)
    limit = "There are too many parts at this budget, so the index chose among them." * reading.limited
    said = f"The model did not read turn{'s' * (len(unread) > 1)} {turns}."
    return " ".join(filter(None, (said, limit, reading.failure)))
