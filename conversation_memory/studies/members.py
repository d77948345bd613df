"""Which interviews a name stands for, and what was said in each."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..conversations.entries import entries_of
from ..conversations.repository import ConversationInfo, Repository
from ..errors import InputError
from ..transcripts.exports import Spoken


class Members(NamedTuple):
    """The ids that may be used, and those whose participants have asked for deletion."""

    ids: list[str]
    held_back: list[str]

    def required(self) -> list[str]:
        if not self.ids:
            waiting = f"{', '.join(self.held_back)} asked for deletion, and there is no other interview."
            raise InputError(waiting if self.held_back else "The store holds no interviews.")
        return self.ids


def members_of(repository: Repository, names: Sequence[str] = (), study: str | None = None) -> Members:
    """A name is an interview's id, or else a study's. With no names and no study, all interviews."""
    infos = {each.id: each for each in repository.infos() if each.kind == "conversation"}
    chosen = [] if names or study is not None else list(infos)
    for name in names:
        chosen += [name] if name in infos else _of_study(infos.values(), name, "interview or study")
    if study is not None:
        chosen += _of_study(infos.values(), study, "study")
    ids = dict.fromkeys(chosen)
    return Members([id for id in ids if not infos[id].held_back], [id for id in ids if infos[id].held_back])


def _of_study(infos: Iterable[ConversationInfo], study: str, kind: str) -> list[str]:
    if ids := [each.id for each in infos if each.metadata.get("study") == study]:
        return ids
    raise InputError(f"The store has no {kind} {study!r}. `conversation-memory list` shows what it holds.")


def spoken(repository: Repository, id: str, *, follow_ups: bool) -> list[Spoken]:
    """What was said, and nothing else: no prompts, reasoning, tool traffic or memory."""
    snapshot = repository.snapshot(id, "conversation")
    metadata = snapshot.head.data if snapshot.head else {}
    speakers, simulated = metadata.get("speakers"), metadata.get("simulated") is True
    names = speakers if isinstance(speakers, dict) else {}
    said = []
    for entry in entries_of(snapshot.stored):
        role, later = entry.message["role"], entry.follow_up
        if role in ("user", "assistant") and (follow_ups or not later) and (text := entry.text):
            name = entry.message.get("name") or (None if later else names.get(role))
            name = str(name) if name else None
            said.append(Spoken(entry.turn, role, name, text, entry.time, later, simulated, entry.cut_off))
    return said
