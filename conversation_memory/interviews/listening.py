"""Has the model hear a stored reply. A person waits for it only so long, and it may still speak up later."""

import logging
import time
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import partial

from ..errors import ConversationMemoryError
from ..store.transcripts import ErasedError
from .assistance import Assistance
from .guide import Guide
from .hearing import Heard, heard_in, system_prompt, task
from .progress import Progress
from .questioning import view_of
from .record import Record, State

log = logging.getLogger("conversation_memory")


class Listener:
    def __init__(self, guide: Guide, record: Record, model: Assistance) -> None:
        self._guide, self._record, self._model = guide, record, model

    def hear(self, state: State, hints: list[str] | None, *, waiting: bool = True) -> Heard | None:
        """What the model makes of the last message. None if there is none, or it failed or is not in time."""
        if not self._model.present:
            return None
        began, patience = time.monotonic(), self._model.patience
        reply = self._model.call(view_of(state.said, system_prompt(self._guide)), context=task(hints))
        waiting = waiting and not state.progress.slow
        if waiting and wait([reply], patience).done:
            return None if (text := reply.result()) is None else heard_in(text, self._guide)
        reply.add_done_callback(partial(self._arrived, state, began))
        if waiting:
            self.give_up(state)
        return None

    def give_up(self, state: State) -> None:
        """Wait no more, until the model has answered in time."""
        self._record.change(state, lambda progress: replace(progress, slow=True))
        self._model.report(TimeoutError(f"It gave no reply within {self._model.patience:g} seconds."))

    def note(self, state: State, heard: Heard) -> None:
        """Keep a request that was heard after the interview had gone on."""
        request = heard.intent

        def noted(progress: Progress) -> Progress:
            assert request == "stop" or request == "delete"
            late = "delete" if progress.late == "delete" else request
            asides = tuple(sorted({*progress.asides, len(state.said) - 1}))
            return replace(progress, late=None if late == progress.confirming else late, asides=asides)

        if request in ("stop", "delete"):
            self._record.change(state, noted)

    def _arrived(self, state: State, began: float, reply: Future[str | None]) -> None:
        try:
            if (text := reply.result()) is None:
                return
            if state.progress.slow and time.monotonic() - began < self._model.patience:
                self._record.change(state, lambda progress: replace(progress, slow=False))
            self.note(state, heard_in(text, self._guide))
        except ErasedError:
            pass
        except ConversationMemoryError as error:
            log.error("What the model heard in %r could not be kept: %s", self._record.id, error)
