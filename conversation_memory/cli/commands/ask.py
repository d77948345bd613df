"""`ask`: a follow-up to one interview, a transcript file or a whole study."""

import json
import os
from contextlib import closing
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...errors import ConversationMemoryError, InputError, StoreError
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
from ..storage import DEFAULT_STORE, StoreUrl, open_memory
from ..studies import AtOnce, chosen_ids
from ..transcripts import Interviewer, Which, tell, tell_remarks

if TYPE_CHECKING:
    from ...interviews.passages import Sources
    from ...llm.client import ChatClient

_FILE_ID = "file"


def register(app: typer.Typer) -> None:
    app.command()(ask)


def ask(
    target: Annotated[str, typer.Argument(help="A transcript file, an interview's id or a study's name.")],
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
    # A pipe counts as a file, and a folder that is named like the study does not.
    is_file = os.path.exists(target) and not os.path.isdir(target)  # noqa: PTH110, PTH112
    memory = Memory(**options) if is_file else _stored(store, target, options)

    def follow_up(id: str) -> tuple[str, "Sources | None"]:
        interview = memory.conversation(id, model=client, create=False)
        prompt = system or interview.system or READER_PROMPT
        answer = interview.follow_up(question, independent=independent, system=prompt)
        report = interview.last_report
        return answer, sources_of(interview, question, report) if sources and report else None

    results: dict[str, dict[str, Any]] = {}
    with closing(memory):
        if is_file:
            _load(memory, target, interviewer, conversation)
        ids = [_FILE_ID] if is_file else chosen_ids(memory, [target], None)
        if summary:
            return _summarise(memory, ids, question, client, system, sources=sources, as_json=as_json)
        whole_study = not is_file and ids != [target]
        for id, outcome in several(follow_up, ids, concurrency):
            if isinstance(outcome, ConversationMemoryError):
                if not whole_study:
                    raise outcome
                tell(f"{id}: failed. {outcome}")
                results[id] = {"id": id, "error": str(outcome)}
                continue
            answer, found = outcome
            results[id] = {"id": target if is_file else id, "answer": answer}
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


def _stored(store: str, target: str, options: dict[str, Any]) -> Memory:
    try:
        return open_memory(store, create=False, **options)
    except StoreError as error:
        raise StoreError(f"There is no file {target!r}, so it was looked for in the store. {error}") from None


def _load(memory: Memory, path: str, interviewer: list[str] | None, which: str | None) -> None:
    """Into a Memory without a store, so that asking about a file writes nothing to disk."""
    from ...interviews.transfer import store_transcript
    from ...transcripts import read_transcript

    transcript = read_transcript(path, interviewer=interviewer, conversation=which)
    tell_remarks([transcript])
    store_transcript(memory._stored(), _FILE_ID, transcript, {})
