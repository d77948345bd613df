import pytest
from typer.testing import CliRunner

from conversation_memory.cli import build_app
from tests.support.conversations import wordy_interview
from tests.support.pages import data_of, heading_of

pytestmark = pytest.mark.live


def test_a_real_model_condenses_in_a_replay(live_url, tmp_path):
    talk, page = tmp_path / "talk.txt", tmp_path / "page.html"
    talk.write_text("".join(f"{m['role'].title()}: {m['content']}\n" for m in wordy_interview(10)))
    flags = ["--budget", "500", "-o", str(page), "--base-url", live_url, "--model", "smollm2"]
    CliRunner().invoke(build_app(), ["inspect", str(talk), *flags], catch_exceptions=False)
    usage = data_of(page)["condenser"]
    assert usage["calls"] > 0
    ending = "chosen in this replay by smollm2." if usage["calls"] > usage["failures"] else "smollm2 failed."
    assert heading_of(page)[2].endswith(ending)
