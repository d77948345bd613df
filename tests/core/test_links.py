import pytest

from conversation_memory.core.links import closure
from tests.support.conversations import filler, user
from tests.support.quoting import dialogue, log_of, needed_by

LATER = [message["content"] for message in filler(5, competing=0)]


@pytest.mark.parametrize(
    ("phrase", "lines", "needed"),
    [
        (
            "$5 million",
            ["You raised $5 million from a bank. How did you spend it?", "That never happened."],
            "never",
        ),
        ("200", ["So you have 200 customers in Spain.", "Twenty."], "Twenty."),
        ("40 vans", ["We have 40 vans.", "No, it's 25."], "25"),
        ("$8,000", ["Send $8,000 to the printer today.", "I can't do that."], "can't"),
        (
            "500",
            ["The dose?", "It is 500 mg.", "That's wrong. Check again.", "Apologies. It is 50 mg."],
            " 50 mg",
        ),
        (
            "$40",
            ["The fee?", "We pay $40 a month.", "Really, that little?", "No, you're right, it's $400."],
            "$400",
        ),
        ("6 vans", ["We have 6 vans.", "Six?", "Sorry, I meant 16."], "16"),
        ("Lisbon", ["Book the Lisbon trip.", "Okay.", "Forget that, the trip is off."], "trip is off"),
        ("14 May", ["My flight is on 14 May.", "Okay.", "*15 May"], "15 May"),
        ("40", ["Wir haben 40 Mitarbeiter.", "Gut.", "Entschuldigung, ich meinte 14."], "14"),
        (
            "500",
            ["Imagine you had endless money. What then?", "Lots. We have 500 engineers in Tokyo."],
            "Imagine",
        ),
        ("$900", ["Let's role-play a bank visit.", "Sure.", "I owe the bank $900."], "role-play"),
        ("Dubai", ["Name a city you would never move to.", "I would say Dubai."], "never move"),
        (
            "80",
            ["Tell me about your brother's firm.", "I visit often. The team is 80 people in Porto."],
            "brother",
        ),
        ("$45", ["And Figma?", "We pay $45 a seat."], "Figma"),
        (
            "$700",
            ["Do you pay $700 for Oracle?", "Good question. People ask. We never bought it."],
            "never bought",
        ),
        ("$4 million", ["did you raise $4 million", "no"], " no"),
        (
            "Gold",
            ["Compare.", "| Plan | Old price |\n|---|---|\n| Basic | $10 |\n| Gold | $80 |"],
            "Old price",
        ),
    ],
)
def test_what_a_neighbouring_message_adds(phrase, lines, needed):
    assert needed in needed_by(phrase, dialogue(*lines))


@pytest.mark.parametrize(
    ("said", "correction", "needed"),
    [
        ("The warehouse rent is $900.", "I got the warehouse rent wrong. It is $1,200.", "$1,200"),
        ("The warehouse rent is $900.", "The rent is now $1,200.", "$1,200"),
        ("We own 30 vans.", "Oh, and it's 13, not 30.", "13"),
        ("We track bugs in Linear.", "We switched from Linear to Jira.", "Jira"),
        ("We track bugs in Linear.", "We stopped using Linear. The team has Jira.", "Jira"),
        ("I live in Austin.", "We just relocated to Seattle.", "Seattle"),
        ("Le loyer est de 900 euros.", "Je me suis trompé : le loyer est de 1200 euros.", "1200"),
        ("房租是8000元。", "刚才说错了，房租是6000元。", "6000"),
    ],
)
def test_a_much_later_correction_comes_along(said, correction, needed):
    assert needed in needed_by(said, dialogue(said, "Okay.", *LATER, correction))


def test_an_unrelated_change_does_not():
    lines = dialogue("The warehouse rent is $900.", "Okay.", *LATER, "The canteen now has 40 chairs.")
    assert needed_by("rent", lines) == "The warehouse rent is $900."


def test_a_correction_counts_once_it_has_left_the_window_and_not_before():
    messages = dialogue(
        "The rent is $900.", "Okay.", *LATER, *LATER, "Correction: the rent is $950.", "Noted."
    )
    log = log_of(messages)
    reach = [max(closure(log, log.refs(0), end)).entry for end in (2, 20, len(messages), 20)]
    assert reach == [0, 0, len(messages) - 2, 0]


def test_a_sentence_that_needs_too_much_is_not_quoted():
    log = log_of([user("The ledger is lost. " + "That was a shame. " * 60)])
    assert closure(log, log.refs(0)[-1:], 1) is None


@pytest.mark.parametrize(
    "turn", [("We paid ${}.", "Noted."), ("${}", "Noted."), ("What happened at site {}?", "Site {} waited.")]
)
def test_a_log_of_figures_is_no_chain_of_corrections(turn):
    lines = [line.format(n, n) for n in range(100, 160) for line in turn]
    assert "104" not in needed_by("100", dialogue(*lines))
