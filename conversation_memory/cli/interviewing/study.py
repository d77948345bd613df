"""A guide as it is being run: its interviews' ids, and what the researcher is told about them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from ...conversations.conversation import Conversation
from ...errors import InputError
from ...interviews.guide import Guide
from ...interviews.interviewer import Interviewer
from ...interviews.progress import Coverage, Progress
from ...interviews.study import enrolment, require_same
from ...llm.client import ChatClient
from ...memory import Memory
from ..output import printable
from ..transcripts import tell

_ASKS_CONSENT = re.compile(
    r"\bdo you (?:agree|consent) to\b|\bdo (?:I|we) have your (?:consent|permission)", re.I
)


@dataclass(frozen=True)
class Fieldwork:
    """One guide's interviews in one store."""

    name: str
    guide: Guide
    memory: Memory

    def id_of(self, participant: str) -> str:
        return f"{self.name}-{participant}"

    def free_codes(self, first: int = 1) -> Iterator[str]:
        taken = {each.id for each in self.memory.conversations()}
        return (f"p{number}" for number in count(first) if self.id_of(f"p{number}") not in taken)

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
            on_failure=lambda error: tell(
                f"The model failed, so the next question comes from the guide. {error}"
            ),
        )

    def remark_on_setup(self, client: ChatClient | None) -> None:
        if client is None:
            tell("No model was given (--base-url and --model), so only the guide's own probes are asked.")
        if not self.guide.consent and any(
            _ASKS_CONSENT.search(each.text) for each in self.guide.questions[:3]
        ):
            tell(
                'The guide seems to ask for consent, but a "no" will not end the interview. For that, begin '
                'the question with "Consent:", or in TOML give it as consent = "...".'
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


def _evidence(coverage: Coverage) -> str:
    return f" (turn {coverage.turn}: “{' '.join(coverage.quote.split())}”)" if coverage.quote else ""
