"""A child that is forked while another thread is in `prepare`."""

import os
import signal
import threading
from contextlib import ExitStack

import pytest

from conversation_memory import Memory
from tests.support.conversations import dropping_fillers, text_of, wordy_interview
from tests.support.promises import tokens

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]
HISTORY = wordy_interview(80)


def works_in_a_child(memory):
    if (child := os.fork()) == 0:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(20)
        try:
            prepared = memory.prepare(HISTORY)
            memory.conversations()
            os._exit(0 if "$179" in text_of(prepared.messages) and prepared.report.in_window else 1)
        finally:
            os._exit(2)
    return os.waitpid(child, 0)[1] == 0


def test_a_thread_in_the_middle_of_a_conversation_does_not_hold_the_child():
    inside, forked = threading.Event(), threading.Event()

    def counter(text):
        if "$150" in text and threading.current_thread() is thread:
            inside.set()
            forked.wait()
        return tokens(text)

    memory = Memory(budget=1500, counter=counter)
    thread = threading.Thread(target=memory.prepare, args=[HISTORY])
    memory.prepare(HISTORY[:41])
    thread.start()
    inside.wait()
    try:
        assert works_in_a_child(memory)
    finally:
        forked.set()
        thread.join()


def locks_in(value, seen):
    if isinstance(value, type(threading.Lock())):
        yield value
    elif type(value).__module__.startswith("conversation_memory") and id(value) not in seen:
        seen.add(id(value))
        for field in getattr(value, "__dict__", {}).values():
            yield from locks_in(field, seen)


def test_every_lock_of_a_memory_is_free_in_the_child():
    memory = Memory(
        budget=1500,
        counter=tokens,
        condenser=dropping_fillers,
        background=False,
        embedder=lambda texts: [[1.0, len(t)] for t in texts],
    )
    memory.prepare(HISTORY[:41])
    locks = set(locks_in(memory, set()))
    assert len(locks) > 5
    with ExitStack() as held:
        for lock in locks:
            held.enter_context(lock)
        assert works_in_a_child(memory)
