"""Where a conversation comes from: a list of messages, a transcript file or the store."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.marks import Judgement
from ..formats.base import Wire
from ..runtime.shelf import MarkStore
from ..transcripts.transcript import LEFT_OUT_MEDIA, Transcript
from .bodies import body_in

if TYPE_CHECKING:
    from ..conversations.repository import Repository


class ReadOnlyMarks:
    """Looking at a conversation must not change it."""

    def __init__(self, marks: MarkStore) -> None:
        self._marks = marks
        self.found = 0

    def load(self, scope: str, keys: Collection[str]) -> Mapping[str, Judgement]:
        stored = self._marks.load(scope, keys)
        self.found += sum(len(judgement.marks) for judgement in stored.values())
        return stored

    def save(self, scope: str, judgements: Mapping[str, Judgement]) -> None:
        pass

    def delete(self, scope: str, digests: Collection[str]) -> None:
        pass


@dataclass(frozen=True)
class Source:
    title: str
    messages: Iterable[Any] = field(repr=False)
    path: Path | None = None
    marks: ReadOnlyMarks | None = None  # only a stored conversation has them
    scope: str = ""
    tools: list[Any] | None = field(default=None, repr=False)
    follow_ups: bool = False
    remarks: tuple[str, ...] = ()  # on how a file was read
    outgoing: Callable[[Wire], Wire] = dict  # what is done to a message between the engine and the model


def names_a_file(name: str | os.PathLike[str]) -> bool:
    """A file comes before an id of the same name. An id may be too long or too odd for a path."""
    try:
        return not isinstance(name, str) or (Path(name).exists() and not Path(name).is_dir())
    except (OSError, ValueError):
        return False


def from_file(
    path: str | os.PathLike[str],
    transcript: Transcript,
    encoding: str | None = None,
    *,
    recast: bool = False,
) -> Source:
    """`recast` says that the user chose the interviewer, so that the file's own roles do not hold."""
    body = body_in(path, encoding, transcript) or {}
    messages = transcript.messages if recast else body.get("messages", transcript.messages)
    tools = body["tools"] if isinstance(body.get("tools"), list) else None
    is_whole = messages is not transcript.messages
    remarks = tuple(one for one in transcript.remarks if not (is_whole and one.startswith(LEFT_OUT_MEDIA)))
    return Source(transcript.title or Path(path).name, messages, Path(path), tools=tools, remarks=remarks)


def from_store(repository: "Repository", name: str) -> Source:
    from ..conversations.entries import undated
    from ..store.marks import scope_of
    from ..store.records import checked_id
    from ..store.transcripts import missing

    snapshot = repository.snapshot(checked_id(name), "conversation")
    if snapshot.head is None:
        raise missing(name)
    prompt = snapshot.head.system_prompt
    system = [{"role": "system", "content": prompt}] if prompt else []
    return Source(
        name,
        [*system, *snapshot.main, *snapshot.follow_ups],
        marks=ReadOnlyMarks(repository.store.marks),
        scope=scope_of(snapshot.head),
        follow_ups=bool(snapshot.follow_ups),
        outgoing=lambda wire: undated([wire])[0],
    )
