"""`ask`: a follow-up to one interview, a transcript file or a whole study."""

import json
import os
import textwrap
from contextlib import closing
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...errors import ConversationMemoryError, InputError, StoreError
from ...memory import Memory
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
from ..output import printable
from ..storage import DEFAULT_STORE, StoreUrl, open_memory
from ..studies import AtOnce, chosen_ids
from ..transcripts import Interviewer, Which, tell, tell_remarks

if TYPE_CHECKING:
    from ...interviews.passages import Passage

_FILE_ID = "file"


def register(app: typer.Typer) -> None:
    app.command()(ask)


def ask(
    target: Annotated[str, typer.Argument(help="A transcript file, an interview's id or a study's name.")],
    question: Annotated[str, typer.Argument(help="The follow-up question.")],
    sources: Annotated[
        bool, typer.Option("--sources", help="Show the original passages that the model was given.")
    ] = False,
    independent: Annotated[bool, typer.Option("--independent", help="Leave out earlier follow-ups.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False,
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
    from ...interviews.passages import passages
    from ...interviews.study import READER_PROMPT, several
    from ...interviews.transfer import spoken

    if not question.strip():
        raise InputError("The question is empty.")
    client = required_client(base_url, model, max_tokens=max_tokens)
    options: dict[str, Any] = {"budget": budget, "condenser": condenser.value, "background": False}
    # A pipe counts as a file, and a folder that is named like the study does not.
    is_file = os.path.exists(target) and not os.path.isdir(target)  # noqa: PTH110, PTH112
    memory = Memory(**options) if is_file else _stored(store, target, options)

    def follow_up(id: str) -> tuple[str, list["Passage"]]:
        interview = memory.conversation(id, model=client, create=False)
        prompt = system or interview.system or READER_PROMPT
        answer = interview.follow_up(question, independent=independent, system=prompt)
        report = interview.last_report
        return answer, passages(report, spoken(interview, follow_ups=True)) if sources and report else []

    results: dict[str, dict[str, Any]] = {}
    with closing(memory):
        if is_file:
            _load(memory, target, interviewer, conversation)
        ids = [_FILE_ID] if is_file else chosen_ids(memory, [target], None)
        whole_study = not is_file and ids != [target]
        for id, outcome in several(follow_up, ids, concurrency):
            if isinstance(outcome, ConversationMemoryError):
                if not whole_study:
                    raise outcome
                tell(f"{id}: failed. {outcome}")
                results[id] = {"id": id, "error": str(outcome)}
                continue
            answer, given = outcome
            results[id] = {"id": target if is_file else id, "answer": answer}
            results[id] |= {"sources": list(map(asdict, given))} if sources else {}
            if not as_json:
                _show(id if whole_study else None, answer, given)
    if as_json:
        print(json.dumps([results[id] for id in ids], indent=2))
    raise typer.Exit(int(any("error" in each for each in results.values())))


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


def _show(id: str | None, answer: str, given: list["Passage"]) -> None:
    """Indented under a study's ids, so that no answer can pass for another interview's."""
    lines = [answer.strip(), *(["", "Passages given to the model:"] if given else [])]
    for each in given:
        lines.append(f"  Turn {each.turn}, {each.speaker} ({each.part}): {' '.join(each.text.split())}")
        if each.shortened_to:
            lines.append(f"    shortened to: {' '.join(each.shortened_to.split())}")
    text = "\n".join(lines)
    print(printable(f"{id}:\n{textwrap.indent(text, '  ')}\n" if id else text), flush=True)
