import json

import pytest
from typer.testing import CliRunner

from conversation_memory import ChatClient, Memory
from conversation_memory.cli import build_app
from tests.support.conversations import planted_interview
from tests.support.promises import check_promises

pytestmark = pytest.mark.live

NOTE = "Yeah, so basically, we pay $49 a month for the scheduling tool."


def test_whatever_a_real_model_replies_the_prompt_holds_only_what_was_said(live_url):
    model, history = ChatClient(live_url, "smollm2", temperature=0), planted_interview(12)
    prepared = Memory(budget=700, condenser=model, background=False).prepare(history)
    assert prepared.report.condenser.calls > 0
    assert prepared.report.record
    check_promises(history, prepared.messages, prepared.report, 700)


def test_fade_measures_a_real_models_summaries(live_url, tmp_path):
    (tmp_path / "note.txt").write_text(f"{NOTE} Ana says it might get dearer in March.")
    flags = ["--passes", "2", "--max-tokens", "24", "--json", "--base-url", live_url, "--model", "smollm2"]
    result = CliRunner().invoke(build_app(), ["fade", str(tmp_path / "note.txt"), *flags])
    passes = json.loads(result.stdout)["passes"]
    assert len(passes) == 2
    assert all(each["record"]["tokens"] <= each["chain"]["tokens"] > 0 for each in passes)
