import pytest

from conversation_memory import ChatClient, Memory

pytestmark = pytest.mark.live


def test_a_journal_streams_a_real_reply_and_stores_only_what_was_said(live_url, tmp_path):
    model = ChatClient(live_url, "smollm2", max_tokens=16, temperature=0, timeout=600)
    journal = Memory(budget=300, store=tmp_path / "s.db", condenser="rules").journal("j", model=model)
    for day in (4, 13, 27):
        journal.add("I'm allergic to cashews.", at=f"2025-01-{day:02}")
    reply = "".join(journal.stream("Which food am I allergic to?", at="2025-12-04T18:00"))
    assert journal.last_report.probe("cashews") == "record"
    resumed = Memory(budget=300, store=tmp_path / "s.db").journal("j")
    assert [entry.text for entry in resumed.entries[3:]] == ["Which food am I allergic to?", reply]
