"""A journal around a chat call."""

import json
from datetime import date, timedelta

import pytest

from benchmarks.journal import FACT, FIRST_DAY, entries_of
from conversation_memory import BudgetError, ChatClient, Memory
from tests.support.promises import check_tool_pairs, request_tokens


@pytest.fixture
def memory():
    memory = Memory(budget=1200, condenser="rules")
    for n in range(45):
        for at, text in entries_of(FIRST_DAY + timedelta(n), 2):
            memory.journal("j").add(text, at=at)
    return memory


def chatting(memory, **options):
    prompts = []
    return memory.journal("j", model=lambda sent: prompts.append(sent) or "Noted.", **options), prompts


def test_the_model_sees_the_journal_and_the_entries_do_not(memory):
    journal, prompts = chatting(memory, system="Be brief.")
    journal.ask("Good morning.", at="2025-03-10T08:00")
    journal.ask("What should we cook?", at="2025-03-10T08:05", context="Pantry: rice.")
    system, *window, newest = prompts[-1]
    assert system == {"role": "system", "content": "Be brief."}
    assert window == [
        {"role": "user", "content": "Good morning."},
        {"role": "assistant", "content": "Noted."},
    ]
    assert FACT in newest["content"]
    assert newest["content"].endswith("Pantry: rice.\n\nWhat should we cook?")
    said = [(entry.text, entry.source, entry.day) for entry in journal.entries[-2:]]
    assert said == [(text, "chat", date(2025, 3, 10)) for text in ("What should we cook?", "Noted.")]
    report = journal.last_report
    assert (report.probe("cashews"), report.probe("Pantry"), report.in_window) == ("record", "context", 2)


@pytest.mark.parametrize("budget", [60, 300, 1200])
def test_a_long_day_of_chat_keeps_the_budget_and_accounts_for_every_turn(memory, budget):
    journal, prompts = chatting(memory)
    for n in range(25):
        journal.ask(f"I glazed {n + 2} bowls for the fair.", at=f"2025-02-14T10:{n:02}", budget=budget)
        report, sent = journal.last_report, json.dumps(prompts[-1], ensure_ascii=False)
        assert request_tokens(prompts[-1]) == report.total_tokens <= budget
        asked = [entry.text for entry in journal.entries if entry.role == "user"]
        assert (
            report.seen == len(asked) == report.in_window + report.noted + report.condensed + report.dropped
        )
        assert all(asked[turn.number - 1] in sent for turn in report.turns if turn.fate == "window")
        for quote in (*report.record, *report.notes):
            assert quote.original in (asked[quote.turn - 1], "Noted.")
    with pytest.raises(BudgetError):
        journal.ask("word " * 2000, budget=budget)


def test_a_chat_runs_past_midnight_but_not_into_the_next_morning(memory):
    journal, prompts = chatting(memory)
    journal.ask("I am leaving for Bergen at 6.", at="2025-03-10T23:58")
    journal.ask("Wake me.", at="2025-03-11T00:03")
    journal.ask("Morning.", at="2025-03-12T09:00")
    assert [len(prompt) for prompt in prompts] == [1, 3, 1]
    assert "Bergen at 6" in prompts[-1][0]["content"]


def test_a_caller_can_make_the_call_itself_with_tools(memory):
    journal, at = memory.journal("j"), "2025-03-10T08:00"
    call = {"id": "1", "type": "function", "function": {"name": "shop", "arguments": "{}"}}
    journal.append({"role": "user", "content": "Order snacks."}, at=at)
    journal.append({"role": "assistant", "content": None, "tool_calls": [call]}, at=at)
    journal.append({"role": "tool", "tool_call_id": "1", "content": "Stock: 77 pretzels."}, at=at)
    tools = [{"type": "function", "function": {"name": "shop", "description": "Buys things. " * 60}}]
    sent = journal.prepare(tools, now=at).messages
    check_tool_pairs(sent)
    assert FACT in sent[0]["content"]
    assert request_tokens(sent, tools) <= 1200
    assert "pretzels" not in journal.context(now=at, query="pretzels").text


async def test_a_refused_prompt_is_resent_with_less_of_the_journal(memory, server):
    error = {"error": {"code": "context_length_exceeded", "message": "maximum context length exceeded"}}
    server.script.append((400, {}, error))
    journal = memory.journal("j", model=ChatClient(server.url, "m"))
    assert await journal.aask("Hello.", at="2025-02-14T20:00") == "Noted."
    first, second = (request_tokens(body["messages"]) for body in server.requests)
    assert 100 < second < first
    assert (
        "".join(journal.stream("Again.")) == "".join([p async for p in journal.astream("More.")]) == "Noted."
    )
    assert (await journal.arollup("2025-02-15")).days == 45


def test_an_appended_message_keeps_its_own_time():
    journal = Memory(budget=300).journal("j", timezone="Asia/Tokyo")
    journal.append({"role": "user", "content": "Hello.", "time": "2025-03-01T20:00:00Z"})
    assert journal.entries[0].time == "2025-03-02T05:00:00+09:00"


def test_two_journals_share_nothing(memory):
    prompts = []
    memory.journal("other", model=lambda sent: prompts.append(sent) or "No.").ask("Any allergies?")
    assert prompts == [[{"role": "user", "content": "Any allergies?"}]]
