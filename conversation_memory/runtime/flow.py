"""Sync and async share one logic: a flow is a generator that yields steps, and a driver carries them out."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import AsyncIterable, Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from typing import Any, TypeVar, assert_never

from ..errors import InputError
from ..forks import after_fork
from ..llm.usage import LISTENER, Listener

T = TypeVar("T")

# From chat messages to a string or an iterator of strings, or, for the async methods, their async kin.
Model = Callable[[list[dict[str, Any]]], Any]


@dataclass(frozen=True)
class Wait:
    """Blocking work, which the async driver keeps off the event loop.

    `heavy` work, such as reading a long history for the first time, takes turns on one thread. More threads
    would finish no sooner, and would crowd out every short request.
    """

    work: Callable[[], Any]
    heavy: bool = False


@dataclass(frozen=True)
class Call:
    """The caller's own function. The async driver awaits its result if that is awaitable."""

    work: Callable[[], Any]


@dataclass(frozen=True)
class Ask:
    """A model's whole reply. It runs apart from the caller's context, whose callbacks must not see it."""

    model: Model
    messages: list[dict[str, Any]]
    timeout: float | None
    listener: Listener | None = None  # hears the usage of any ChatClient that the model calls


@dataclass(frozen=True)
class Spawn:
    """A flow that nobody waits for, and that does not keep the process alive."""

    flow: "Flow[None]"


@dataclass(frozen=True)
class Together:
    """The results of these flows, in order. After an error or a cancellation no more are started."""

    flows: "Sequence[Flow[Any]]"
    at_once: int


Step = Wait | Call | Ask | Spawn | Together
Flow = Generator[Step, Any, T]


class _Lane:
    """One worker thread, started at its first use in each process."""

    def __init__(self) -> None:
        self._reset()
        after_fork(self._reset)

    def _reset(self) -> None:
        self.thread = ThreadPoolExecutor(1, "conversation-memory-heavy")


_heavy_lane = _Lane()
_tasks: set[asyncio.Task[None]] = set()  # the event loop itself holds tasks only weakly


def run(flow: Flow[T]) -> T:
    resume: Callable[[Any], Step] = flow.send
    outcome: Any = None
    try:
        while True:
            try:
                step = resume(outcome)
            except StopIteration as done:
                return done.value  # type: ignore[no-any-return]
            try:
                resume, outcome = flow.send, _perform(step)
            except Exception as error:
                resume, outcome = flow.throw, error
    finally:
        flow.close()


async def arun(flow: Flow[T]) -> T:
    resume: Callable[[Any], Step] = flow.send
    outcome: Any = None
    try:
        while True:
            try:
                step = resume(outcome)
            except StopIteration as done:
                return done.value  # type: ignore[no-any-return]
            try:
                resume, outcome = flow.send, await _aperform(step)
            except Exception as error:
                resume, outcome = flow.throw, error
    finally:
        flow.close()


def _perform(step: Step) -> Any:
    match step:
        case Wait(work):
            return work()
        case Call(work):
            return not_async(work())
        case Ask() as ask:
            return in_daemon(lambda: _joined(not_async(_called(ask)))).result(ask.timeout)
        case Together(flows, at_once):
            waiting, results = list(enumerate(flows))[::-1], dict[int, Any]()
            workers = [in_daemon(lambda: run(_worker(waiting, results))) for _ in flows[:at_once]]
            try:
                for worker in as_completed(workers):
                    worker.result()
            finally:
                waiting.clear()
            return [results[at] for at in range(len(flows))]
        case Spawn(flow):
            return in_daemon(lambda: run(flow))
    assert_never(step)


async def _aperform(step: Step) -> Any:
    match step:
        case Wait(work, heavy=True):
            return await asyncio.wrap_future(_heavy_lane.thread.submit(contextvars.copy_context().run, work))
        case Wait(work):
            return await asyncio.to_thread(work)
        case Call(work):
            result = work()
            return await result if inspect.isawaitable(result) else result
        case Ask() as ask:
            asking = asyncio.create_task(_ask(ask), context=contextvars.Context())
            return await asyncio.wait_for(asking, ask.timeout)
        case Together(flows, at_once):
            waiting, results = list(enumerate(flows))[::-1], dict[int, Any]()
            workers = [asyncio.create_task(arun(_worker(waiting, results))) for _ in flows[:at_once]]
            try:
                await asyncio.gather(*workers)
            finally:
                for worker in workers:
                    worker.cancel()
            return [results[at] for at in range(len(flows))]
        case Spawn(flow):
            task = asyncio.create_task(arun(flow), context=contextvars.Context())
            _tasks.add(task)
            return task.add_done_callback(_tasks.discard)
    assert_never(step)


def _worker(waiting: list[tuple[int, Flow[Any]]], results: dict[int, Any]) -> Flow[None]:
    while True:
        try:
            at, flow = waiting.pop()
        except IndexError:
            return
        results[at] = yield from flow


def _called(ask: Ask) -> Any:
    LISTENER.set(ask.listener)
    return ask.model(ask.messages)


async def _ask(ask: Ask) -> str:
    LISTENER.set(ask.listener)
    # Whether a model is async shows only in what it returns, so it is called where it may block.
    calling = in_daemon(lambda: _called(ask))
    try:
        reply = await asyncio.wrap_future(calling)
    except asyncio.CancelledError:
        calling.add_done_callback(_abandon_result)
        raise
    if inspect.isawaitable(reply):
        reply = await reply
    if isinstance(reply, AsyncIterable):
        reply = [piece async for piece in reply]
    return reply if isinstance(reply, str) else await asyncio.wrap_future(in_daemon(lambda: _joined(reply)))


def not_async(result: T) -> T:
    if inspect.isawaitable(result) or inspect.isasyncgen(result):
        _abandon(result)
        raise InputError("An async function needs the async methods, such as aprepare, awrap and aask.")
    return result


def _abandon(result: object) -> None:
    if inspect.iscoroutine(result):
        result.close()


def _abandon_result(done: Future[Any]) -> None:
    if not done.cancelled() and done.exception() is None:
        _abandon(done.result())


def _joined(reply: object) -> str:
    if isinstance(reply, str):
        return reply
    pieces: list[Any] = (
        list(reply) if isinstance(reply, Iterable) and not isinstance(reply, dict) else [reply]
    )
    if not all(isinstance(piece, str) for piece in pieces):
        raise InputError("A model must return a string or an iterator of strings.")
    return "".join(pieces)


def in_daemon(work: Callable[[], T]) -> Future[T]:
    """Executors join their threads at exit, which a hung model would then hold up."""
    future: Future[T] = Future()

    def carry_out() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=carry_out, name="conversation-memory", daemon=True).start()
    return future
