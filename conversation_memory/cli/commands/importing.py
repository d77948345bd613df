"""`import`: transcript files into the store."""

from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...errors import InputError
from ..output import printable
from ..storage import DEFAULT_STORE, StoreUrl, open_memory
from ..transcripts import Encoding, Interviewer, Which, tell, tell_remarks

if TYPE_CHECKING:
    from ...transcripts import Transcript

_LONGEST_TITLE = 190  # leaves room for a number within the store's limit


def register(app: typer.Typer) -> None:
    app.command("import")(import_files)


def import_files(
    files: Annotated[
        list[Path], typer.Argument(help="Chat JSON, CSV, TSV, WebVTT, SRT, docx, text or Markdown.")
    ],
    id: Annotated[
        str | None, typer.Option(help="The interview's id. By default, its title or the file's name.")
    ] = None,
    study: Annotated[str | None, typer.Option(help="The study that the interviews belong to.")] = None,
    interviewer: Interviewer = None,
    conversation: Which = None,
    encoding: Encoding = None,
    store: StoreUrl = DEFAULT_STORE,
    withdrawn_too: Annotated[
        bool, typer.Option("--withdrawn-too", help="Import even words that were withdrawn or redacted.")
    ] = False,
) -> None:
    """Store transcript files as interviews. A file that fails does not stop the rest."""
    from ...interviews.transfer import WithdrawnError, store_transcript
    from ...transcripts import read_transcripts

    if id is not None and len(files) > 1:
        raise InputError("--id names one interview, so give it one file.")
    failures: list[InputError] = []
    with closing(open_memory(store, create=True)) as memory:
        for file in files:
            try:
                transcripts = read_transcripts(
                    file, interviewer=interviewer, conversation=conversation, encoding=encoding
                )
            except InputError as error:
                failures.append(error)
                continue
            tell_remarks(transcripts, f"{file}: " if len(files) > 1 else "")
            for name, transcript in zip(_ids(transcripts, file.stem, id), transcripts, strict=True):
                try:
                    is_new = store_transcript(
                        memory._stored(), name, transcript, {"study": study}, withdrawn_too=withdrawn_too
                    )
                except WithdrawnError:
                    print(printable(f"{name}: skipped, since it was erased as withdrawn."))
                    continue
                except InputError as error:
                    failures.append(InputError(f"{file}: {error}"))
                    continue
                outcome = (
                    f"imported {len(transcript.messages):,} messages" if is_new else "already in the store"
                )
                print(printable(f"{name}: {outcome}"))
    for failure in failures:
        tell(f"Error: {failure}")
    raise typer.Exit(int(bool(failures)))


def _ids(transcripts: list["Transcript"], stem: str, given: str | None) -> list[str]:
    """A title that is missing, repeated or a mere number would clash, so the file's name stands in."""
    titles = ["" if given is not None else _as_id(each.title or "") for each in transcripts]
    uses, base = Counter(titles), _as_id(stem) if given is None else given
    fallbacks = [base] if len(titles) == 1 else [f"{base}-{n}" for n in range(1, len(titles) + 1)]
    return [
        title if title and uses[title] == 1 and not title.isdigit() else fallback
        for title, fallback in zip(titles, fallbacks, strict=True)
    ]


def _as_id(title: str) -> str:
    return "".join(filter(str.isprintable, " ".join(title.split())))[:_LONGEST_TITLE]
