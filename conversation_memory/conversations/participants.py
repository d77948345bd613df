"""A study's participants: those who were invited, and those whose interviews the store holds."""

import re
from dataclasses import dataclass
from typing import Literal

from ..store import participants
from .repository import ConversationInfo, Repository

State = Literal[
    "not started", "under way", "finished", "stopped", "declined", "asked for deletion", "withdrawn"
]


@dataclass(frozen=True)
class Participant:
    """One person or persona of a study. `interview` is their conversation's id, if the store holds one."""

    code: str
    state: State
    interview: str | None
    turns: int
    has_link: bool
    updated: str  # ISO 8601, in UTC


def participants_of(repository: Repository, study: str) -> list[Participant]:
    """In order of code, with p2 before p10. Empty if there is no such study."""
    with repository.store.database.reading() as connection:
        enrolled = participants.of_study(connection, study) if study.isprintable() else []
    linked = {each.interview for each in enrolled if each.link and each.outcome != "withdrawn"}
    found = {
        each.interview: Participant(
            each.code, each.outcome or "not started", None, 0, each.interview in linked, each.updated
        )
        for each in enrolled
    }
    for info in repository.infos({"study": study}):
        code = participants.code_of(info.id, study)
        found[info.id] = Participant(code, _state(info), info.id, info.turns, info.id in linked, info.updated)
    return sorted(found.values(), key=lambda each: re.sub(r"\d+", lambda run: run[0].zfill(9), each.code))


def _state(info: ConversationInfo) -> State:
    progress = info.metadata.get("progress")
    if info.held_back:
        return "asked for deletion"
    if not info.turns:
        return "not started"
    if not isinstance(progress, dict):  # imported, so no guide has more to ask
        return "finished"
    if not info.ended:
        return "under way"
    return "stopped" if progress.get("stopped") else "finished"
