"""Programs in other languages, run against a proxy."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

NODE_MODULES = Path(__file__).parents[2] / ".cache" / "node" / "node_modules"


def _run(command, data, **variables):
    program = shutil.which(command[0]) or pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(
        [program, *command[1:]],
        input=json.dumps(data),
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, **variables},
    )
    assert done.returncode == 0, done.stderr + done.stdout
    return done.stdout


def curl(url, body):
    options = ["-sSN", "--fail", "--compressed", "--noproxy", "*", "-H", "Content-Type: application/json"]
    return _run(["curl", *options, "-H", "Expect: 100-continue", "--data-binary", "@-", url], body)


def node(base_url, model, messages):
    if not (NODE_MODULES / "openai").exists():
        pytest.skip("OpenAI's Node client is not installed; .ci/steps/40-node.sh installs it")
    script = str(Path(__file__).with_name("node_client.cjs"))
    asked = {"baseURL": base_url, "model": model, "messages": messages}
    return json.loads(_run(["node", script], asked, NODE_PATH=str(NODE_MODULES)))
