import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from conversation_memory import InputError
from conversation_memory.cli import build_app
from tests.support.readers import Reader

APP = build_app()
CLAIM = "They pay $49 a month for Shiftwise."


@pytest.fixture
def cli(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    env = {"CONVERSATION_MEMORY_BASE_URL": server.url, "CONVERSATION_MEMORY_MODEL": "m"}

    def run(*args):
        result = CliRunner().invoke(APP, list(args), env=env, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    for name, answer in {"Ann": "$49 a month.", "Bo": "$90 a month.\x1b[2J", "Cy": "Ask Jiří."}.items():
        text = f"Ed: I live in Leeds. What do you pay for Shiftwise?\n{name}: {answer}\n"
        text += f"Ed: Why?\n{name}: Habit.\n"
        Path(f"{name}.txt").write_text(text, "windows-1250")
    return run


def test_a_file_is_checked_without_a_model_or_a_store(cli, server):
    assert cli("claim", "Ann.txt", CLAIM, "--no-model").stdout.splitlines()[:3] == [
        "Supported",
        "  Turn 1, Ann (assistant): $49 a month.",
        "  Turn 1, Ed (user): I live in Leeds. What do you pay for Shiftwise?",
    ]
    assert not server.requests and not list(Path().glob("*.db"))


def test_a_model_that_is_set_gives_the_verdict(cli, server):
    server.reply = lambda body: Reader("Habit")(body["messages"])
    result = cli("claim", "Ann.txt", "They keep it out of routine.")
    assert result.stdout.startswith("Supported\n  Turn 2, Ann (assistant): Habit.")
    assert result.stderr.splitlines()[-1].startswith("Model: 1 call,")


def test_the_interviewer_counts_only_on_request(cli):
    result = cli("claim", "Ann.txt", "They live in Leeds.", "--no-model")
    assert result.stdout.startswith("Unsure") and "--with-interviewer" in result.stderr
    for flags in (["--with-interviewer"], ["--speaker", "Ed"]):
        assert cli("claim", "Ann.txt", "They live in Leeds.", *flags).stdout.startswith("Supported")
    with pytest.raises(InputError, match="Nobody called 'Di'"):
        cli("claim", "Ann.txt", CLAIM, "--speaker", "Di")


def test_a_study_gets_a_finding_for_each_interview(cli):
    cli("import", "Ann.txt", "Bo.txt", "--study", "s")
    printed = cli("claim", "s", CLAIM).stdout
    assert printed.endswith("2 interviews: 1 supported, 1 contradicted.\n") and "\x1b" not in printed
    (finding,) = json.loads(cli("claim", "s", CLAIM, "--speaker", "Bo", "--json").stdout)
    assert (finding["status"], finding["quotes"][0]["turn"]) == ("contradicted", 1)
    assert cli("claim", finding["id"], CLAIM).stdout.startswith("Contradicted")


def test_claim_and_ask_take_an_encoding(cli, server):
    assert "Jiří" in cli("claim", "Cy.txt", "Ask Jiří.", "--encoding", "windows-1250").stdout
    assert "Jiøí" in cli("claim", "Cy.txt", "Ask Jiøí.", "--encoding", "windows-1252").stdout
    cli("ask", "Cy.txt", "Who knows?", "--encoding", "windows-1252")
    assert "Jiøí" in json.dumps(server.requests[-1], ensure_ascii=False)


def test_an_interview_ends_with_each_personas_conflicts(cli, server):
    Path("g.txt").write_text("What do you pay for Shiftwise?\nIs it worth the money?\n")

    def reply(body):
        drifts = "baker" in json.dumps(body) and "worth" in body["messages"][-1]["content"]
        return f"We pay ${90 if drifts else 49} a month for Shiftwise."

    server.reply = reply
    printed = cli(
        "interview", "g.txt", "--persona", "A baker.", "--persona", "A miller.", "--max-probes", "0"
    )
    assert printed.stdout.count(": 1 conflict\n  A figure changed, unannounced:") == 1
    assert printed.stdout.index("$49 a month") < printed.stdout.index("$90 a month")
