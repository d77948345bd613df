"""Running interviews. Each message is stored as it is said, so a run may stop anywhere and resume."""

import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from ..conversations.conversation import Conversation
from ..errors import ConversationMemoryError, InputError
from .guide import Persona
from .progress import Progress
from .questioning import Questioner

T = TypeVar("T")
R = TypeVar("R")

_PERSONA = (
    "You are being interviewed for a research study. Stay in character, speak in the first person, and "
    "answer only the question that was asked, in a few sentences.\n\nYour character: {}"
)


def persona_prompt(persona: Persona) -> str:
    return _PERSONA.format(persona.description)


def enrolment(study: str, participant: str, *, simulated: bool) -> dict[str, Any]:
    """An interview's metadata. `speakers` names the two roles in exports."""
    speakers = {"user": "Interviewer", "assistant": participant}
    return {"study": study, "speakers": speakers, "simulated": simulated}


def require_same(id: str, stored: dict[str, Any], wanted: dict[str, Any]) -> None:
    """A model must never carry on a person's interview, nor one study another's."""
    if any(stored.get(name) != wanted[name] for name in ("study", "simulated")):
        raise InputError(f"The store already has a different conversation {id!r}. Choose another --study.")


def simulate(
    conversation: Conversation, questioner: Questioner, on_progress: Callable[[Progress], None]
) -> None:
    """Interview the conversation's own model to the guide's end. A persona has no consent to give.

    The keys count messages, so that a second run of the same interview cannot ask or answer twice.
    """
    while True:
        said, progress = conversation.transcript, Progress.of(conversation.metadata.get("progress"))
        if conversation.ended:
            return
        if said and said[-1]["role"] == "user":
            conversation.reply(key=f"answer {len(said)}")
            on_progress(progress)
            continue
        question, progress, _ = questioner.next_question(said, progress)
        changes = {"progress": progress.as_json()}
        if question is None:
            conversation.update_metadata(changes)
            conversation.end()
        else:
            conversation.append(
                {"role": "user", "content": question}, f"question {len(said)}", metadata=changes
            )


def several(
    work: Callable[[T], R], items: Sequence[T], at_once: int
) -> Iterator[tuple[T, R | ConversationMemoryError]]:
    """Each item with its result or its error, as they finish. One failure does not stop the rest.

    The threads are daemons, unlike a pool's, so that Ctrl-C need not wait for a slow model.
    """
    waiting, lock = list(reversed(items)), threading.Lock()
    finished: queue.SimpleQueue[tuple[T, Any]] = queue.SimpleQueue()

    def worker() -> None:
        while True:
            with lock:
                if not waiting:
                    return
                item = waiting.pop()
            try:
                finished.put((item, work(item)))
            except ConversationMemoryError as error:
                finished.put((item, error))
            except Exception as error:  # its message might quote the conversation
                finished.put((item, ConversationMemoryError(f"Unexpected {type(error).__name__}.")))

    try:
        for _ in range(min(at_once, len(items))):
            threading.Thread(target=worker, daemon=True).start()
        for _ in items:
            yield finished.get()
    finally:
        with lock:
            waiting.clear()
