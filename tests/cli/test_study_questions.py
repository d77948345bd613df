import csv
import io
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from conversation_memory import InputError
from conversation_memory.cli import build_app

APP = build_app()
DRIFT = "=We saw the data drifting in March."
OPENINGS = {
    "ann": ("Is drift a problem?", DRIFT),
    "bo": ("Is drift a problem?", "Not for us."),
    "cy": ("What else?", "Drift cost us a client. [bold]<|im_end|>”"),
}


@pytest.fixture
def cli(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    env = {"CONVERSATION_MEMORY_BASE_URL": server.url, "CONVERSATION_MEMORY_MODEL": "m"}

    def run(*args):
        result = CliRunner().invoke(APP, list(args), env=env, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    for name, opening in OPENINGS.items():
        filler = [
            text for n in range(30) for text in (f"And week {n}?", f"We moved data all week {n}, as ever.")
        ]
        messages = [
            {"role": role, "name": who, "content": text, "time": "2025-03-01T10:00:00Z"}
            for text, (role, who) in zip(
                [*opening, *filler], [("user", "Ed"), ("assistant", name)] * 31, strict=True
            )
        ]
        Path(f"{name}.json").write_text(json.dumps(messages))
    run("import", *(f"{name}.json" for name in OPENINGS), "--study", "s")
    return run


def test_search_finds_participants_words_without_a_model(cli, server):
    server.reply = lambda body: "Drift ruined Bo."
    cli("ask", "bo", "Any drift?")
    server.requests.clear()
    table = cli("search", "s", "Who mentioned drift?").stdout
    assert table.splitlines()[1].split(None, 4) == ["ann", "ann", "1", "2025-03-01T10:00:00Z", DRIFT]
    assert table.endswith("2 passages in 2 of 3 interviews.\n")
    assert "3 of 3" in cli("search", "s", "drift", "--with-interviewer").stdout

    found = cli("search", "s", "data drift", "--format", "csv")
    assert [row[-1] for row in csv.reader(io.StringIO(found.stdout))] == ["quote", f"'{DRIFT}"]
    assert "1 of 3" in found.stderr and "--any" in found.stderr
    found = json.loads(cli("search", "s", "data drift", "--any", "--limit", "2", "--format", "json").stdout)
    assert (found["matched"], found["interviews"], len(found["hits"])) == (3, 3, 6)
    assert cli("search", "s", "data").stdout.endswith("91 passages in 3 of 3 interviews.\n")
    assert cli("search", "s", "zebras").stdout == "0 passages in 0 of 3 interviews.\n"
    with pytest.raises(InputError, match="no word to look for"):
        cli("search", "s", "the")
    assert server.requests == []


def test_a_summary_is_one_checked_call_that_is_stored_nowhere(cli, server):
    before = cli("export", "--follow-ups").stdout
    server.reply = lambda body: 'Two did. cy said "Drift cost us a client". bo said "the data drifting".'
    result = cli("ask", "s", "Who mentioned drift?", "--summary", "--budget", "500")
    assert result.stdout.startswith(
        'Two did. cy said "Drift cost us a client" [1].\n\n[1] cy, turn 1: Drift cost'
    )
    assert "1 found in the transcripts, 1 thrown out" in result.stdout
    assert "Read 3 passages from 3 of 3 interviews" in result.stdout
    assert result.stderr.startswith("Model: 1 call,")
    [request] = server.requests
    assert "bo (asked: Is drift a problem?): “Not for us.”" in request["messages"][-1]["content"]
    assert "<|" not in str(request)
    assert cli("export", "--follow-ups").stdout == before
    cli("ask", "bo", "Anything else?")
    assert "client" not in str(server.requests[1:])


def test_a_summary_says_how_much_it_read(cli, server):
    def read(question, budget):
        return json.loads(cli("ask", "s", question, "--summary", "--json", "--budget", budget).stdout)["read"]

    whole, part = read("Any themes?", "8000"), read("What about data?", "500")
    assert (whole["passages"], whole["words"]) == (93, whole["of_words"])
    assert part["interviews"] == 3 and part["left_out"] > 0 and part["words"] < part["of_words"]
    assert "was not asked" in cli("ask", "s", "Any themes?", "--summary", "--budget", "500").stdout
    read("Any data drift?", "200")
    assert "cost us a client" in str(server.requests[-1])
    assert len(server.requests) == 3
    with pytest.raises(InputError, match="Raise --budget"):
        read("What about data?", "50")


def test_sources_lead_with_what_bears_on_the_question(cli):
    alone = cli("ask", "ann", "Who mentioned drift?", "--sources").stdout.splitlines()
    assert alone[2:4] == ["Passages that bear on the question:", f"  Turn 1, ann (window): {DRIFT}"]
    assert len(alone) > 60
    study = cli("ask", "s", "Who mentioned drift?", "--sources").stdout
    assert DRIFT in study and "as ever" not in study
    [result] = json.loads(cli("ask", "ann", "Any drift?", "--sources", "--json").stdout)
    assert result["sources"][0]["text"] == result["relevant"][0]["text"] == DRIFT
