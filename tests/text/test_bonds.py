import pytest

from conversation_memory.text.bonds import EARLIER, Bonds
from conversation_memory.text.layout import layout_of


def needs_in(text):
    spans = layout_of(text).spans
    return list(map(Bonds(text, spans).needs, range(len(spans))))


def quoted_with(text, phrase):
    sentences, needs = [text[start:end] for start, end in layout_of(text).spans], needs_in(text)
    found = {next(at for at, sentence in enumerate(sentences) if phrase in sentence)}
    for _ in sentences:
        found |= {other for at in found for other in needs[at] if other != EARLIER}
    return [sentences[at] for at in sorted(found)]


@pytest.mark.parametrize(
    ("text", "phrase", "needed"),
    [
        ("We rent. We have 12 vans. Sorry, 15. Ana drives.", "12", ["We have 12 vans.", "Sorry, 15."]),
        ("I love Jira. Yeah. Just kidding.", "Jira", ["I love Jira.", "Just kidding."]),
        ("We rent. We tried Zig. It crashed a lot.", "crashed", ["We tried Zig.", "It crashed a lot."]),
        ("We tried Zig. The team hated it.", "hated", ["We tried Zig.", "The team hated it."]),
        ("We hired Ana. She moved house. She runs sales.", "sales", ["We hired Ana.", "She runs sales."]),
        ("Who pays? The landlord pays most bills.", "bills", ["Who pays?", "The landlord pays most bills."]),
        (
            'Tom said "Go. We lost. The bank is calling. We are all doomed." We stayed.',
            "lost",
            ['Tom said "Go.', "We lost.", 'We are all doomed."'],
        ),
        (
            'Tom stood up. "We lost money." All lies.',
            "lost",
            ["Tom stood up.", '"We lost money."', "All lies."],
        ),
        ("Rejected:\n- Hire Ana\n- Move to Rome\n\nWe stay.", "Rome", ["Rejected:", "- Move to Rome"]),
        ("Ideas\n- Bad ones\n  - Sell the van\n- Rest", "van", ["Ideas", "- Bad ones", "- Sell the van"]),
        ("我们用钉钉。它的价格是每月五十元。", "五十", ["我们用钉钉。", "它的价格是每月五十元。"]),
        (
            "Nous payons 30 euros. Pardon, 40 euros par mois.",
            "30",
            ["Nous payons 30 euros.", "Pardon, 40 euros par mois."],
        ),
    ],
)
def test_a_sentence_brings_exactly_what_it_needs(text, phrase, needed):
    assert quoted_with(text, phrase) == needed


@pytest.mark.parametrize(
    "sentence",
    [
        "It rained all week in Graz.",
        "It is hard to find good welders.",
        "It took a year to open the shop.",
        "We bought a van, and it broke down.",
        "When Ana joined, she rewrote the rota.",
        "The customers bring their own bags.",
        "We sold forty bikes this month.",
        "I think that the rent is fair.",
        "Actually, we spend $500 on ads.",
        "If the weather holds, we will paint the roof.",
        "I'm not sure how to file the tax return.",
        "Sorry for the late answer.",
        "I took the job 'cause the hours are good.",
        'We bought a 27" monitor.',
    ],
)
def test_a_sentence_that_stands_alone_is_bonded_to_nothing(sentence):
    assert not any(needs_in(f"The office has a nice view. {sentence} Pavel keeps the books."))


def test_a_pronoun_in_the_first_sentence_leans_on_the_message_before():
    assert needs_in("It costs $40 a month. We rent a van.") == [{EARLIER}, set()]


def test_a_long_quotation_holds_to_its_closing_mark():
    text = 'The ad said "Hello. ' + "The rooms are big. " * 40 + 'Parking is free. Call us." We declined.'
    assert quoted_with(text, "Parking") == ['The ad said "Hello.', "Parking is free.", 'Call us."']
