"""A named conversation: short sync and async drivers around its flows."""

import asyncio
from collections.abc import AsyncGenerator, Generator, Iterable, Mapping
from typing import Any

from ..claims.checking import Finding
from ..core.rendering import Quote
from ..core.report import Conflict, Report
from ..formats.base import message_list, plain
from ..recall.lookup import search
from ..runtime.flow import Model, arun, run
from ..runtime.models import blocking
from ..runtime.request import Prepared
from .calls import awhole, whole
from .entries import Entry, entries_of, undated
from .flows import Flows, Question, said
from .repository import Repository


class Conversation:
    """A stored history that keeps within the budget. Open one with `Memory.conversation`.

    Every property and call sees what other processes have stored. In the calls, `context` is text for that
    call alone, `budget` replaces the Memory's, and a call repeated with the same `key` stores nothing more.
    """

    def __init__(
        self,
        repository: Repository,
        id: str,
        model: Model | None,
        system: str | None,
        metadata: Mapping[str, Any] | None,
        create: bool,
    ) -> None:
        self._flows = Flows(repository, id, model, system)
        self._transcripts = repository.store.transcripts
        self._flows.open(metadata, create=create)

    def __repr__(self) -> str:
        return f"Conversation({self.id!r})"

    @property
    def id(self) -> str:
        return self._flows.name

    @property
    def system(self) -> str | None:
        return self._flows.system_prompt(self._transcripts.head(self.id))

    @property
    def transcript(self) -> list[dict[str, Any]]:
        """The interview as chat messages, without the system prompt and the follow-ups."""
        return undated(map(plain, self._flows.snapshot().main))

    @property
    def follow_ups(self) -> list[dict[str, Any]]:
        """The follow-up questions and their answers, as chat messages."""
        return undated(map(plain, self._flows.snapshot().follow_ups))

    @property
    def entries(self) -> list[Entry]:
        """The interview and then the follow-ups, with turn numbers, times and full names."""
        return entries_of(self._flows.snapshot().stored)

    @property
    def metadata(self) -> dict[str, Any]:
        """A copy. It never reaches a prompt."""
        return head.data if (head := self._transcripts.head(self.id)) else {}

    @property
    def ended(self) -> bool:
        return bool((head := self._transcripts.head(self.id)) and head.ended)

    @property
    def last_report(self) -> Report | None:
        """The report on the latest request made through this object."""
        return self._flows.last_report

    def ask(
        self, question: str, *, context: str | None = None, budget: int | None = None, key: str | None = None
    ) -> str:
        """The model's reply. Question and reply are stored together, or not at all."""
        return run(self._flows.answer(Question(said(question), context, budget, key), whole))

    async def aask(
        self, question: str, *, context: str | None = None, budget: int | None = None, key: str | None = None
    ) -> str:
        return await arun(self._flows.answer(Question(said(question), context, budget, key), awhole))

    def reply(self, *, context: str | None = None, budget: int | None = None, key: str | None = None) -> str:
        """Have the model speak next: first of all, or after a message that was appended."""
        return run(self._flows.answer(Question(None, context, budget, key), whole))

    async def areply(
        self, *, context: str | None = None, budget: int | None = None, key: str | None = None
    ) -> str:
        return await arun(self._flows.answer(Question(None, context, budget, key), awhole))

    def follow_up(
        self,
        question: str,
        *,
        independent: bool = False,
        context: str | None = None,
        budget: int | None = None,
        key: str | None = None,
        system: str | None = None,
    ) -> str:
        """`ask`, apart from the interview. An `independent` one does not see earlier follow-ups.

        `system` replaces the system prompt for this call.
        """
        asked = Question(question, context, budget, key, True, independent, system)
        return run(self._flows.answer(asked, whole))

    async def afollow_up(
        self,
        question: str,
        *,
        independent: bool = False,
        context: str | None = None,
        budget: int | None = None,
        key: str | None = None,
        system: str | None = None,
    ) -> str:
        asked = Question(question, context, budget, key, True, independent, system)
        return await arun(self._flows.answer(asked, awhole))

    def stream(
        self,
        question: str | None = None,
        *,
        follow_up: bool = False,
        independent: bool = False,
        context: str | None = None,
        budget: int | None = None,
        key: str | None = None,
        system: str | None = None,
    ) -> Generator[str, None, None]:
        """`ask`, `reply` or `follow_up`, piece by piece. Only a stream read to its end is stored."""
        return self._flows.stream(Question(question, context, budget, key, follow_up, independent, system))

    def astream(
        self,
        question: str | None = None,
        *,
        follow_up: bool = False,
        independent: bool = False,
        context: str | None = None,
        budget: int | None = None,
        key: str | None = None,
        system: str | None = None,
    ) -> AsyncGenerator[str, None]:
        return self._flows.astream(Question(question, context, budget, key, follow_up, independent, system))

    def append(
        self, message: Any, key: str | None = None, *, metadata: Mapping[str, Any] | None = None
    ) -> bool:
        """Store one chat message at once, with any changes to the metadata. False if its key was used."""
        return self._flows.append([message], key, metadata)

    async def aappend(
        self, message: Any, key: str | None = None, *, metadata: Mapping[str, Any] | None = None
    ) -> bool:
        return await asyncio.to_thread(self._flows.append, [message], key, metadata)

    def extend(
        self, messages: Iterable[Any], key: str | None = None, *, metadata: Mapping[str, Any] | None = None
    ) -> bool:
        """`append`, for several messages: all are stored, side by side, or none."""
        return self._flows.append(message_list(messages), key, metadata)

    def prepare(
        self, tools: Iterable[Any] | None = None, context: str | None = None, *, budget: int | None = None
    ) -> Prepared:
        """The system prompt and the interview, within the budget, for callers who call the model."""
        return run(self._flows.prepare({"context": context, "budget": budget}, {"tools": tools}))

    async def aprepare(
        self, tools: Iterable[Any] | None = None, context: str | None = None, *, budget: int | None = None
    ) -> Prepared:
        return await arun(self._flows.prepare({"context": context, "budget": budget}, {"tools": tools}))

    def search(self, query: str, limit: int = 5) -> list[Quote]:
        """Quotes from the interview that bear on the query, best first. It calls no model."""
        embed = self._flows.repository.engine.settings.embed
        return self._flows.read(lambda log: search(log, query, limit, embed))

    def check(self, claim: str, speaker: str | None = None) -> Finding:
        """Whether the claim was said in the interview, as in `Memory.check`. Follow-ups do not count."""
        return run(self._flows.check(claim, speaker, blocking(self._flows.model)))

    async def acheck(self, claim: str, speaker: str | None = None) -> Finding:
        return await arun(self._flows.check(claim, speaker, self._flows.model))

    def conflicts(self) -> list[Conflict]:
        """The pairs of one speaker's statements in the interview that disagree."""
        return run(self._flows.conflicts(blocking(self._flows.model)))

    async def aconflicts(self) -> list[Conflict]:
        return await arun(self._flows.conflicts(self._flows.model))

    def update_metadata(self, changes: Mapping[str, Any]) -> None:
        """Merge these keys into the metadata. A value of None removes its key."""
        self._flows.append([], None, changes)

    def end(self) -> None:
        """Close the interview. From now on it takes only follow-ups."""
        with self._transcripts.editing(self.id, "conversation") as edit:
            edit.end()

    def redact(self, turn: int) -> None:
        """Remove one turn's words, and all that was derived from them. Turns are counted from 1."""
        self._flows.redact(turn)

    def erase(self, *, withdrawn: bool = False) -> None:
        """Remove the conversation and all that was derived from it. Its id is then free.

        If the participant has `withdrawn`, `import` will skip any file that holds this interview.
        """
        self._flows.last_report = None
        self._flows.repository.erase([self.id], withdrawn=withdrawn)
