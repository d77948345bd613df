import json
import re
from contextlib import closing
from pathlib import Path

import pytest

from conversation_memory import InputError, Interviewer, Memory, StoreError, read_guide

GUIDE = """
opening = "Welcome."
consent = "Do you agree to take part?"
information = "Only the research team will see your answers. We delete them after a year."
goal = "Find out who cuts corners."
max_probes = 0
questions = [
    "How do you version your models?",
    "Have you used a labelling vendor?",
    "If yes, which vendor?",
    "How big is your team?",
    { text = "Which cloud do you use?", keywords = ["AWS", "Azure"] },
    "Who reviews pull requests?",
]
[definitions]
model = "a trained predictor"
"""
FIRST, VENDOR = "How do you version your models?", "Have you used a labelling vendor?"


def explaining(text):
    return lambda _: json.dumps({"intent": "explain", "explanation": text})


def down(messages):
    raise ConnectionError("Down.")


@pytest.fixture
def memory(tmp_path):
    with closing(Memory(budget=2000, store=tmp_path / "s.db")) as opened:
        yield opened


@pytest.fixture
def interviewer(memory, tmp_path):
    """Each call makes a new one, as a bot that keeps nothing between messages would."""

    def make(model=down, guide=GUIDE):
        (tmp_path / "g.toml").write_text(guide)
        conversation = memory.conversation("p1")
        return Interviewer(
            read_guide(tmp_path / "g.toml"), conversation, model=model, metadata={"name": "Ines"}
        )

    return make


@pytest.fixture
def say(interviewer):
    def say(*texts, **options):
        interviewer(**options).start()
        return [interviewer(**options).respond(text) for text in texts][-1]

    return say


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("No, I do not agree.", "declined"),
        ("I want to stop.", "declined"),
        ("Yes, but do not record me.", "consent"),
        ("Who will see my answers?", "consent"),
    ],
)
def test_without_a_clear_yes_nothing_is_asked_kept_or_sent(say, memory, text, status):
    calls = []
    reply = say(text, model=calls.append)
    assert (reply.status, memory.conversations(), calls) == (status, [], [])
    assert FIRST not in reply.text


def test_consent_is_kept_with_what_was_agreed_to(say, memory):
    assert say("Hm.", "Yes, I agree.").text == FIRST
    asked, agreed, _ = (each["content"] for each in memory.conversation("p1").transcript)
    assert asked.startswith("Welcome.\n\nOnly the research team") and asked.endswith("take part?")
    assert (agreed, memory.conversation("p1").metadata["name"]) == ("Yes, I agree.", "Ines")


def test_a_request_to_delete_stops_confirms_and_erases_while_the_model_is_down(say, memory, tmp_path):
    assert (
        say("Yes", "With Zanzibar tags.", "I want to stop now, please delete my data.").status
        == "confirm_delete"
    )
    assert say("What?").status == "confirm_delete"
    assert b"Zanzibar" in b"".join(path.read_bytes() for path in tmp_path.glob("s.db*"))
    assert say("Yes.").status == "withdrawn"
    assert memory.conversations() == []
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("s.db*"))
    assert b"Zanzibar" not in stored and b"Ines" not in stored


def test_a_request_that_was_not_meant_loses_nothing(say, memory):
    assert say("Yes", "Delete everything.", "No").status == "confirm_stop"
    reply = say("Continue")
    assert (reply.text, reply.covered) == (FIRST, 1)
    assert memory.conversation("p1").transcript[3]["content"] == "Delete everything."


def test_someone_who_stopped_keeps_their_answers_and_may_still_withdraw(say, memory):
    assert say("Yes", "With tags.", "I have to go.", "yes").status == "stopped"
    assert memory.conversation("p1").ended
    assert say("One more thing.").status == "stopped"
    assert say("Please delete my answers.", "No").status == "stopped"
    assert say("Please delete my answers.", "Yes").status == "withdrawn"


@pytest.mark.parametrize(
    ("text", "model", "lead"),
    [
        ("Can you repeat that?", down, ""),
        ("What do you mean by models?", down, "“model”: a trained predictor."),
        ("What do you mean by version?", explaining("I mean telling copies apart. Do you?"), "copies apart."),
        ("What do you mean by version?", explaining("Most teams keep 3."), "the sense that fits you best."),
        ("What do you mean by version?", down, "the sense that fits you best."),
        ("Do I get paid?", lambda _: "Yes, $50.", "ask the researcher who invited you."),
    ],
)
def test_a_participants_question_is_answered_and_the_guides_is_asked_again(say, text, model, lead):
    reply = say("Yes", text, text, model=model)
    assert reply.text.endswith(f"{lead}\n\n{FIRST}".strip())
    assert (reply.covered, reply.text.count("\n\n")) == (1, bool(lead))
    assert say("With tags.").text == VENDOR


def test_a_question_that_was_redacted_is_repeated_from_the_guide(say, memory):
    say("Yes")
    memory.conversation("p1").redact(2)
    assert say("Pardon?").text == FIRST


def test_without_a_model_a_question_about_the_study_gets_all_its_information(say):
    assert "will see your answers. We delete them after a year.”" in say("Yes", "Who will see this?").text


def test_the_information_stays_until_consent(say):
    assert all("Only the research team" in say(text).text for text in ("Do I get paid?", "Hm."))


@pytest.mark.parametrize(
    ("answers", "asked"),
    [
        (["No, never."], False),
        (["Pardon?", "No."], False),
        (["I'd rather not say."], False),
        (["Yes."], True),
        (["No, but we tried one."], True),
    ],
)
def test_a_conditional_question_is_left_out_only_when_it_plainly_does_not_apply(
    say, interviewer, answers, asked
):
    assert (say("Yes", "With tags.", *answers).text == "If yes, which vendor?") == asked
    assert interviewer().coverage()[2].outcome == ("unanswered" if asked else "not applicable")


def test_earlier_answers_are_acknowledged_or_skipped_with_their_quotes(say, interviewer, memory):
    def model(messages):
        asked = messages[-1]["content"]
        return "Yes." if "fully answer" in asked else "six of us" if "How big" in asked else "We use GCP."

    team, reviews = "There are six of us, on AWS.", "Dana reviews our pull requests."
    reply = say("Yes", f"With tags. {team} {reviews}", "No.", model=model)
    assert reply.text.startswith(f"Earlier you said: “{team}”") and reply.text.endswith("your team?")
    assert team in say("That covers it.", model=model).text
    assert say("Yes.", model=model).status == "finished"
    assert [(each.outcome, each.quote, each.turn) for each in interviewer().coverage()[3:]] == [
        ("acknowledged", team, 2),
        ("acknowledged", team, 2),
        ("already answered", reviews, 2),
    ]
    assert "six" not in str(memory.conversation("p1").metadata)
    memory.conversation("p1").redact(2)
    assert interviewer().coverage()[-1].quote == "[redacted]"


def test_words_that_the_model_makes_up_are_never_quoted(say):
    assert (
        say("Yes", "With tags.", "No.", model=lambda _: "There are nine of us.").text
        == "How big is your team?"
    )


def test_skipping_a_question_skips_its_probes(interviewer):
    running = interviewer(lambda _: "Which tags?", 'questions = ["How?", "Why?"]')
    running.start()
    assert (running.skip().text, running.respond("For tags.").text) == ("Why?", "Which tags?")
    assert running.skip().status == "finished"
    assert [each.outcome for each in running.coverage()] == ["skipped", "asked"]


def test_a_failing_model_is_called_once_a_reply_and_the_guides_probes_are_asked(interviewer):
    calls = []
    guide = 'questions = ["Any outages?", "Why?"]\nprobes = ["If yes, when?", "If not, how so?"]'
    running = interviewer(lambda messages: calls.append(1) or down(messages), guide + "\nmax_probes = 2")
    running.start()
    assert [running.respond(text).text for text in ("No, never.", "Good luck.")] == [
        "If not, how so?",
        "Why?",
    ]
    assert len(calls) == 2


def test_an_interview_from_the_first_release_carries_on(interviewer, memory):
    running = interviewer()
    progress = {"asked": [running._guide.questions[0].key], "skipped": [], "probes": 0}
    memory.conversation("p1").append(
        {"role": "user", "content": FIRST}, "question 0", metadata={"progress": progress}
    )
    assert [running.respond(text).text for text in ("Pardon?", "With tags.")] == [FIRST, VENDOR]


def test_an_erasure_during_a_model_call_is_not_undone(interviewer, memory):
    running = interviewer(lambda _: memory.conversation("p1").erase() or "Why rye?", 'questions = ["How?"]')
    running.start()
    with pytest.raises(StoreError, match="erased meanwhile"):
        running.respond("With rye.")
    assert memory.conversations() == []


def test_misuse_is_named(interviewer, memory):
    with pytest.raises(InputError, match="read_guide"):
        Interviewer("guide.toml", memory.conversation("p1"))
    with pytest.raises(InputError, match="not empty"):
        interviewer().respond(" ")


def test_the_manuals_bot_runs_on_its_guide_and_prints_what_it_says(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs" / "interviews.md").read_text("utf-8")
    blocks = dict(reversed(re.findall(r"^```(\w+)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)))
    monkeypatch.chdir(tmp_path)
    Path("guide.txt").write_text(blocks["text"])
    Path("guide.toml").write_text(blocks["toml"])
    exec(blocks["python"], {})
    assert capsys.readouterr().out.splitlines() == re.findall(
        r"^print.*  # (.*)", blocks["python"], re.MULTILINE
    )
    assert read_guide("guide.toml").questions[2].when is True
