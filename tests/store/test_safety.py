"""Writers that race or die, and files that cannot be used."""

import hashlib
import os
import signal
import socket
import sqlite3
import stat
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import event
from sqlalchemy.exc import OperationalError

from conversation_memory import InputError, Memory, StoreError
from conversation_memory.store import Store, integrity
from conversation_memory.store.address import Address

SAID = {"role": "user", "content": "My secret is 4417."}
WRITER = """
import itertools, sys
from conversation_memory import Memory
memory = Memory(budget=10**6, store=sys.argv[1], counter=len)
interview = memory.conversation("p", model=lambda messages: "re " + messages[-1]["content"] + "." * 3000)
for n in itertools.count():
    interview.ask(f"{sys.argv[2]} {n}")
    print(n, flush=True)
"""


def opened(store, **options):
    return Memory(budget=10**6, store=store, counter=len).conversation("p", **options)


def questions_in(store):
    said = [message["content"] for message in opened(store).transcript]
    assert [answer.rstrip(".") for answer in said[1::2]] == [f"re {question}" for question in said[::2]]
    assert integrity.audit(Store(store).transcripts, "p").problems == []
    return said[::2]


def test_racing_processes_that_are_killed_lose_no_acknowledged_turn(store_url):
    command = [sys.executable, "-c", WRITER, store_url]
    writers = {name: subprocess.Popen([*command, name], stdout=subprocess.PIPE, text=True) for name in "ab"}
    acknowledged = {}
    try:
        for name, writer in writers.items():
            first = [writer.stdout.readline() for _ in range(12)]
            assert all(first)
            writer.send_signal(signal.SIGKILL)
            acknowledged[name] = len(first) + len(writer.communicate()[0].split())
    finally:
        for writer in writers.values():
            writer.kill()
    asked = questions_in(store_url)
    for name, count in acknowledged.items():
        own = [question for question in asked if question.startswith(name)]
        assert own == [f"{name} {n}" for n in range(len(own))]
        assert len(own) - count in (0, 1)


def test_writers_that_begin_together_on_an_empty_store_never_interleave(store_url):
    barrier = threading.Barrier(4)

    def write(name):
        barrier.wait()
        interview = opened(store_url, model=lambda messages: "re " + messages[-1]["content"])
        for n in range(5):
            interview.ask(f"{name} {n}")
            interview.ask("shared", key="shared")

    threads = [threading.Thread(target=write, args=(name,)) for name in "abcd"]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert sorted(questions_in(store_url)) == [
        *(f"{name} {n}" for name in "abcd" for n in range(5)),
        "shared",
    ]


@pytest.mark.parametrize("change", ["ask", "redact"])
def test_whichever_statement_fails_the_change_is_whole_or_absent(store_url, change):
    memory = Memory(budget=10**6, store=store_url, counter=len)
    interview = memory.conversation("p", model=lambda _: "Noted.")
    interview.ask("First.")
    before, countdown = interview.transcript, [0]

    @event.listens_for(memory._stored().store.database._engine, "after_cursor_execute")
    def fail(connection, cursor, statement, *_):
        countdown[0] -= 1
        if countdown[0] == 0 and statement != "VACUUM":
            raise OperationalError(statement, None, OSError("First."))

    for failing in range(1, 30):
        countdown[0] = failing
        try:
            interview.ask("Second.") if change == "ask" else interview.redact(1)
            break
        except StoreError as error:
            assert "First." not in str(error)
            assert opened(store_url).transcript == before
    assert failing > 4
    assert opened(store_url).transcript != before
    assert integrity.audit(Store(store_url).transcripts, "p").problems == []


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_worker_does_not_share_its_parents_connection(store_url):
    interview = opened(store_url)
    interview.append(SAID)
    if (child := os.fork()) == 0:
        try:
            [interview.append(SAID) for _ in range(5)]
        finally:
            os._exit(0)
    [interview.append(SAID) for _ in range(5)]
    os.waitpid(child, 0)
    assert len(interview.transcript) == 11


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_only_its_owner_can_read_the_file(tmp_path):
    (tmp_path / "touched.db").touch(0o644)
    for name in ("new é?#%.db", "touched.db"):
        opened(tmp_path / name).append(SAID)
        assert stat.S_IMODE((tmp_path / name).stat().st_mode) == 0o600
    assert len(list(tmp_path.iterdir())) == 2


def test_a_full_disk_is_named_and_does_no_damage(tmp_path):
    memory = Memory(budget=400, store=tmp_path / "s.db")
    memory.conversation("p").append(SAID)
    with memory._stored().store.database.reading() as connection:
        connection.exec_driver_sql("PRAGMA max_page_count = 30")
    large = {"role": "user", "content": "x" * 200_000}
    with pytest.raises(StoreError, match="disk is full"):
        memory.conversation("p").append(large)
    assert memory.conversation("p").transcript == [SAID]
    memory.close()
    memory.conversation("p").append(large)
    assert integrity.audit(Store(tmp_path / "s.db").transcripts, "p").problems == []


def test_a_locked_store_is_named_and_works_again_once_free(store_url):
    impatient = opened(f"{store_url}{'&' if '?' in store_url else '?'}timeout=0.1")
    impatient.append(SAID)
    with (
        Store(store_url).transcripts.editing("p", "conversation"),
        pytest.raises(StoreError, match="is locked"),
    ):
        impatient.append(SAID)
    impatient.append(SAID)
    assert impatient.transcript == [SAID, SAID]


def _foreign(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE messages (body)")


def _newer(path):
    opened(path).append(SAID)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("INSERT INTO cm_versions VALUES (99, 'later', 'later')")


def _truncated(path):
    opened(path).append(SAID)
    path.write_bytes(path.read_bytes()[:5000])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (_foreign, "another program's database"),
        (_newer, "format 99.*Upgrade"),
        (_truncated, "damaged"),
        (lambda path: path.write_text("Interviewer: hello\n" * 50), "not a database"),
        (lambda path: path.write_text("x"), "not a database"),
    ],
)
def test_a_file_that_is_not_ours_to_use_is_left_as_it_is(tmp_path, make, cause):
    make(path := tmp_path / "s.db")
    before = hashlib.sha256(path.read_bytes()).digest(), path.stat().st_mode
    with pytest.raises(StoreError, match=cause):
        opened(path).append(SAID)
    assert (hashlib.sha256(path.read_bytes()).digest(), path.stat().st_mode) == before


def test_a_missing_folder_or_a_folder_is_named(tmp_path):
    with pytest.raises(StoreError, match="folder does not exist"):
        opened(tmp_path / "none" / "s.db")
    with pytest.raises(StoreError, match="Check that it is a file"):
        opened(tmp_path)


def test_a_server_that_is_down_fails_a_transcript_but_not_a_plain_request():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"postgresql://me:hunter2@127.0.0.1:{unheard.getsockname()[1]}/db?password=hunter2"
        memory = Memory(budget=300, store=url)
        with pytest.raises(StoreError, match="could not be reached") as raised:
            memory.conversation("p")
        history = [
            {"role": role, "content": f"We paid ${n}."} for n in range(90) for role in ("user", "assistant")
        ]
        assert memory.prepare(history).report.condensed
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("target", ["", 7, "mysql://me:hunter2@host/db", "sqlite://a.db", "sqlite:a.db"])
def test_a_bad_address_is_refused_at_once(target):
    with pytest.raises(InputError, match="store must be") as raised:
        Memory(budget=300, store=target)
    assert "hunter2" not in str(raised.value)


def test_the_forms_of_an_address():
    assert Address.parse("sqlite:///a.db") == Address.parse("a.db") == Address(Path("a.db").absolute())
    assert Address.parse("~/a.db").path == Path.home() / "a.db"
    assert Address.parse("sqlite://") == Address.parse("sqlite:///:memory:") == Address()
    assert (
        str(Address.parse("postgres://me:pw@db.example:5433/study")) == "postgresql://db.example:5433/study"
    )
