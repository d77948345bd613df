"""What the commands that work on stored interviews share."""

from collections.abc import Sequence
from typing import Annotated

import typer

from ..errors import InputError
from ..memory import Memory
from .transcripts import tell

AtOnce = Annotated[int, typer.Option("--concurrency", min=1, max=64, help="How many interviews at once.")]


def chosen_ids(memory: Memory, names: Sequence[str], study: str | None) -> list[str]:
    """A name is an interview's id, or else a study's. With no names and no study, all interviews."""
    metadata = {each.id: each.metadata for each in memory.conversations() if each.kind == "conversation"}
    held = {id: each.get("study") for id, each in metadata.items()}
    chosen = [] if names or study is not None else list(held)
    for name in names:
        chosen += [name] if name in held else _members(held, name, "interview or study")
    if study is not None:
        chosen += _members(held, study, "study")
    for id in (ids := list(dict.fromkeys(chosen))):
        if (
            isinstance(progress := metadata[id].get("progress"), dict)
            and progress.get("confirming") == "delete"
        ):
            tell(
                f"{id} asked for their answers to be deleted, and has not confirmed. See `erase --withdrawn`."
            )
    return ids


def _members(held: dict[str, object], study: str, kind: str) -> list[str]:
    if ids := [id for id, its_study in held.items() if its_study == study]:
        return ids
    raise InputError(f"The store has no {kind} {study!r}. `conversation-memory list` shows what it holds.")
