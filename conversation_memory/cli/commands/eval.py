"""`eval`: the memory test, on the user's own model and budget."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from ...errors import InputError
from ...evaluation.arms import DEFAULT_ARMS, Arm
from ..options import BaseUrl, Condenser, Condensing, MaxTokens, ModelName, optional_client
from ..output import console, printable
from ..transcripts import Encoding, Interviewer, Which, tell_remarks

_INCOMPLETE = 3
_INTERRUPTED = 130
_SECONDS_BETWEEN_LINES = 15


def register(app: typer.Typer) -> None:
    app.command("eval")(evaluate)


def evaluate(
    base_url: BaseUrl = None,
    model: ModelName = None,
    budget: Annotated[
        int, typer.Option(min=300, help="The most prompt tokens in a request. Interviews grow with it.")
    ] = 2000,
    seed: Annotated[int, typer.Option(help="Chooses the facts and their wording.")] = 0,
    questions: Annotated[int, typer.Option(min=0, help="Questions on the planted facts.")] = 60,
    claims: Annotated[int, typer.Option(min=0, help="False claims; as many true ones are added.")] = 36,
    repeats: Annotated[int, typer.Option(min=1, help="How often the model is given each.")] = 3,
    arm: Annotated[list[Arm] | None, typer.Option(help="Run only this arm. May be repeated.")] = None,
    transcript: Annotated[
        list[Path] | None, typer.Option(help="Plant the facts in this file's talk. May be repeated.")
    ] = None,
    interviewer: Interviewer = None,
    conversation: Which = None,
    encoding: Encoding = None,
    temperature: Annotated[float | None, typer.Option(min=0, help="By default, the server's.")] = None,
    max_tokens: MaxTokens = None,
    condenser: Condenser = Condensing.auto,
    context_window: Annotated[
        int | None,
        typer.Option(min=1, help="Skip full transcripts over this size, for servers that cut silently."),
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", file_okay=False, help="The folder for results.")
    ] = Path("memory-eval"),
    minutes: Annotated[float | None, typer.Option(min=0, help="Stop after this long.")] = None,
    restart: Annotated[bool, typer.Option("--restart", help="Discard the replies in --output.")] = False,
) -> None:
    """Test memory on interviews with planted facts. Without a model, report only what reaches the prompt."""
    from ...evaluation.replies import ReplyLog, write_whole
    from ...evaluation.results import results_of, table
    from ...evaluation.runner import Setup, run_trials, trials_of
    from ...evaluation.talk import exchanges_of
    from ...transcripts import read_transcripts

    if not questions and not claims:
        raise InputError("--questions and --claims are both 0, which leaves nothing to test.")
    transcripts = [
        found
        for path in transcript or ()
        for found in read_transcripts(
            path, interviewer=interviewer, conversation=conversation, encoding=encoding
        )
    ]
    tell_remarks(transcripts)
    client = optional_client(base_url, model, temperature=temperature, max_tokens=max_tokens)
    setup = Setup(
        budget=budget,
        seed=seed,
        questions=questions,
        claims=claims,
        repeats=repeats,
        arms=tuple(each for each in Arm if each in (arm or DEFAULT_ARMS)),
        model=model or None,
        temperature=temperature,
        max_tokens=max_tokens,
        condense=condenser is Condensing.auto and client is not None,
        context_window=context_window,
        talks=tuple(tuple(exchanges_of(each.messages)) for each in transcripts),
    )
    trials = trials_of(setup)
    log = ReplyLog(output / "replies.jsonl", setup.identity(), restart=restart) if client else None
    outcomes, too_long = log.outcomes if log else {}, set[str]()
    keep = log.add if log else outcomes.__setitem__
    deadline = time.monotonic() + 60 * (float("inf") if minutes is None else minutes)
    try:
        with _progress(sum(trial.key in outcomes for trial in trials), len(trials)) as advance:
            for trial, outcome in run_trials(setup, trials, client, outcomes):
                if outcome:
                    keep(trial.key, outcome)
                else:
                    too_long.add(trial.key)
                advance(f"interview {trial.interview.number}, {trial.arm}")
                if outcome and time.monotonic() >= deadline:
                    break
    except KeyboardInterrupt:
        raise typer.Exit(_INTERRUPTED) from None
    finally:
        if client:
            client.close()
        results = results_of(setup, trials, outcomes, too_long)
        if results["done"] or results["complete"]:
            write_whole(output / "results.json", json.dumps(results, indent=1) + "\n")
            write_whole(output / "results.md", table(results))
            print(table(results), end="")
            console(stderr=True).print(
                printable(f"Wrote results.md and results.json in {output}."), soft_wrap=True
            )
    raise typer.Exit(0 if results["complete"] else _INCOMPLETE)


@contextmanager
def _progress(done: int, total: int) -> Iterator[Callable[[str], None]]:
    """A bar on a terminal, and a line now and then in a log."""
    from rich.progress import MofNCompleteColumn, Progress

    status, shown = console(stderr=True), time.monotonic()
    status.print(f"{total:,} requests" + (f"; {done:,} are done already." if done else "."))
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=status, transient=True, disable=not status.is_terminal) as bar:
        task = bar.add_task("", total=total, completed=done)

        def advance(place: str) -> None:
            nonlocal done, shown
            done += 1
            bar.update(task, completed=done, description=place)
            if not status.is_terminal and time.monotonic() - shown >= _SECONDS_BETWEEN_LINES:
                shown = time.monotonic()
                status.print(f"{done:,}/{total:,}: {place}")

        yield advance
