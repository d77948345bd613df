"""Erased words stay erased: withdrawals, imports after a redaction, and a rewrite that failed."""

import json
import random
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from conversation_memory import InputError, Memory, StoreError
from conversation_memory.cli import build_app
from conversation_memory.store import Store, schema, withdrawals
from conversation_memory.store.database import Database

APP = build_app()
WORDS = ["flour", "oven", "rent", "rye", "van", "till", "dawn", "yeast", "loan", "aunt", "mill", "queue"]
SHORT = "Ann: Why?\nInes: Rent.\nAnn: When?\nInes: In May.\n"


def interview(seed, answer_words=30):
    """The same long questions for everyone."""
    asking, answering = random.Random(0), random.Random(seed)
    return "".join(
        f"Ann: What of {' '.join(asking.choices(WORDS, k=40))}?\n"
        f"Ines: Well {' '.join(answering.choices(WORDS, k=answer_words))}.\n"
        for _ in range(8)
    )


@pytest.fixture
def cli(store_url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words, code=0):
        result = CliRunner().invoke(APP, [*words, "--store", store_url], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    return run


def imported(cli, text, *options, name="ines.txt", code=0):
    Path(name).write_text(text)
    return cli("import", name, *options, code=code)


@pytest.mark.parametrize("text", [SHORT, interview(1)], ids=["short", "long"])
@pytest.mark.parametrize("redacted", [False, True])
def test_import_skips_a_withdrawn_interview_however_it_is_named(cli, text, redacted):
    imported(cli, text)
    if redacted:
        cli("redact", "ines", "1")
    cli("erase", "ines", "--withdrawn")
    assert "ines: skipped, since it was erased as withdrawn" in imported(cli, text)
    assert "skipped" in imported(cli, text.replace("Ines", "P4"), "--interviewer", "P4", name="other.md")
    assert json.loads(cli("list", "--json")) == []
    assert "all intact" in cli("check")
    assert "ines: imported" in imported(cli, text, "--withdrawn-too")


def test_a_corrected_file_is_recognised_and_another_participant_is_not(cli):
    imported(cli, interview(1, answer_words=6))
    cli("erase", "ines", "--withdrawn")
    corrected = interview(1, answer_words=6).replace("Ines: Well", "Ines: Oh well", 1) + "Ann: Thank you.\n"
    assert "skipped" in imported(cli, corrected)
    assert "ines: imported" in imported(cli, interview(2, answer_words=6))


def test_plain_erase_lets_it_be_imported_again(cli):
    imported(cli, SHORT)
    cli("erase", "ines")
    assert "ines: imported" in imported(cli, SHORT)


def test_a_withdrawal_from_a_released_store_keeps_no_word_or_name(tmp_path):
    path = shutil.copy(Path(__file__).with_name("fixtures") / "format-1.db", tmp_path / "old.db")
    memory = Memory(budget=600, store=path)
    said = [(entry.message["role"], entry.text) for entry in memory.conversation("p1").entries[:40]]
    memory.conversation("p1").erase(withdrawn=True)
    assert not any(word in path.read_bytes() for word in ("Zoë".encode(), b"gutters", b"unscrubbed"))
    database = Store(path).database
    with database.reading() as connection:
        assert withdrawals.was_withdrawn(connection, database.salt, said)


def test_withdrawals_that_are_stored_today_stay_recognisable():
    stored = '{"whole": "ffae4faf3f69dad2d526b55dfeba4002", "redacted": [], "user": [], "assistant": []}'
    with Store(None).database.writing() as connection:
        connection.execute(schema.settings.insert(), {"name": "withdrawal 1", "value": stored})
        assert withdrawals.was_withdrawn(connection, "salt", [("user", "Why?"), ("assistant", "Rént, ﬁrst.")])


def test_import_after_a_redaction_neither_restores_the_words_nor_says_how_to(cli):
    imported(cli, SHORT)
    cli("redact", "ines", "1")
    assert "already in the store" in imported(cli, SHORT)
    refusal = imported(cli, SHORT + "Ann: Thanks.\n", code=1)
    assert "redacted" in refusal and "--id" not in refusal
    assert "Rent" not in cli("export")


@pytest.mark.parametrize("what", [["ines"], ["--study", "s"]])
def test_erasing_again_finishes_a_failed_rewrite(cli, monkeypatch, what):
    def full(_):
        raise StoreError("the disk is full.")

    imported(cli, SHORT, "--study", "s")
    with monkeypatch.context() as patch:
        patch.setattr(Database, "scrub", full)
        for _ in range(2):
            with pytest.raises(StoreError, match="erase again"):
                cli("erase", *what)
    assert "Finished erasing" in cli("erase", *what)
    with pytest.raises(InputError, match="has no"):
        cli("erase", *what)


def test_what_no_request_could_hold_is_not_stored():
    memory, huge = Memory(budget=600), "a" * 20_000_001
    conversation, journal = memory.conversation("p", model=lambda _: "Yes."), memory.journal("j")
    for store in (
        lambda: conversation.append({"role": "user", "content": huge}),
        lambda: conversation.extend([{"role": "tool", "tool_call_id": "a", "content": huge}]),
        lambda: memory.conversation("p", system=huge),
        lambda: journal.add(huge),
    ):
        with pytest.raises(InputError, match="characters"):
            store()
    assert conversation.ask("Still there?") == "Yes."
    assert len(conversation.transcript) == 2
