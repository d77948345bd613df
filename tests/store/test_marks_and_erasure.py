import json
import random
import threading
import time

import pytest
from sqlalchemy import select

from conversation_memory import Memory
from conversation_memory.core.marks import Judgement, Mark
from conversation_memory.store import Store, integrity, marks, schema
from tests.support.agents import called, rounds
from tests.support.conversations import assistant, pointing, shown_in, user, wait_for_condenser

THINGS = ["slates", "bricks", "gutters", "windows", "timber", "paint", "cables", "tiles", "pipes", "doors"]
SEARCH_WORD = "outlay"  # which nobody says


def history(turns=30, first=0):
    for n in range(first, first + turns):
        thing = THINGS[n % 10]
        yield user(f"What about the {thing}?")
        yield assistant(f"So, we paid Ravi ${n + 100}, anyway, for the {thing} of the workshop.")
    yield user("Go on.")


class Condenser:
    """Chooses three payments a call, shortens them, and gives them a search word."""

    def __init__(self):
        self.judged = []

    def __call__(self, request):
        unread = [{"content": request[-1]["content"].partition("# Turns to judge")[2]}]
        payments = {number: text for number, text in shown_in(unread).items() if "Ravi" in text}
        self.judged += payments.values()
        chosen = list(payments)[:3]
        shorter = {number: payments[number].replace("So, ", "").replace("anyway, ", "") for number in chosen}
        search = dict.fromkeys(chosen, SEARCH_WORD)
        return json.dumps({"essential": chosen, "shorter": shorter, "search": search})


def memory_on(store, condenser, background=False):
    return Memory(budget=600, store=store, condenser=condenser, background=background)


def rows(store, table):
    with Store(store).database.reading() as connection:
        return connection.execute(select(table)).all()


def bytes_in(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir())


def shortened(prepared):
    return [quote for quote in prepared.report.record if quote.shortened]


def found_by_search_word(conversation):
    conversation.extend([assistant("Gladly."), user(f"What was the total {SEARCH_WORD}, roughly?")])
    return any("Ravi" in quote.text for quote in conversation.prepare().report.recall)


def test_a_conversation_resumes_without_condensing_again(store_url):
    first, second = Condenser(), Condenser()
    interview = memory_on(store_url, first).conversation("p")
    interview.extend(history(100))
    prepared = interview.prepare(budget=2000)
    assert 0 < len(shortened(prepared)) < len(prepared.report.record)
    resumed = memory_on(store_url, second).conversation("p")
    again = resumed.prepare(budget=2000)
    assert (again.messages, again.report.condenser.calls) == (prepared.messages, 0)
    resumed.extend(history(60, first=100))
    resumed.prepare(budget=2000)
    assert second.judged
    assert set(second.judged).isdisjoint(first.judged)


def test_a_second_memory_builds_the_same_prompt_from_stored_marks_with_no_call(store_url):
    messages, second = list(history(60)), Condenser()
    prepared = memory_on(store_url, Condenser()).prepare(messages)
    again = memory_on(store_url, second).prepare(messages)
    assert prepared.report.condenser.calls
    assert again.messages == prepared.messages != memory_on(None, "rules").prepare(messages).messages
    assert (again.report.condenser.calls, second.judged) == (0, [])


def test_marks_of_no_conversation_hold_no_words_and_expire(store_url, monkeypatch):
    messages = list(history())
    assert shortened(memory_on(store_url, Condenser()).prepare(messages))
    assert shortened(memory_on(store_url, "rules").prepare(messages))
    assert rows(store_url, schema.messages) == []
    assert not [word for word in ("Ravi", SEARCH_WORD) if word in repr(rows(store_url, schema.lines))]
    named = memory_on(store_url, "rules").conversation("p")
    named.extend(messages)
    assert not shortened(named.prepare())
    later = time.time() + marks.LIFETIME + 60
    monkeypatch.setattr(marks.time, "time", lambda: later)
    assert not shortened(memory_on(store_url, "rules").prepare(messages))
    Store(store_url).marks.save("", {"key": Judgement()})
    assert len(rows(store_url, schema.lines)) == 1


def test_scopes_share_no_row_and_forget_deletes(store_url):
    stored, judgement = Store(store_url).marks, Judgement(9, (Mark((0, 9), 4.5, shorter=(((0, 4),),)),))
    stored.save("one", {"key": judgement})
    assert stored.load("one", ["key", "other"]) == {"key": judgement}
    assert stored.load("two", ["key"]) == {}
    assert stored.salt() == Store(store_url).marks.salt()
    memory = memory_on(store_url, Condenser())
    memory.prepare(history())
    assert len(rows(store_url, schema.lines)) > 1
    memory.forget(history())
    assert len(rows(store_url, schema.lines)) == 1


def test_a_conversations_search_words_serve_another_process(store_url):
    memory_on(store_url, "rules").conversation("unread").extend(history())
    interview = memory_on(store_url, Condenser()).conversation("read")
    interview.extend(history())
    interview.prepare()
    assert found_by_search_word(memory_on(store_url, "rules").conversation("read"))
    assert not found_by_search_word(memory_on(store_url, "rules").conversation("unread"))


def test_a_mark_on_a_tools_output_is_stored_audited_and_redacted(store_url):
    finding = "The boiler is due for its yearly test."
    output = "\n".join([*(f"Row {n} was checked." for n in range(40)), finding, "Bye.", "End."])
    condenser = pointing(essential=[finding], search={finding: SEARCH_WORD})
    agent = memory_on(store_url, condenser).conversation("p")
    agent.extend([user("Look it up."), *called("read_file", {}, output), assistant("Done."), user("Next.")])
    agent.extend(rounds(30))
    sent = agent.prepare(budget=3000).messages
    assert SEARCH_WORD in repr(rows(store_url, schema.lines))
    found = integrity.audit(Store(store_url).transcripts, "p")
    assert (found.problems, found.bad_lines) == ([], {})
    assert memory_on(store_url, pointing()).conversation("p").prepare(budget=3000).messages == sent
    agent.redact(1)
    assert SEARCH_WORD not in repr(rows(store_url, schema.lines))
    assert "boiler" not in repr(agent.prepare(budget=3000).messages)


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
    memory.conversation("q").erase()
    assert (rows(store_url, schema.lines), len(memory._engine.shelf)) == ([], 0)


def test_redact_takes_that_turns_marks_and_every_search_word(store_url):
    interview = memory_on(store_url, Condenser()).conversation("p")
    interview.extend(history())
    quote, *others = shortened(interview.prepare())
    assert SEARCH_WORD in repr(rows(store_url, schema.lines))
    interview.redact(quote.turn)
    assert SEARCH_WORD not in repr(rows(store_url, schema.lines))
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
    wait_for_condenser(memory)
    assert condenser.judged
    assert rows(store_url, schema.lines) == []


def test_erased_search_words_leave_the_files_bytes(tmp_path):
    interview = memory_on(tmp_path / "s.db", Condenser()).conversation("p")
    interview.extend(history())
    interview.prepare()
    assert SEARCH_WORD.encode() in bytes_in(tmp_path)
    interview.erase()
    assert SEARCH_WORD.encode() not in bytes_in(tmp_path)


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

    assert b"gone-words" in bytes_in(tmp_path)
    gone.erase()
    assert b"gone-" not in bytes_in(tmp_path)
    kept.redact(7)
    assert b"turn-7-" not in bytes_in(tmp_path)
    assert b"turn-8-" in bytes_in(tmp_path)
