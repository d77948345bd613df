"""`interview`: the model interviews a person in the terminal, or a study of model-played personas."""

from contextlib import closing
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...errors import ConversationMemoryError, InputError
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
from ..output import console, printable
from ..storage import DEFAULT_STORE, StoreUrl, open_memory
from ..studies import AtOnce
from ..terminal import typed_answer
from ..transcripts import tell

if TYPE_CHECKING:
    from ...conversations.conversation import Conversation
    from ...interviews.guide import Guide, Persona
    from ...interviews.interviewer import Interviewer, Progress
    from ...llm.client import ChatClient

_INTERRUPTED = 130


def register(app: typer.Typer) -> None:
    app.command()(interview)


def interview(
    guide: Annotated[
        Path, typer.Argument(help="A list of questions, or TOML with topics, probes and personas.")
    ],
    person: Annotated[
        str | None,
        typer.Option(help="Interview this person in the terminal, or resume. A code such as p12 will do."),
    ] = None,
    persona: Annotated[
        list[str] | None,
        typer.Option(help="A persona's description, or the id of one in the guide. May be repeated."),
    ] = None,
    study: Annotated[
        str | None, typer.Option(help="The study's name. By default, the guide's file name.")
    ] = None,
    max_probes: Annotated[
        int | None,
        typer.Option(min=0, max=20, help="The most probes after a question, in place of the guide's."),
    ] = None,
    concurrency: AtOnce = 4,
    store: StoreUrl = DEFAULT_STORE,
    base_url: BaseUrl = None,
    model: ModelName = None,
    budget: Budget = DEFAULT_BUDGET,
    max_tokens: MaxTokens = None,
    condenser: Condenser = Condensing.auto,
) -> None:
    """Interview the guide's personas or, if it has none, a person. Run it again to resume."""
    from ...interviews.guide import read_guide
    from ...interviews.interviewer import Interviewer

    if person is not None and persona:
        raise InputError("Give either --person or --persona, not both.")
    plan = read_guide(guide)
    plan = plan if max_probes is None else plan.with_max_probes(max_probes)
    personas = [] if person is not None else _cast(plan, persona or [])
    client = required_client(base_url, model, max_tokens=max_tokens)
    # The interviewer's view of a transcript is not stored, so a model would condense it anew at each resume.
    asking = Memory(budget=budget, condenser="rules").wrap(client)
    options: dict[str, Any] = {"budget": budget, "condenser": condenser.value, "background": False}
    with closing(open_memory(store, create=True, **options)) as memory:
        if personas:
            _run_study(memory, Interviewer(plan, asking), study or guide.stem, personas, client, concurrency)
        else:
            _run_in_terminal(memory, Interviewer(plan, asking, _warn), study or guide.stem, person)


def _cast(guide: "Guide", wanted: list[str]) -> list["Persona"]:
    from ...interviews.guide import Persona

    known = {each.id: each for each in guide.personas}
    for each in wanted:
        if each not in known and (not each.strip() or (known and len(each.split()) == 1)):
            raise InputError(f"--persona needs a description, or one of the guide's ids: {', '.join(known)}.")
    return list(
        dict.fromkeys(known.get(each) or Persona.described(each) for each in wanted) or guide.personas
    )


def _warn(error: Exception) -> None:
    tell(f"The model failed, so the next question comes from the guide. {error}")


def _open(memory: Memory, id: str, metadata: dict[str, Any], **options: Any) -> "Conversation":
    from ...interviews.study import require_same

    existing = memory.conversation(id)
    if existing.metadata or existing.entries:
        require_same(id, existing.metadata, metadata)
    return memory.conversation(id, metadata=metadata, **options)


def _tell_skipped(id: str, guide: "Guide", progress: "Progress") -> None:
    if numbers := [str(n) for n, each in enumerate(guide.questions, 1) if each.key in progress.skipped]:
        tell(f"{id}: skipped as already answered: question {', '.join(numbers)} of the guide.")


def _run_in_terminal(memory: Memory, interviewer: "Interviewer", study: str, person: str | None) -> None:
    from ...interviews.study import conduct, enrolment

    if person is None:
        taken = {each.id for each in memory.conversations()}
        person = next(f"p{number}" for number in count(1) if f"{study}-p{number}" not in taken)
    if not person.strip():
        raise InputError("--person needs a name or a code, such as p12.")
    conversation = _open(memory, f"{study}-{person}", enrolment(study, person, simulated=False))
    if conversation.ended:
        return tell(f"{conversation.id} has ended. `conversation-memory ask` takes follow-ups.")
    tell(
        f"Interview {conversation.id}. Each answer is stored at once. /quit pauses, and /end finishes early."
    )

    def answer(question: str, key: str) -> bool:
        print(f"\n{printable(question)}", flush=True)
        text = typed_answer()
        if text == "/end":
            conversation.end()
        if text in (None, "/quit", "/exit", "/end"):
            return False
        conversation.append({"role": "assistant", "content": text}, key)
        return True

    try:
        progress = conduct(conversation, interviewer, answer, lambda _: None)
    finally:
        if not conversation.ended:
            tell(f"\nPaused. To resume, run the same command with --person {person}")
    if conversation.ended:
        print(
            f"\n{printable(interviewer.guide.closing or 'That was the last question. Thank you.')}",
            flush=True,
        )
        _tell_skipped(conversation.id, interviewer.guide, progress)
    return None


def _run_study(
    memory: Memory,
    interviewer: "Interviewer",
    study: str,
    personas: list["Persona"],
    client: "ChatClient",
    at_once: int,
) -> None:
    from ...interviews.study import conduct, enrolment, persona_prompt, several

    total, failures = len(interviewer.guide.questions), 0
    bars = _Bars(total)

    def run(persona: "Persona") -> "Progress":
        id, metadata = f"{study}-{persona.id}", enrolment(study, persona.id, simulated=True)
        conversation = _open(memory, id, metadata, model=client, system=persona_prompt(persona))
        return conduct(
            conversation,
            interviewer,
            lambda _, key: bool(conversation.reply(key=key)),
            lambda progress: bars.show(id, progress.covered(interviewer.guide)),
        )

    try:
        with bars.live:
            for persona, outcome in several(run, personas, at_once):
                id = f"{study}-{persona.id}"
                failures += isinstance(outcome, ConversationMemoryError)
                if isinstance(outcome, ConversationMemoryError):
                    bars.finish(id, f"failed. {outcome}")
                else:
                    bars.finish(id, "complete")
                    _tell_skipped(id, interviewer.guide, outcome)
    except KeyboardInterrupt:
        tell("\nStopped. All that was said is stored, and the same command resumes.")
        raise typer.Exit(_INTERRUPTED) from None
    print(printable(f"Study {study}: {len(personas) - failures} of {len(personas)} interviews complete."))
    if failures:
        tell("The same command resumes those that failed.")
        raise typer.Exit(1)


class _Bars:
    """A bar for each interview under way; in a log file, a line for each answer."""

    def __init__(self, total: int) -> None:
        from rich import progress

        status = console(stderr=True)
        columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
        self.live = progress.Progress(
            *columns,
            progress.MofNCompleteColumn(),
            console=status,
            transient=True,
            disable=not status.is_terminal,
        )
        self._total, self._tasks = total, dict[str, progress.TaskID]()

    def show(self, id: str, covered: int) -> None:
        if self.live.disable:
            tell(f"{id}: question {covered} of {self._total}")
            return
        if id not in self._tasks:
            self._tasks[id] = self.live.add_task(printable(id), total=self._total)
        self.live.update(self._tasks[id], completed=covered)

    def finish(self, id: str, outcome: str) -> None:
        if id in self._tasks:
            self.live.remove_task(self._tasks.pop(id))
        tell(f"{id}: {outcome}")
