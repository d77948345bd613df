import re

import pytest

from conversation_memory import Memory, verify
from tests.support.conversations import assistant, text_of, user, wordy_interview

STUMBLING = "Um, we, we pay, uh, $49 a month for the help desk."
TIDY = "we pay $49 a month for the help desk."


def prepare(
    opening,
    condenser,
):
    history = [*opening, *[user("Go on."), assistant("We paid $5.")] * 150, user("Anything to add?")]
    return Memory(budget=1000, condenser=condenser, background=False, recall=False).prepare(history)


@pytest.mark.parametrize("condenser", ["rules", "auto", lambda _: ""])
def test_the_record_loses_its_stumbles_with_or_without_a_model(condenser):
    quote = prepare([user("Go on."), assistant(STUMBLING)], condenser).report.record[0]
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


def keeping(pattern, seen):
    def condenser(messages):
        seen.append(messages[-1]["content"])
        return " ".join(re.findall(pattern, seen[-1])) or seen[-1]

    return condenser


def test_the_condenser_reads_a_whole_answer_with_its_question_and_drops_sentences():
    answer = (
        "I love talking to Ines about my team in Ghent. Some weeks are calm. We pay $49 for the help desk."
    )
    opening, seen = [user("What do you pay?"), assistant(answer)], []
    assert prepare(opening, "rules").report.probe("talking to Ines") == "record"
    prepared = prepare(opening, keeping(r"We pay \$.*", seen))
    assert f"Question: What do you pay?\nAnswer: {answer}" in seen
    assert prepared.report.probe("$49") == "record" and "talking to Ines" not in text_of(prepared.messages)


def test_a_dropped_sentence_still_comes_with_one_that_needs_it():
    answer = "We bought a delivery van from our neighbour Ines in Ghent. It cost us $9,000 in repairs."
    seen = []
    prepared = prepare([user("Go on."), assistant(answer)], keeping(r"It cost us.*", seen))
    assert any(answer in text for text in seen) and answer in text_of(prepared.messages)


def test_a_plain_fact_that_the_condenser_singles_out_gets_into_the_record():
    facts = (
        "We pay $49 a month for the help desk in our shop by the river. The boiler gets serviced overnight."
    )
    opening = [user("Go on."), assistant(f"People do love to talk. Some weeks are calm. {facts}")]
    assert prepare(opening, "rules").report.probe("boiler") != "record"
    quote = prepare(opening, keeping("We pay .*", [])).report.record[0]
    assert (quote.text, quote.shortened) == (facts, False)
