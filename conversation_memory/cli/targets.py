"""What a command is pointed at: a transcript file, a stored interview or a study."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from ..errors import StoreError
from ..memory import Memory
from ..runtime.flow import Model
from .storage import open_memory
from .studies import chosen_ids
from .transcripts import tell_remarks

if TYPE_CHECKING:
    from ..studies.study import Study

Target = Annotated[str, typer.Argument(help="A transcript file, an interview's id or a study's name.")]


class Interviews(NamedTuple):
    """The interviews that a target stands for."""

    memory: Memory
    name: str
    is_study: bool

    def study(self, model: Model | None) -> "Study":
        from ..studies.study import Study

        return Study(self.memory._stored(), self.name, model, alone=not self.is_study)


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
        from ..store.records import is_id
        from ..transcripts import read_transcript

        transcript = read_transcript(target, interviewer=interviewer, conversation=which, encoding=encoding)
        tell_remarks([transcript])
        with closing(Memory(**options)) as memory:
            id = target if is_id(target) else "file"
            store_transcript(memory._stored(), id, transcript, {})
            yield Interviews(memory, id, is_study=False)
        return
    try:
        memory = open_memory(store, create=False, **options)
    except StoreError as error:
        raise StoreError(f"There is no file {target!r}, so it was looked for in the store. {error}") from None
    with closing(memory):
        yield Interviews(memory, target, is_study=chosen_ids(memory, [target], None) != [target])
