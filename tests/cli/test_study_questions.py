import csv
import io
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from conversation_memory import InputError
from conversation_memory.cli import build_app
from tests.support.readers import Reader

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

    def run(*args, status=0):
        result = CliRunner().invoke(APP, list(args), env=env, catch_exceptions=False)
        assert result.exit_code == status, result.output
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
    assert "the nearest: 2 passages" in cli("search", "s", "Who mentioned drift?").stdout
    table = cli("search", "s", "drift").stdout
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


def test_a_summary_is_printed_saved_and_stored_nowhere(cli, server):
    before = cli("export", "--follow-ups").stdout
    server.reply = lambda body: Reader("drifting|Drift cost")(body["messages"])
    result = cli("ask", "s", "What went wrong?", "--summary", "--budget", "700", "-o", "answer.md")
    assert result.stdout.splitlines()[:4] == [
        "1. Something was said.",
        "   2 of 3 interviews.",
        "   ann, turn 1, asked “Is drift a problem?”:",
        f"     {DRIFT}",
    ]
    assert "Nothing on the question: bo." in result.stdout and "Read 3 of 3 interviews" in result.stdout
    assert f"Model: {len(server.requests)} calls," in result.stderr
    assert f"> {DRIFT}" in Path("answer.md").read_text()
    assert "<|" not in str(server.requests)
    assert cli("export", "--follow-ups").stdout == before
    server.requests.clear()
    cli("ask", "bo", "Anything else?")
    assert "client" not in str(server.requests)


def test_a_summary_as_json(cli, server):
    server.reply = lambda body: Reader("drifting|Drift cost")(body["messages"])
    found = json.loads(cli("ask", "s", "What went wrong?", "--summary", "--json").stdout)
    assert (found["answer"], found["thrown_out"]) == ("Something was said. [1] [2]", 0)
    assert found["findings"] == [
        {"text": "Something was said.", "interviews": ["ann", "cy"], "quotations": [1, 2]}
    ]
    assert (found["quotations"][0]["quote"], found["quotations"][0]["time"]) == (
        DRIFT,
        "2025-03-01T10:00:00Z",
    )
    assert found["read"]["words"] == found["read"]["of_words"] > 700


def test_a_summary_with_no_valid_finding_prints_none_and_fails(cli, server):
    reader = Reader("drifting", findings=[{"finding": "Everyone loves it.", "passages": [99]}])
    server.reply = lambda body: reader(body["messages"])
    printed = cli("ask", "s", "What went wrong?", "--summary", status=1).stdout
    assert "loves" not in printed and "No finding stood." in printed and DRIFT in printed


def test_a_bad_name_for_the_summary_is_refused_before_any_call(cli, server):
    with pytest.raises(InputError, match="Markdown or Word"):
        cli("ask", "s", "What went wrong?", "--summary", "-o", "answer.pdf")
    assert not server.requests


def test_sources_lead_with_what_bears_on_the_question(cli):
    alone = cli("ask", "ann", "Who mentioned drift?", "--sources").stdout.splitlines()
    assert alone[2:4] == ["Passages that bear on the question:", f"  Turn 1, ann (window): {DRIFT}"]
    assert len(alone) > 60
    study = cli("ask", "s", "Who mentioned drift?", "--sources").stdout
    assert DRIFT in study and "as ever" not in study
    [result] = json.loads(cli("ask", "ann", "Any drift?", "--sources", "--json").stdout)
    assert result["sources"][0]["text"] == result["relevant"][0]["text"] == DRIFT
