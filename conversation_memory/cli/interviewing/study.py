"""A guide as it is being run: its interviews' ids, and what the researcher is told about them."""

from dataclasses import dataclass
from pathlib import Path

from ...conversations.conversation import Conversation
from ...errors import InputError
from ...interviews.assistance import Assistance
from ...interviews.guide import Guide
from ...interviews.interview import Interview
from ...interviews.interviewer import Interviewer
from ...interviews.progress import Coverage, Progress
from ...interviews.record import Record
from ...interviews.study import enrolment, require_same
from ...llm.client import ChatClient
from ...memory import Memory
from ...store import participants
from ...store.participants import Enrolment
from ...store.records import checked_id
from ...webchat.links import Links
from ..output import printable
from ..transcripts import tell


@dataclass(frozen=True)
class Fieldwork:
    """One guide's interviews in one store."""

    name: str
    guide: Guide
    memory: Memory
    patience: float

    def id_of(self, participant: str) -> str:
        return f"{self.name}-{participant}"

    def links(self, path: Path | None = None) -> Links:
        return Links(self.memory._stored().store.database, self.name, path)

    def new_code(self) -> str:
        """One that nobody has or had, and that nobody else will get."""
        with self.memory._stored().store.database.writing() as connection:
            code = next(participants.free_codes(connection, self.name))
            participants.add(connection, checked_id(self.id_of(code)), self.name, None)
        return code

    def open(self, participant: str, *, simulated: bool = False) -> Conversation:
        """This stores nothing."""
        conversation = self.memory.conversation(self.id_of(participant))
        if conversation.metadata or conversation.entries:
            wanted = enrolment(self.name, participant, simulated=simulated)
            require_same(conversation.id, conversation.metadata, wanted)
        return conversation

    def interviewer(
        self, participant: str, conversation: Conversation, client: ChatClient | None
    ) -> Interviewer:
        return Interviewer(
            self.guide,
            conversation,
            model=client,
            budget=self.memory.budget,
            metadata=enrolment(self.name, participant, simulated=False),
            on_failure=_tell_failure,
            patience=self.patience,
        )

    def linked_interview(self, holder: Enrolment, client: ChatClient | None) -> Interview:
        metadata = enrolment(self.name, holder.code, simulated=False)
        record = Record(self.open(holder.code), metadata, holder.link)
        model = Assistance(client, self.memory.budget, self.patience, _tell_failure)
        return Interview(self.guide, record, model, buttons=True)

    def remark_on_setup(self, client: ChatClient | None) -> None:
        if client is None:
            tell(
                "No model was given (--base-url and --model), so only the guide's own probes are asked, and "
                "only set phrases are heard as requests to stop or delete."
            )

    def tell_coverage(self, conversation: Conversation) -> None:
        for number, each in enumerate(self._coverage(conversation), 1):
            if each.outcome == "already answered":
                tell(f"{conversation.id}: skipped as already answered: question {number}{_evidence(each)}")

    def print_coverage(self, participant: str | None) -> None:
        ids = [one.id for one in self.memory.conversations({"study": self.name})]
        ids = ids if participant is None else [self.id_of(participant)]
        conversations = [self.memory.conversation(id, create=False) for id in ids]
        if not (guided := [each for each in conversations if "progress" in each.metadata]):
            raise InputError(f"No interview of {self.name!r} was run from a guide.")
        for conversation in guided:
            print(printable(f"{conversation.id}:"))
            for number, each in enumerate(self._coverage(conversation), 1):
                print(printable(f"  {number}. {each.question} [{each.outcome}]{_evidence(each)}"))

    def _coverage(self, conversation: Conversation) -> list[Coverage]:
        return Progress.of(conversation.metadata.get("progress")).coverage(
            self.guide, conversation.transcript
        )


def _tell_failure(error: Exception) -> None:
    hint = " --patience allows it longer." * isinstance(error, TimeoutError)
    tell(f"The model failed, so the next question comes from the guide. {error}{hint}")


def _evidence(coverage: Coverage) -> str:
    return f" (turn {coverage.turn}: “{' '.join(coverage.quote.split())}”)" if coverage.quote else ""
