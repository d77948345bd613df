"""The model as a person's interviewer uses it: an aid that may be missing, down or slow."""

import contextvars
import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from typing import Any, TypeVar

from ..conversations.calls import whole
from ..errors import BudgetError, InputError
from ..memory import Memory
from ..runtime.flow import Model, in_daemon
from ..runtime.models import chat_client_of
from ..runtime.request import check_budget

log = logging.getLogger("conversation_memory")

PATIENCE = 6.0  # seconds

T = TypeVar("T")
Messages = list[dict[str, Any]]


def in_background(work: Callable[[], T]) -> Future[T]:
    """In the caller's context, so that their tracing sees the interviewer's calls."""
    return in_daemon(partial(contextvars.copy_context().run, work))


class Assistance:
    """A model with memory, whose calls run in threads of their own so that nobody has to wait for one."""

    def __init__(
        self,
        model: Model | None,
        budget: int,
        patience: float = PATIENCE,
        on_failure: Callable[[Exception], object] | None = None,
    ) -> None:
        self.present, self.patience = model is not None, patience
        self._model, self._budget, self._on_failure = model, check_budget(budget), on_failure
        self._wrapped: Callable[..., str] | None = None

    def call(self, messages: Messages, **options: str) -> Future[str | None]:
        """Its result is None if the model failed."""
        wrapped = self._with_memory()

        def work() -> str | None:
            try:
                return wrapped(messages, **options) if wrapped else None
            except BudgetError:  # the answer alone is larger than the budget
                return ""
            except InputError:  # the caller's to mend
                raise
            except Exception as error:  # any SDK's own
                self.report(error)
                return None

        return in_background(work)

    def until(self, deadline: float) -> Callable[[Messages], str]:
        """A model that replies "" once that time has come, or once it has failed."""

        def ask(messages: Messages) -> str:
            nonlocal deadline
            if not self.present or (left := deadline - time.monotonic()) <= 0:
                return ""
            if wait([reply := self.call(messages)], left).done and (text := reply.result()) is not None:
                return text
            deadline = 0
            return ""

        return ask

    def report(self, error: Exception) -> None:
        if self._on_failure:
            self._on_failure(error)
        else:
            log.warning("The interviewer's model failed (%s), so the guide takes over.", type(error).__name__)

    def forget(self) -> None:
        """Drop all that was derived from the interview."""
        self._wrapped = None

    def _with_memory(self) -> Callable[..., str] | None:
        if self._wrapped is None and (model := self._model) is not None:
            # This view of a transcript is not stored, so a model would condense it anew at each resume.
            memory = Memory(budget=self._budget, condenser="rules")
            self._wrapped = memory.wrap(chat_client_of(model) or (lambda messages: whole(model, messages)))
        return self._wrapped
