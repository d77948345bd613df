"""`demo`: what plain truncation sends, beside what memory sends. It needs no key."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...core.report import Report, phrase_pattern
from ...demo import LATE_QUESTIONS, LateQuestion, interview
from ...llm.counting import DEFAULT_ENCODING, VOCABULARIES
from ...llm.truncation import truncated
from ...memory import Memory
from ...text.sentences import split_sentences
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
    found = Counter[str]()
    for question in LATE_QUESTIONS:
        messages = [*history, {"role": "user", "content": question.text}]
        plain, prepared = truncated(messages, budget, count), memory.prepare(messages)
        out.print(f"\n{question.text}", style="bold")
        for title, sent, (carried, how) in (
            ("truncation", plain, _in_truncation(question, plain)),
            ("memory", prepared.messages, _in_memory(question, prepared.report)),
        ):
            found[title] += carried
            _row(title, how, _reply(client, sent), carried=carried)
    out.print(
        f"\nAnswers in the prompt, of {len(LATE_QUESTIONS)}: "
        f"{found['truncation']} with truncation, {found['memory']} with memory."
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
    for quote in (*report.record, *report.notes, *report.recall):
        if match := pattern.search(quote.text):
            return True, f"quotes turn {quote.turn}: “{_sentence_at(quote.text, match.start())}”"
    if report.probe(question.needs):
        return True, f'still has "{question.needs}" in the window'
    return False, f'has lost "{question.needs}"'


def _sentence_at(text: str, offset: int) -> str:
    return next(text[start:end] for start, end in split_sentences(text) if offset < end)


def _reply(client: "ChatClient | None", messages: list[dict[str, Any]]) -> str | None:
    return (
        None if client is None else f"{client.model} answers: {' '.join(printable(client(messages)).split())}"
    )


def _row(title: str, how: str, reply: str | None, *, carried: bool) -> None:
    from rich.table import Table

    grid = Table.grid(padding=(0, 2))
    grid.add_column(min_width=12)
    grid.add_row(f"  {title}", how, style="green" if carried else "red")
    if reply is not None:
        grid.add_row("", reply)
    console().print(grid)
