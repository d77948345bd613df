from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conversation_memory.interviews.intents import intent_of
from conversation_memory.interviews.yes_no import agreement, choice_in, polarity


def labelled(name):
    """Model-written and model-labelled replies, under a heading for what each asks."""
    sections = ("\n" + Path(__file__).with_name(name).read_text("utf-8")).split("\n# ")[1:]
    return {section.splitlines()[0]: section.splitlines()[1:] for section in sections}


REPLIES = labelled("replies.txt")
WORDS = sorted(
    {word for kind in ("delete", "stop", "yes") for reply in REPLIES[kind] for word in reply.split()}
)


@pytest.mark.parametrize("intent", ["delete", "stop", "skip", "repeat", "explain", "enquire", "answer"])
def test_what_a_reply_asks_for(intent):
    assert {reply: intent_of(reply) for reply in REPLIES[intent] if intent_of(reply) != intent} == {}


def test_the_manuals_figures_on_replies_that_the_rules_were_not_fitted_to():
    unseen = labelled("unseen_replies.txt")
    right = {
        kind: (sum(intent_of(each) == kind for each in unseen[kind]), len(unseen[kind])) for kind in unseen
    }
    assert right == {"delete": (17, 20), "stop": (16, 20), "answer": (24, 25)}


def test_only_a_plain_yes_is_consent():
    assert [reply for reply in REPLIES["yes"] if not agreement(reply)] == []
    others = [reply for kind in REPLIES if kind != "yes" for reply in REPLIES[kind] if reply != "Yes."]
    assert [reply for reply in others if agreement(reply)] == []


@pytest.mark.parametrize(
    ("reply", "offered", "choice"),
    [
        ("Yes, please.", "delete", "delete"),
        ("Yes, delete it.", "delete", "delete"),
        ("delete", "stop", "delete"),
        ("Yes", "stop", "stop"),
        ("Just stop.", "delete", "stop"),
        ("No, keep them.", "delete", "stop"),
        ("Don't delete it.", "delete", "stop"),
        ("No", "stop", "continue"),
        ("No, let's carry on.", "delete", "continue"),
        ("I don't want to continue.", "stop", "stop"),
        ("No", "delete", None),
        ("Yes?", "delete", None),
        ("Ok", "delete", None),
        ("Yes, but only my last answer.", "delete", None),
        ("Delete my last answer.", "delete", None),
        ("Can you delete it?", "delete", None),
        ("Yes we use AWS", "delete", None),
    ],
)
def test_only_plain_words_confirm(reply, offered, choice):
    assert choice_in(reply, offered) == choice


@pytest.mark.parametrize(
    ("said", "answers"),
    [
        (False, ["No, never.", "Um, not really.", "We don't.", "Nope", "No we haven't", "Never."]),
        (True, ["Yes.", "Yeah, twice.", "We do.", "Well, yes we use two."]),
        (None, ["No idea.", "Not sure.", "No, but we used to.", "Yes and no.", "Yeah, no.", "Labelbox."]),
        (None, ["No one else, only Scale.", "We don't do it ourselves.", "Not now. We did in 2020.", ""]),
    ],
)
def test_a_qualified_answer_is_neither_yes_nor_no(said, answers):
    assert [polarity(answer) for answer in answers] == [said] * len(answers)


@settings(max_examples=100)
@given(st.text() | st.lists(st.sampled_from(WORDS), max_size=30).map(" ".join))
def test_any_text_is_read_and_a_refusal_before_it_is_never_consent(text):
    assert intent_of(text) in REPLIES
    assert not agreement(f"I do not agree. {text}")
    assert choice_in(f"Do not delete anything. {text}", "delete") != "delete"
