"""What the commands that read transcript files share."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from .output import printable

if TYPE_CHECKING:
    from ..transcripts import Transcript

Interviewer = Annotated[
    list[str] | None,
    typer.Option(help="The speaker to take for the interviewer, in place of our guess. May be repeated."),
]
Which = Annotated[
    str | None,
    typer.Option("--conversation", help="In a file with several conversations, the number or title of one."),
]
Encoding = Annotated[
    str | None, typer.Option(help="A text file's encoding, such as windows-1250. By default it is detected.")
]


def tell(text: str) -> None:
    """A remark for the user, kept apart from the command's output."""
    print(f"{printable(text)}\n", end="", file=sys.stderr, flush=True)  # in one write, as threads share it


def tell_remarks(transcripts: Iterable["Transcript"], prefix: str = "") -> None:
    for remark in dict.fromkeys(remark for each in transcripts for remark in each.remarks):
        tell(prefix + remark)
