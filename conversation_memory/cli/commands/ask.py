"""`ask`: a follow-up to one interview, a transcript file or a whole study."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...errors import ConversationMemoryError, InputError
from ..answers import print_answer, print_summary, summary_json
from ..options import (
    DEFAULT_BUDGET,
    BaseUrl,
    Budget,
    Condenser,
    Condensing,
    MaxTokens,
    ModelName,
    required_client,
)
from ..storage import DEFAULT_STORE, StoreUrl
from ..studies import AtOnce, show_progress
from ..targets import Target, interviews_of
from ..transcripts import Encoding, Interviewer, Which, tell

if TYPE_CHECKING:
    from ...studies.study import Answer


def register(app: typer.Typer) -> None:
    app.command()(ask)


def ask(
    target: Target,
    question: Annotated[str, typer.Argument(help="The follow-up question.")],
    sources: Annotated[
        bool,
        typer.Option("--sources", help="Show the passages that bear on it, and what the model was given."),
    ] = False,
    summary: Annotated[
        bool, typer.Option("--summary", help="Read every interview, and give findings with their quotations.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Also save the summary, as a .md or .docx file.")
    ] = None,
    independent: Annotated[bool, typer.Option("--independent", help="Leave out earlier follow-ups.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    system: Annotated[str | None, typer.Option(help="A system prompt for this question.")] = None,
    interviewer: Interviewer = None,
    conversation: Which = None,
    encoding: Encoding = None,
    concurrency: AtOnce = 4,
    store: StoreUrl = DEFAULT_STORE,
    base_url: BaseUrl = None,
    model: ModelName = None,
    budget: Budget = DEFAULT_BUDGET,
    max_tokens: MaxTokens = None,
    condenser: Condenser = Condensing.auto,
) -> None:
    """Put a follow-up question to an interview, a transcript file or every interview of a study."""
    from ...studies.summary import document_path

    if not question.strip():
        raise InputError("The question is empty.")
    if output and not summary:
        raise InputError("--output saves a summary. Add --summary.")
    path = output and document_path(output)
    client = required_client(base_url, model, max_tokens=max_tokens)
    client.condenses = not summary
    options: dict[str, Any] = {"budget": budget, "condenser": condenser.value, "background": False}
    options.update(concurrency=concurrency, on_progress=show_progress)

    def show(one: "Answer") -> None:
        if one.error and chosen.is_study:
            tell(f"{one.id}: failed. {_cause(one.error)}")
        elif not (one.error or as_json):
            print_answer(one, named=chosen.is_study, sources=sources)

    with interviews_of(target, store, interviewer, conversation, encoding, **options) as chosen:
        if summary:
            found = chosen.study(client).summary(question, system=system)
            if as_json:
                print(json.dumps(summary_json(found, sources=sources), indent=2))
            else:
                print_summary(found, sources=sources)
            if path:
                found.save(path)
                tell(f"Wrote {path}.")
            raise typer.Exit(int(not found.complete))
        answers = chosen.study(client).ask(question, independent=independent, system=system, on_answer=show)
    if answers[0].error and not chosen.is_study:
        error = answers[0].error
        raise error if isinstance(error, ConversationMemoryError) else ConversationMemoryError(_cause(error))
    if as_json:
        print(json.dumps([_as_json(one, sources=sources) for one in answers], indent=2))
    elif len(answers) > 1:
        tell("For one answer across the study, add --summary.")
    raise typer.Exit(int(any(one.error for one in answers)))


def _as_json(one: "Answer", *, sources: bool) -> dict[str, Any]:
    result: dict[str, Any] = {"id": one.id}
    result |= {"error": _cause(one.error)} if one.error else {"answer": one.answer}
    if one.reading:
        result["reading"] = asdict(one.reading)
    if sources and one.sources:
        result["sources"] = list(map(asdict, one.sources.given))
        result["relevant"] = list(map(asdict, one.sources.relevant))
    return result


def _cause(error: Exception) -> str:
    """Another library's message might quote the conversation."""
    return str(error) if isinstance(error, ConversationMemoryError) else f"Unexpected {type(error).__name__}."
