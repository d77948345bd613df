"""`check`, `list`, `erase`, `redact` and `journal`."""

import json

import pytest
from typer.testing import CliRunner

from conversation_memory import InputError, Memory, StoreError
from conversation_memory.cli import build_app
from conversation_memory.store import Store
from tests.store.test_marks_and_erasure import Condenser, history, memory_on

APP = build_app()
SECRET = "CONVERSATION_MEMORY_SECRET"


@pytest.fixture
def cli(store_url):
    def run(*words, code=0, **options):
        result = CliRunner().invoke(APP, [*words, "--store", store_url], catch_exceptions=False, **options)
        assert result.exit_code == code, result.output
        return result.output

    return run


@pytest.fixture
def sql(store_url):
    def run(statement):
        with Store(store_url).database.writing() as connection:
            assert connection.exec_driver_sql(statement).rowcount

    return run


def interviewed(store_url, name="p", **options):
    interview = Memory(budget=600, store=store_url).conversation(name, system="You are Ana.", **options)
    interview.extend(history(3))
    return interview


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("UPDATE cm_messages SET body = replace(body, '101', '901')", "message 4 (turn 2) was altered"),
        ("UPDATE cm_messages SET details = '{}' WHERE position = 1", "message 1 (turn 1) was altered"),
        ("UPDATE cm_messages SET body = 'junk' WHERE position = 2", "message 2 was altered"),
        ("UPDATE cm_messages SET part = 'follow-up' WHERE position = 7", "message 7 (turn 4) was altered"),
        ("DELETE FROM cm_messages WHERE position = 3", "message 3 is missing"),
        ("DELETE FROM cm_messages WHERE position > 5", "messages 6 to 7 are missing"),
        ("UPDATE cm_conversations SET system = '\"You are Bo.\"'", "its own row"),
    ],
)
def test_check_names_what_was_altered_and_later_writes_do_not_hide_it(store_url, cli, sql, statement, named):
    interview = interviewed(store_url)
    assert "1 conversation, 7 messages, 0 lines (hashes not keyed): all intact" in cli("check")
    sql(statement)
    problem, summary = cli("check", code=1).splitlines()
    assert problem.startswith(f"problem: p: {named}")
    assert summary.endswith("1 problem.")
    interview.append({"role": "user", "content": "More."})
    if "junk" not in statement:
        interview.redact(len([entry for entry in interview.entries if entry.message["role"] == "user"]) - 1)
    assert "follow-up" in statement or "problem: p:" in cli("check", code=1)


def test_check_verifies_every_stored_line_and_a_bad_one_is_never_used(store_url, cli, sql):
    interview = memory_on(store_url, Condenser()).conversation("p")
    interview.extend(history())
    interview.prepare()
    assert " 0 lines" not in cli("check")
    sql("UPDATE cm_lines SET spans = '[0,[[[0,20],4.5,false,[],[],[[[4,16],[18,20]]],[]]]]'")
    assert "a stored line does not verify against message" in cli("check", code=1)
    record = memory_on(store_url, "rules").conversation("p").prepare().report.record
    assert record and not any(quote.shortened for quote in record)
    assert "discarded" in cli("check", "--discard-lines")


def test_a_secret_keys_the_chain(store_url, cli, monkeypatch):
    interviewed(store_url, "before")
    monkeypatch.setenv(SECRET, "one")
    interviewed(store_url).redact(2)
    assert "(hashes keyed): all intact" in cli("check", "p")
    # Anyone can rewrite a conversation without the secret, so that must not pass.
    assert "before: it is not keyed" in cli("check", code=1)
    assert "all intact" in cli("check", "--adopt")
    monkeypatch.delenv(SECRET)
    assert "none is set" in cli("check", code=1)
    with pytest.raises(StoreError, match="is another"):
        Memory(budget=600, store=store_url, secret="two").conversation("before").end()
    Memory(budget=600, store=store_url, secret="one").conversation("before").end()


def test_an_altered_conversation_is_not_adopted(store_url, cli, sql):
    interviewed(store_url)
    sql("UPDATE cm_messages SET body = replace(body, '101', '901')")
    assert "not keyed" in cli("check", "--adopt", code=1, env={SECRET: "one"})


def test_list_redact_and_erase(store_url, cli):
    interviewed(store_url, "a", metadata={"study": "\x1b[31mpricing"})
    interviewed(store_url, "b", metadata={"study": "s"}).end()
    interviewed(store_url, "c")
    _, a, b, _ = cli("list").splitlines()
    assert ("\x1b" in a, b.split()[:5]) == (False, ["b", "s", "ended", "4", "0"])
    assert cli("redact", "a", "2") == "Redacted turn 2 of a.\n"
    with pytest.raises(InputError, match="no conversation 'typo'"):
        cli("erase", "c", "typo")
    assert cli("erase", "--study", "s") == "Erased b.\n"
    assert [info["id"] for info in json.loads(cli("list", "--json"))] == ["a", "c"]
    assert "all intact" in cli("check")


@pytest.mark.parametrize(
    "words", ["list", "check", "erase p", "redact p 1", "journal rollup j", "journal status j"]
)
def test_commands_that_need_a_store_do_not_make_one(tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(APP, words.split())
    assert "There is no store at" in str(result.exception)
    assert list(tmp_path.iterdir()) == []


def test_a_journal_from_the_command_line(cli, tmp_path):
    for day in ("04", "13", "27"):
        cli(
            "journal",
            "add",
            "j",
            "I live in Ghent.",
            "--at",
            f"2025-01-{day}T09:00",
            "--timezone",
            "Asia/Tokyo",
        )
    cli(
        "journal",
        "add",
        "j",
        "-",
        "--at",
        "2025-02-03",
        "--source",
        "mail",
        input="Zoë wrote.".encode("utf-16"),
    )
    cli("journal", "sticky", "category", "j", "home", "Ghent")
    assert (
        cli("journal", "rollup", "j", "--now", "2025-02-03")
        == "Rolled up days: 3, weeks: 3, months: 1, core: 1.\n"
    )
    assert cli("journal", "rollup", "j", "--now", "2025-02-03") == "Up to date.\n"
    assert cli("journal", "context", "j", "--budget", "200", "--now", "2025-02-03", "--no-core") == (
        "Today:\n[2025-02-03]\nmail (user): “Zoë wrote.”\n\n"
        "Sticky notes:\n[home; said on 2025-01-04, 2025-01-13, 2025-01-27] User: “I live in Ghent.”\n"
    )
    assert "Days: 4, from 2025-01-04 to 2025-02-03\nTime zone: Asia/Tokyo" in cli("journal", "status", "j")
    cli("journal", "sticky", "add", "j", "Call me Bea.")
    cli("journal", "sticky", "remove", "j", "1.1")
    assert cli("journal", "sticky", "list", "j").startswith("5  [facts; yours")
    cli("journal", "export", "j", str(tmp_path / "out"))
    assert "Imported 5 entries" in cli("journal", "import", "k", str(tmp_path / "out"))
    assert cli("redact", "j", "4") == "Redacted entry 4 of j.\n"
    assert "all intact" in cli("check")


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("UPDATE cm_messages SET body = replace(body, 'not ', '')", "entry 1 was altered"),
        ("UPDATE cm_tiers SET lines = '[]' WHERE tier = 'week'", "the week rollup 2025-W02 was altered"),
        (
            "UPDATE cm_tiers SET lines = '[[1,[[0,5],[10,25]]]]'",
            "core rollup 2025-01 does not verify against entry 1",
        ),
        (
            "UPDATE cm_tiers SET lines = '[[1,\"x\"]]' WHERE tier = 'core'",
            "the core rollup 2025-01 cannot be read",
        ),
    ],
)
def test_check_catches_an_edited_row_of_a_journal(store_url, cli, sql, statement, named):
    journal = Memory(budget=600, store=store_url).journal("j")
    journal.add("I did not sell the 2 vans.", at="2025-01-06")
    journal.rollup("2025-02-01")
    assert "4 lines (hashes not keyed): all intact" in cli("check", "--strict")
    sql(statement)
    assert named in cli("check", code=1)
    if "cm_tiers" in statement:
        assert "I did not sell" in journal.context(now="2025-02-01").text
        journal.rollup("2025-02-01")
        cli("check", "--strict")


def test_anomalies_are_flagged_and_fail_only_a_strict_check(store_url, cli):
    journal = Memory(budget=600, store=store_url).journal("j")
    for day in (1, 2, 3, 5, 6):
        journal.add("I fed 2 goats.", at=f"2025-01-0{day}T10:00")
    journal.rollup("2025-01-06")
    assert "anomaly" not in cli("check", "--now", "2025-01-07", "--strict")
    journal.add("Spam. " * 200, at="2025-01-04T10:00")
    flagged = cli("check", "--now", "2025-01-08")
    assert "overdue for day 2025-01-04, day 2025-01-06, week 2025-W01b" in flagged
    assert "time runs backwards at entry 6" in flagged
    assert "unusual size, beside a usual 14 characters: 2025-01-04 (1,200)" in flagged
    assert "entry 5: dated in the future" in cli("check", "--now", "2025-01-05", "--strict", code=1)
