import pytest

from conversation_memory import Memory
from tests.support.conversations import (
    PLANTED,
    dropping_fillers,
    filler,
    planted_interview,
    pointing,
    shown_in,
    text_of,
    user,
    wordy_interview,
)
from tests.support.quoting import dialogue, remembered

HISTORY = wordy_interview(60)


def prepare(model, history=HISTORY):
    return Memory(budget=1000, recall=False, condenser=model, background=False).prepare(history)


def test_the_newest_evicted_turns_are_notes_and_older_ones_the_record():
    report = prepare("rules").report
    assert max(quote.turn for quote in report.record) < min(quote.turn for quote in report.notes)


def test_what_the_condenser_chooses_outlasts_what_the_rules_would():
    dull = "Some weeks are calm and some weeks are a scramble around the planning."
    history = [*HISTORY[:30], *dialogue("Go on.", dull), *HISTORY[30:]]
    assert prepare("rules", history).report.probe(dull) is None
    assert prepare(pointing(essential=[dull]), history).report.probe(dull) == "record"


def test_a_full_record_is_chosen_from_again_in_the_original_words():
    requests = []

    def condenser(request):
        requests.append(request)
        again = pointing(drop=["$100"], essential=["$"] * ("is full" not in request[-1]["content"]))
        return again(request)

    memory, history = Memory(budget=1000, condenser=condenser, background=False), wordy_interview(160)
    reports = [memory.prepare(history[:end]).report for end in range(1, len(history), 2)]
    again = next(request for request in requests if "is full" in request[-1]["content"])
    assert any("frankly, $100" in text for text in shown_in(again).values())
    assert reports[-1].probe("$100") is None and reports[-1].record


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
    report = prepare(pointing(essential=[said], shorter={said: line}), history).report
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
