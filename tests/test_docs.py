"""The manual's code runs as written, and the manual's links lead somewhere."""

import re
import shlex
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import typer
from openai import OpenAI

from conversation_memory.cli import build_app
from tests.support.conversations import text_of

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```(?:{language})\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def run(page, url="http://127.0.0.1:11434/v1"):
    code, names = "\n".join(blocks(page, "python")), {}
    exec(code.replace("http://127.0.0.1:11434/v1", url), names)
    return code, names


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_the_code_runs_and_prints_what_it_says(page, server, monkeypatch, tmp_path, capsys):
    server.reply = lambda body: "$49." if "$49" in text_of(body["messages"]) else "No idea."
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    # LiteLLM would call the provider that the example names.
    completion = OpenAI().chat.completions.create
    monkeypatch.setitem(
        sys.modules, "litellm", SimpleNamespace(completion=completion, acompletion=completion)
    )
    monkeypatch.chdir(tmp_path)
    Path("guide.txt").write_text(blocks(ROOT / "docs" / "interviews.md", "text")[0], "utf-8")
    code, _ = run(page, server.url)
    assert capsys.readouterr().out.splitlines() == re.findall(r"^print\(.*\)  # (.*)$", code, re.MULTILINE)


def test_the_prompt_that_is_shown_is_the_one_that_is_sent():
    page = ROOT / "docs" / "how-it-works.md"
    shown = re.sub(r"(?m)^\w+", "", blocks(page, "text")[0])
    assert shown.split() == text_of(run(page)[1]["request"]).split()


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
