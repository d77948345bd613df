"""What the commands that work on stored interviews share."""

from collections.abc import Sequence
from typing import Annotated

import typer

from ..errors import InputError
from ..memory import Memory

AtOnce = Annotated[int, typer.Option("--concurrency", min=1, max=64, help="How many interviews at once.")]


def chosen_ids(memory: Memory, names: Sequence[str], study: str | None) -> list[str]:
    """A name is an interview's id, or else a study's. With no names and no study, all interviews."""
    held = {
        each.id: each.metadata.get("study") for each in memory.conversations() if each.kind == "conversation"
    }
    chosen = [] if names or study is not None else list(held)
    for name in names:
        chosen += [name] if name in held else _members(held, name, "interview or study")
    if study is not None:
        chosen += _members(held, study, "study")
    return list(dict.fromkeys(chosen))


def _members(held: dict[str, object], study: str, kind: str) -> list[str]:
    if ids := [id for id, its_study in held.items() if its_study == study]:
        return ids
    raise InputError(f"The store has no {kind} {study!r}. `conversation-memory list` shows what it holds.")
