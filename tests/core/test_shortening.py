import pytest

from conversation_memory import Memory, verify
from tests.support.conversations import assistant, pointing, text_of, user, wordy_interview

STUMBLING = "Um, we, we pay, uh, $49 a month for the help desk."
TIDY = "we pay $49 a month for the help desk."


def prepare(opening, condenser):
    history = [*opening, *[user("Go on."), assistant("We paid $5.")] * 150, user("Anything to add?")]
    return Memory(budget=1000, condenser=condenser, background=False, recall=False).prepare(history)


@pytest.mark.parametrize("condenser", ["rules", "auto", lambda _: ""])
def test_the_record_loses_its_stumbles_with_or_without_a_model(condenser):
    quote = prepare([user("Go on."), assistant(STUMBLING)], condenser).report.record[1]
    assert (quote.text, quote.shortened) == (TIDY, True) and verify(quote.text, STUMBLING)


def test_notes_and_recall_keep_them():
    history = [{**said, "content": said["content"].replace("frankly", "uh")} for said in wordy_interview(80)]
    history[-1] = user("Who was the supplier in Townk?")
    report = Memory(budget=2000, condenser="rules", recall=200).prepare(history).report
    stumbles = [any(", uh," in quote.text for quote in part) for part in (report.notes, report.recall)]
    assert stumbles == [True, True] and not any(quote.shortened for quote in (*report.notes, *report.recall))
    assert report.record and not any(", uh," in quote.text for quote in report.record)


def test_a_lasting_instruction_keeps_them():
    said = "From now on, um, always answer in French."
    assert said in text_of(prepare([user(said), assistant("Fine.")], "rules").messages)


def test_a_verified_wording_is_quoted_in_the_originals_own_characters():
    said = "Honestly, we pay Ines, frankly, $49 a month."
    condenser = pointing(essential=[said], shorter={said: "WE PAY INES $49 a month"})
    report = prepare([user("Go on."), assistant(said)], condenser).report
    [quote] = [quote for quote in report.record if quote.original == said]
    assert quote.shortened and "we pay Ines" in quote.text and "frankly" not in quote.text
