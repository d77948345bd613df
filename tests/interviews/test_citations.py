import pytest

from conversation_memory.interviews.citations import checked
from conversation_memory.transcripts.exports import Spoken


def interview(name, answer):
    return [
        Spoken(1, "user", "Interviewer", "Is drift a nightmare for you?", None, False),
        Spoken(1, "assistant", name, answer, None, False),
    ]


STUDY = {
    "s-p1": interview(
        "Ines", "Well. We, uh, we check for drift every week. It costs $40. I don't trust the alerts."
    ),
    "s-p10": interview("Bo", "Drift never hurt us. It's the labels that hurt."),
}


@pytest.mark.parametrize(
    ("sentence", "whose"),
    [
        ('s-p1 said "we check for drift every week".', ["s-p1"]),
        ("Ines: “We check for drift every week. It costs $40.”", ["s-p1"]),
        ('"Drift never hurt us" (s-p10), but "we check for drift" (s-p1).', ["s-p10", "s-p1"]),
        ('Ines has "drift every week", and Bo says "it’s the labels that hurt".', ["s-p1", "s-p10"]),
        ('One of them said "drift never hurt us".', ["s-p10"]),
        ("Bo said 'It's the labels that hurt'.", ["s-p10"]),
        ("Bo is calm.\n> Drift never hurt us.", ["s-p10"]),
        ('Two of them speak of "drift".', []),
        ("The participants' views and Bo's differ.", []),
    ],
)
def test_a_true_quotation_is_kept_and_cited(sentence, whose):
    result = checked(sentence, "Who mentioned drift?", STUDY)
    assert ([each.participant for each in result.citations], result.thrown_out) == (whose, 0)
    for number in range(len(whose)):
        assert f" [{number + 1}]" in result.text
    assert result.text.replace(" [1]", "").replace(" [2]", "") == sentence


@pytest.mark.parametrize(
    "sentence",
    [
        's-p1 said "we check for drift every day".',
        's-p10 said "we check for drift every week".',
        '"We check for drift every week," said Bo.',
        'Ines said "drift a nightmare".',
        'Ines said "It costs $4".',
        'Ines said "It costs €40".',
        'Ines said "trust the alerts".',
        'Bo said "Drift … hurt us".',
        "Bo said 'drift ruined us'.",
        "Bo said «drift ruined us».",
        'Bo said "Drift never hurt us" and "we love it".',
        'Ines said "We check for drift. We hate it."',
        'Ines said "we check for',
    ],
)
def test_a_false_quotation_takes_its_sentence_with_it(sentence):
    result = checked(f"Views differ. {sentence}", "Who mentioned drift?", STUDY)
    assert (result.text, result.citations, result.thrown_out) == ("Views differ.", [], 1)


def test_a_quotation_belongs_to_the_name_above_it_and_comes_with_its_sentence():
    result = checked('Ines:\n- "Drift never hurt us."\n- "check for drift"\n\nThat is all.', "Why?", STUDY)
    assert result.text == 'Ines:\n- "check for drift" [1]\n\nThat is all.'
    assert result.citations[0].original == "We, uh, we check for drift every week."
