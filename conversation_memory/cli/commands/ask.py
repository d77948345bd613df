"""`ask`: a follow-up to one interview, a transcript file or a whole study."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...errors import ConversationMemoryError, InputError
from ...memory import Memory
from ..answers import print_answer, print_summary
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
from ..studies import AtOnce
from ..targets import Target, interviews_of
from ..transcripts import Encoding, Interviewer, Which, tell

if TYPE_CHECKING:
    from ...interviews.passages import Sources
    from ...llm.client import ChatClient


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
        bool, typer.Option("--summary", help="Give one answer across the study, with checked quotations.")
    ] = False,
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
    from ...interviews.passages import sources_of
    from ...interviews.study import READER_PROMPT, several

    if not question.strip():
        raise InputError("The question is empty.")
    client = required_client(base_url, model, max_tokens=max_tokens)
    options: dict[str, Any] = {"budget": budget, "condenser": condenser.value, "background": False}

    def follow_up(id: str) -> tuple[str, "Sources | None"]:
        interview = memory.conversation(id, model=client, create=False)
        prompt = system or interview.system or READER_PROMPT
        answer = interview.follow_up(question, independent=independent, system=prompt)
        report = interview.last_report
        return answer, sources_of(interview, question, report) if sources and report else None

    results: dict[str, dict[str, Any]] = {}
    with interviews_of(target, store, interviewer, conversation, encoding, **options) as chosen:
        memory, ids, whole_study = chosen.memory, list(chosen.names), chosen.is_study
        if summary:
            return _summarise(memory, ids, question, client, system, sources=sources, as_json=as_json)
        for id, outcome in several(follow_up, ids, concurrency):
            if isinstance(outcome, ConversationMemoryError):
                if not whole_study:
                    raise outcome
                tell(f"{id}: failed. {outcome}")
                results[id] = {"id": id, "error": str(outcome)}
                continue
            answer, found = outcome
            results[id] = {"id": chosen.names[id], "answer": answer}
            if found:
                results[id]["sources"] = list(map(asdict, found.given))
                results[id]["relevant"] = list(map(asdict, found.relevant))
            if not as_json:
                print_answer(id if whole_study else None, answer, found)
    if as_json:
        print(json.dumps([results[id] for id in ids], indent=2))
    elif len(ids) > 1:
        tell("For one answer across the study, add --summary.")
    raise typer.Exit(int(any("error" in each for each in results.values())))


def _summarise(
    memory: Memory,
    ids: list[str],
    question: str,
    client: "ChatClient",
    system: str | None,
    *,
    sources: bool,
    as_json: bool,
) -> None:
    from ...interviews.summary import summarise

    interviews = [memory.conversation(id, create=False) for id in ids]
    summary = summarise(interviews, question, client, memory.budget, system)
    if not as_json:
        return print_summary(summary, sources=sources)
    answer = summary.answer
    result = {
        "answer": answer.text,
        "quotations": list(map(asdict, answer.citations)),
        "thrown_out": answer.thrown_out,
        "read": asdict(summary.read),
    }
    return print(
        json.dumps(result | ({"sources": list(map(asdict, summary.passages))} if sources else {}), indent=2)
    )
