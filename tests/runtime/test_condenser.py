import asyncio
import re
import subprocess
import sys
import threading

import pytest

from conversation_memory import Memory
from conversation_memory.core.assignment import CALLS_PER_EVICTION
from conversation_memory.core.rendering import MEMORY_FRAME
from conversation_memory.runtime import condenser as schedule
from tests.support.conversations import (
    filler,
    pointing,
    text_of,
    user,
    wait_for_condenser,
    wordy_interview,
)
from tests.support.conversations import shortening_the_first_payment as shortening
from tests.support.promises import block, check_promises
from tests.support.quoting import dialogue

HISTORY = wordy_interview(80)


def recording(model):
    def condense(messages):
        condense.notes.append(messages[-1]["content"])
        return model(messages)

    condense.notes = []
    return condense


def met(memory, history=HISTORY):
    """A conversation's second request, which is the first that may set off work in the background."""
    memory.prepare(history[:-2])
    return memory.prepare(history)


def shortened(report):
    return [quote for quote in report.record if quote.shortened]


def test_verified_lines_replace_only_the_oldest_notes():
    model = recording(shortening)
    prepared = Memory(budget=2000, condenser=model, background=False).prepare(HISTORY)
    report = prepared.report
    check_promises(HISTORY, prepared.messages, report, 2000)
    assert shortened(report)
    assert all(", frankly," not in quote.text for quote in shortened(report))
    assert not any(quote.shortened for quote in report.notes)
    assert report.condenser.calls == len(model.notes)
    assert report.condenser.prompt_tokens > report.condenser.completion_tokens > 0


@pytest.mark.parametrize(
    "model",
    [
        lambda messages: 1 / 0,
        lambda messages: "",
        lambda messages: None,
        lambda messages: messages[-1]["content"][:40],
        lambda messages: "<think>They paid $9,999",
        lambda messages: shortening(messages)[:-1],
        lambda messages: '{"essential": [1, 9999]}',
        lambda messages: "We pay $9,999.",
    ],
)
def test_a_bad_condenser_changes_nothing_in_the_request(model):
    prepared = Memory(budget=2000, condenser=model, background=False).prepare(HISTORY)
    assert prepared.messages == Memory(budget=2000, condenser="rules").prepare(HISTORY).messages
    assert prepared.report.condenser.calls > 0


def test_an_invention_is_reported_but_never_logged(caplog):
    caplog.set_level("DEBUG", "conversation_memory")
    condenser = pointing(essential=["$100"], shorter={"$100": "We pay $9,999."}, search={"$100": "$9,999"})
    report = Memory(budget=2000, condenser=condenser, background=False).prepare(HISTORY).report
    assert {line.line for line in report.rejected} == {"We pay $9,999."}
    assert all(line.reasons for line in report.rejected)
    assert report.probe("$9,999") is None
    assert "9,999" not in caplog.text + repr(report)


def test_a_slow_condenser_is_given_up_on(monkeypatch):
    monkeypatch.setattr(schedule, "REPLY_TIMEOUT", 0.05)
    release = threading.Event()
    memory = Memory(budget=2000, condenser=lambda messages: release.wait(), background=False)
    report = memory.prepare(HISTORY).report
    release.set()
    assert (report.condenser.calls, report.condenser.failures) == (1, 1)
    assert report.record


def test_a_failing_condenser_is_paused_with_one_warning(caplog):
    model = recording(lambda messages: 1 / 0)
    memory, history = Memory(budget=1500, condenser=model, background=False), wordy_interview(250)
    for end in range(1, len(history), 2):
        memory.prepare(history[:end])
    assert len(model.notes) == schedule.FAILURES_BEFORE_PAUSE
    assert len(caplog.records) == 1


def test_background_marks_wait_for_the_next_eviction_and_no_turn_is_judged_twice():
    release = threading.Event()
    model = recording(lambda messages: release.wait() and shortening(messages))
    memory = Memory(budget=2000, condenser=model)
    first = met(memory)
    assert not shortened(first.report)
    release.set()
    wait_for_condenser(memory)
    again = memory.prepare(HISTORY)
    assert block(again.messages, MEMORY_FRAME) == block(first.messages, MEMORY_FRAME)
    assert again.report.condenser.calls == len(model.notes) > 0
    assert shortened(memory.prepare([*HISTORY, *filler(25, competing=0), user("And?")]).report)
    wait_for_condenser(memory)
    prices = re.findall(r"\$\d+", " ".join(text.split("# Turns to judge")[1] for text in model.notes))
    assert sorted(prices) == [f"${100 + n}" for n in range(80)]


def test_no_call_while_a_conversation_fits_and_then_at_most_one_an_eviction():
    model, history, evictions, before = recording(shortening), wordy_interview(400), 0, 0
    memory = Memory(budget=8000, condenser=model, background=False)
    for end in range(1, len(history), 2):
        sent = len(memory.prepare(history[:end]).messages)
        evictions, before = evictions + (sent < before), sent
        assert len(model.notes) <= (evictions and evictions + 1)  # the first eviction is the largest
    assert len(model.notes) > 3


def test_a_process_that_sees_a_conversation_once_and_has_no_store_makes_no_call():
    model = recording(shortening)
    for turns in range(80, 85):
        memory = Memory(budget=2000, condenser=model)
        memory.prepare(wordy_interview(turns))
        wait_for_condenser(memory)
    assert not model.notes


def test_conversations_that_open_alike_do_not_wait_for_each_other():
    release = threading.Event()
    model = recording(lambda messages: release.wait() and '{"essential": []}')
    memory = Memory(budget=2000, condenser=model)
    for seed in range(3):
        met(memory, [*HISTORY[:2], *filler(30, seed), user("And?")])
    release.set()
    wait_for_condenser(memory)
    assert sum("$100" in text for text in model.notes) == 3


def test_search_words_find_a_fact_and_go_into_no_prompt():
    history = [*dialogue("Go on.", "I drove a hearse for years."), *HISTORY[:-1], user("Any funeral work?")]
    condenser = pointing(essential=["$"], search={"hearse": "undertaker funeral"})
    prepared = Memory(budget=1000, condenser=condenser, background=False).prepare(history)
    assert any("hearse" in quote.text for quote in prepared.report.recall)
    assert "undertaker" not in text_of(prepared.messages)
    assert not any("hearse" in quote.text for quote in Memory(budget=1000).prepare(history).report.recall)


def calls_made(reply):
    """Over many evictions; `reply` is given the call's number and its messages."""
    model, history = recording(lambda messages: reply(len(model.notes), messages)), wordy_interview(500)
    memory = Memory(budget=1200, condenser=model, background=False)
    for end in range(61, len(history), 20):
        memory.prepare(history[:end])
    return len(model.notes)


@pytest.mark.parametrize("reply", [lambda *_: "We paid $9,999.", lambda _, messages: messages[-1]["content"]])
def test_a_model_whose_replies_are_of_no_use_is_dropped(caplog, reply):
    assert calls_made(reply) == schedule.CALLS_ON_TRIAL
    assert sum("will not be called again" in record.message for record in caplog.records) == 1


def test_one_that_fails_now_and_then_goes_on():
    assert calls_made(lambda n, messages: shortening(messages) * (n % 2)) > 2 * schedule.CALLS_ON_TRIAL


def test_calls_are_bounded_when_a_huge_history_is_first_seen():
    model = recording(shortening)
    Memory(budget=2000, condenser=model, background=False).prepare(wordy_interview(10_000))
    assert 0 < len(model.notes) <= CALLS_PER_EVICTION


def test_forget_drops_lines_and_work_under_way():
    started, release = threading.Event(), threading.Event()
    model = recording(lambda messages: started.set() or (release.wait() and shortening(messages)))
    memory = Memory(budget=2000, condenser=model)
    met(memory)
    memory.prepare([user("Another conversation altogether, which must be left alone.")])
    started.wait()
    memory.forget(HISTORY)
    release.set()
    wait_for_condenser(memory)
    assert (len(model.notes), len(memory._engine.tracks)) == (1, 1)
    assert not shortened(memory.prepare(HISTORY).report)


async def coroutine_model(messages):
    return shortening(messages)


async def streaming_model(messages):
    for character in shortening(messages):
        yield character


@pytest.mark.parametrize(
    "model",
    [shortening, lambda messages: iter(shortening(messages)), coroutine_model, streaming_model],
)
async def test_every_kind_of_model_condenses_in_the_async_background(model):
    memory = Memory(budget=2000, condenser=model)
    for history in (HISTORY[:-2], HISTORY):
        await memory.aprepare(history)
    await asyncio.to_thread(wait_for_condenser, memory)
    assert shortened((await memory.aprepare(HISTORY, budget=2100)).report)


def test_an_async_model_under_the_sync_methods_is_explained(caplog):
    prepared = Memory(budget=2000, condenser=coroutine_model, background=False).prepare(HISTORY)
    assert "async methods" in caplog.text
    assert ", frankly," in text_of(prepared.messages)


def test_a_process_exits_with_condensing_under_way():
    script = """
import asyncio, threading
from conversation_memory import Memory
from tests.support.conversations import wordy_interview
for asynchronous in (False, True):
    started = threading.Event()
    memory = Memory(budget=2000, condenser=lambda messages: started.set() or threading.Event().wait())
    memory.prepare(wordy_interview(79))
    async def main():
        await memory.aprepare(wordy_interview(80))
        await asyncio.to_thread(started.wait)
    asyncio.run(main()) if asynchronous else (memory.prepare(wordy_interview(80)), started.wait())
"""
    # Waiting for the condenser would take REPLY_TIMEOUT at the least.
    finished = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, timeout=schedule.REPLY_TIMEOUT - 5
    )
    assert (finished.returncode, finished.stderr) == (0, b"")
