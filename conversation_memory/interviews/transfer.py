"""Between transcript files and stored conversations."""

from collections.abc import Mapping
from typing import Any

from ..conversations.conversation import Conversation
from ..conversations.entries import decode, draft_of
from ..conversations.repository import Repository
from ..errors import InputError
from ..store.records import checked_id
from ..store.transcripts import rows_of
from ..transcripts import Transcript
from ..transcripts.exports import Spoken


def store_transcript(
    repository: Repository, id: str, transcript: Transcript, metadata: Mapping[str, Any]
) -> bool:
    """Store all of it or nothing. False if this very interview is there already."""
    system = [each["content"] for each in transcript.messages if each["role"] == "system"]
    drafts = [draft_of({"time": None, **each}) for each in transcript.messages if each["role"] != "system"]
    later = [draft_of({"time": None, **each}, "follow-up") for each in transcript.follow_ups]
    with repository.store.transcripts.editing(checked_id(id), "conversation") as edit:
        if edit.head.length:
            rows = [row for row in rows_of(edit.connection, edit.head) if row.part == "main"]
            stored = [decode(edit.head, row).message for row in rows]
            if list(map(_words, stored)) != [_words(draft.message) for draft in drafts]:
                raise InputError(f"The store already has a different conversation {id!r}. Give another --id.")
            return False
        if system:
            edit.set_system("\n\n".join(system))
        edit.append(drafts + later)
        edit.update_metadata(metadata)
    return True


def _words(message: Mapping[str, Any]) -> tuple[Any, Any]:
    return message["role"], message.get("content")


def spoken(conversation: Conversation, *, follow_ups: bool) -> list[Spoken]:
    """What was said, and nothing else: no prompts, reasoning, tool traffic or memory."""
    speakers = conversation.metadata.get("speakers")
    names = speakers if isinstance(speakers, dict) else {}
    said = []
    for entry in conversation.entries:
        role = entry.message["role"]
        if role in ("user", "assistant") and (follow_ups or not entry.follow_up) and (text := entry.text):
            name = entry.message.get("name") or (None if entry.follow_up else names.get(role))
            said.append(
                Spoken(entry.turn, role, str(name) if name else None, text, entry.time, entry.follow_up)
            )
    return said
