"""The logic of a conversation, once for its sync and async methods."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from ..core.report import Report
from ..dialects.base import Wire, without_reasoning
from ..errors import InputError, ProviderError
from ..runtime.engine import Engine
from ..runtime.flow import Flow, Model, Wait
from ..runtime.models import chat_client_of, condenser_for
from ..runtime.request import Prepared, Request, chat_request
from ..store import erasure
from ..store.lines import scope_of
from ..store.records import Draft, Head, Part, Row
from ..store.transcripts import Edit, ended, rows_of, rows_under
from .conversation_entries import decode, draft_of, entries_of, undated, wire_of
from .conversation_shelf import Shelf, Snapshot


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

    @property
    def part(self) -> Part:
        return "follow-up" if self.follow_up else "main"


@dataclass(frozen=True)
class Begun:
    """A reply under way. `answered` is set instead if its key shows that it was given before."""

    question: Question
    asked: list[Draft]
    uid: str | None = None
    reply: Any = field(default=None, repr=False)
    answered: str | None = field(default=None, repr=False)


class Flows:
    def __init__(self, shelf: Shelf, name: str, model: Model | None, system: str | None) -> None:
        self.shelf, self.name, self.model, self.system = shelf, name, model, system
        self.last_report: Report | None = None
        self._transcripts = shelf.store.transcripts

    def snapshot(self) -> Snapshot:
        return self.shelf.snapshot(self.name, "conversation")

    def system_prompt(self, head: Head | None) -> str | None:
        return self.system if self.system is not None or head is None else head.system_prompt

    def prepare(self, fields: Mapping[str, Any], params: Mapping[str, Any]) -> Flow[Prepared]:
        snapshot = yield Wait(self.snapshot)
        request = self._request(snapshot, snapshot.main, None, params, **fields)
        prepared = yield from self._engine().prepare(request)
        return replace(prepared, messages=undated(prepared.messages))

    def answer(self, question: Question, call: Callable[[Model, list[Wire]], Any]) -> Flow[str]:
        begun = yield from self.begin(question, call)
        return begun.answered if begun.answered is not None else (yield from self.finish(begun, begun.reply))

    def begin(self, question: Question, call: Callable[[Model, list[Wire]], Any]) -> Flow[Begun]:
        model, asked = self._checked(question)
        snapshot: Snapshot = yield Wait(self.snapshot)
        head = snapshot.head
        if head and question.key and (rows := (yield Wait(partial(self._rows_under, head, question, asked)))):
            return Begun(question, asked, answered=_answer_in(head, rows, asked))
        if head and head.ended and not question.follow_up:
            raise ended(head)
        if question.follow_up and not snapshot.main:
            raise InputError(f"{self.name!r} holds no interview to follow up. Is the id right?")
        earlier = snapshot.follow_ups if question.follow_up and not question.independent else ()
        wires = [*snapshot.main, *earlier, *(wire_of(draft.message, draft.details) for draft in asked)]
        context = question.context
        if isinstance(context, str) and context and (not wires or wires[-1]["role"] == "assistant"):
            # There is no user message for the context to travel with, so it stands as one, for this call.
            wires, context = [*wires, {"role": "user", "content": context}], None
        request = self._request(snapshot, wires, question.system, {}, context=context, budget=question.budget)
        if not request.messages:
            raise InputError("The model needs a system prompt or a context in order to speak first.")
        reply = yield from self._engine().call(request, lambda messages: call(model, undated(messages)))
        return Begun(question, asked, head.uid if head else None, reply)

    def finish(self, begun: Begun, text: str) -> Flow[str]:
        if not without_reasoning(text).strip():
            raise ProviderError("The model's reply was empty, so nothing was stored.")
        question = begun.question
        reply = draft_of({"role": "assistant", "content": text}, question.part)
        first, *rest = [*begun.asked, reply]

        def store() -> str:
            with self._transcripts.editing(self.name, "conversation", uid=begun.uid) as edit:
                if rows := edit.stored_under(question.key, len(rest) + 1):  # a retry overtook this call
                    return _answer_in(edit.head, rows, begun.asked)
                self._append(edit, [replace(first, key=question.key), *rest])
            return text

        return (yield Wait(store))  # type: ignore[no-any-return]

    def append(self, messages: Iterable[Any], key: str | None, metadata: Mapping[str, Any] | None) -> bool:
        drafts = [draft_of(message, key=None if at else key) for at, message in enumerate(messages)]
        with self._transcripts.editing(self.name, "conversation") as edit:
            if drafts and (rows := edit.stored_under(key, len(drafts))):
                _require_same(edit.head, rows, drafts)
                return False
            self._append(edit, drafts)
            if metadata is not None:
                edit.update_metadata(metadata)
        return True

    def redact(self, turn: int) -> None:
        with self._transcripts.editing(self.name, "conversation", create=False) as edit:
            head = edit.head
            rows = rows_of(edit.connection, head)
            entries = entries_of(decode(head, row) for row in rows)
            last = entries[-1].turn if entries else 0
            if type(turn) is not int or not 1 <= turn <= last:
                raise InputError(f"{self.name!r} has {last} turns, counted from 1, and no such turn.")
            erasure.redact(edit, rows, {entry.position for entry in entries if entry.turn == turn})
        self.last_report = None
        self.shelf.purge([head])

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
        return self.model, [draft_of({"role": "user", "content": said(question.text)}, question.part)]

    def _rows_under(self, head: Head, question: Question, asked: Sequence[Draft]) -> list[Row]:
        with self.shelf.store.database.reading() as connection:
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
        head = snapshot.head or Head("none", self.name, "conversation", "", "", "", "")
        fields.update(scope=scope_of(head), endpoint=f"function {id(self.model)}")
        if self.model is not None:
            fields.update(condenser=condenser_for(self.model))
        if client := chat_client_of(self.model):
            params = {"model": client.model, **client.params, **params}
            fields.update(endpoint=client.base_url)
        return chat_request([*front, *wires], params, **fields)

    def _engine(self) -> Engine:
        """The Memory's engine, with all its caches, which also tells this conversation of each report."""
        engine = copy.copy(self.shelf.engine)
        on_report = engine.settings.on_report

        def note(report: Report) -> object:
            self.last_report = report
            return on_report(report) if on_report else None

        engine.settings = replace(engine.settings, on_report=note)
        return engine


def said(text: object) -> str:
    if not isinstance(text, str) or not text.strip():
        raise InputError("A question must be a string that is not empty.")
    return text


def _require_same(head: Head, rows: Sequence[Row], drafts: Sequence[Draft]) -> None:
    pairs = zip(rows, drafts, strict=False)
    same = all(row.redacted or decode(head, row).message == draft.message for row, draft in pairs)
    if len(rows) < len(drafts) or not same:
        raise InputError("That key was already used for another message, so this one was not stored.")


def _answer_in(head: Head, rows: Sequence[Row], asked: Sequence[Draft]) -> str:
    _require_same(head, rows, asked)
    answer = decode(head, rows[-1]).message
    if len(rows) <= len(asked) or answer["role"] != "assistant" or not isinstance(answer.get("content"), str):
        raise InputError("That key was already used for another message.")
    return str(answer["content"])
