"""`chat`: talk to any endpoint, with a budget gauge."""

import sys
from typing import Annotated, Any

import typer

from ...core.report import Report
from ...errors import ConversationMemoryError
from ...memory import Memory
from ..options import DEFAULT_BUDGET, BaseUrl, Budget, MaxTokens, ModelName, required_client
from ..output import console, printable

_GAUGE_CELLS = 20


def register(app: typer.Typer) -> None:
    app.command()(chat)


def chat(
    base_url: BaseUrl = None,
    model: ModelName = None,
    budget: Budget = DEFAULT_BUDGET,
    system: Annotated[str | None, typer.Option(help="A system prompt.")] = None,
    max_tokens: MaxTokens = None,
) -> None:
    """Talk to a model, with memory. End with /quit or Ctrl-D."""
    client = required_client(base_url, model, max_tokens=max_tokens)
    reports: list[Report] = []
    stream = Memory(budget=budget, on_report=reports.append).wrap(client.stream)
    history: list[dict[str, Any]] = [{"role": "system", "content": system}] if system else []
    status, failed = console(stderr=True), False
    while (line := _next_line()) is not None:
        asked, pieces = [*history, {"role": "user", "content": line}], []
        try:
            for piece in stream(asked):
                pieces.append(piece)
                print(printable(piece), end="", flush=True)
        except ConversationMemoryError as error:
            failed = True
            status.print(f"\nError: {error} That message is not part of the conversation.", style="red")
            continue
        print()
        history, failed = [*asked, {"role": "assistant", "content": "".join(pieces)}], False
        status.print(gauge(reports[-1]), style="dim", soft_wrap=True)
        reports.clear()
    raise typer.Exit(1 if failed else 0)


def gauge(report: Report) -> str:
    filled = round(_GAUGE_CELLS * report.total_tokens / report.budget)
    return (
        f"[{'#' * filled:.<{_GAUGE_CELLS}}] {report.total_tokens:,}/{report.budget:,} tokens; turns: "
        f"{report.in_window} in window, {report.noted} noted, {report.condensed} in the record, "
        f"{report.dropped} dropped"
    )


def _next_line() -> str | None:
    try:
        while not (line := input("> " if sys.stdin.isatty() else "").strip()):
            continue
    except (EOFError, KeyboardInterrupt):
        return None
    return None if line in ("/quit", "/exit") else line
