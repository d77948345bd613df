"""`inspect`: a page that shows what the model saw at every turn."""

import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from ...errors import InputError, StoreError
from ...memory import Memory
from ..options import DEFAULT_BUDGET, BaseUrl, Budget, ModelName, optional_client
from ..output import console, printable
from ..storage import DEFAULT_STORE, StoreUrl, open_memory
from ..transcripts import Encoding, Interviewer, Which, tell

_PATIENCE = 3  # seconds between two lines of progress, where no bar can be drawn


def register(app: typer.Typer) -> None:
    app.command()(inspect)


def inspect(
    file_or_id: Annotated[str, typer.Argument(help="A transcript file, or a stored conversation's id.")],
    budget: Budget = DEFAULT_BUDGET,
    output: Annotated[Path, typer.Option("--output", "-o", help="The page to write.")] = Path("page.html"),
    store: StoreUrl = DEFAULT_STORE,
    base_url: BaseUrl = None,
    model: ModelName = None,
    interviewer: Interviewer = None,
    conversation: Which = None,
    encoding: Encoding = None,
) -> None:
    """Write a page that shows what the model saw at every turn.

    With --base-url and --model, that model condenses during the replay. Nothing is written to the store.
    """
    from ...inspector.sources import from_file, from_store, names_a_file
    from ...inspector.writing import write_page
    from ...transcripts import read_transcript

    condenser = optional_client(base_url, model)
    if names_a_file(file_or_id):
        transcript = read_transcript(
            file_or_id, interviewer=interviewer, conversation=conversation, encoding=encoding
        )
        memory = Memory(budget=budget, condenser=condenser or "rules")
        source = from_file(file_or_id, transcript, encoding, recast=bool(interviewer))
        for remark in source.remarks:
            tell(remark)
    else:
        try:
            memory = open_memory(store, create=False, budget=budget, condenser=condenser or "rules")
            with closing(memory):
                source = from_store(memory._stored(), file_or_id)
        except (InputError, StoreError) as error:
            raise type(error)(
                f"There is no file {file_or_id!r}, so it was taken for an id. {error}"
            ) from None
        if interviewer or conversation or encoding:
            raise InputError("--interviewer, --conversation and --encoding are for files, not stored ids.")
    with closing(memory):
        turns = write_page(source, memory._engine.settings, output, model=model, progress=_progress)
    print(printable(f"Wrote {output}: {turns:,} turn{'' if turns == 1 else 's'}."))


def _progress(turns: range) -> Iterator[int]:
    from rich.progress import track

    terminal, told = console(stderr=True), time.monotonic()
    for turn in track(turns, "Replaying", console=terminal, transient=True, disable=not terminal.is_terminal):
        if not terminal.is_terminal and time.monotonic() - told >= _PATIENCE:
            tell(f"Replaying turn {turn:,} of {len(turns):,}.")
            told = time.monotonic()
        yield turn
