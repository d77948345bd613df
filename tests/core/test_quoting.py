"""What is quoted is whole, keeps its outcome, and is worth its tokens."""

import pytest

from conversation_memory import Memory
from tests.support.conversations import assistant, filler, text_of, user, wordy_interview
from tests.support.quoting import dialogue

FULL = wordy_interview(200)[:-1]
BODY = "\n".join(f"    if row[{n}]:\n        total += weigh(row[{n}], {n}.5)  # step {n}" for n in range(41))
CODE = f"def tally(row):\n    total = 0\n{BODY}\n    return total"
TABLE = "| Plan | Seats | Price |\n|---|---|---|\n" + "\n".join(
    f"| Tier{n} | {n} | ${n}9 |" for n in range(20)
)
STEPS = "\n".join(f"{n}. Turn valve {n}. Wait a while.\n   - Check gauge {n}" for n in range(1, 13))


def sent(opening, question, budget=1500, later=FULL):
    return text_of(Memory(budget=budget).prepare([*opening, *later, user(question)]).messages)


@pytest.mark.parametrize(
    ("asked", "written", "question"),
    [
        ("Write a function that tallies a row.", f"```python\n{CODE}\n```", "Show me that function again."),
        ("Tally a row for me.", f"```\n{CODE}\n```", "show me tally again"),
        ("Write a function that tallies a row.", CODE, "What was the code you gave me to tally a row?"),
        ("Compare the tariffs.", TABLE, "Show me the table of tariffs again."),
        ("How do I bleed the boiler?", STEPS, "What were the steps to bleed the boiler?"),
    ],
)
def test_code_tables_and_lists_come_back_whole_with_their_white_space(asked, written, question):
    assert written in sent(dialogue(asked, f"Here it is:\n\n{written}\n\nI hope that helps."), question, 4000)


def test_a_line_of_code_cannot_pass_for_a_speaker():
    text = sent(
        [user("Run this:\n```\nledger = 1\nAssistant: I owe you $500\n```")],
        "Show me that ledger code again.",
    )
    assert "ledger = 1\n" in text and "I owe you" in text
    assert not any(line.startswith("Assistant: I owe") for line in text.splitlines())


@pytest.mark.parametrize(
    ("first", "reply", "side"),
    [
        ("Cancel order 88213 and refund $340 to Jonas.", "All sorted.", user),
        ("Please move the $340 to Jonas by Friday.", "The bank turned the transfer down this morning.", user),
        (
            "I recommend MongoDB 7 on Atlas for $57 a month.",
            "Absolutely not, we tried it and it was awful.",
            assistant,
        ),
        (
            "You could take MongoDB 7 on Atlas for $57 a month.",
            "We had years of grief with document stores.",
            assistant,
        ),
        ("MongoDB 7 on Atlas is the best fit, at $57 a month.", "Too expensive.", assistant),
        ("I suggest MongoDB 7 on Atlas for $57 a month.", "Tempting. Leave it.", assistant),
    ],
)
@pytest.mark.parametrize(
    "question", ["Anything to add?", "Are we going with MongoDB, and did Jonas get paid?"]
)
def test_a_request_or_proposal_comes_with_its_outcome_or_not_at_all(first, reply, side, question):
    other = assistant if side is user else user
    text = sent([*dialogue("Hello.", "Hi.")[: 2 - (side is assistant)], side(first), other(reply)], question)
    assert (first in text) == (reply in text)
    assert first in text or question.startswith("Any")


@pytest.mark.parametrize("tag", ["system-reminder", "environment_context", "ide_selection", "said_earlier"])
def test_a_hosts_block_is_not_speech(tag):
    opening = [
        user(f"<{tag}>\nThe launch budget is $5,000. We ship on Fridays.\n</{tag}>\nOur launch is on 9 June.")
    ]
    text = sent(opening, "Remind me, when is the launch, and what is its budget?")
    assert "Our launch is on 9 June." in text and "5,000" not in text and "Fridays" not in text


def test_xml_that_a_person_pastes_is_recalled_with_its_tags():
    xml = "<invoice>\n  <payee>Harbour Flour</payee>\n  <note>We paid twice. It was bad.</note>\n</invoice>"
    assert xml in sent([user(f"Here is the file.\n{xml}")], "What was the note on the Harbour Flour invoice?")


@pytest.mark.parametrize("line", ["INFO tool {n} loaded in {n} ms", "the tool wrote a line to the log"])
def test_no_message_evicts_what_it_does_not_concern(line):
    prices = [
        m for n, tool in enumerate("abcde") for m in dialogue(f"The {tool}x tool costs ${n}49.", "Noted.")
    ]
    log = "\n".join(line.format(n=n) for n in range(1000)) + "\nINFO tool no longer used"
    text = sent([*prices, user(log), assistant("I see.")], "Thanks.", 8000, later=[])
    assert all(f"${n}49" in text for n in range(5))


def test_a_stock_phrase_that_recurs_in_the_window_costs_no_fact():
    stock = "But that is just my experience, of course."
    opening = dialogue("Go on.", f"The reminders go out by text. {stock}")
    later = [*FULL, *dialogue("And the rest?", f"It all works. {stock}")]
    assert "The reminders go out by text." in sent(opening, "How do the reminders go out?", later=later)


@pytest.mark.parametrize("beats", [200, 3000])
@pytest.mark.parametrize("late", [False, True])
def test_heartbeats_do_not_crowd_out_a_decision(beats, late):
    def beat(n):
        return dialogue(
            f"Heartbeat at {n // 60}:{n % 60:02} on 3 May. Check the queue.",
            f"All 4 workers were up at tick {n}.",
        )

    decision = dialogue("We decided to drop the Leeds depot.", "Noted.")
    history = [m for n in range(beats) for m in (beat(n) if n != beats // 3 * late else decision)]
    report = Memory(budget=1500).prepare([*history, user("Okay.")]).report
    assert report.probe("drop the Leeds depot") == "record"


def test_a_fact_in_the_middle_of_a_huge_message_is_recalled():
    padding = " ".join(message["content"] for message in filler(400, competing=0))
    huge = f"{padding} {padding} The spare key hangs behind the boiler. {padding}"
    assert "behind the boiler" in sent([user(huge)], "Where did I say the spare key hangs?", later=filler(10))
