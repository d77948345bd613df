"""What a command is pointed at: a transcript file, a stored interview or a study."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Annotated, Any, NamedTuple

import typer

from ..errors import StoreError
from ..memory import Memory
from .storage import open_memory
from .studies import chosen_ids
from .transcripts import tell_remarks

Target = Annotated[str, typer.Argument(help="A transcript file, an interview's id or a study's name.")]

_FILE_ID = "file"


class Interviews(NamedTuple):
    """The interviews that a target stands for."""

    memory: Memory
    names: dict[str, str]  # what to call each, by its id
    is_study: bool


@contextmanager
def interviews_of(
    target: str,
    store: str,
    interviewer: list[str] | None,
    which: str | None,
    encoding: str | None,
    **options: Any,
) -> Iterator[Interviews]:
    """`options` are Memory's. A file goes into a Memory without a store, so nothing is written to disk."""
    # A pipe counts as a file, and a folder that is named like the study does not.
    if os.path.exists(target) and not os.path.isdir(target):  # noqa: PTH110, PTH112
        from ..interviews.transfer import store_transcript
        from ..transcripts import read_transcript

        transcript = read_transcript(target, interviewer=interviewer, conversation=which, encoding=encoding)
        tell_remarks([transcript])
        with closing(Memory(**options)) as memory:
            store_transcript(memory._stored(), _FILE_ID, transcript, {})
            yield Interviews(memory, {_FILE_ID: target}, is_study=False)
        return
    try:
        memory = open_memory(store, create=False, **options)
    except StoreError as error:
        raise StoreError(f"There is no file {target!r}, so it was looked for in the store. {error}") from None
    with closing(memory):
        ids = chosen_ids(memory, [target], None)
        yield Interviews(memory, {id: id for id in ids}, is_study=ids != [target])
