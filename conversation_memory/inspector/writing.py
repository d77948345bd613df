"""From a conversation to a page on disk."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..runtime.request import Condenser
from ..runtime.settings import Settings
from ..transcripts import read_transcript
from ..transcripts.saving import write_private
from .html import Heading, render
from .replay import Progress, Replay
from .sources import Source, from_file, from_store, names_a_file

if TYPE_CHECKING:
    from ..conversations.repository import Repository

_SQLITE = b"SQLite format 3\0"


def source_of(
    conversation: Iterable[Any] | os.PathLike[str], repository: "Callable[[], Repository]", title: str | None
) -> Source:
    if not isinstance(title, str | None):
        raise InputError("title must be a string.")
    if not isinstance(conversation, str | os.PathLike):
        source = Source("Conversation", conversation)
    elif names_a_file(conversation):
        source = from_file(conversation, read_transcript(conversation))
    else:
        source = from_store(repository(), str(conversation))
    return replace(source, title=title or source.title)


def write_page(
    source: Source,
    settings: Settings,
    output: str | os.PathLike[str],
    *,
    tools: Iterable[Any] | None = None,
    model: str | None = None,
    progress: Progress = iter,
) -> int:
    """Returns the number of turns."""
    path = _checked_output(output, source)
    data = Replay(source, settings, tools=tools, model=model).run(progress)
    write_private(path, render(_heading(source, settings, **data["condenser"]), data))
    return len(data["steps"])


def _checked_output(output: object, source: Source) -> Path:
    """Checked first, since a replay with a model can take minutes."""
    if not isinstance(output, str | os.PathLike):
        raise InputError("output must be the path of the page to write.")
    path = Path(output)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the page's own name, such as page.html.")
    if not path.parent.is_dir():
        raise InputError(f"The page cannot be written: there is no folder {path.parent}.")
    if path.is_file():
        with path.open("rb") as file:
            is_database = file.read(len(_SQLITE)) == _SQLITE
        if is_database or (source.path and path.samefile(source.path)):
            what = "a database" if is_database else "the transcript itself"
            raise InputError(f"{path} is {what}, and the page would overwrite it.")
    return path


def _heading(source: Source, settings: Settings, calls: int, failures: int) -> Heading:
    budget = f"a budget of {settings.budget:,} tokens"
    if source.marks is None:
        badge, said = "Replay", [f"Replayed turn by turn with {budget}."]
    elif source.marks.found:
        badge = "Stored results"
        said = [f"The stored transcript and its stored marks. Requests are replayed, with {budget}."]
    else:
        badge, said = "Replay", [f"The stored transcript, replayed with {budget}. No stored mark applies."]
    if source.follow_ups:
        said.append("Follow-ups come last, as one thread.")
    if not calls or not isinstance(settings.condenser, Condenser):
        said.append("No model was called.")
    elif calls == failures:
        said.append(f"Every call to {_name_of(settings.condenser)} failed.")
    else:
        said.append(f"The record was chosen in this replay by {_name_of(settings.condenser)}.")
    return Heading(source.title, badge, " ".join(said))


def _name_of(condenser: Condenser) -> str:
    """A ChatClient's key is its address, which may hold a password, and its model."""
    return str(condenser.key[-1]) if isinstance(condenser.key, tuple) else "the caller's condenser function"
