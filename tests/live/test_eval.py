import json

import pytest
from typer.testing import CliRunner

from conversation_memory.cli import build_app


@pytest.mark.live
def test_eval_scores_a_real_models_replies(live_url, tmp_path):
    flags = "--budget 500 --questions 2 --claims 0 --repeats 1 --max-tokens 16 --temperature 0"
    arms = ["--arm", "memory", "--arm", "truncation"]
    endpoint = ["--base-url", live_url, "--model", "smollm2"]
    result = CliRunner().invoke(
        build_app(), ["eval", *flags.split(), *arms, *endpoint, "--condenser=rules", "-o", str(tmp_path)]
    )
    assert result.exit_code == 0, result.output
    results = json.loads((tmp_path / "results.json").read_text())
    assert [bool(trial["reply"].strip()) for trial in results["trials"]] == [True] * 4
    assert results["arms"]["truncation"]["measures"]["fact_answered"] == {"count": 0, "of": 2}
