"""Erased words leave the files of PostgreSQL's tables. Reading those takes a superuser."""

import secrets

import pytest

from conversation_memory import Memory

psycopg = pytest.importorskip("psycopg")

WAIT = "conversation_memory.store.postgres._READERS_WAIT"


@pytest.fixture
def admin(postgres_url):
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        yield connection


def files(admin):
    admin.execute("CHECKPOINT")
    query = "SELECT pg_read_binary_file(pg_relation_filepath(oid)) FROM pg_class WHERE relnamespace = "
    return b"".join(row[0] for row in admin.execute(f"{query} current_schema()::regnamespace"))


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """Other tests may have transactions open in the same database."""
    monkeypatch.setattr(WAIT, 60)


def filled(url):
    memory = Memory(budget=600, store=url)
    for name in ("gone-id", "kept"):
        conversation = memory.conversation(name, metadata={"who": f"{name}-name"})
        conversation.extend({"role": "user", "content": f"{name}-words-{n}"} for n in (1, 2))
    return memory


def test_erased_and_redacted_words_leave_the_files(postgres_url, admin):
    memory = filled(postgres_url)
    assert b"gone-id-words" in files(admin)
    memory.conversation("gone-id").erase()
    assert b"gone-id" not in files(admin)
    memory.conversation("kept").redact(1)
    assert (b"kept-words-1" in files(admin), b"kept-words-2" in files(admin)) == (False, True)


def test_an_older_transaction_is_named_and_erasing_again_finishes(postgres_url, admin, caplog, monkeypatch):
    monkeypatch.setattr(WAIT, 0.1)
    memory = filled(postgres_url)
    with admin.transaction():
        admin.execute("SELECT txid_current()")
        memory.conversation("gone-id").erase()
    assert "an older transaction is open" in caplog.text and b"gone-id-words" in files(admin)
    monkeypatch.setattr(WAIT, 60)
    memory.conversation("gone-id").erase()
    assert b"gone-id" not in files(admin)


def test_a_role_that_may_not_rewrite_the_tables_still_erases(postgres_url, admin):
    filled(postgres_url)
    role, (schema,) = f"guest_{secrets.token_hex(4)}", admin.execute("SELECT current_schema()").fetchone()
    admin.execute(f"CREATE ROLE {role}; GRANT USAGE ON SCHEMA {schema} TO {role}")
    try:
        admin.execute(f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA {schema} TO {role}")
        guest = Memory(budget=600, store=f"{postgres_url}%20-crole%3D{role}")
        guest.conversation("gone-id").erase()
        assert [each.id for each in guest.conversations()] == ["kept"]
    finally:
        admin.execute(f"DROP OWNED BY {role}; DROP ROLE {role}")
