import pytest

from conversation_memory import Memory
from conversation_memory.runtime.condenser import CALLS_ON_TRIAL
from tests.support.conversations import dropping_fillers, wordy_interview


def calls_made(reply):
    """Over many evictions; `reply` is given the call's number and its messages."""
    calls = []

    def condenser(messages):
        calls.append(messages)
        return reply(len(calls), messages)

    memory, history = Memory(budget=1200, condenser=condenser, background=False), wordy_interview(160)
    for end in range(61, len(history), 20):
        memory.prepare(history[:end])
    return len(calls)


@pytest.mark.parametrize(
    "reply",
    [
        lambda *_: "We paid $9,999.",
        lambda _, messages: messages[-1]["content"],
        lambda number, messages: messages[-1]["content"] if number % 12 else dropping_fillers(messages),
    ],
    ids=["lies", "copies", "seldom shortens"],
)
def test_a_condenser_that_saves_next_to_nothing_is_stopped_with_one_warning(caplog, reply):
    assert calls_made(reply) == CALLS_ON_TRIAL
    assert ["will not be called again" in record.message for record in caplog.records] == [True]


def test_one_that_saves_enough_goes_on_though_some_of_its_lines_fail(caplog):
    calls = calls_made(
        lambda number, messages: "We paid $9,999." if number % 2 else dropping_fillers(messages)
    )
    assert calls > CALLS_ON_TRIAL and not caplog.records
