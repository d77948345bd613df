"""Has every worker forget what one was asked to, since any of them may have served the conversation.

Each listens on a local socket, and leaves its address in the workers' private folder. No text is written.
"""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import ProcessError
from multiprocessing.connection import Client, Listener
from pathlib import Path
from typing import Any

from .metrics import SHARED_DIRECTORY
from .refusals import Refusal

log = logging.getLogger("conversation_memory.proxy")

_PATIENCE = 30.0


class Siblings:
    """The other workers of this proxy, if it has any. Its methods block."""

    def __init__(self, secret: bytes, forget: Callable[[str, list[Any]], None]) -> None:
        self._secret, self._forget = secret, forget
        folder = os.environ.get(SHARED_DIRECTORY)
        self._own = Path(folder, f"{os.getpid()}.worker") if folder else None

    @contextmanager
    def listening(self) -> Iterator[None]:
        if self._own is None:
            yield
            return
        with Listener(backlog=128, authkey=self._secret) as listener:
            threading.Thread(target=self._listen, args=(listener,), daemon=True).start()
            draft = self._own.with_suffix(".draft")
            draft.write_text(str(listener.address))
            draft.replace(self._own)
            try:
                yield
            finally:
                self._own.unlink(missing_ok=True)

    def tell(self, scope: str, messages: list[Any]) -> None:
        """Returns once all have forgotten."""
        others = set(self._own.parent.glob("*.worker")) - {self._own} if self._own else ()
        failures = [path for path in others if not self._told(path, scope, messages)]
        if failures:
            raise Refusal(503, "not_forgotten", "A worker did not confirm that it has forgotten. Try again.")

    def _told(self, worker: Path, scope: str, messages: list[Any]) -> bool:
        try:
            with Client(worker.read_text(), authkey=self._secret) as connection:
                connection.send((scope, messages))
                return connection.poll(_PATIENCE) and connection.recv() is True
        except (FileNotFoundError, ConnectionRefusedError):  # it has died, and its caches with it
            worker.unlink(missing_ok=True)
            return True
        except (OSError, EOFError, ProcessError):
            return False

    def _listen(self, listener: Listener) -> None:
        while True:
            # A sibling that is not answered reports that to its caller.
            with suppress(ConnectionError, EOFError, ProcessError):
                try:
                    connection = listener.accept()
                except ConnectionError:
                    continue
                except OSError:
                    return  # closed
                with connection:
                    connection.send(self._forgot(*connection.recv()))

    def _forgot(self, scope: str, messages: list[Any]) -> bool:
        try:
            self._forget(scope, messages)
        except Exception as error:
            log.error("Forgetting for another worker failed with %s.", type(error).__name__)
            return False
        return True
