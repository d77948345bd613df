from conversation_memory import Memory
from conversation_memory.runtime.condenser import REJECTIONS_BEFORE_STOP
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


def test_a_condenser_whose_lines_keep_failing_is_stopped_with_one_warning(caplog):
    assert calls_made(lambda *_: "We paid $9,999.") == REJECTIONS_BEFORE_STOP
    assert ["will not be called again" in record.message for record in caplog.records] == [True]


def test_a_good_line_now_and_then_keeps_it_going(caplog):
    calls = calls_made(
        lambda number, messages: "We paid $9,999." if number % 6 else dropping_fillers(messages)
    )
    assert calls > REJECTIONS_BEFORE_STOP and not caplog.records
