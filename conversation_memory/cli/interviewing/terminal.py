"""One person's interview in the terminal."""

from collections.abc import Callable
from functools import partial

from ...interviews.interviewer import InterviewerReply
from ...llm.client import ChatClient
from ..output import printable
from ..terminal import typed_answer
from ..transcripts import tell
from .study import Fieldwork


def interview_in_terminal(study: Fieldwork, client: ChatClient | None, person: str | None) -> None:
    person = person or next(study.free_codes())
    conversation = study.open(person)
    if conversation.ended:
        return tell(f"{conversation.id} has ended. `conversation-memory ask` takes follow-ups.")
    tell(
        f"Interview {conversation.id}. Each answer is stored at once. /skip passes over a question, "
        "/quit pauses, /end finishes early, and /withdraw deletes the answers."
    )
    interviewer = study.interviewer(person, conversation, client)
    commands: dict[str, Callable[[], InterviewerReply]] = {
        "/skip": interviewer.skip,
        "/end": interviewer.stop,
        "/withdraw": partial(interviewer.withdraw, confirm=True),
    }
    reply = interviewer.start()
    try:
        while True:
            print(f"\n{printable(reply.text)}", flush=True)
            if reply.over or (text := typed_answer()) is None or text in ("/quit", "/exit"):
                break
            reply = commands[text]() if text in commands else interviewer.respond(text)
    finally:
        if reply.status == "confirm_delete":
            tell(f"\n{conversation.id} asked for their answers to be deleted, and has not confirmed.")
        if not reply.over:
            tell(f"\nPaused. To resume, run the same command with --person {person}")
    return study.tell_coverage(conversation)
