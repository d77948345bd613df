"""The logic of a conversation, once for its sync and async methods."""

from collections.abc import AsyncGenerator, Callable, Generator, Iterable, Mapping, Sequence
from contextlib import aclosing, closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from ..claims.checking import Finding
from ..core.analysis import Passage
from ..core.log import Log
from ..core.report import Conflict, Report
from ..errors import InputError, ProviderError
from ..formats.base import Wire
from ..llm.replies import CutOff, joined
from ..runtime import consulting
from ..runtime.flow import Flow, Model, Wait, arun, run
from ..runtime.models import chat_client_of, condenser_for, require_model
from ..runtime.pointer import Pace
from ..runtime.request import MemorySource, Prepared, Request, chat_request, check_budget
from ..store import redaction
from ..store.marks import scope_of
from ..store.records import Draft, Head, Kind, Part, Row, checked_id
from ..store.transcripts import Edit, ended, missing, of_kind, rows_of, rows_under
from ..text.reasoning import without_reasoning
from .calls import astreamed, streamed
from .entries import decode, draft_of, entries_of, undated, wire_of
from .follow_ups import as_context, is_a_persons, last_exchange
from .repository import Repository, Snapshot

T = TypeVar("T")


@dataclass(frozen=True)
class Question:
    """One call of the model. With no `text`, the model speaks next."""

    text: str | None = field(repr=False)
    context: str | None = field(default=None, repr=False)
    budget: int | None = None
    key: str | None = field(default=None, repr=False)
    follow_up: bool = False
    independent: bool = False
    system: str | None = field(default=None, repr=False)
    pace: Pace | None = None  # if it is one of several that are read at once

    @property
    def part(self) -> Part:
        return "follow-up" if self.follow_up else "main"


@dataclass(frozen=True)
class PendingReply:
    """A reply under way. `answered` is set instead if its key shows that it was given before."""

    question: Question
    asked: list[Draft]
    uid: str | None = None
    reply: Any = field(default=None, repr=False)
    answered: str | None = field(default=None, repr=False)


class Flows:
    """One conversation's operations, as flows that the sync and async drivers both run."""

    kind: Kind = "conversation"

    def __init__(self, repository: Repository, name: str, model: Model | None, system: str | None) -> None:
        require_model(model)
        if not isinstance(system, str | None):
            raise InputError("system must be a string.")
        self.repository, self.name, self.model, self.system = repository, checked_id(name), model, system
        self.last_report: Report | None = None
        self.last_chosen: tuple[Passage, ...] = ()  # by the model, for the latest follow-up
        self._transcripts = repository.store.transcripts

    def open(self, metadata: Mapping[str, Any] | None, *, create: bool) -> None:
        """Nothing is written unless there is something new to keep."""
        if head := self._transcripts.head(self.name):
            of_kind(head, self.kind)
        elif not create:
            raise missing(self.name, self.kind)
        new_system = self.system is not None and (head is None or head.system_prompt != self.system)
        if metadata is not None or new_system:
            with self._transcripts.editing(self.name, self.kind, create=create) as edit:
                if new_system:
                    edit.set_system(self.system)
                edit.update_metadata({} if metadata is None else metadata)

    def snapshot(self) -> Snapshot:
        return self.repository.snapshot(self.name, self.kind)

    def system_prompt(self, head: Head | None) -> str | None:
        return self.system if self.system is not None or head is None else head.system_prompt

    def prepare(self, fields: Mapping[str, Any], params: Mapping[str, Any]) -> Flow[Prepared]:
        snapshot: Snapshot = yield Wait(self.snapshot)
        engine = self.repository.engine
        wires, source = yield from self._view(snapshot)
        prepared = yield from engine.prepare(
            self._request(snapshot, wires, None, params, source=source, **fields)
        )
        self.last_report = prepared.report
        return replace(prepared, messages=undated(prepared.messages))

    def read(self, use: Callable[[Log], T]) -> T:
        """What `use` makes of the interview, without its follow-ups."""
        return run(self.repository.engine.read(self.interview(), use))

    def interview(self) -> Request:
        snapshot = self.snapshot()
        return self._request(snapshot, snapshot.main, None, {})

    def check(self, claim: str, speaker: str | None, model: Model | None) -> Flow[Finding]:
        engine, request = self.repository.engine, (yield Wait(self.interview))
        pointer = yield from consulting.pointer_for(engine, model)
        return (yield from consulting.check(engine, request, claim, speaker, pointer))

    def conflicts(self, model: Model | None) -> Flow[list[Conflict]]:
        engine, request = self.repository.engine, (yield Wait(self.interview))
        pointer = yield from consulting.pointer_for(engine, model)
        return (yield from consulting.conflicts(engine, request, pointer))

    def answer(self, question: Question, call: Callable[[Model, list[Wire]], Any]) -> Flow[str]:
        pending = yield from self.begin(question, call)
        return (
            pending.answered
            if pending.answered is not None
            else (yield from self.finish(pending, pending.reply))
        )

    def stream(self, question: Question) -> Generator[str, None, None]:
        pending = run(self.begin(question, streamed))
        if pending.answered is not None:
            yield pending.answered
            return
        first, rest = pending.reply
        pieces = [first]
        with closing(rest):
            yield first
            for piece in rest:
                pieces.append(piece)
                if piece:
                    yield piece
        run(self.finish(pending, joined(pieces)))

    async def astream(self, question: Question) -> AsyncGenerator[str, None]:
        pending = await arun(self.begin(question, astreamed))
        if pending.answered is not None:
            yield pending.answered
            return
        first, rest = pending.reply
        pieces = [first]
        async with aclosing(rest):
            yield first
            async for piece in rest:
                pieces.append(piece)
                if piece:
                    yield piece
        await arun(self.finish(pending, joined(pieces)))

    def begin(self, question: Question, call: Callable[[Model, list[Wire]], Any]) -> Flow[PendingReply]:
        model, asked = self._checked(question)
        snapshot: Snapshot = yield Wait(self.snapshot)
        head = snapshot.head
        if head and question.key and (rows := (yield Wait(partial(self._rows_under, head, question, asked)))):
            return PendingReply(question, asked, answered=_answer_in(head, rows, asked))
        if head and head.ended and not question.follow_up:
            raise ended(head)
        if question.follow_up and not snapshot.main:
            raise InputError(f"{self.name!r} holds no interview to follow up. Is the id right?")
        earlier = snapshot.follow_ups if question.follow_up and not question.independent else ()
        context = question.context
        if earlier and isinstance(context, str | None) and is_a_persons(snapshot, question.system):
            budget = check_budget(question.budget or self.repository.engine.settings.budget)
            context, earlier = "\n\n".join(filter(None, (as_context(earlier, budget), context))), ()
        history, source = yield from self._view(snapshot)
        wires = [*history, *earlier, *(wire_of(draft.message, draft.details) for draft in asked)]
        if isinstance(context, str) and context and (not wires or wires[-1]["role"] == "assistant"):
            # There is no user message for the context to travel with, so it stands as one, for this call.
            wires, context = [*wires, {"role": "user", "content": context}], None
        request = self._request(
            snapshot, wires, question.system, {}, context=context, budget=question.budget, source=source
        )
        if not request.messages:
            raise InputError("The model needs a system prompt or a context in order to speak first.")
        if question.follow_up and question.text:
            before = "" if question.independent else last_exchange(snapshot.follow_ups)
            request = yield from consulting.choose(
                self.repository.engine, request, question.pace, before=before, question=question.text
            )
            self.last_chosen = request.chosen

        def send(prepared: Prepared) -> Any:
            self.last_report = prepared.report
            return call(model, undated(prepared.messages))

        reply, _ = yield from self.repository.engine.exchange(request, send)
        return PendingReply(question, asked, head.uid if head else None, reply)

    def finish(self, pending: PendingReply, text: str) -> Flow[str]:
        if not without_reasoning(text).strip():
            raise ProviderError("The model's reply was empty, so nothing was stored.")
        question = pending.question
        message = {"role": "assistant", "content": str(text), "cut_off": isinstance(text, CutOff)}
        reply = self._draft(message, question.part)
        first, *rest = [*pending.asked, reply]

        def store() -> str:
            with self._transcripts.editing(self.name, self.kind, uid=pending.uid) as edit:
                if rows := edit.stored_under(question.key, len(rest) + 1):  # a retry overtook this call
                    return _answer_in(edit.head, rows, pending.asked)
                self._append(edit, [replace(first, key=question.key), *rest])
            return text

        return (yield Wait(store))  # type: ignore[no-any-return]

    def append(self, messages: Iterable[Any], key: str | None, metadata: Mapping[str, Any] | None) -> bool:
        drafts = [self._draft(message, "main", None if at else key) for at, message in enumerate(messages)]
        with self._transcripts.editing(self.name, self.kind) as edit:
            if drafts and (rows := edit.stored_under(key, len(drafts))):
                _require_same(edit.head, rows, drafts)
                return False
            self._append(edit, drafts)
            if metadata is not None:
                edit.update_metadata(metadata)
        return True

    def redact(self, turn: int) -> None:
        with self._transcripts.editing(self.name, self.kind, create=False) as edit:
            head = edit.head
            rows = rows_of(edit.connection, head)
            redaction.redact(edit, rows, self._positions(head, rows, turn))
        self.last_report = None
        self.repository.purge([head])

    def _positions(self, head: Head, rows: Sequence[Row], turn: int) -> set[int]:
        entries = entries_of(decode(head, row) for row in rows)
        last = entries[-1].turn if entries else 0
        if type(turn) is not int or not 1 <= turn <= last:
            raise InputError(f"{self.name!r} has {last} turns, counted from 1, and no such turn.")
        return {entry.position for entry in entries if entry.turn == turn}

    def _append(self, edit: Edit, drafts: Sequence[Draft]) -> None:
        if not edit.head.length and self.system is not None:  # begun afresh after an erasure
            edit.set_system(self.system)
        edit.append(drafts)

    def _checked(self, question: Question) -> tuple[Model, list[Draft]]:
        if self.model is None:
            raise InputError("Open the conversation with model=, or use append() and prepare().")
        if not isinstance(question.system, str | None):
            raise InputError("system must be a string.")
        if question.key is not None and not (isinstance(question.key, str) and question.key):
            raise InputError("key must be a string that is not empty.")
        if question.text is None and not question.follow_up:
            return self.model, []
        return self.model, [self._draft({"role": "user", "content": said(question.text)}, question.part)]

    def _rows_under(self, head: Head, question: Question, asked: Sequence[Draft]) -> list[Row]:
        with self.repository.store.database.reading() as connection:
            return rows_under(connection, head, question.key, len(asked) + 1)

    def _request(
        self,
        snapshot: Snapshot,
        wires: Sequence[Wire],
        system: str | None,
        params: Mapping[str, Any],
        **fields: Any,
    ) -> Request:
        system = self.system_prompt(snapshot.head) if system is None else system
        front = [{"role": "system", "content": system}] if system else []
        # Until something is stored there is nothing to evict, and so nothing is derived under this scope.
        head = snapshot.head or Head("none", self.name, self.kind, "", "", "", "")
        fields.update(scope=scope_of(head), endpoint=f"function {id(self.model)}")
        fields.update(conversation_id=self.name)
        if self.model is not None:
            fields.update(condenser=condenser_for(self.model))
        if client := chat_client_of(self.model):
            params = {"model": client.model, **client.params, **params}
            fields.update(endpoint=client.base_url)
        return chat_request([*front, *wires], params, **fields)

    def _draft(self, message: object, part: Part, key: str | None = None) -> Draft:
        return draft_of(message, part, key)

    def _view(self, snapshot: Snapshot) -> Flow[tuple[Sequence[Wire], MemorySource | None]]:
        """The history to give the engine, and what else there is to remember."""
        yield from ()
        return snapshot.main, None


def said(text: object) -> str:
    if not isinstance(text, str) or not text.strip():
        raise InputError("A question must be a string that is not empty.")
    return text


def _require_same(head: Head, rows: Sequence[Row], drafts: Sequence[Draft]) -> None:
    pairs = zip((decode(head, row) for row in rows), drafts, strict=False)
    same = all(stored.lost_words or stored.message == draft.message for stored, draft in pairs)
    if len(rows) < len(drafts) or not same:
        raise InputError("That key was already used for another message, so this one was not stored.")


def _answer_in(head: Head, rows: Sequence[Row], asked: Sequence[Draft]) -> str:
    _require_same(head, rows, asked)
    answer = decode(head, rows[-1]).message
    if len(rows) <= len(asked) or answer["role"] != "assistant" or not isinstance(answer.get("content"), str):
        raise InputError("That key was already used for another message.")
    return str(answer["content"])
