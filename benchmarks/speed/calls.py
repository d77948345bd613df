"""CPU per turn: the whole wrapped SDK call against the bare one, and every library's own work."""

import gc
import json
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from statistics import fmean, median

import httpx2
from openai import OpenAI

from conversation_memory import Memory
from conversation_memory_adapters.openai import wrap

from .systems import Ours, System, pointing_at_some, settle
from .table import Table, figure
from .workload import BUDGET, MODEL, Message, Workload, size

LENGTHS = (100, 1000, 10_000)
FEWEST_CALLS = 200  # at each length; short conversations are repeated with other text
_WARM_UP = 5  # turns after first sight, which has its own section
_MOST_SECONDS = 3  # of CPU, for one library at one length
_FEWEST_TURNS = {True: 80, False: 5}  # a library that summarises must get as far as doing so
_NEW_FACT = "The lighthouse at Quillmouth had 412 steps."


class InstantModel:
    """The real SDK on a transport that answers at once, with no socket."""

    def __init__(self) -> None:
        self.last_body = b""
        self._caller = threading.current_thread()
        http = httpx2.Client(transport=httpx2.MockTransport(self._answer))
        self.client = OpenAI(api_key="none", base_url="http://127.0.0.1/v1", http_client=http)

    def _answer(self, request: httpx2.Request) -> httpx2.Response:
        if threading.current_thread() is self._caller:
            self.last_body, text = request.content, "Noted."
        else:
            text = pointing_at_some(json.loads(request.content)["messages"])
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        reply = {"id": "c", "object": "chat.completion", "created": 1, "model": MODEL, "choices": [choice]}
        return httpx2.Response(200, json=reply)


@dataclass
class Timings:
    """CPU ms, a figure a turn."""

    bare: list[float] = field(default_factory=list)
    wrapped: list[float] = field(default_factory=list)
    background: list[float] = field(default_factory=list)
    evicting: list[float] = field(default_factory=list)
    edits: list[float] = field(default_factory=list)
    edits_noticed: bool = True

    @property
    def whole(self) -> float:
        return fmean(self.wrapped) + fmean(self.background)

    @property
    def ratio(self) -> float:
        return self.whole / fmean(self.bare)


def calls(workload: Workload, peers: list[type[System]]) -> Iterator[Table]:
    header = ["Turns of history", *(f"{turns:,}" for turns in LENGTHS)]
    runs = [time_calls(workload, turns) for turns in LENGTHS]
    table = Table("A whole call, CPU ms per turn", header)
    table.add(f"Bare openai SDK call, {BUDGET:,} tokens", *(figure(fmean(run.bare)) for run in runs))
    table.add("Wrapped call, mean over all threads", *(figure(run.whole) for run in runs))
    table.add("**Wrapped ÷ bare, mean**", *(f"**{run.ratio:.1f}**" for run in runs))
    table.add("**Wrapped ÷ bare, median**", *(f"**{median(r.wrapped) / median(r.bare):.1f}**" for r in runs))
    table.add("Of the mean, the condenser's threads", *(figure(fmean(run.background)) for run in runs))
    table.add("Median call", *(figure(median(run.wrapped)) for run in runs))
    table.add("Call that evicts", *(figure(fmean(run.evicting)) for run in runs))
    table.add("Calls that evict", *(f"{len(run.evicting)} of {len(run.wrapped)}" for run in runs))
    table.add("Old message edited in place", *("noticed" if r.edits_noticed else "**missed**" for r in runs))
    table.add("The call after that edit", *(figure(fmean(run.edits)) for run in runs))
    yield table
    if peers:
        table = Table("Memory's own work without the SDK, CPU ms per turn", header)
        for kind in (Ours, *peers):
            table.add(kind.name, *(figure(time_system(kind, workload, turns)) for turns in LENGTHS))
        yield table


def span_around(turns: int) -> range:
    reach = min(turns * 2 // 5, 100)
    return range(turns - reach, turns + reach)


def time_calls(workload: Workload, turns: int) -> Timings:
    """Bare and wrapped calls alternate, so that a busy machine slows both alike."""
    timings, span, model = Timings(), span_around(turns), InstantModel()
    for repeat in range(-(-FEWEST_CALLS // len(span))):
        messages = workload.conversation(span.stop, ("calls", turns, repeat))
        memory = Memory(budget=BUDGET)
        client, history, previous = wrap(model.client, memory=memory), [], 0
        for turn in range(span.start - _WARM_UP, span.stop):
            history += messages[len(history) : 2 * turn + 1]
            bare, _ = _time_call(model.client, _newest(history), memory)
            wrapped, background = _time_call(client, history, memory)
            sent = model.last_body.count(b'"role"')
            if turn >= span.start:
                timings.bare.append(bare)
                timings.wrapped.append(wrapped)
                timings.background.append(background)
                if sent <= previous:
                    timings.evicting.append(wrapped)
            elif turn == span.start - 1:
                gc.collect()  # first sight's garbage is not these turns' work
            previous = sent
        record = memory.prepare(history, model=MODEL).report.record
        quote = record[len(record) // 2]
        next(message for message in history if message["content"] == quote.original)["content"] = _NEW_FACT
        history[-1] = {"role": "user", "content": "How many steps had the lighthouse at Quillmouth?"}
        timings.edits.append(_time_call(client, history, memory)[0])
        timings.edits_noticed &= _NEW_FACT.encode() in model.last_body
    return timings


def time_system(kind: type[System], workload: Workload, turns: int) -> float:
    span = span_around(turns)
    messages = workload.conversation(span.stop, ("own work", turns))
    with closing(kind(kind.working_summariser(workload))) as system:
        system.load(messages[: 2 * span.start - 1])
        system.request()
        system.settle()
        gc.collect()
        start = time.process_time()
        for done, turn in enumerate(span, 1):
            system.add(messages[2 * turn - 1 : 2 * turn + 1])
            system.request()
            system.settle()
            if (spent := time.process_time() - start) > _MOST_SECONDS and done >= _FEWEST_TURNS[
                kind.summarises
            ]:
                break
    return 1000 * spent / done


def _time_call(client: OpenAI, messages: list[Message], memory: Memory) -> tuple[float, float]:
    """CPU ms in the caller's thread, and in all others until the work that the call started is done."""
    everywhere, here = time.process_time(), time.thread_time()
    client.chat.completions.create(model=MODEL, messages=messages)
    call = time.thread_time() - here
    settle(memory)
    elsewhere = time.process_time() - everywhere - (time.thread_time() - here)
    return 1000 * call, 1000 * max(0.0, elsewhere)


def _newest(history: list[Message]) -> list[Message]:
    start, used = len(history), 0
    while start and (used := used + size(history[start - 1 : start])) <= BUDGET:
        start -= 1
    return history[start:]
