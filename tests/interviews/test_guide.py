from pathlib import Path

import pytest

from conversation_memory import InputError
from conversation_memory.interviews.guide import read_guide

QUESTIONS = ["How did you start?", "Tell me about your suppliers, and which of them you trust.", "What next?"]


@pytest.fixture
def guide(tmp_path):
    def read(text, name="guide.txt", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_guide(tmp_path / name)

    return read


@pytest.mark.parametrize("title", ["", "Bakery study\n\n", "# Bakery study\n", "Bakery study\n=====\n"])
@pytest.mark.parametrize(
    "shape", ["{q}\n", "{q}\r\n\r\n", "{n}. {q}\n", "{n})\t{q}\n", "- {q}\n", "  • {q}\n", "Q{n}: {q}\n"]
)
def test_a_plain_list_however_it_is_typed(guide, title, shape):
    text = title + "".join(shape.format(n=n, q=q) for n, q in enumerate(QUESTIONS, 1))
    for saved in (text, text.replace("and which", "\nand which")):
        assert [each.text for each in guide(saved, encoding="utf-16").questions] == QUESTIONS


def test_questions_without_punctuation_stay_apart(guide):
    questions = ["how did you start the bakery", "what do you sell", "biggest worry"]
    assert [each.text for each in guide("\n".join(questions)).questions] == questions


def test_topics_and_probes_in_a_list(guide):
    text = "## Start\n1. Why?\n   - When?\nProbe: With whom?\n\nMoney:\n"
    text += "2. How much?\na) Was it a loan?\n3. And now?"
    assert [(each.topic, each.text, each.probes) for each in guide(text).questions] == [
        ("Start", "Why?", ("When?", "With whom?")),
        ("Money", "How much?", ("Was it a loan?",)),
        ("Money", "And now?", ()),
    ]


def test_the_example_guide(guide):
    text = (Path(__file__).parents[2] / "examples" / "bakery_guide.toml").read_text()
    read = guide(text.replace("\n", "\r\n"), "renamed.txt", "utf-8-sig")
    assert [each.max_probes for each in read.questions] == [1, 1, 1, 0]
    assert read.questions[2].probes == ("What did you do next?", "Who else was affected?")
    assert [each.id for each in read.personas] == ["maren", "tomas"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "1 to 500 questions"),
        ("questions = [", "TOML is not valid"),
        ("a = " + "[" * 5000, "TOML is not valid"),
        ('questions = ["Why?", 3]', "list of strings"),
        ('[[topics]]\nquestions = ["Why?"]\nprobs = []', 'topic 1 has an unknown key "probs"'),
        ('[[topics]]\nname = "Money"', 'no "questions"'),
        ('topics = ["Money"]', r"\[\[topics\]\]"),
        ('questions = ["Why?"]\nmax_probes = true', "whole number"),
        ('questions = ["Why?"]\n[[personas]]\nid = "a"', 'no "description"'),
        ('questions = ["Why?"]\n' + '[[personas]]\nid = "a"\ndescription = "b"\n' * 2, "same id"),
        ("#" * 1_000_001, "too large"),
    ],
    ids=range(11),
)
def test_a_bad_guide_names_the_cause(guide, text, cause):
    with pytest.raises(InputError, match=cause):
        guide(text, "guide.toml")
