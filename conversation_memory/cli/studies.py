"""What the commands that work on stored interviews share."""

import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from ..memory import Memory
from .transcripts import tell

AtOnce = Annotated[
    int, typer.Option("--concurrency", min=1, max=64, help="How many calls of the model at once.")
]


def chosen_ids(memory: Memory, names: Sequence[str], study: str | None) -> list[str]:
    """As `members_of`, saying who is left out."""
    from ..studies.members import members_of

    members = members_of(memory._stored(), names, study)
    for id in members.held_back:
        tell(f"{id} asked for their answers to be deleted, and is left out. See `erase --withdrawn`.")
    return members.required()


def show_progress(done: int, total: int) -> None:
    """On a terminal, in one line that is gone at the end. Elsewhere, a line for every twenty parts."""
    line = f"Read {done:,} of {total:,} parts."
    if sys.stderr.isatty():
        print(f"\r\x1b[K{line * (done < total)}\r", end="", file=sys.stderr, flush=True)
    elif done and done % 20 == 0:
        tell(line)
