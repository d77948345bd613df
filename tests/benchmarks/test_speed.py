"""The speed benchmark's instruments: each must be able to give a bad reading. Nothing here is timed."""

from pathlib import Path
from statistics import fmean

import pytest

from benchmarks.speed import calls, condenser, faults, prompts, scripts
from benchmarks.speed.systems import Ours, System
from benchmarks.speed.workload import BUDGET, Workload, tokens
from conversation_memory import Memory, demo
from conversation_memory.runtime.tracks import Track
from tests.support.conversations import assistant, tool_round, user


@pytest.fixture(scope="module")
def workload():
    return Workload(message["content"] for message in demo.interview())


class WholeHistory(System):
    def add(self, messages):
        self.messages += messages

    def request(self):
        return list(self.messages)


class Careless(WholeHistory):
    """Opens a file and waits for its summariser at every request, and believes what it is told."""

    def request(self):
        with Path(__file__).open():
            return [user(self.summariser(self.messages[-1:])), self.messages[-1]]


def test_the_workload_has_the_stated_sizes_and_repeats_only_by_seed(workload):
    messages = workload.conversation(200, "a")
    assert fmean(tokens(m["content"]) for m in messages[::2]) == pytest.approx(20, abs=2)
    assert fmean(tokens(m["content"]) for m in messages[1::2]) == pytest.approx(150, abs=5)
    assert messages == workload.conversation(200, "a") != workload.conversation(200, "b")


def test_an_edit_that_goes_unnoticed_is_reported(workload, monkeypatch):
    monkeypatch.setattr(calls, "span_around", lambda turns: range(70, 85))
    monkeypatch.setattr(calls, "FEWEST_CALLS", 1)
    timings = calls.time_calls(workload, 80)
    assert timings.edits_noticed and 0 < len(timings.evicting) < len(timings.wrapped)
    monkeypatch.setattr(Track, "shared_length", lambda track, new: min(len(new) - 1, len(track.originals)))
    assert not calls.time_calls(workload, 80).edits_noticed


def test_a_growing_history_repeats_all_of_the_previous_prompt(workload):
    first, second, third = prompts.bills_of(WholeHistory, workload, workload.conversation(3, 0))
    assert (first.repeated, second.repeated, third.repeated) == (0, first.prompt, second.prompt)
    assert prompts.Bill(prompt=100, repeated=80, summariser=5).cost(0.1) == pytest.approx(33)


def test_repeating_stops_at_the_first_difference():
    before = [user("one two"), assistant("three four"), user("same")]
    after = [user("one two"), assistant("three, then"), user("same")]
    assert prompts.repeated_tokens(before, after) == tokens("one two") + 4 + tokens("three")


def test_waiting_and_blocking_are_seen(workload, monkeypatch):
    gate, blocking = condenser.watch(Careless, workload, workload.conversation(3, 0))
    assert (gate.calls, gate.awaited, blocking) == (3, 3, 3)

    class Foreground(Ours):
        def open(self):
            self.memory = Memory(budget=600, condenser=self.summariser, background=False)

    monkeypatch.setattr(condenser, "_PATIENCE", 0.001)
    gate, _ = condenser.watch(Foreground, workload, workload.conversation(12, 0))
    assert gate.awaited == gate.calls > 0


def test_each_trouble_is_seen():
    asked, (call, first, second) = user("Look."), tool_round("a", "one", "two")
    assert faults.troubles_of([asked, call, first, second], second) == []
    for broken in ([second], [asked, call, second], [call, first, asked, second]):
        assert faults.troubles_of(broken, second) == ["with broken tool calls"]
    assert faults.troubles_of([user("word " * BUDGET), asked], asked) == ["over budget"]
    assert faults.troubles_of([user(scripts.INVENTION)], asked) == [
        "without the newest message",
        "with the invention",
    ]


def test_a_cell_counts_the_requests_of_the_outage(workload):
    run = faults.Run(Careless, faults._failing)
    run.play(scripts.interview(workload))
    assert run.cell(scripts.FACTS) == f"**{len(faults.OUTAGE)} raised `RuntimeError`**; 0/8 facts"
