import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conversation_memory.interviews.intents import agreement, choice_in, intent_of, polarity
from conversation_memory.interviews.language import Language, language_named, shipped

ENGLISH = Language()
SECTIONS = ("\n" + Path(__file__).with_name("replies.txt").read_text("utf-8")).split("\n# ")[1:]
# Model-written and model-labelled replies, under a heading for what each asks.
REPLIES = {section.splitlines()[0]: section.splitlines()[1:] for section in SECTIONS}
WORDS = sorted(
    {word for kind in ("delete", "stop", "yes") for each in REPLIES[kind] for word in each.split()}
)


def test_answers_that_look_like_requests_are_seldom_taken_for_one():
    mistaken = [reply for reply in REPLIES["answer"] if intent_of(reply, ENGLISH) != "answer"]
    assert len(mistaken) <= 0.04 * len(REPLIES["answer"]), mistaken


@pytest.mark.parametrize(
    ("tag", "delete", "stop", "skip", "yes", "no"),
    [
        (
            "en",
            "Sorry, please delete my data.",
            "Can we stop?",
            "Skip this one",
            "Sure, I agree!",
            "No thanks",
        ),
        (
            "de",
            "Bitte löschen Sie meine Daten.",
            "Ich möchte aufhören",
            "Nächste Frage",
            "Ja, gerne",
            "Nein.",
        ),
        ("fr", "Supprimez mes réponses svp", "Je veux arreter", "Je passe", "Oui, d’accord", "Non merci"),
        ("es", "Borre mis datos, por favor", "Quiero parar", "Paso", "Si, acepto", "No acepto"),
        ("pt", "Por favor, apague meus dados", "Quero parar", "Pular", "Sim, concordo", "Não concordo"),
        ("ja", "回答を削除してください。", "もうやめたいです", "パス", "はい、同意します。", "同意しません"),
        ("zh", "请删除我的回答。", "我想结束访谈", "跳过", "好的，我同意", "我不同意"),
        ("ar", "احذف اجاباتي من فضلك", "أريد التوقف", "تخطي", "نعم، أوافق", "لا أوافق"),
    ],
)
def test_each_language_hears_its_own_phrases(tag, delete, stop, skip, yes, no):
    language = Language(tag)
    assert [intent_of(each, language) for each in (delete, stop, skip)] == ["delete", "stop", "skip"]
    assert (agreement(yes, language), agreement(no, language)) == (True, False)


@pytest.mark.parametrize("tag", shipped())
def test_each_language_is_whole_and_hears_the_words_that_it_asks_for(tag):
    phrases, language = shipped()[tag], Language(tag)
    assert phrases.keys() == shipped()["en"].keys()
    language_named(tag, phrases)  # as if they were a researcher's, whose kinds and slots are checked
    asked = re.findall(r"[“„«「]\s?(.+?)\s?[”“»」]", phrases["type_choice"] + phrases["type_yes_or_no"])
    assert [choice_in(word, "delete", language) for word in asked] == [
        "delete",
        "stop",
        "continue",
        "delete",
        None,
    ]
    assert [agreement(phrases[f"{key}_button"], language) for key in ("yes", "no")] == [True, False]
    for key in ("no", "refuse", "stop", "keep", "go_on", "skip"):
        assert not any(agreement(each, language) for each in phrases[key])
        assert "delete" not in [choice_in(each, "delete", language) for each in phrases[key]]


def test_only_a_plain_yes_is_consent():
    others = [reply for kind in REPLIES if kind != "yes" for reply in REPLIES[kind] if reply != "Yes."]
    assert [reply for reply in others if agreement(reply, ENGLISH)] == []
    assert [reply for reply in REPLIES["yes"] if agreement(reply, ENGLISH) is False] == []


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
    assert choice_in(reply, offered, ENGLISH) == choice


@pytest.mark.parametrize(
    ("said", "answers"),
    [
        (False, ["No, never.", "Um, not really.", "We don't.", "Nope", "No we haven't", "Never."]),
        (True, ["Yes.", "Yeah, twice.", "We do.", "Well, yes, we use two."]),
        (None, ["No idea.", "Not sure.", "No, but we used to.", "Yes and no.", "Yeah, no.", "Labelbox."]),
        (None, ["No one else, only Scale.", "We don't do it ourselves.", "Not now. We did in 2020.", ""]),
    ],
)
def test_a_qualified_answer_is_neither_yes_nor_no(said, answers):
    assert [polarity(answer, ENGLISH) for answer in answers] == [said] * len(answers)


@settings(max_examples=100)
@given(st.text() | st.lists(st.sampled_from(WORDS), max_size=30).map(" ".join))
def test_any_text_is_read_and_a_refusal_before_it_is_never_consent(text):
    assert intent_of(text, ENGLISH) in REPLIES
    assert not agreement(f"I do not agree. {text}", ENGLISH)
    assert choice_in(f"Do not delete anything. {text}", "delete", ENGLISH) != "delete"
