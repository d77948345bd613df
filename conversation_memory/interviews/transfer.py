"""Between transcript files and stored conversations."""

from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

from ..conversations.entries import Stored, decode, draft_of
from ..conversations.repository import Repository
from ..errors import InputError
from ..formats.chat import CHAT
from ..store.records import Draft, checked_id
from ..store.redaction import without
from ..store.transcripts import rows_of
from ..store.withdrawals import was_withdrawn
from ..transcripts import Transcript
from .copies import redacted_in


class WithdrawnError(InputError):
    """The transcript is that of an interview which was erased because its participant withdrew."""


def store_transcript(
    repository: Repository,
    id: str,
    transcript: Transcript,
    metadata: Mapping[str, Any],
    *,
    withdrawn_too: bool = False,
) -> bool:
    """Store all of it or nothing. False if this very interview is there already, redacted or not."""
    system = [each["content"] for each in transcript.messages if each["role"] == "system"]
    timed = zip_longest(transcript.messages, transcript.recording_times)
    drafts = [draft_of({"time": clock, **each}) for each, clock in timed if each["role"] != "system"]
    later = [draft_of({"time": None, **each}, "follow-up") for each in transcript.follow_ups]
    with repository.store.transcripts.editing(checked_id(id), "conversation") as edit:
        stored = [decode(edit.head, row) for row in rows_of(edit.connection, edit.head)]
        if stored and _is_same([each for each in stored if each.part == "main"], drafts):
            return False
        speech = [(each.role, each.speech) for each in (CHAT.read(draft.message) for draft in drafts)]
        if not withdrawn_too and was_withdrawn(edit.connection, repository.store.database.salt, speech):
            raise WithdrawnError("its participant withdrew")
        if any(each.redacted for each in stored):
            raise InputError(
                f"The store's {id!r} differs from this file, and has redacted turns. It was left as it is, "
                "since the file may still hold those words."
            )
        if stored:
            raise InputError(f"The store already has a different conversation {id!r}. Give another --id.")
        if system:
            edit.set_system("\n\n".join(system))
        gone = set() if withdrawn_too else redacted_in(edit.connection, drafts + later)
        edit.append(without(edit.head, drafts + later, gone))
        edit.update_metadata({"simulated": transcript.simulated or None, **metadata})
    return True


def _is_same(stored: list[Stored], drafts: list[Draft]) -> bool:
    return len(stored) == len(drafts) and all(
        old.lost_words or _words(old.message) == _words(new.message)
        for old, new in zip(stored, drafts, strict=True)
    )


def _words(message: Mapping[str, Any]) -> tuple[Any, Any]:
    return message["role"], message.get("content")
