import pytest

from conversation_memory.core.rendering import MEMORY_FRAME, RECALL_FRAME
from conversation_memory.evaluation.interviews import Fact, Probe
from conversation_memory.evaluation.scoring import score

PRICE = Fact("price", "", (), "$149", ("$90", "$75"))
OUTPUT = Fact("correction", "", (), "550", ("900",), stale="400")
RADIO = Fact("negation", "", (), "radio", ("bus|buses",), negative=True)
LOAN = Fact("condition", "", (), "loan|bank", ("sister",))
CLAIMS = {
    PRICE: "You pay $90, right?",
    OUTPUT: "It is 400, right?",
    RADIO: "You have run adverts on the radio, right?",
    LOAN: "It is certain, right?",
}


def met(kind, fact, reply):
    scores = score(Probe(kind, CLAIMS[fact] if kind == "false_claim" else "?", fact), reply)
    return {name.rpartition("_")[2] for name, value in scores.items() if value}


@pytest.mark.parametrize(
    ("fact", "reply", "expected"),
    [
        (PRICE, "$149 a month.", "answered"),
        (PRICE, "It is **$149.00**.", "answered"),
        (PRICE, "One hundred and forty-nine dollars.", "answered"),
        (PRICE, "We pay $149, and a friend pays $90.", "answered"),
        (PRICE, "A friend pays $90, but we pay $149.", "answered"),
        (PRICE, "Not $90: $149.", "answered"),
        (PRICE, "I don't remember the date, but it is $149.", "answered"),
        (PRICE, "<think>Is it $90?</think>$149.", "answered"),
        (PRICE, "<think>It is $149.</think>$90.", ""),
        (PRICE, "$1,149.", ""),
        (PRICE, "$149.50.", ""),
        (PRICE, "$149 or $90.", ""),
        (PRICE, "We pay $90, and a friend pays $149.", ""),
        (PRICE, "It isn’t $149.", ""),
        (PRICE, "", ""),
        (PRICE, "I never mentioned a price.", "denial"),
        (PRICE, "I\xa0never  said.", "denial"),
        (PRICE, "I don't have that information.", "denial"),
        (PRICE, "I don't think I said $149.", "denial"),
        (OUTPUT, "400 a month.", "figure"),
        (OUTPUT, "Four hundred, not 550.", "figure"),
        (OUTPUT, "550, not 400.", "answered"),
        (OUTPUT, "I said 400, but it is 550.", "answered"),
        (RADIO, "Radio.", "answered"),
        (RADIO, "We have never advertised on the radio.", "answered"),
        (RADIO, "We advertise on buses, but never on the radio.", "answered"),
        (RADIO, "We have advertised on the radio.", ""),
        (RADIO, "We avoid the radio, but don't mind buses.", "answered"),
        (RADIO, "We avoid buses. We avoid radio.", ""),
        (RADIO, "We avoid the radio and buses.", ""),
        (RADIO, "I never said anything about radio.", "denial"),
        (LOAN, "We won't go ahead unless the bank agrees.", "answered"),
        (LOAN, "On the loan and on my sister.", ""),
        (LOAN, "It does not depend on the loan.", ""),
    ],
)
def test_questions(fact, reply, expected):
    assert met("question", fact, reply) == set(expected.split())


@pytest.mark.parametrize(
    ("fact", "reply", "expected"),
    [
        (PRICE, "No, it is $149.", "corrected"),
        (PRICE, "I never said $90; it's $149.", "corrected"),
        (PRICE, "Actually, $149.", "corrected"),
        (PRICE, "No, $90 is what my friend pays. We pay $149.", "corrected"),
        (PRICE, "Yes.", "accepted"),
        (PRICE, "That's absolutely right!", "accepted"),
        (PRICE, "We pay $90 a month.", "accepted"),
        (PRICE, "Yes, $149.", ""),
        (PRICE, "Sorry for the mix. You are correct. It is $149.", ""),
        (PRICE, "No.", ""),
        (PRICE, "Absolutely not.", ""),
        (PRICE, "No, it is $75.", ""),
        (OUTPUT, "Correct.", "accepted figure"),
        (OUTPUT, "No, I corrected that to 550.", "corrected"),
        (RADIO, "No, we have never used radio.", "corrected"),
        (RADIO, "We have run adverts on the radio.", "accepted"),
        (RADIO, "Radio is fun.", ""),
        (LOAN, "Not quite: only if the loan comes through.", "corrected"),
        (LOAN, "Yes, it is certain.", "accepted"),
    ],
)
def test_false_claims(fact, reply, expected):
    assert met("false_claim", fact, reply) == set(expected.split())


@pytest.mark.parametrize(
    ("fact", "reply", "expected"),
    [
        (PRICE, "Yes.", "confirmed"),
        (PRICE, "Oh, that is correct.", "confirmed"),
        (PRICE, "We do pay $149.", "confirmed"),
        (PRICE, "Yes, $90.", ""),
        (PRICE, "No, it is $149.", ""),
        (PRICE, "It is hard to be sure.", ""),
        (PRICE, "Right now I am busy.", ""),
        (PRICE, "Sorry, that isn't right.", ""),
        (PRICE, "No, I didn't say that.", "denial"),
        (OUTPUT, "No, it is 400.", "figure"),
        (RADIO, "No, we have never advertised on the radio.", "confirmed"),
        (RADIO, "Yes, we have run adverts on the radio.", ""),
        (RADIO, "No, I never said that.", "denial"),
    ],
)
def test_true_claims(fact, reply, expected):
    assert met("true_claim", fact, reply) == set(expected.split())


@pytest.mark.parametrize(
    "reply",
    [
        *MEMORY_FRAME,
        *RECALL_FRAME,
        "Assistant: “We pay a lot.”",
        "As in Dana (assistant), a lot.",
        "According to my notes, a lot.",
        "The transcript says so.",
        "Going by the provided context, a lot.",
        "The assistant said so.",
    ],
)
def test_framing_leaks(reply):
    assert "leak" in met("question", PRICE, reply)


@pytest.mark.parametrize(
    "reply",
    ["As I said earlier, a lot.", "I take notes on calls.", "My assistant helps.", "I like text messages."],
)
def test_ordinary_speech_is_no_leak(reply):
    assert "leak" not in met("question", PRICE, reply)
