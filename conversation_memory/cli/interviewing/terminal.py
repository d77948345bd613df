"""One person's interview in the terminal."""

from collections.abc import Callable
from functools import partial

from ...interviews.interview import InterviewerReply
from ...llm.client import ChatClient
from ..output import printable
from ..terminal import typed_answer
from ..transcripts import tell
from .names import take_names_off
from .study import Fieldwork


def interview_in_terminal(study: Fieldwork, client: ChatClient | None, person: str | None) -> None:
    links = study.links()
    links.refresh()  # so that a code which an older release gave out counts as taken
    person = person or study.new_code()
    conversation = study.open(person)
    interviewer = study.interviewer(person, conversation, client)
    reply = interviewer.start()
    if reply.over:
        return tell(f"{conversation.id} has ended. `conversation-memory ask` takes follow-ups.")
    tell(
        f"Interview {conversation.id}. Each answer is stored at once. /skip passes over a question, "
        "/quit pauses, /end finishes early, and /withdraw deletes the answers."
    )
    commands: dict[str, Callable[[], InterviewerReply]] = {
        "/skip": interviewer.skip,
        "/end": interviewer.stop,
        "/withdraw": partial(interviewer.withdraw, confirm=True),
    }
    try:
        while True:
            print(f"\n{printable(reply.text)}", flush=True)
            if reply.over or (text := typed_answer()) is None or text in ("/quit", "/exit"):
                break
            reply = commands[text]() if text in commands else interviewer.respond(text)
    finally:
        if reply.status == "confirm_delete":
            tell(f"\n{conversation.id} asked for their answers to be deleted, and has not confirmed.")
        if reply.status in ("declined", "withdrawn"):
            take_names_off(links)
        if not reply.over:
            tell(f"\nPaused. To resume, run the same command with --person {person}")
    return study.tell_coverage(conversation)
