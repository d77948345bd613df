"""`fade`: shows why lines are verified against the original words."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...errors import InputError
from ..options import BaseUrl, MaxTokens, ModelName, optional_client
from ..output import console, printable

if TYPE_CHECKING:
    from rich.table import Table
    from rich.text import Text

    from ...evaluation.fade import Pass, Recollection

_TRANSCRIPTS = (".vtt", ".srt", ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".docx", ".zip")
_MOST_LISTED = 12


def register(app: typer.Typer) -> None:
    app.command()(fade)


def fade(
    file: Annotated[Path, typer.Argument(help="A passage of text, or a transcript.")],
    passes: Annotated[int, typer.Option(min=1, max=50, help="How often it is recalled.")] = 5,
    keep: Annotated[
        float, typer.Option(min=0.05, max=0.95, help="The share of tokens that a pass keeps.")
    ] = 0.7,
    base_url: BaseUrl = None,
    model: ModelName = None,
    max_tokens: MaxTokens = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")] = False,
) -> None:
    """Recall a passage again and again, each time from the last recall, beside our record of it."""
    from ...evaluation.fade import Fade
    from ...llm.counting import DEFAULT_ENCODING, VOCABULARIES

    if not 0 < keep < 1:  # NaN passes the range check
        raise InputError("--keep must be a number between 0.05 and 0.95.")
    client = optional_client(base_url, model, max_tokens=max_tokens)
    passage = Fade(_messages(file), VOCABULARIES[DEFAULT_ENCODING].load())
    results = passage.passes(passes, keep, client)
    if as_json:
        print(json.dumps({"tokens": passage.tokens, "passes": list(map(asdict, results))}, indent=2))
        return
    screen = console()
    screen.print(f"Original: {passage.tokens:,} tokens")
    for result in results:
        screen.print(_table(result, "The model's summary" if client else "Recalled"))


def _messages(file: Path) -> list[dict[str, Any]]:
    from ...transcripts import read_text, read_transcript

    if file.suffix.lower() in _TRANSCRIPTS:
        return read_transcript(file).messages
    return [{"role": "user", "content": read_text(file)}]


def _table(result: "Pass", how: str) -> "Table":
    from rich.table import Table

    source = "the original" if result.number == 1 else f"pass {result.number - 1}"
    table = Table(title=f"Pass {result.number}", title_justify="left", expand=True, show_lines=True)
    table.add_column(f"{how} from {source}", ratio=1, overflow="fold")
    table.add_column("Our record, from the original", ratio=1, overflow="fold")
    table.add_row(_marked(result.chain), _marked(result.record))
    table.add_row(_losses(result.chain), _losses(result.record))
    return table


def _marked(recollection: "Recollection") -> "Text":
    from rich.text import Text

    text = Text(printable(recollection.text) or "(nothing fits)")
    for unverified in recollection.unverified:
        text.highlight_words([unverified.sentence], "yellow")
        if unverified.new_words:
            text.highlight_words(unverified.new_words, "bold red")
    return text


def _losses(recollection: "Recollection") -> str:
    lines = [f"{recollection.tokens:,} tokens, {recollection.content_left:.0%} of content words left"]
    lines += [f"{kind.title()} lost: {_listed(lost)}" for kind, lost in asdict(recollection.lost).items()]
    for unverified in recollection.unverified:
        lines.append(f"\nNot verified: {unverified.sentence}\n  Why: {'; '.join(unverified.reasons)}")
        if unverified.new_words:
            lines.append(f"  Crept in: {_listed(unverified.new_words)}")
    return printable("\n".join(lines))


def _listed(items: tuple[str, ...]) -> str:
    more = f" and {len(items) - _MOST_LISTED} more" if len(items) > _MOST_LISTED else ""
    return ", ".join(items[:_MOST_LISTED]) + more or "none"
