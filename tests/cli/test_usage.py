import re

from typer.testing import CliRunner

from conversation_memory.cli import build_app
from conversation_memory.demo import interview
from conversation_memory.memory import Memory
from tests.support.chat_server import completion

APP = build_app()


def run(server, *args, **options):
    return CliRunner().invoke(APP, [*args, "--base-url", server.url, "--model", "m"], **options)


def test_a_command_ends_with_the_servers_own_counts_and_the_condensers_apart(server, tmp_path):
    def reply(body):
        tokens = 700 if body["messages"][-1]["content"].endswith("Who paid?") else 30
        return (
            200,
            {},
            completion('{"essential": []}') | {"usage": {"prompt_tokens": tokens, "completion_tokens": 2}},
        )

    server.reply = reply
    memory = Memory(budget=99, store=tmp_path / "s.db")
    memory.conversation("a").extend(interview())
    memory.close()
    result = run(server, "ask", "a", "Who paid?", "--budget", "900", "--store", str(tmp_path / "s.db"))
    others = len(server.requests) - 1
    assert others > 1
    assert result.stderr.splitlines()[-1] == (
        "Model: 1 call, 700 tokens in and 2 out. "
        f"Condenser: {others} calls, {30 * others} tokens in and {2 * others} out."
    )


def test_failures_are_counted_and_an_estimate_says_that_it_is_one(server):
    server.script = [(400, {}, {"error": {"message": "No."}})]
    said = run(server, "chat", input="One?\nTwo?\n").stderr
    assert re.search(
        r"Model: 2 calls \(1 failed\), about 1 tokens in and 2 out. Condenser: no calls.\n\Z", said
    )
    assert "Model:" not in run(server, "chat", input="").stderr
