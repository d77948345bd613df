import runpy
import sys
from pathlib import Path

import pytest

from conversation_memory import Memory

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run_twice(server, tmp_path, monkeypatch, capsys):
    def run(name):
        words = ["--base-url", server.url, "--model", "m", "--store", str(tmp_path / "s.db")]
        monkeypatch.setattr(sys, "argv", [name, *words])
        for _ in range(2):
            runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out, Memory(budget=100, store=tmp_path / "s.db")

    return run


def test_follow_up_questions(run_twice, server):
    printed, memory = run_twice("follow_up_questions.py")
    assert "turn 1, Assistant: We pay $49 a month" in printed
    assert ["$49" in str(body) for body in server.requests] == [True, False] * 2
    assert [(info.turns, info.follow_ups) for info in memory.conversations()] == [(9, 2)] * 2


def test_journal_agent(run_twice, server):
    printed, memory = run_twice("journal_agent.py")
    note = "[health; said on 2025-01-04, 2025-01-13, 2025-01-27] User: “I'm allergic to cashews.”"
    assert note in printed
    assert note in server.requests[0]["messages"][-1]["content"]
    assert len(memory.journal("example-companion").entries) == 6 + 4
