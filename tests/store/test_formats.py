"""Every format that was ever released still opens, whole."""

import json
import shutil
from pathlib import Path

import pytest
from sqlalchemy import inspect, select
from typer.testing import CliRunner

from conversation_memory import Memory, StoreError
from conversation_memory.cli import build_app
from conversation_memory.conversations.participants import participants_of
from conversation_memory.store import Store, integrity, migrations, schema
from conversation_memory.store.marks import scope_of
from conversation_memory.store.migrations import MIGRATIONS, Migration
from conversation_memory.verifier.spans import read
from tests.support.quoting import log_of

FIXTURES = Path(__file__).with_name("fixtures")
SECRET = "the fixture's secret"


@pytest.fixture(params=range(1, len(MIGRATIONS) + 1))
def old_file(request, tmp_path):
    return shutil.copy(FIXTURES / f"format-{request.param}.db", tmp_path / "old.db")


def shape_of(store):
    with Store(store).database.reading() as connection:
        found = inspect(connection)
        return {
            table: (
                {
                    (column["name"], str(column["type"]), column["nullable"])
                    for column in found.get_columns(table)
                },
                {(index["name"], *index["column_names"]) for index in found.get_indexes(table)},
            )
            for table in found.get_table_names()
        }


def test_an_old_file_ends_up_with_the_schema_of_a_new_one(old_file, tmp_path):
    assert shape_of(old_file) == shape_of(tmp_path / "new.db")


def test_an_old_interview_is_whole_and_goes_on(old_file):
    memory = Memory(budget=600, store=old_file, secret=SECRET, condenser="rules")
    interview = memory.conversation("p1", model=lambda _: "Doors.")
    assert (interview.system, interview.metadata, interview.ended) == (
        "You are Zoë.",
        {"study": "roofs"},
        True,
    )
    first = interview.entries[1]
    assert first.text == "Um, we paid the builder $100 for the slates of the workshop."
    assert (first.time, first.message["name"]) == ("2025-03-03T10:00:00+01:00", "Zoë B")
    assert (len(interview.transcript), interview.transcript[2]["content"]) == (40, "[redacted]")
    assert [message["content"] for message in interview.follow_ups] == ["What came first?", "The slates."]
    assert not interview.extend([entry.message for entry in interview.entries[:2]], key="k0")
    interview.follow_up("And last?")
    assert interview.last_report.record


@pytest.mark.parametrize("name", ["p1", "j1"])
def test_an_old_files_shorter_wordings_are_found_as_marks(old_file, name):
    store = Store(old_file, secret=SECRET)
    found = integrity.audit(store.transcripts, name)
    said = [row for row in found.rows if row.part == "main"]
    log = log_of(
        [json.loads(row.body) for row in sorted(said, key=lambda row: json.loads(row.details)["time"])]
    )
    texts = {log.key(at): message.speech.text for at, message in enumerate(log.messages)}
    wordings = {
        read(texts[key], line): texts[key]
        for key, judgement in store.marks.load(scope_of(found.head), texts).items()
        for mark in judgement.marks
        for line in mark.shorter
    }
    assert len(wordings) == found.lines > 0
    assert all(whole == f"Um, {wording}" for wording, whole in wordings.items())


def test_a_format_2_files_search_words_still_find_their_passages(tmp_path):
    file = shutil.copy(FIXTURES / "format-2.db", tmp_path / "old.db")
    memory = Memory(budget=600, store=file, secret=SECRET, condenser="rules")
    interview = memory.conversation("p1", model=lambda _: "Slates.")
    interview.follow_up("How dear was the roofing, roughly?")
    assert any("slates" in quote.text for quote in interview.last_report.recall)


def test_an_old_journal_is_whole_and_goes_on(old_file):
    journal = Memory(budget=600, store=old_file, secret=SECRET).journal("j1")
    assert journal.status("2025-02-03").rolled_up == {"day": 5, "week": 5, "month": 1, "core": 1}
    assert journal.status("2025-02-03").due == 0
    assert any(line.shortened for line in journal.lines("2025-02-03"))
    notes = [(note.category, note.text) for note in journal.sticky_notes()]
    assert notes == [("manners", "Call me Bea."), ("health", "I am allergic to cashews.")]
    assert journal.rollup("2025-03-01").months == 1


def test_an_old_file_passes_check(old_file):
    words = ["check", "--store", str(old_file), "--now", "2025-02-03"]
    result = CliRunner().invoke(build_app(), words, env={"CONVERSATION_MEMORY_SECRET": SECRET})
    assert result.exit_code == 0, result.output
    assert "2 conversations, 48 messages" in result.output


@pytest.mark.parametrize("version", [1, 2])
def test_an_old_postgresql_database_is_migrated_whole(postgres_url, version, tmp_path):
    """Formats 1 and 2 have the same tables, so the fixture's rows are put into those."""
    tables = [table for table in schema.TABLES.sorted_tables if table is not schema.participants]
    file = shutil.copy(FIXTURES / f"format-{version}.db", tmp_path / "old.db")
    with (
        Store(file).database._transaction(write=False) as source,
        Store(postgres_url).database._transaction(write=True) as target,
    ):
        for table in tables:
            table.create(target)
            target.execute(table.insert(), source.execute(select(table)).mappings().all())
    test_an_old_file_passes_check(postgres_url)
    test_an_old_interview_is_whole_and_goes_on(postgres_url)
    test_an_old_interview_is_a_participant_who_can_withdraw(postgres_url)


def test_an_old_interview_is_a_participant_who_can_withdraw(old_file):
    memory = Memory(budget=600, store=old_file, secret=SECRET)

    def states():
        return {each.code: each.state for each in participants_of(memory._stored(), "roofs")}

    assert states()["p1"] == "finished"
    memory.conversation("p1").erase(withdrawn=True)
    assert states()["p1"] == "withdrawn"


def add_column(connection):
    connection.exec_driver_sql("ALTER TABLE cm_settings ADD COLUMN remark TEXT")


def versions_in(store):
    with store.database.reading() as connection:
        return connection.scalars(select(schema.versions.c.name).order_by("version")).all()[len(MIGRATIONS) :]


def test_migrations_run_once_in_order_and_wholly_or_not_at_all(store_url, monkeypatch):
    said = {"role": "user", "content": "Hello."}
    running = Memory(budget=600, store=store_url).conversation("p")
    running.append(said)
    failing = Migration("fails", lambda connection: connection.exec_driver_sql("DROP TABLE nothing"))
    monkeypatch.setattr(migrations, "MIGRATIONS", [*MIGRATIONS, Migration("adds", add_column), failing])
    with pytest.raises(StoreError):
        versions_in(Store(store_url))
    fills = Migration(
        "fills", lambda connection: connection.exec_driver_sql("UPDATE cm_settings SET remark = 'x'")
    )
    monkeypatch.setattr(migrations, "MIGRATIONS", [*MIGRATIONS, Migration("adds", add_column), fills])
    assert versions_in(Store(store_url)) == versions_in(Store(store_url)) == ["adds", "fills"]
    assert Memory(budget=600, store=store_url).conversation("p").transcript == [said]
    # The older release, still running, must not write to what it no longer understands.
    monkeypatch.undo()
    with pytest.raises(StoreError, match="newer than this release"):
        running.append(said)


def test_a_postgresql_database_may_be_shared_but_our_names_may_not(postgres_url):
    store = Store(postgres_url)
    with store.database._transaction(write=True) as connection:
        connection.exec_driver_sql("CREATE TABLE customers (id int); CREATE TABLE cm_lines (id int)")
    with pytest.raises(StoreError, match="another program's"):
        store.transcripts.heads()
    with store.database._transaction(write=True) as connection:
        connection.exec_driver_sql("DROP TABLE cm_lines")
    assert store.transcripts.heads() == []
