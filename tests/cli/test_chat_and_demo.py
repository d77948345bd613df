from typer.testing import CliRunner

from conversation_memory.cli import build_app
from conversation_memory.demo import LATE_QUESTIONS
from tests.support.conversations import text_of, user
from tests.support.promises import request_tokens


def invoke(*args, **options):
    return CliRunner().invoke(build_app(), list(args), env={"COLUMNS": "300"}, **options)


def test_the_demo_shows_what_only_memory_sends_and_says_that_no_model_spoke():
    result = invoke("demo")
    assert result.exit_code == 0
    assert result.stdout.count("quotes turn") == result.stdout.count('without "') == len(LATE_QUESTIONS)
    assert f"0 with truncation, {len(LATE_QUESTIONS)} with memory" in result.stdout
    assert "No model was called" in result.stdout
    assert "answers:" not in result.stdout


def test_the_demo_computes_its_result():
    assert 'without "' not in invoke("demo", "--budget", "9000").stdout
    starved = invoke("demo", "--budget", "60").stdout
    assert "has lost" in starved and "0 with memory" in starved


def test_the_demo_shows_a_models_own_answers(server):
    server.reply = lambda body: "I know." if "$49" in text_of(body["messages"]) else "No idea."
    lines = invoke("demo", "--base-url", server.url, "--model", "m").stdout.splitlines()
    assert [line.strip() for line in lines if "answers:" in line][:2] == [
        "m answers: No idea.",
        "m answers: I know.",
    ]


def test_chat_streams_remembers_and_survives_an_error(server):
    server.script = [(400, {}, {"error": {"message": "no"}})]
    server.reply = lambda body: "[bold]Fine\x1b[2J."
    lines = ["Lost.", "We pay $49 per seat.", *["Nothing much happened this week."] * 60, "/quit", "Unsent."]
    result = invoke(
        "chat", "--base-url", server.url, "--model", "gpt-4o", "--budget", "600", input="\n".join(lines)
    )
    streamed = [body["messages"] for body in server.requests if body.get("stream")]
    assert (result.exit_code, len(streamed)) == (0, 62)
    assert streamed[1] == [user("We pay $49 per seat.")]
    assert "$49" in text_of(streamed[-1])
    assert f"{request_tokens(streamed[-1])}/600 tokens" in result.stderr.splitlines()[-2]
    assert "status 400" in result.stderr
    assert result.stdout.splitlines()[-1] == "[bold]Fine[2J."
