"""A study of personas that a model plays, several at once."""

import typer
from rich import progress

from ...conversations.conversation import Conversation
from ...errors import ConversationMemoryError
from ...interviews.guide import Persona
from ...interviews.questioning import Questioner
from ...interviews.study import enrolment, persona_prompt, several, simulate
from ...llm.client import ChatClient
from ...memory import Memory
from ..findings import print_conflicts
from ..output import console, printable
from ..transcripts import tell
from .study import Fieldwork

_INTERRUPTED = 130
_PERSONA = ("assistant", "(assistant)")  # how its quotes are labelled


def interview_personas(study: Fieldwork, personas: list[Persona], client: ChatClient, at_once: int) -> None:
    # The interviewer's view of a transcript is not stored, so a model would condense it anew at each resume.
    questioner = Questioner(study.guide, Memory(budget=study.memory.budget, condenser="rules").wrap(client))
    total, failures = len(study.guide.questions), 0
    bars, complete = _Bars(total), set[str]()

    def run(persona: Persona) -> Conversation:
        id = study.open(persona.id, simulated=True).id
        metadata = enrolment(study.name, persona.id, simulated=True)
        conversation = study.memory.conversation(
            id, metadata=metadata, model=client, system=persona_prompt(persona)
        )
        simulate(conversation, questioner, lambda done: bars.show(id, done.covered(study.guide)))
        return conversation

    try:
        with bars.live:
            for persona, outcome in several(run, personas, at_once):
                id = study.id_of(persona.id)
                failures += isinstance(outcome, ConversationMemoryError)
                if isinstance(outcome, ConversationMemoryError):
                    bars.finish(id, f"failed. {outcome}")
                else:
                    bars.finish(id, "complete")
                    study.tell_coverage(outcome)
                    complete.add(id)
    except KeyboardInterrupt:
        tell("\nStopped. All that was said is stored, and the same command resumes.")
        raise typer.Exit(_INTERRUPTED) from None
    for id in sorted(complete):
        drifts = study.memory.conversation(id).conflicts()  # by rules: nobody asked for more calls
        print_conflicts(id, [one for one in drifts if one.later.speaker.lower().endswith(_PERSONA)])
    print(
        printable(f"Study {study.name}: {len(personas) - failures} of {len(personas)} interviews complete.")
    )
    if failures:
        tell("The same command resumes those that failed.")
        raise typer.Exit(1)


class _Bars:
    """A bar for each interview under way; in a log file, a line for each answer."""

    def __init__(self, total: int) -> None:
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
