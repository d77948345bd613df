from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

from conversation_memory import Interviewer, Memory, read_guide
from conversation_memory.cli import build_app

SECRET = "My aunt Philippa lent me 9,000 for the oven."
OTHER = "We sell rye and spelt loaves at the market on every Saturday of the year but one."
FILE = f"Q: Who helped?\nA: {SECRET}\nQ: So Philippa was key. What do you sell?\nA: {OTHER}\n"


@pytest.fixture
def memory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with closing(Memory(budget=2000, store="conversation-memory.db")) as opened:
        yield opened


def cli(*args):
    return CliRunner().invoke(build_app(), list(args), catch_exceptions=False)


def said(conversation):
    return [each.message["content"] for each in conversation.entries]


def assert_gone():
    stored = Path("conversation-memory.db").read_bytes()
    assert [word for word in (b"Philippa", b"9,000", b"aunt") if word in stored] == []
    assert cli("check").exit_code == 0


def test_what_the_interviewer_quoted_or_a_model_made_of_a_turn_goes_with_it(memory):
    Path("g.toml").write_text('questions = ["Who helped?", {text = "Which oven?", keywords = ["oven"]}]')
    replies = {"Who lent it?": "It was an aunt.", "What do they sell?": "Rye."}
    conversation = memory.conversation(
        "p1", model=lambda messages: replies.get(messages[-1]["content"], "No.")
    )
    interviewer = Interviewer(read_guide("g.toml"), conversation, model=lambda _: "Why an aunt?")
    interviewer.start()
    assert SECRET in [interviewer.respond(text) for text in (SECRET, OTHER)][-1].text
    for question in ("Who lent it?", "What do they sell?"):
        conversation.follow_up(question, independent=True)
    conversation.redact(1)
    assert_gone()
    assert said(conversation)[3] == OTHER
    assert said(conversation)[4].startswith("Earlier you said: “[redacted].”")
    assert said(conversation)[-2:] == ["What do they sell?", "Rye."]
    assert interviewer.respond("Pardon?").text == "Which oven?"


def test_a_follow_up_on_the_subject_of_a_redacted_question_stays(memory):
    conversation = memory.conversation("p1", model=lambda _: "Rye.")
    conversation.extend(
        {"role": role, "content": text}
        for role, text in zip(("user", "assistant") * 2, ("Any loaves?", SECRET, "And?", OTHER), strict=True)
    )
    conversation.follow_up("Which loaves?")
    conversation.redact(1)
    assert said(conversation)[2:] == ["And?", OTHER, "Which loaves?", "Rye."]


def test_a_speakers_own_later_words_stay_and_an_echo_in_a_tool_call_goes(store_url):
    call = {"id": "c", "type": "function", "function": {"name": "f", "arguments": '{"who": "Philippa"}'}}
    with closing(Memory(budget=2000, store=store_url)) as memory:
        chat = memory.conversation("c")
        chat.extend(
            [
                {"role": "user", "content": f"{SECRET} I live in Leeds."},
                {"role": "user", "content": "Is Leeds dear?"},
                {"role": "assistant", "content": None, "tool_calls": [call]},
                {"role": "tool", "tool_call_id": "c", "content": "Philippa: found"},
                {"role": "assistant", "content": [{"type": "text", "text": "In Leeds, 9000 is enough."}]},
            ]
        )
        chat.redact(1)
        assert [each["content"] for each in chat.prepare().messages] == [
            "[redacted]",
            "Is Leeds dear?",
            "[redacted]",
            [{"type": "text", "text": "In Leeds, [redacted] is enough."}],
        ]
        assert "Philippa" not in str(said(chat))


@pytest.mark.parametrize("copy", ["a.txt", "earlier.json", "earlier.csv", "longer.txt"])
def test_another_copy_of_the_file_is_imported_without_them(memory, copy):
    Path("a.txt").write_text(FILE)
    Path("longer.txt").write_text(f"{FILE}Q: And then?\nA: Nothing.\n")
    cli("import", "a.txt")
    for name in ("earlier.json", "earlier.csv"):
        cli("export", "-o", name)
    cli("redact", "a", "1")
    assert "already" in cli("import", "a.txt").stdout
    assert cli("import", copy, "--id", "b").exit_code == 0
    assert_gone()
    assert said(memory.conversation("b"))[2:4] == ["So [redacted] was key. What do you sell?", OTHER]


def test_a_file_that_may_be_a_copy_is_refused_and_another_persons_is_whole(memory):
    long = " ".join(f"word{n}" for n in range(60))
    files = {
        "a": f"{FILE}Q: And?\nA: {long}\n",
        "corrected": f"Q: Hello.\nA: Hello.\n{FILE}Q: And?\nA: {long}\n",
        "other": "Q: Who helped?\nA: A bank.\nQ: What do you sell?\nA: Buns.\nQ: And?\nA: No more.\n",
        "short": f"Q: Who helped?\nA: {SECRET}\n",
    }
    for name, text in files.items():
        Path(f"{name}.txt").write_text(text)
    cli("import", "a.txt", "short.txt")
    cli("redact", "a", "1")
    cli("redact", "short", "1")
    assert "may be a copy of 'a'" in cli("import", "corrected.txt").stderr
    assert "may be a copy of 'short'" in cli("import", "short.txt", "--id", "again").stderr
    assert_gone()
    cli("import", "other.txt")
    assert said(memory.conversation("other"))[1] == "A bank."
    assert cli("import", "corrected.txt", "--withdrawn-too").exit_code == 0


def test_a_withdrawal_after_a_redaction_still_knows_the_file(memory):
    Path("a.txt").write_text(FILE)
    cli("import", "a.txt")
    cli("redact", "a", "1")
    cli("erase", "a", "--withdrawn")
    assert "skipped" in cli("import", "a.txt").stdout


@pytest.mark.parametrize("at", ["2026-03-02T09:00:00Z", "2026-03-02"])
@pytest.mark.parametrize(("target", "part"), [("j", ""), ("j", "MEMORY.md"), ("other", "")])
def test_an_earlier_export_of_a_journal_does_not_bring_them_back(memory, at, target, part):
    journal = memory.journal("j", timezone="UTC")
    for text in ("I decided to rent the shop on Mill Lane.", SECRET, "I decided to sell rye."):
        journal.add(text, at=at)
    journal.add("So Philippa backs you.", role="assistant", at=at)
    note = journal.add_sticky("Repay my aunt.", "money", at=at)
    journal.export("out", now="2026-06-01")
    assert "Philippa" in Path("out/MEMORY.md").read_text()
    journal.redact(2)
    journal.remove_sticky(note)
    done = memory.journal(target, timezone="UTC").import_from(Path("out", part))
    assert (done.added, done.redacted > 0) == (2 * (target == "other"), True)
    assert_gone()


def test_a_new_entry_on_the_day_of_a_redacted_one_is_imported(memory):
    journal, day = memory.journal("j", timezone="UTC"), Path("2026-03-02.md")
    day.write_text(f"First this.\n\n{SECRET}\n")
    journal.import_from(day)
    journal.redact(2)
    day.write_text(f"First this.\n\n{SECRET}\n\nThen that.\n")
    done = journal.import_from(day)
    assert (done.added, done.already_there, done.redacted) == (1, 1, 1)
    assert_gone()
