"""The front door: short sync and async drivers around the engine."""

import functools
import os
import threading
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

from .claims.checking import Finding
from .core.log import Log
from .core.rendering import Quote
from .core.report import Conflict, Report
from .errors import InputError
from .forks import after_fork
from .formats import format_of
from .formats.base import message_list
from .llm.counting import custom_counter
from .recall import Embedder
from .recall.lookup import SearchTool, ToolFormat, search, tool_definition
from .runtime import consulting
from .runtime.embedding import Embedding
from .runtime.engine import Engine
from .runtime.flow import Flow, Model, arun, run
from .runtime.models import condenser_for
from .runtime.request import Prepared, Request, check_budget, request_of
from .runtime.settings import Settings
from .runtime.wrapping import WrappedFunction

if TYPE_CHECKING:
    from .conversations.conversation import Conversation
    from .conversations.repository import ConversationInfo, Repository
    from .journal.journal import Journal
    from .studies.study import Study

T = TypeVar("T")


class Memory:
    """Keeps requests within a token budget, standing in for old turns with words that were really said.

    One instance serves any number of conversations, threads and tasks.

    Args:
        budget: The most prompt tokens in a request.
        condenser: What chooses the record from the oldest notes: "auto" (the wrapped client's or the
            conversation's model, if there is one), "rules" (no model call), or a model.
        background: Whether to condense off the request path. False suits scripts and tests.
        recall: Whether to bring back evicted passages that bear on the newest message, or the most
            tokens that they may take.
        tool_results: Whether to remember tool calls and their results.
        store: Where conversations and the condenser's marks are kept: a SQLite file's path, "sqlite:///study.db"
            or "postgresql://...". Without one they last as long as this object.
        secret: Keys the store's hashes. The default is the variable CONVERSATION_MEMORY_SECRET.
        counter: A function from a string to its number of tokens, in place of tiktoken.
        embedder: Lets recall also search by meaning: "local" (a small model in this process), "local:" and
            a folder or hub name, or a blocking function from a list of strings to their vectors.
        speech_field: In messages that are JSON, the field that holds what was said; dots reach inside.
        on_report: Called with each request's report.
        concurrency: The most calls at once, when a model reads in parts for a follow-up, a claim or a study.
        on_progress: Called during such a reading with the parts that are done, and those known so far.
    """

    def __init__(
        self,
        *,
        budget: int,
        condenser: Literal["auto", "rules"] | Model = "auto",
        background: bool = True,
        recall: bool | int = True,
        tool_results: bool = True,
        store: str | os.PathLike[str] | None = None,
        secret: str | None = None,
        counter: Callable[[str], int] | None = None,
        embedder: Embedder | str | None = None,
        speech_field: str | None = None,
        on_report: Callable[[Report], object] | None = None,
        concurrency: int = 4,
        on_progress: Callable[[int, int], object] | None = None,
    ) -> None:
        _require(
            callable(condenser) or condenser in ("auto", "rules"),
            'condenser must be "auto", "rules" or a model.',
        )
        _require(isinstance(background, bool), "background must be True or False.")
        _require(isinstance(recall, int) and recall >= 0, "recall must be True, False or a number of tokens.")
        _require(isinstance(tool_results, bool), "tool_results must be True or False.")
        _require(counter is None or callable(counter), "counter must be a function from a string to an int.")
        _require(
            embedder is None or callable(embedder) or str(embedder).partition(":")[0] == "local",
            'embedder must be "local", "local:MODEL" or a function from strings to vectors.',
        )
        _require(isinstance(speech_field, str | None), "speech_field must be the name of a JSON field.")
        _require(
            on_report is None or callable(on_report), "on_report must be a function that takes a report."
        )
        _require(type(concurrency) is int and concurrency > 0, "concurrency must be a positive whole number.")
        _require(on_progress is None or callable(on_progress), "on_progress must be a function of two ints.")
        settings = Settings(
            budget=check_budget(budget),
            condenser=condenser if isinstance(condenser, str) else condenser_for(condenser),
            background=background,
            recall=recall,
            tool_results=tool_results,
            counter=custom_counter(counter) if counter else None,
            speech_field=speech_field,
            on_report=on_report,
            concurrency=concurrency,
            on_progress=on_progress,
            embed=None if embedder is None else Embedding(embedder),
        )
        self._engine = Engine(settings)
        self._store, self._secret = store, secret
        self._repository: Repository | None = None
        self._new_lock()
        after_fork(self._new_lock)
        if store is not None:
            self._engine.shelf.store = self._stored().store.marks

    @property
    def budget(self) -> int:
        return self._engine.settings.budget

    def prepare(
        self,
        messages: Iterable[Any],
        tools: Iterable[Any] | None = None,
        context: str | None = None,
        pin: Iterable[int] = (),
        budget: int | None = None,
        *,
        model: str | None = None,
        response_format: object = None,
    ) -> Prepared:
        """The messages to send in place of the whole history, and a report on them.

        `messages` are in the format of chat completions, Anthropic or Responses. `tools` and
        `response_format` are only counted. `context` is text for this call alone. `pin` lists the indexes
        of messages that must stay. `model` chooses the vocabulary and the safety margin.
        """
        params = {"tools": tools, "model": model, "response_format": response_format}
        return run(self._engine.prepare(_request(messages, params, context=context, pin=pin, budget=budget)))

    async def aprepare(
        self,
        messages: Iterable[Any],
        tools: Iterable[Any] | None = None,
        context: str | None = None,
        pin: Iterable[int] = (),
        budget: int | None = None,
        *,
        model: str | None = None,
        response_format: object = None,
    ) -> Prepared:
        """`prepare`, without blocking the event loop. The condenser may be async."""
        params = {"tools": tools, "model": model, "response_format": response_format}
        request = _request(messages, params, context=context, pin=pin, budget=budget)
        return await arun(self._engine.prepare(request))

    def wrap(self, function: Callable[..., T]) -> Callable[..., T]:
        """`function` with memory. It finds `messages=`, else the first positional argument.

        The result also takes `context`, `pin` and `budget`, unless `function` has parameters of those names.
        """
        wrapped = WrappedFunction(self._engine, function)

        @functools.wraps(function, updated=())
        def with_memory(*args: Any, **kwargs: Any) -> Any:
            return run(wrapped.call(args, kwargs))

        return with_memory

    @overload
    def awrap(self, function: Callable[..., Awaitable[T]]) -> Callable[..., Awaitable[T]]: ...

    @overload
    def awrap(self, function: Callable[..., T]) -> Callable[..., Awaitable[T]]: ...

    def awrap(self, function: Callable[..., Any]) -> Callable[..., Awaitable[Any]]:
        """`wrap`, for an async function."""
        wrapped = WrappedFunction(self._engine, function)

        @functools.wraps(function, updated=())
        async def with_memory(*args: Any, **kwargs: Any) -> Any:
            return await arun(wrapped.call(args, kwargs))

        return with_memory

    def search(self, messages: Iterable[Any], query: str, limit: int = 5) -> list[Quote]:
        """Quotes from anywhere in the conversation that bear on the query, best first. It calls no model."""
        return self._read(messages, lambda log: search(log, query, limit, self._engine.settings.embed))

    def check(
        self, messages: Iterable[Any], claim: str, speaker: str | None = None, model: Model | None = None
    ) -> Finding:
        """Whether the claim was said, with the quotes that show it. Without a `model`, rules decide.

        `speaker` is "user", "assistant", a speaker's name or a tool's. By default all speech counts.
        """
        return run(self._check(messages, claim, speaker, model))

    async def acheck(
        self, messages: Iterable[Any], claim: str, speaker: str | None = None, model: Model | None = None
    ) -> Finding:
        return await arun(self._check(messages, claim, speaker, model))

    def conflicts(self, messages: Iterable[Any], model: Model | None = None) -> list[Conflict]:
        """The pairs of one speaker's statements that disagree. Without a `model`, rules find them."""
        return run(self._conflicts(messages, model))

    async def aconflicts(self, messages: Iterable[Any], model: Model | None = None) -> list[Conflict]:
        return await arun(self._conflicts(messages, model))

    def search_tool(self, format: ToolFormat = "chat") -> SearchTool:
        """A tool definition in this wire format, with its handler, for a model to search its own past."""
        return SearchTool(tool_definition(format), self._read, self._engine.settings.embed)

    def forget(self, messages: Iterable[Any]) -> None:
        """Drop everything that was derived from these messages, and any condensing still under way."""
        history = message_list(messages)
        self._engine.forget("", format_of(history), history)

    def conversation(
        self,
        id: str,
        *,
        model: Model | None = None,
        system: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        create: bool = True,
    ) -> "Conversation":
        """Open or resume a conversation. `system` replaces the stored prompt; `metadata` is merged in."""
        from .conversations.conversation import Conversation

        return Conversation(self._stored(), id, model, system, metadata, create)

    def journal(
        self,
        id: str,
        *,
        model: Model | None = None,
        system: str | None = None,
        timezone: str | None = None,
        budgets: Mapping[str, int] | None = None,
        categories: Mapping[str, Iterable[str]] | None = None,
        create: bool = True,
    ) -> "Journal":
        """Open or resume a journal. Settings that are given replace the stored ones."""
        from .journal.journal import Journal
        from .journal.settings import changes

        return Journal(self._stored(), id, model, system, changes(timezone, budgets, categories), create)

    def study(self, name: str, *, model: Model | None = None) -> "Study":
        """The stored interviews of one study, or the one interview that has this id."""
        from .studies.study import Study

        return Study(self._stored(), name, model)

    def conversations(self, metadata: Mapping[str, Any] | None = None) -> "list[ConversationInfo]":
        """What the store holds, journals included, in order of id; or those with all of this metadata."""
        _require(isinstance(metadata, Mapping | None), 'metadata must be a dict, such as {"user": "u7"}.')
        return self._stored().infos(metadata)

    def inspect(
        self,
        conversation: Iterable[Any] | str | os.PathLike[str],
        output: str | os.PathLike[str],
        *,
        title: str | None = None,
        tools: Iterable[Any] | None = None,
        model: str | None = None,
    ) -> None:
        """Write a page that shows what the model saw at every turn, by replaying with these settings.

        `conversation` is chat messages, a transcript file or a stored id. `tools` and `model` are as in
        `prepare`. Neither the store nor this Memory's caches change.
        """
        from .inspector.writing import source_of, write_page

        source = source_of(conversation, self._stored, title)
        write_page(source, self._engine.settings, output, tools=tools, model=model)

    def close(self) -> None:
        """Release the store's connections. A later use opens them again."""
        if self._repository:
            self._repository.store.close()

    def _read(self, messages: Iterable[Any], use: Callable[[Log], T]) -> T:
        return run(self._engine.read(_request(messages, {}), use))

    def _check(self, messages: object, claim: str, speaker: str | None, model: Model | None) -> Flow[Finding]:
        pointer = yield from consulting.pointer_for(self._engine, model)
        return (yield from consulting.check(self._engine, _request(messages, {}), claim, speaker, pointer))

    def _conflicts(self, messages: object, model: Model | None) -> Flow[list[Conflict]]:
        pointer = yield from consulting.pointer_for(self._engine, model)
        return (yield from consulting.conflicts(self._engine, _request(messages, {}), pointer))

    def _new_lock(self) -> None:
        self._opening = threading.Lock()

    def _stored(self) -> "Repository":
        from .conversations.repository import Repository
        from .store import Store

        with self._opening:
            if self._repository is None:
                field = self._engine.settings.speech_field
                self._repository = Repository(
                    Store(self._store, secret=self._secret, speech_field=field), self._engine
                )
            return self._repository


def engine_for(memory: Memory | None, options: dict[str, Any]) -> Engine:
    """For adapters, which take either a Memory or the options to make one."""
    if memory is None:
        _require("budget" in options, "Pass budget=, the most prompt tokens in a request, or memory=.")
        return Memory(**options)._engine
    _require(isinstance(memory, Memory), "memory must be a Memory.")
    _require(not options, f"Pass either memory= or Memory's options ({', '.join(options)}), not both.")
    return memory._engine


def _request(messages: object, params: dict[str, Any], **options: Any) -> Request:
    history = message_list(messages)
    return request_of(format_of(history), history, params, **options)


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise InputError(message)
