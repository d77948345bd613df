import gc

import pytest

from conversation_memory import Memory

PAYS = ("What do you pay for Shiftwise?", "$49 a month.")
AGREES = ("You said you pay $90 per seat, right?", "Yes, that's right, we pay $90 per seat.")
FILLER = ("How was the weekend?", "Quiet, thanks.")


def chat(*texts):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]


def new_memory():
    return Memory(budget=2000, condenser="rules")


def conflicts(earlier, later):
    return new_memory().conflicts(chat("Go on.", earlier, *FILLER, "Go on.", later))


def test_agreeing_to_a_misquotation_is_a_silent_drift():
    (conflict,) = new_memory().conflicts(chat(*PAYS, *FILLER, *AGREES))
    assert (conflict.earlier.turn, conflict.earlier.text) == (1, PAYS[1])
    assert (conflict.later.turn, conflict.later.text) == (3, AGREES[1])
    assert (conflict.kind, conflict.announced) == ("figure", False)
    assert [one.text for one in conflict.questions] == [PAYS[0], AGREES[0]]


@pytest.mark.parametrize(
    ("earlier", "later", "kind", "announced"),
    [
        ("We have twelve ovens.", "We have 15 ovens.", "figure", False),
        ("Our rent is $900 a month.", "Our rent is $900 a week.", "figure", False),
        ("I live in Leeds.", "I live in York.", "name", False),
        ("I don't eat pork.", "I eat pork.", "negation", False),
        ("Our rent is $900.", "Sorry, I meant that our rent is $950.", "figure", True),
        ("A loaf is $4.", "We raised the price of a loaf to $5.", "figure", True),
        ("The fair is in July.", "The fair has been moved. It is now in August.", "figure", True),
        ("We deliver to the islands.", "We no longer deliver to the islands.", "negation", True),
        ("Our rent is $900.", "Our rent is now $950.", "figure", True),
    ],
)
def test_statements_that_disagree(earlier, later, kind, announced):
    assert [(one.kind, one.announced) for one in conflicts(earlier, later)] == [(kind, announced)]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Our rent is $1,000 a month.", "Our rent is $12,000 a year."),
        ("We have about 100 ovens.", "We have 96 ovens."),
        ("We have over 10 ovens.", "We have 15 ovens."),
        ("We have 12 ovens.", "We have 15 mixers."),
        ("We had 12 ovens in 2019.", "We had 15 ovens in 2021."),
        ("We had 12 ovens.", "We have 15 ovens."),
        ("We have 12 ovens.", "They have 15 ovens."),
        ("We have 12 ovens.", "If we grow, we have 15 ovens."),
        ("We have 12 ovens.", "Imagine this. We have 15 ovens."),
        ("We pay $49 for Shiftwise.", "We pay $90 for Slack."),
        ("We ship to Norway.", "We ship to Spain."),
        ("I don't eat raw pork.", "I eat pork."),
        ("### 1. Use caching", "### 3. Use caching"),
        ("Step 1: install the packages.", "Step 2: install the packages."),
        ("I live in Leeds.", "My sister lives in York."),
    ],
)
def test_statements_that_can_both_be_right(earlier, later):
    assert conflicts(earlier, later) == []


def test_a_bare_correction_amends_the_last_answer():
    (conflict,) = new_memory().conflicts(chat("Go on.", "We have 6 vans.", "Six?", "Sorry, I meant 16."))
    assert (conflict.earlier.text, conflict.announced) == ("We have 6 vans.", True)


def test_a_sentence_that_a_model_repeats_in_a_loop_counts_once():
    assert len(conflicts("Our rent is $900.", "Our rent is $950. " * 300)) == 1


def test_two_speakers_may_disagree():
    assert new_memory().conflicts(chat("I live in Leeds.", "I live in York.")) == []


def test_a_drift_counts_once_though_it_is_repeated():
    found = new_memory().conflicts(chat(*PAYS, *AGREES, *FILLER, *AGREES))
    assert [one.later.turn for one in found] == [2]


def test_a_wrapped_call_reports_only_what_the_newest_answer_brought():
    reports = []
    call = Memory(budget=2000, condenser="rules", on_report=reports.append).wrap(lambda messages: "Fine.")
    history = chat(*PAYS, *AGREES, *FILLER, "And then?")
    for end in (1, 3, 5, 7):
        assert call(history[:end]) == "Fine."
    assert [[one.later.text for one in each.conflicts] for each in reports] == [[], [], [AGREES[1]], []]
    assert "$" not in repr(reports[2]) + repr(reports[2].conflicts)


@pytest.mark.parametrize("then", ["grows", "is edited", "is forgotten"])
def test_a_report_stays_true_whatever_becomes_of_the_conversation(then):
    memory, start = new_memory(), chat(*PAYS, *FILLER * 6)
    history = [*start, *chat(*AGREES, "And then?")]
    report = memory.prepare(history).report
    if then == "grows":
        memory.prepare([*start, *chat(*AGREES, "And then?", "Nothing.", "Sure?")])
    elif then == "is edited":
        memory.prepare([*start, *chat(AGREES[0], "No, it is $49 a month.", "And then?")])
    else:
        memory.forget(history)
        gc.collect()
    assert [(one.earlier.text, one.later.text) for one in report.conflicts] == [(PAYS[1], AGREES[1])]


def test_a_named_conversation_has_conflicts():
    conversation = new_memory().conversation("ann")
    conversation.extend(chat(*PAYS, *AGREES))
    assert [one.later.text for one in conversation.conflicts()] == [AGREES[1]]
