"""What a report gives to those who open no page."""

import json
import time
from dataclasses import fields, replace

import pytest

from conversation_memory import Memory, Report
from tests.support.conversations import assistant, filler, system, tool_round, user

MESSAGES = [
    system("Be brief."),
    user("Always answer in French.", name="Zebedee", time="2026-03-01"),
    *tool_round("a", "status: heron"),
    assistant("We run 6 vans."),
    *filler(30),
    user("How many vans?"),
    assistant("We run 9 vans."),
    user("Thanks."),
]


def test_to_dict_is_plain_json_with_every_field_and_text_only_if_asked():
    report = Memory(budget=900).prepare(MESSAGES).report
    bare, full = report.to_dict(conflicts=True), report.to_dict(text=True, conflicts=True)
    assert json.loads(json.dumps(full)) == full
    assert {field.name for field in fields(Report) if field.name[0] != "_"} <= set(bare)
    for said in ("French", "Zebedee", "2026-03-01", "heron", "9 vans"):
        assert said in json.dumps(full) and said not in json.dumps(bare)
    assert [(one["earlier"]["turn"], one["later"]["turn"]) for one in bare["conflicts"]] == [(1, 32)]


def test_conflicts_are_not_worked_out_unless_asked_for():
    report = replace(Memory(budget=900).prepare(MESSAGES).report, _conflicts=pytest.fail)
    assert "conflicts" not in report.to_dict(text=True)


def test_the_historys_size_is_that_of_the_request_with_nothing_left_out():
    tools = [{"type": "function", "function": {"name": "look"}}]
    short, whole = (Memory(budget=budget).prepare(MESSAGES, tools).report for budget in (900, 90_000))
    assert short.total_tokens < short.history_tokens == whole.history_tokens == whole.total_tokens


def test_the_time_is_memorys_own_and_leaves_reports_equal():
    reports = []
    memory = Memory(budget=900, on_report=reports.append)
    started = time.perf_counter()
    memory.wrap(lambda messages: reports.append(time.perf_counter() - started))(MESSAGES)
    first, before_the_model = reports
    assert 0 < first.seconds < before_the_model
    assert first == memory.prepare(MESSAGES).report


def test_only_a_named_conversation_has_an_id():
    reports = []
    memory = Memory(budget=900, on_report=reports.append)
    memory.conversation("p12", model=lambda messages: "Fine.").ask("Well?")
    memory.prepare(MESSAGES)
    assert [report.conversation_id for report in reports] == ["p12", None]


def test_probe_ignores_the_kind_of_apostrophe_and_commas_in_figures():
    report = Memory(budget=900).prepare([user("We don’t owe 1,000 or 2500000; it's 1,5.")]).report
    assert all(map(report.probe, ["don't", "it’s", "1000", "1,000", "2,500,000"]))
    assert not any(map(report.probe, ["100", "2,500", "15", "dont"]))
