import json
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest
from typer.testing import CliRunner

from conversation_memory import BudgetError, ConversationMemoryError, InputError, Memory
from conversation_memory.claims import drift
from conversation_memory.cli import build_app
from conversation_memory.inspector import conflicts
from tests.support.conversations import (
    assistant,
    dropping_fillers,
    filler,
    planted_interview,
    system,
    user,
    wordy_interview,
)
from tests.support.pages import data_of, heading_of, shortened_lines


@pytest.fixture(autouse=True)
def page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "page.html"


@pytest.fixture
def talk(tmp_path):
    (tmp_path / "talk.json").write_text(json.dumps(wordy_interview(40)))
    return "talk.json"


def inspect(*arguments):
    return CliRunner().invoke(build_app(), ["inspect", *arguments], catch_exceptions=False)


def store_interview(condenser):
    with closing(Memory(budget=900, store="study.db", condenser=condenser, background=False)) as memory:
        conversation = memory.conversation("p12", system="Be brief.")
        for message in wordy_interview(40):
            conversation.append(message)
            if message["role"] == "user":
                conversation.prepare()


def dump():
    with closing(sqlite3.connect("study.db")) as database:
        return list(database.iterdump())


def test_a_file_is_replayed_without_a_model(talk, page):
    assert inspect(talk, "--budget", "900", "-o", "page.html").stdout == "Wrote page.html: 41 turns.\n"
    title, badge, provenance = heading_of(page)
    assert (title, badge) == ("talk.json", "Replay")
    assert "900 tokens" in provenance and "No model was called" in provenance
    assert not shortened_lines(page)
    assert sorted(path.name for path in page.parent.iterdir()) == ["page.html", "talk.json"]


def test_only_its_owner_can_read_the_page_even_where_it_replaces_a_public_one(talk, page):
    page.write_text("An older page.")
    page.chmod(0o644)
    inspect(talk)
    assert page.stat().st_mode & 0o777 == 0o600 and heading_of(page)[0] == talk


def test_python_and_the_command_write_the_same_page(talk, page):
    inspect(talk, "--budget", "900")
    Memory(budget=900).inspect(talk, "again.html")
    assert page.read_bytes() == page.with_name("again.html").read_bytes()


def test_a_file_of_requests_keeps_the_chosen_ones_times_and_tools(page):
    bodies = [
        {"messages": [user(f"Is {town} far?", timestamp="8 May, 1:56 pm")], "tools": [{"name": town}]}
        for town in ("Kraków", "Łódź")
    ]
    lines = "\n".join(json.dumps(body, ensure_ascii=False) for body in bodies)
    page.with_name("calls.jsonl").write_text(lines, "windows-1250")
    inspect("calls.jsonl", "--conversation", "2", "--encoding", "windows-1250")
    data = data_of(page)
    assert (data["tools"], data["texts"]) == ([{"name": "Łódź"}], ["Is Łódź far?"])
    assert data["messages"][0]["wire"]["timestamp"] == "8 May, 1:56 pm"


def test_an_image_is_said_to_be_left_out_only_where_it_is(page):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    messages = [user([{"type": "text", "text": "Whose?"}, image], name="Ann"), assistant("Mine.", name="Bo")]
    page.with_name("request.json").write_text(json.dumps({"messages": messages}))
    assert "Left out" not in inspect("request.json", "-o", "page.html").stderr
    assert "base64,AAAA" in page.read_text()
    assert "Left out images" in inspect("request.json", "-o", "page.html", "--interviewer", "Bo").stderr
    assert "base64,AAAA" not in page.read_text()


def test_a_slow_replay_tells_its_progress_where_no_bar_can_be_drawn(talk, monkeypatch):
    assert "Replaying" not in inspect(talk, "-o", "page.html").stderr
    monkeypatch.setattr("conversation_memory.cli.commands.inspect._PATIENCE", 0)
    assert "Replaying turn 40 of 41.\n" in inspect(talk, "-o", "page.html").stderr


@pytest.mark.parametrize("interpreter", [sys.executable, "/no/such/python", shutil.which("false")])
def test_a_long_conversations_conflicts_are_found_by_another_process_or_else_here(
    page, monkeypatch, interpreter
):
    messages = [user("Vans?"), assistant("We run 6 vans."), user("Now?"), assistant("We run 9 vans.")]
    Memory(budget=900).inspect(messages, page)
    expected, read_here = data_of(page), []
    monkeypatch.setattr(conflicts, "_WORTH_A_PROCESS", 4)
    monkeypatch.setattr(conflicts, "conflicts", lambda log: read_here.append(log) or drift.conflicts(log))
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    is_working = interpreter == sys.executable
    monkeypatch.setattr(sys, "executable", interpreter)
    Memory(budget=900).inspect(messages, page)
    assert expected["conflicts"] and data_of(page) == expected
    assert bool(read_here) != is_working


def test_a_model_condenses_during_the_replay(talk, page, server):
    server.reply = lambda body: dropping_fillers(body["messages"])
    inspect(talk, "--budget", "900", "--base-url", server.url, "--model", "tiny")
    assert shortened_lines(page)
    assert data_of(page)["condenser"] == {"calls": len(server.requests), "failures": 0}
    assert heading_of(page)[2].endswith("chosen in this replay by tiny.")
    assert server.url not in page.read_text("utf-8")


def test_a_failing_model_is_named_and_the_page_is_still_written(talk, page, server):
    server.reply = lambda body: (400, {}, {"error": {"message": "no"}})
    inspect(talk, "--budget", "900", "--base-url", server.url, "--model", "tiny")
    assert "Every call to tiny failed" in heading_of(page)[2]


def test_stored_lines_are_shown_and_named(page):
    store_interview(dropping_fillers)
    inspect("p12", "--store", "study.db", "--budget", "900")
    assert heading_of(page)[:2] == ["p12", "Stored results"]
    assert shortened_lines(page) and data_of(page)["condenser"]["calls"] == 0


def test_a_replay_with_a_model_writes_nothing_to_the_store(page, server):
    store_interview("rules")
    before, server.reply = dump(), lambda body: dropping_fillers(body["messages"])
    inspect("p12", "--store", "study.db", "--budget", "900", "--base-url", server.url, "--model", "tiny")
    assert shortened_lines(page) and heading_of(page)[1] == "Replay"
    assert dump() == before


def test_the_callers_memory_and_messages_are_left_alone(page):
    reports, messages = [], wordy_interview(30)
    memory = Memory(budget=900, condenser=dropping_fillers, on_report=reports.append)
    memory.inspect(iter(messages), page)
    assert messages == wordy_interview(30) and shortened_lines(page)
    assert not reports and len(memory._engine.tracks) == 0


def test_fidelity_counts_distinct_words_beside_truncation(page):
    opening = [user("What do you pay?"), assistant("We pay Tobias $49 for 3 ladders.")]
    Memory(budget=900).inspect([*opening, *filler(30, competing=0), user("Is it 7?")], page)
    steps = data_of(page)["steps"]
    assert steps[0]["fidelity"] == [[1, 1, 1], [0, 0, 0], [0, 0, 0]]
    assert steps[1]["fidelity"][1:] == [[2, 2, 2], [1, 1, 1]]
    assert steps[-1]["fidelity"][1:] == [[3, 3, 1], [1, 1, 0]]


def test_each_text_is_held_once_and_steps_are_references(page):
    Memory(budget=2000).inspect(planted_interview(150), page)
    assert page.read_text("utf-8").count("We pay $49 per seat") == 1
    steps = data_of(page)["steps"]
    assert max(len(json.dumps(step)) for step in steps) < 400


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.json"], "no file 'absent.json'"),
        (["x" * 5000], "no file"),
        (["talk.json", "-o", "talk.json"], "the transcript itself"),
        (["talk.json", "-o", "."], "is a folder"),
        (["talk.json", "-o", "absent/page.html"], "no folder absent"),
        (["talk.json", "--model", "tiny"], "both --base-url and --model"),
        (["talk.json", "--budget", "5"], "budget allows 5"),
    ],
)
def test_bad_arguments_name_their_cause_and_write_nothing(talk, page, arguments, cause):
    with pytest.raises(ConversationMemoryError, match=cause):
        inspect(*arguments)
    assert [path.name for path in page.parent.iterdir()] == [talk]
    assert json.loads(page.with_name(talk).read_text()) == wordy_interview(40)


def test_an_unknown_id_and_a_page_over_the_store_are_refused():
    store_interview("rules")
    before = dump()
    with pytest.raises(InputError, match="p13"):
        inspect("p13", "--store", "study.db")
    with pytest.raises(InputError, match="is a database"):
        inspect("p12", "--store", "study.db", "-o", "study.db")
    assert dump() == before


@pytest.mark.parametrize(
    "conversation",
    [
        [],
        [system("Only this.")],
        7,
        [{"role": "narrator"}],
        [user([{"type": "tool_result"}])],
        [user("Hi", score=float("nan"))],
    ],
)
def test_what_is_no_conversation_is_refused(conversation, page):
    with pytest.raises(InputError):
        Memory(budget=900).inspect(conversation, page)
    assert not page.exists()


def test_a_budget_that_fits_no_turn_raises(page):
    with pytest.raises(BudgetError):
        Memory(budget=50).inspect([system("word " * 100), *filler(3)], page)
