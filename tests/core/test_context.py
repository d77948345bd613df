"""What a quoted passage brings along: by nearness, by shared terms, or by the condenser's marks."""

import pytest

from conversation_memory import Memory
from conversation_memory.core.context import in_context
from tests.support.conversations import CHATTER, filler, pointing, text_of, tool_round, user
from tests.support.quoting import dialogue, log_of, needed_by

PLAIN = " ".join(CHATTER).format(subject="planning")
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
    ("text", "phrase", "needed"),
    [
        ("We have 12 vans. Sorry, 15.", "12", "Sorry, 15."),
        ("I love Jira. Yeah. Just kidding.", "Jira", "Just kidding."),
        ("The old scanner broke. It cost $300.", "$300", "scanner"),
        ("We hired Ana. She moved house. She runs sales.", "sales", "Ana"),
        ("We ship lanterns to Norway. But only if the buyer prepays.", "Norway", "prepays"),
        ('Our rival boasted, "Business is good. We have 900 clients. Nobody comes close."', "900", "rival"),
        (
            'The ad said "Hello. ' + "The rooms are big and the views are wide, too. " * 8 + 'Park free."',
            "Park",
            "ad",
        ),
        ("Rejected:\n- Hire Ana\n- Move to Rome\n\nWe stay.", "Rome", "Rejected:"),
        ("```sh\n" + "make all\n" * 90 + "rm lock\n```\n", "rm lock", "```sh"),
        ("我们用钉钉。它的价格是每月五十元。", "五十", "钉钉"),
        ("Nous payons 30 euros. Pardon, 40 euros par mois.", "30", "40"),
    ],
)
@pytest.mark.parametrize("before", range(3))
def test_what_its_own_message_adds(text, phrase, needed, before):
    lead = " ".join(CHATTER[:before]).format(subject="billing")
    assert needed in needed_by(phrase, dialogue("Go on.", f"{lead}\n\n{text}\n\n{PLAIN}"))


def test_a_request_that_comes_along_brings_its_refusal():
    lines = dialogue("Cancel invoice 7.", "Done.", "Raise the limit to $7,500.", "I am not allowed to.")
    assert "not allowed" in needed_by("invoice", lines) and "not allowed" in needed_by("Done", lines)
    assert "Raise the limit" in needed_by(
        "not allowed", dialogue("Cancel invoice 70431 for Marit, please.", *(m["content"] for m in lines[1:]))
    )


def test_a_yes_keeps_its_question_past_an_okay_or_a_tool_round():
    question = "Did you sign the lease?"
    assert question in needed_by("Yes.", dialogue(question, "Let me think.", "Okay.", "Yes."))
    assert question in needed_by("Yes.", [user(question), *tool_round("a", "7731"), dialogue("", "Yes.")[1]])


@pytest.mark.parametrize("answer", ["No.", "No, never.", "I would rather not say."])
def test_a_question_keeps_its_answer(answer):
    assert answer in needed_by("$2 million", dialogue("Did you pay Oracle $2 million in 2020?", answer))


@pytest.mark.parametrize(
    ("said", "correction", "needed"),
    [
        ("The warehouse rent is $900.", "I got the warehouse rent wrong. It is $1,200.", "$1,200"),
        ("The warehouse rent is $900.", "The rent is now $1,200.", "$1,200"),
        ("We own 30 vans.", "Oh, and it's 13, not 30.", "13"),
        ("We track bugs in Linear.", "We switched from Linear to Jira.", "Jira"),
        ("We track bugs in Linear.", "We stopped using Linear. The team has Jira.", "Jira"),
        ("Our list price is $77.", "List price is actually $95, I got it wrong.", "$95"),
        ("Le loyer est de 900 euros.", "Je me suis trompé : le loyer est de 1200 euros.", "1200"),
        ("房租是8000元。", "刚才说错了，房租是6000元。", "6000"),
    ],
)
def test_a_much_later_correction_comes_along(said, correction, needed):
    assert needed in needed_by(said, dialogue(said, "Okay.", *LATER, correction))


def test_an_unrelated_change_does_not():
    lines = dialogue("The warehouse rent is $900.", "Okay.", *LATER, "The canteen now has 40 chairs.")
    assert needed_by("rent", lines) == "The warehouse rent is $900. Okay."


@pytest.mark.parametrize("question", ["Anything to add?", "Do I live in Austin?"])
@pytest.mark.parametrize("budget", [500, 800, 1500])
def test_a_change_in_other_words_comes_along_by_the_condensers_mark(question, budget):
    first, later = dialogue("I live in Austin.", "Okay."), dialogue("We just relocated to Seattle.", "Okay.")
    history = [*first, *filler(30), *later, *filler(40, 1), user(question)]
    assert "Seattle" not in needed_by("Austin", history)
    condenser = pointing(essential=["Austin"], replaces=[("Seattle", "Austin")])
    memory = Memory(budget=budget, condenser=condenser, background=False)
    for end in range(1, len(history) + 1, 2):
        sent = text_of(memory.prepare(history[:end]).messages)
    assert "Seattle" in sent


def test_a_passage_brings_what_the_condenser_says_that_it_needs():
    game = dialogue("Let us pretend that we are on Mars.", "Fine.")
    history = [
        *game,
        *filler(3),
        *dialogue("We grow 40 tonnes of potatoes.", "Good."),
        *filler(40),
        user("And?"),
    ]
    condenser = pointing(essential=["potatoes"], important=["checklist"], needs=[("potatoes", "Mars")])
    memory = Memory(budget=900, condenser=condenser, background=False)
    memory.prepare(history)
    assert "on Mars" in " ".join(quote.text for quote in memory.search(history, "potatoes"))


def test_a_correction_counts_once_it_has_left_the_window_and_not_before():
    messages = dialogue(
        "The rent is $900.", "Okay.", *LATER, *LATER, "Correction: the rent is $950.", "Noted."
    )
    log = log_of(messages)
    reach = [max(in_context(log, log.whole(0), end)).entry for end in (2, 20, len(messages), 20)]
    assert reach == [1, 1, len(messages) - 1, 1]


@pytest.mark.parametrize(
    "turn", [("We paid ${}.", "Noted."), ("${}", "Noted."), ("What happened at site {}?", "Site {} waited.")]
)
def test_a_log_of_figures_is_no_chain_of_corrections(turn):
    lines = [line.format(n, n) for n in range(100, 160) for line in turn]
    assert len(needed_by("100", dialogue(*lines))) < 150
