import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from conversation_memory import Memory
from tests.support.conversations import wait_for_condenser
from tests.support.provider_replies import Say
from tests.support.provider_rules import text_in

EXAMPLES = Path(__file__).parents[2] / "examples"
NAMES = ["wrap_openai", "wrap_anthropic", "langchain_agent", "openai_agents", "pydantic_ai_agent"]


@pytest.fixture
def run_example(strict, monkeypatch, capsys):
    made, make = [], Memory.__init__
    monkeypatch.setattr(
        Memory, "__init__", lambda self, **options: make(self, **options) or made.append(self)
    )
    for vendor, url in (("OPENAI", strict.url), ("ANTHROPIC", strict.root)):
        monkeypatch.setenv(f"{vendor}_BASE_URL", url)
        monkeypatch.setenv(f"{vendor}_API_KEY", "key")
    for setting in ("MODEL", "OPENAI_API_BASE"):
        monkeypatch.delenv(setting, raising=False)

    def run(name):
        runpy.run_path(str(EXAMPLES / f"{name}.py"))
        wait_for_condenser(made[0])
        assert not strict.refusals
        return capsys.readouterr().out.splitlines()

    return run


@pytest.mark.parametrize("name", NAMES)
def test_an_example_answers_from_an_evicted_turn(name, strict, run_example):
    strict.window = 1500
    strict.reply = lambda body: "It is $49." if "$49" in text_in(body) else "No idea."
    assert set(run_example(name)) == {"It is $49."}


def test_an_agent_gets_a_cleared_output_back_by_searching(strict, run_example):
    steps = [Say(tool="stocktake", arguments=json.dumps({"aisle": aisle})) for aisle in range(1, 9)]
    steps += ["Counted.", Say(tool="search_conversation", arguments='{"query": "A2-40"}')]
    seen = []

    def agent(body):
        if "tools" not in body:
            return "{}"  # the condenser
        seen.append(re.findall(r"A2-40: (\d+) crates", text_in(body)))
        return steps.pop(0) if steps else f"{seen[-1][0]} crates."

    strict.window, strict.reply = 2500, agent
    assert run_example("agent_with_search") == ["Counted.", "242 crates."]
    assert seen[2] and not seen[-2]


def test_a_missing_extra_names_its_install_command():
    program = """
import importlib, sys
sys.modules.update(dict.fromkeys(["openai", "anthropic", "langchain", "agents", "pydantic_ai"]))
for name in sys.argv[1:]:
    try:
        importlib.import_module("conversation_memory_adapters." + name.replace("-", "_"))
    except ImportError as error:
        print(error)
"""
    extras = ["openai", "anthropic", "langchain", "agents", "pydantic-ai"]
    done = subprocess.run(
        [sys.executable, "-c", program, *extras], capture_output=True, text=True, check=True
    )
    commands = [line.rpartition(": ")[2] for line in done.stdout.splitlines()]
    assert commands == [f'pip install "conversation-memory[{extra}]"' for extra in extras]
