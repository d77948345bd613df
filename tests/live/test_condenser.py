import json

import pytest
from typer.testing import CliRunner

from conversation_memory import ChatClient, verify
from conversation_memory.cli import build_app
from conversation_memory.core.analysis import Analysis
from conversation_memory.core.condensing import Job, judge, prompt_for
from conversation_memory.verifier.spans import read

pytestmark = pytest.mark.live

NOTE = "Yeah, so basically, we pay $49 a month for the scheduling tool."


def test_a_real_models_line_is_either_verified_or_rejected(live_url):
    job = Job(1, Analysis(NOTE), NOTE)
    reply = ChatClient(live_url, "smollm2", temperature=0, max_tokens=24)(prompt_for(job))
    lines, rejected = judge(job, reply)
    assert lines or rejected or verify(reply, NOTE)
    assert all("$49 a month" in read(NOTE, line) for line in lines)


def test_fade_measures_a_real_models_summaries(live_url, tmp_path):
    (tmp_path / "note.txt").write_text(f"{NOTE} Ana says it might get dearer in March.")
    flags = ["--passes", "2", "--max-tokens", "24", "--json", "--base-url", live_url, "--model", "smollm2"]
    result = CliRunner().invoke(build_app(), ["fade", str(tmp_path / "note.txt"), *flags])
    passes = json.loads(result.stdout)["passes"]
    assert len(passes) == 2
    assert all(each["record"]["tokens"] <= each["chain"]["tokens"] > 0 for each in passes)
