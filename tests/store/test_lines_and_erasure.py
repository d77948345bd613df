import random
import threading
import time

import pytest
from sqlalchemy import select

from conversation_memory import Memory
from conversation_memory.store import Store, integrity, lines, schema

THINGS = ["slates", "bricks", "gutters", "windows", "timber", "paint", "cables", "tiles", "pipes", "doors"]


def history(turns=30):
    for n in range(turns):
        thing = THINGS[n % 10]
        yield {"role": "user", "content": f"What about the {thing}?"}
        yield {
            "role": "assistant",
            "content": f"So, we paid Ravi ${n + 100}, anyway, for the {thing} of the workshop.",
        }
    yield {"role": "user", "content": "Go on."}


class Condenser:
    def __init__(self):
        self.notes = []

    def __call__(self, messages):
        self.notes.append(messages[-1]["content"])
        return self.notes[-1].replace("So, ", "").replace("anyway, ", "")


def memory_on(store, condenser, background=False):
    return Memory(budget=600, store=store, condenser=condenser, background=background)


def rows(store, table):
    with Store(store).database.reading() as connection:
        return connection.execute(select(table)).all()


def shortened(prepared):
    return [quote for quote in prepared.report.record if quote.shortened]


def test_a_conversation_resumes_without_condensing_again(store_url):
    first, second = Condenser(), Condenser()
    interview = memory_on(store_url, first).conversation("p")
    interview.extend(history(100))
    prepared = interview.prepare(budget=2000)
    assert 0 < len(shortened(prepared)) < len(prepared.report.record)
    resumed = memory_on(store_url, second).conversation("p")
    assert resumed.prepare(budget=2000).messages == prepared.messages
    assert second.notes == []
    resumed.extend(history(40))
    resumed.prepare(budget=2000)
    assert second.notes
    assert set(second.notes).isdisjoint(first.notes)


def test_lines_of_no_conversation_are_shared_hold_no_text_and_expire(store_url, monkeypatch):
    messages = list(history())
    assert shortened(memory_on(store_url, Condenser()).prepare(messages))
    assert shortened(memory_on(store_url, "rules").prepare(messages))
    assert rows(store_url, schema.messages) == []
    assert "Ravi" not in repr(rows(store_url, schema.lines))
    named = memory_on(store_url, "rules").conversation("p")
    named.extend(messages)
    assert not shortened(named.prepare())
    later = time.time() + lines.LIFETIME + 60
    monkeypatch.setattr(lines.time, "time", lambda: later)
    assert not shortened(memory_on(store_url, "rules").prepare(messages))
    Store(store_url).lines.save_lines("", "digest", [])
    assert len(rows(store_url, schema.lines)) == 1


def test_scopes_share_no_row_and_forget_deletes(store_url):
    stored = Store(store_url).lines
    stored.save_lines("key one", "digest", [((0, 4),)])
    assert stored.load_lines("key one", ["digest", "other"]) == {"digest": [((0, 4),)]}
    assert stored.load_lines("key two", ["digest"]) == {}
    assert stored.salt() == Store(store_url).lines.salt()
    memory = memory_on(store_url, Condenser())
    memory.prepare(history())
    memory.forget(history())
    assert len(rows(store_url, schema.lines)) == 1


def test_erase_takes_all_that_was_derived_and_nothing_else(store_url):
    memory = memory_on(store_url, Condenser())
    for name in "pq":
        memory.conversation(name).extend(history())
        memory.conversation(name).prepare()
    memory.conversation("p").erase()
    (kept,) = rows(store_url, schema.conversations)
    for table in (schema.messages, schema.lines):
        assert {row.conversation for row in rows(store_url, table)} == {kept.uid}
    assert (kept.id, len(memory._engine.tracks)) == ("q", 1)


def test_redact_takes_that_turns_lines_only(store_url):
    interview = memory_on(store_url, Condenser()).conversation("p")
    interview.extend(history())
    quote, *others = shortened(interview.prepare())
    interview.redact(quote.turn)
    found = integrity.audit(Store(store_url).transcripts, "p")
    assert (found.problems, found.bad_lines, found.lines) == ([], {}, len(others))
    assert interview.prepare().report.probe(f"${quote.turn + 99}") is None


@pytest.mark.parametrize("remove", [lambda other: other.erase(), lambda other: other.redact(1)])
def test_condensing_under_way_writes_nothing_back(store_url, remove):
    asked, removed, condenser = threading.Event(), threading.Event(), Condenser()

    def slow(messages):
        asked.set()
        removed.wait(60)
        return condenser(messages)

    memory = memory_on(store_url, slow, background=True)
    memory.conversation("p").extend(history())
    memory.conversation("p").prepare()
    assert asked.wait(60)
    remove(memory_on(store_url, "rules").conversation("p"))
    removed.set()
    while memory._engine.condensing.busy:
        time.sleep(0.01)
    assert condenser.notes
    assert rows(store_url, schema.lines) == []


@pytest.mark.parametrize("journal_mode", ["DELETE", "WAL"])
def test_erased_and_redacted_words_leave_the_files_bytes(tmp_path, journal_mode):
    memory, rng = Memory(budget=600, store=tmp_path / "s.db"), random.Random(1)
    gone = memory.conversation("gone-id", system="gone-system", metadata={"who": "gone-name"})
    with memory._stored().store.database._connection() as connection:
        connection.exec_driver_sql(f"PRAGMA journal_mode = {journal_mode}")
    kept = memory.conversation("kept")
    for n in range(12):
        gone.extend([{"role": "user", "content": "gone-words " * rng.randrange(1, 900)}] * 3)
        kept.append({"role": "user", "content": f"turn-{n + 1}-words " * rng.randrange(1, 600)})

    def on_disk():
        return b"".join(path.read_bytes() for path in tmp_path.iterdir())

    assert b"gone-words" in on_disk()
    gone.erase()
    assert b"gone-" not in on_disk()
    kept.redact(7)
    assert b"turn-7-" not in on_disk()
    assert b"turn-8-" in on_disk()
