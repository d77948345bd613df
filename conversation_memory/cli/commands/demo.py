"""`demo`: what plain truncation sends, beside what memory sends. It needs no key."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...core.report import Report, phrase_pattern
from ...demo import LATE_QUESTIONS, LateQuestion, interview
from ...llm.counting import DEFAULT_ENCODING, VOCABULARIES
from ...llm.truncation import truncated
from ...memory import Memory
from ..options import BaseUrl, Budget, ModelName, optional_client
from ..output import console, printable

if TYPE_CHECKING:
    from ...llm.client import ChatClient

_REPLY_TOKENS = 60


def register(app: typer.Typer) -> None:
    app.command()(demo)


def demo(
    budget: Budget = 700,
    base_url: BaseUrl = None,
    model: ModelName = None,
    show_prompt: Annotated[bool, typer.Option(help="Print the whole of the last request.")] = False,
) -> None:
    """Run a long bundled interview through memory, and ask about its first minutes."""
    client = optional_client(base_url, model, max_tokens=_REPLY_TOKENS, temperature=0)
    count, history, out = VOCABULARIES[DEFAULT_ENCODING].load(), interview(), console()
    memory = Memory(budget=budget, condenser="rules")
    for end in range(2, len(history), 2):
        memory.prepare(history[:end])
    size = sum(count(message["content"]) + 4 for message in history)
    out.print(
        f"A scripted interview of {len(history) // 2} turns, {size:,} tokens. The budget is {budget:,}."
    )
    for question in LATE_QUESTIONS:
        messages = [*history, {"role": "user", "content": question.text}]
        plain, prepared = truncated(messages, budget, count), memory.prepare(messages)
        out.print(f"\n{question.text}", style="bold")
        _row("truncation", _in_truncation(question, plain), _reply(client, plain))
        _row("memory", _in_memory(question, prepared.report), _reply(client, prepared.messages))
    report = prepared.report
    out.print(
        f"\nThe last request: {report.total_tokens:,} tokens. Of {report.seen} turns, {report.in_window} "
        f"in the window, {report.noted} noted, {report.condensed} condensed and {report.dropped} dropped."
    )
    for message in prepared.messages if show_prompt else ():
        out.print(f"\n[{message['role']}]\n{message['content']}", soft_wrap=True)
    if client is None:
        out.print("No model was called. Add --base-url and --model to see a model's answers.", style="dim")


def _in_truncation(question: LateQuestion, messages: list[dict[str, Any]]) -> tuple[bool, str]:
    found = any(phrase_pattern(question.needs).search(message["content"]) for message in messages)
    return (
        found,
        f'sends the last {len(messages) // 2} turns, {"with" if found else "without"} "{question.needs}"',
    )


def _in_memory(question: LateQuestion, report: Report) -> tuple[bool, str]:
    pattern = phrase_pattern(question.needs)
    for part, quotes in (("record", report.record), ("notes", report.notes), ("recall", report.recall)):
        if quote := next((quote for quote in quotes if pattern.search(quote.text)), None):
            return True, f"sends turn {quote.turn} in {part}: “{quote.text}”"
    if report.probe(question.needs):
        return True, f'still has "{question.needs}" in the window'
    return False, f'has lost "{question.needs}"'


def _reply(client: "ChatClient | None", messages: list[dict[str, Any]]) -> str | None:
    return (
        None if client is None else f"{client.model} answers: {' '.join(printable(client(messages)).split())}"
    )


def _row(title: str, sent: tuple[bool, str], reply: str | None) -> None:
    from rich.table import Table

    grid = Table.grid(padding=(0, 2))
    grid.add_column(min_width=12)
    grid.add_row(f"  {title}", sent[1], style="green" if sent[0] else "red")
    if reply is not None:
        grid.add_row("", reply)
    console().print(grid)
