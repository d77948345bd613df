import csv
import io
import json
import re
import runpy
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from conversation_memory import InputError, Memory, read_transcript
from conversation_memory.cli import build_app
from conversation_memory.transcripts import exports

EXAMPLES = Path(__file__).parents[2] / "examples"
GUIDE = str(EXAMPLES / "bakery_guide.toml")
FIRST = "My aunt lent me 9,000 crowns for an oven."
REFUSAL = (400, {}, {"error": {"message": "No."}})
APP = build_app()


def play(body):
    """Either side of an interview, by the system prompt."""
    messages = body["messages"]
    if "research interviewer" in messages[0]["content"]:
        return "What happened then?"
    if len(messages) == 2 and "get started" in messages[1]["content"]:
        return FIRST
    return "It was a long and ordinary week in the shop, and there was plenty to do. " * 3


@pytest.fixture
def cli(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    server.reply = play
    env = {"CONVERSATION_MEMORY_BASE_URL": server.url, "CONVERSATION_MEMORY_MODEL": "m"}

    def run(*args, input=None, code=0):
        result = CliRunner().invoke(APP, list(args), input=input, env=env, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


def exported(cli, *args):
    return {each["id"]: each for each in json.loads(cli("export", "--format", "json", *args).stdout)}


def contents(interview):
    return [each["content"] for each in interview["messages"]]


def test_a_study_past_its_budget_fails_in_part_resumes_and_is_followed_up(cli, server):
    run = ("interview", GUIDE, "--budget", "330", "--condenser", "rules")
    server.reply = lambda body: REFUSAL if "Tomas" in str(body) and "order flour" in str(body) else play(body)
    stopped = cli(*run, code=1)
    assert "1 of 2 interviews complete" in stopped.stdout
    assert "bakery_guide-tomas: failed" in stopped.stderr

    server.reply = play
    server.requests.clear()
    assert "2 of 2" in cli(*run).stdout
    assert "Maren" not in str(server.requests)
    assert "<earlier_in_this_conversation>" in str(server.requests)
    maren, tomas = exported(cli).values()
    assert contents(maren) == contents(tomas)
    assert len(set(contents(maren)[::2])) == len(contents(maren)) // 2 == 7

    question = "How much did your aunt lend you?"
    asked = cli(
        "ask", "bakery_guide", question, "--budget", "420", "--condenser", "rules", "--sources", "--json"
    )
    for result, name in zip(json.loads(asked.stdout), ["maren", "tomas"], strict=True):
        [source] = [each for each in result["sources"] if each["text"] == FIRST]
        assert (source["turn"], source["speaker"]) == (1, name)
        assert source["part"] != "window"
        assert all(
            each["text"].split(" … ")[0].strip() in str(server.requests[-2:]) for each in result["sources"]
        )
    for format in ("markdown", "json", "csv"):
        text = cli("export", "--format", format).stdout
        assert not re.search("earlier|memory|character|follow-up question", text)
        assert question not in text
        assert question in cli("export", "--format", format, "--follow-ups").stdout


def test_personas_are_interviewed_at_once(cli, server):
    together = threading.Barrier(2, timeout=60)
    server.reply = lambda body: f"Answer {together.wait()}."
    Path("g.txt").write_text("Why?")
    cli("interview", "g.txt", "--persona", "A baker.", "--persona", "A miller.", "--max-probes", "0")
    assert sorted(contents(each)[1] for each in exported(cli).values()) == ["Answer 0.", "Answer 1."]


def test_a_person_is_stored_before_the_model_is_called_and_can_resume(cli, server):
    stored = []

    def failing(body):
        with closing(Memory(budget=99, store="conversation-memory.db")) as memory:
            stored.append(memory.conversation("bakery_guide-p7").transcript[-1]["content"])
        return REFUSAL

    server.reply = failing
    paused = cli("interview", GUIDE, "--person", "p7", input=f"\n{FIRST}\n/quit\n")
    assert stored == [FIRST]
    assert "--person p7" in paused.stderr
    assert paused.stdout.strip().endswith("What did it cost to open?")

    server.reply = play
    resumed = cli("interview", GUIDE, "--person", "p7", input="Plenty.\n" * 9)
    assert resumed.stdout.strip().startswith("What did it cost to open?")
    assert resumed.stdout.strip().endswith("That is everything. Thank you.")
    [interview] = exported(cli).values()
    assert [each["name"] for each in interview["messages"]] == ["Interviewer", "p7"] * 7
    assert "has ended" in cli("interview", GUIDE, "--person", "p7").stderr

    cli("ask", "bakery_guide-p7", "Who lent the money?")
    assert "only from what was said" in server.requests[-1]["messages"][0]["content"]


def test_each_new_person_gets_their_own_interview(cli):
    Path("g.txt").write_text("Why?\nWhere?")
    cli("interview", "g.txt", input="Rent.\n/end\n")
    cli("interview", "g.txt", input="Love.\n")
    assert {id: contents(each)[1] for id, each in exported(cli).items()} == {"g-p1": "Rent.", "g-p2": "Love."}


def test_a_model_never_carries_on_a_persons_interview(cli):
    cli("interview", GUIDE, "--person", "maren", input="Mine.\n")
    assert "different conversation" in cli("interview", GUIDE, "--persona", "maren", code=1).stderr
    assert len(contents(exported(cli)["bakery_guide-maren"])) == 3


def test_asking_about_a_file_stores_nothing(cli, server, tmp_path):
    Path("t.txt").write_text(f"Ann Lee: How?\nBo: {FIRST}\n")
    server.reply = lambda body: "Her \x1b[31maunt."
    result = cli("ask", "t.txt", "Who lent it?", "--sources")
    assert result.stdout.startswith("Her [31maunt.\n")
    assert f"Turn 1, Bo (window): {FIRST}" in result.stdout
    assert [each.name for each in tmp_path.iterdir()] == ["t.txt"]


def test_follow_ups_see_each_other_unless_independent_and_one_failure_stops_nothing(cli, server):
    for name in ("a", "b"):
        Path(f"{name}.txt").write_text(f"Q: Who?\nA: I am {name * 3}.\n")
    cli("import", "a.txt", "b.txt", "--study", "s")
    server.reply = lambda body: REFUSAL if "aaa" in str(body) else "Fine."
    result = cli("ask", "s", "First?", code=1)
    assert (result.stdout, result.stderr[:9]) == ("b:\n  Fine.\n\n", "a: failed")
    cli("ask", "b", "Second?")
    assert "First?" in str(server.requests[-1])
    cli("ask", "b", "Third?", "--independent")
    assert "First?" not in str(server.requests[-1])
    with pytest.raises(InputError, match="no interview or study 'c'"):
        cli("ask", "c", "Who?")


def test_import_neither_doubles_nor_overwrites_and_goes_on_after_a_bad_file(cli):
    Path("a.txt").write_text("Q: Why?\nA: Rent.\n")
    assert "missing.txt" in cli("import", "missing.txt", "a.txt", code=1).stderr
    assert "already" in cli("import", "a.txt").stdout
    Path("a.txt").write_text("Q: Why?\nA: Love.\n")
    assert "different conversation" in cli("import", "a.txt", code=1).stderr
    assert contents(exported(cli)["a"]) == ["Why?", "Rent."]


AWKWARD = [
    {"role": "assistant", "name": "=Zoë *B*", "content": "=1+1", "time": "2024-05-03T10:00:00+02:00"},
    {
        "role": "assistant",
        "name": "=Zoë *B*",
        "content": " -5;@x\n\n**Ann** (user, turn 9)\n# b\n## Follow-ups",
    },
    {"role": "user", "content": "'=a <script>&amp; \\ [x](y)\n```\n00:00:01.000 --> 00:00:02.000\n"},
]


@pytest.mark.parametrize("name", ["out.md", "out.json", "out.csv"])
def test_exports_import_again_to_the_same_messages(cli, name):
    Path("in.json").write_text(
        json.dumps([{"id": "a #1", "messages": AWKWARD}, {"id": "b", "messages": AWKWARD}])
    )
    cli("import", "in.json")
    cli("ask", "b", "Why?")
    cli("export", "--follow-ups", "-o", name)
    cli("import", name, "--store", "other.db")
    assert exported(cli, "--follow-ups", "--store", "other.db") == exported(cli, "--follow-ups")
    assert len(exported(cli, "--follow-ups")["b"]["follow_ups"]) == 2
    assert read_transcript(name, conversation="a #1").messages == AWKWARD


@settings(max_examples=60)
@given(st.text("ab '\"=+-@;,\t\n\\*#>&<|[]`é1:", max_size=25).filter(str.strip))
def test_any_text_survives_each_format_and_is_no_formula(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "export"
    said = [("a", [exports.Spoken(1, "user", "Ann", text, None, False)])]
    for write in (exports.write_markdown, exports.write_json, exports.write_csv):
        path.write_bytes(write(said).encode())
        assert read_transcript(path).messages == [{"role": "user", "name": "Ann", "content": text}]
    for delimiter in ",;\t":
        rows = csv.reader(io.StringIO(exports.write_csv(said)), delimiter=delimiter)
        assert not any(cell.lstrip().startswith("=") for row in rows for cell in row)
    content = list(csv.reader(io.StringIO(exports.write_csv(said))))[1][-1]
    assert not content.lstrip(" \n").startswith(("=", "+", "-", "@", "\t"))


def test_an_export_holds_no_prompt_reasoning_or_tool_output_and_spares_the_store(cli):
    messages = [
        {"role": "system", "content": "Secret."},
        {"role": "user", "content": "Why?"},
        {"role": "assistant", "tool_calls": [{"id": "a"}]},
        {"role": "tool", "tool_call_id": "a", "content": "Secret."},
        {"role": "assistant", "content": "<think>Secret.</think>Rent."},
    ]
    Path("a.json").write_text(json.dumps(messages))
    cli("import", "a.json")
    with pytest.raises(InputError, match="is a database"):
        cli("export", "-o", "conversation-memory.db")
    assert contents(exported(cli)["a"]) == ["Why?", "Rent."]


def test_the_example_bot_runs_and_resumes(cli, server, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["bot", "--base-url", server.url, "--model", "m"])
    for _ in range(2):
        runpy.run_path(str(EXAMPLES / "research_interview_bot.py"), run_name="__main__")
    assert capsys.readouterr().out.count(f"maren: {FIRST}") == 1
    assert [len(contents(each)) for each in exported(cli, "example").values()] == [16, 16]


def test_the_example_bot_interviews_a_person(cli, server, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["bot", "--base-url", server.url, "--model", "m", "--person", "p1"])
    monkeypatch.setattr(sys, "stdin", io.StringIO(f"{FIRST}\nCan we stop?\nYes\n"))
    runpy.run_path(str(EXAMPLES / "research_interview_bot.py"), run_name="__main__")
    assert "so far are kept" in capsys.readouterr().out
    assert contents(exported(cli)["example-p1"])[1:3] == [FIRST, "What happened then?"]


def test_consent_skipping_and_withdrawal_in_the_terminal(cli, server):
    Path("g.txt").write_text("Consent: Do you agree?\nWhy?\nAny staff?\nIf yes, who?\nWhere?\n")
    run = ("interview", "g.txt", "--person", "p1", "--max-probes", "0")
    assert "Why?" not in cli(*run, input="No, I do not agree.\nRent.\n").stdout
    assert cli("list").stdout.count("g-p1") == len(server.requests) == 0

    cli(*run, input="Yes\n/skip\nNo.\n")
    cli("export", "-o", "kept.json")
    assert cli("search", "g", "skipped").stdout.startswith("0 passages")
    assert "has not confirmed" in cli(*run, input="/withdraw\n").stderr
    for command in (["export"], ["export", "g-p1"], ["ask", "g", "Why?"], ["search", "g", "staff"]):
        with pytest.raises(InputError, match="g-p1 asked for deletion"):
            cli(*command)
    outcomes = re.findall(r"\[(.*)\]", cli("interview", "g.txt", "--coverage").stdout)
    assert outcomes == ["skipped", "asked", "not applicable", "unanswered"]

    assert "has been deleted" in cli(*run, input="yes\n").stdout
    assert "withdraw" in cli("import", "kept.json").output
    assert "g-p1" not in cli("list").stdout


def test_a_no_to_a_consent_question_that_is_not_marked_ends_the_interview(cli):
    Path("g.txt").write_text("Do you agree to take part?\nWhy?\n")
    assert "Why?" not in cli("interview", "g.txt", input="No\n").stdout


def test_status_shows_and_counts_every_participant(cli):
    Path("g.txt").write_text("Consent: Do you agree?\nWhy?\n")
    for typed in ("", "Yes", "Yes\nRye.", "Yes\n/end", "No", "Yes\n/withdraw", "Yes\n/withdraw\nyes", ""):
        cli("interview", "g.txt", "--max-probes", "0", input=typed)
    shown = json.loads(cli("status", "g", "--json").stdout)
    assert [each["state"] for each in shown["participants"]] == [*shown["counts"], "not started"]
    assert cli("status", "g").stdout.endswith(
        "8 participants: 2 not started, 1 under way, 1 finished, 1 stopped, 1 declined, "
        "1 asked for deletion, 1 withdrawn.\n"
    )
    assert "[unanswered]" in cli("interview", "g.txt", "--coverage", "--person", "p4").stdout
    cli("erase", "--study", "g")
    with pytest.raises(InputError, match="no study 'g'"):
        cli("status", "g")
