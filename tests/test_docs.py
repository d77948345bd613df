"""The README's code runs as written, and the manual's links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
import typer

from conversation_memory.cli import build_app
from tests.support.conversations import text_of

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```(?:{language})\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def test_the_readmes_code_runs_and_prints_what_it_says(server, monkeypatch, tmp_path, capsys):
    server.reply = lambda body: "$49." if "$49" in text_of(body["messages"]) else "No idea."
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    monkeypatch.chdir(tmp_path)
    code = "\n".join(blocks(PAGES[0], "python"))
    exec(code.replace("http://127.0.0.1:11434/v1", server.url), {})
    promised = re.findall(r"^print\(.*\)  # (.*)$", code, re.MULTILINE)
    assert promised
    assert capsys.readouterr().out.splitlines() == promised
    assert server.requests


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_commands_exist(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]
    shell = "\n".join(blocks(page, "sh|bash|console|shell")).replace("\\\n", " ")
    for line in re.findall(r"(?:^|[\s/])conversation-memory ([^|>&\n]*)", shell):
        command, words = typer.main.get_command(build_app()), shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        flags = {flag for parameter in command.params for flag in parameter.opts + parameter.secondary_opts}
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= flags | {"--help"}, line
