import re
import threading

import pytest

from conversation_memory import Memory
from conversation_memory.runtime import condenser
from tests.support.conversations import (
    PLANTED,
    dropping_fillers,
    filler,
    planted_interview,
    text_of,
    user,
    wait_for_condenser,
    wordy_interview,
)
from tests.support.quoting import dialogue, remembered

HISTORY = wordy_interview(60)


def prepare(model, history=HISTORY):
    return Memory(budget=1000, recall=False, condenser=model, background=False).prepare(history)


def test_there_is_no_record_until_the_notes_outgrow_their_share():
    history = [*filler(2), *dialogue("Go on.", "And so on. " * 300), user("Anything to add?")]
    report = Memory(budget=1000, recall=False).prepare(history).report
    assert report.notes and not report.record
    assert prepare("rules").report.record


def test_the_model_condenses_only_the_oldest():
    seen = []
    report = prepare(
        lambda messages: seen.append(messages[-1]["content"]) or dropping_fillers(messages)
    ).report
    assert any(quote.shortened for quote in report.record)
    assert not any(quote.shortened for quote in report.notes)
    # The price in an answer is 99 more than its turn.
    assert (
        max(int(price) for text in seen for price in re.findall(r"\$(\d+)", text)) - 99 < report.notes[0].turn
    )


def test_condensing_runs_in_the_background_and_a_slow_model_leaves_the_verbatim_sentences():
    release = threading.Event()

    def slow(messages):
        release.wait(60)
        return dropping_fillers(messages)

    memory = Memory(budget=1000, recall=False, condenser=slow)
    try:
        assert memory.prepare(HISTORY).messages == prepare("rules").messages
    finally:
        release.set()
    wait_for_condenser(memory)
    assert any(quote.shortened for quote in memory.prepare(wordy_interview(70)).report.record)


def test_calls_are_bounded_for_10000_turns_seen_for_the_first_time():
    calls = []
    prepare(lambda messages: calls.append(1) or dropping_fillers(messages), wordy_interview(10_000))
    assert 0 < len(calls) <= condenser.CALLS_PER_EVICTION


@pytest.mark.parametrize(
    ("said", "line"),
    [
        ("Honestly, we paid the printer, frankly, $300 for the spring order.", "we paid the printer $9,999."),
        (
            "Honestly, we paid Marguerite, frankly, $300 for the spring order.",
            "we paid Tomasz $300 for the spring order.",
        ),
        (
            "Honestly, we never paid the printer, frankly, $300 for the order.",
            "we paid the printer $300 for the order.",
        ),
        ("Honestly, we will pay the printer $300 if the order is on time.", "we will pay the printer $300."),
    ],
)
def test_a_line_that_changes_a_figure_name_negation_or_condition_is_thrown_out(said, line):
    history = [*dialogue("Go on.", said), *dialogue("Go on.", "We paid $5.") * 150, user("Anything to add?")]
    report = prepare(lambda _: line, history).report
    assert (line, said) in [(rejected.line, rejected.original) for rejected in report.rejected]
    assert report.probe(said) == "record"


def failing(messages):
    raise ConnectionError


@pytest.mark.parametrize("model", [failing, lambda _: "", lambda messages: dropping_fillers(messages)[:40]])
def test_a_failed_empty_or_cut_off_reply_leaves_the_verbatim_sentences(model):
    assert prepare(model).messages == prepare("rules").messages


def test_a_full_record_drops_its_least_informative_lines_and_not_its_oldest():
    report = Memory(budget=1000, recall=False).prepare(planted_interview(200)).report
    assert report.dropped > 150
    assert [report.probe(phrase) for *_, phrase in PLANTED] == ["record"] * 3


def test_one_price_survives_among_many_dates():
    dates = [
        m for n in range(80) for m in dialogue("Go on.", f"Depot{chr(97 + n % 26)} opened in {1930 + n}.")
    ]
    assert remembered([*dialogue("Go on.", "We pay $49 a seat."), *dates]).report.probe("$49") == "record"


@pytest.mark.parametrize("budget", range(300, 900, 100))
def test_a_correction_never_drops_before_what_it_corrects(budget):
    history = [
        *dialogue("Go on.", "The warehouse rent is $900 a month."),
        *filler(10),
        *dialogue("Go on.", "I got the warehouse rent wrong. The right figure is $1,200."),
        *filler(20, 1),
        user("What is the warehouse rent?"),
    ]
    for recall in (True, False):
        sent = text_of(Memory(budget=budget, recall=recall).prepare(history).messages)
        assert "$1,200" in sent or "$900" not in sent
        assert budget < 800 or "$1,200" in sent
