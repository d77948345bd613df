"""The model as a person's interviewer uses it: an aid that may be missing or down."""

import logging
from collections.abc import Callable
from typing import Any

from ..conversations.calls import whole
from ..errors import BudgetError, InputError
from ..memory import Memory
from ..runtime.flow import Model
from ..runtime.models import chat_client_of

log = logging.getLogger("conversation_memory")


class Assistance:
    """A model with memory that replies "" instead of failing, and then rests until `try_again`."""

    def __init__(
        self, model: Model | None, budget: int, on_failure: Callable[[Exception], object] | None
    ) -> None:
        self._model, self._budget, self._on_failure = model, budget, on_failure
        self._failed = False
        self.forget()

    def __call__(self, messages: list[dict[str, Any]], **options: str) -> str:
        if self._wrapped is None or self._failed:
            return ""
        try:
            return self._wrapped(messages, **options)
        except (BudgetError, InputError):  # the caller's to handle or to mend
            raise
        except Exception as error:  # any SDK's own; a person is waiting
            self._failed = True
            if self._on_failure:
                self._on_failure(error)
            else:
                log.warning(
                    "The interviewer's model failed (%s), so the guide takes over.", type(error).__name__
                )
            return ""

    def try_again(self) -> None:
        self._failed = False

    def forget(self) -> None:
        """Drop all that was derived from the interview."""
        # This view of a transcript is not stored, so a model would condense it anew at each resume.
        memory, model = Memory(budget=self._budget, condenser="rules"), self._model
        self._wrapped: Callable[..., str] | None = None
        if model is not None:
            self._wrapped = memory.wrap(chat_client_of(model) or (lambda messages: whole(model, messages)))
