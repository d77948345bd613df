import json

import pytest

from conversation_memory import Memory
from conversation_memory.core.excerpt import Excerpt
from conversation_memory.core.highlights import highlights_of
from conversation_memory.core.record import _note
from tests.support.conversations import CHATTER, assistant, filler, text_of, tool_round, user
from tests.support.promises import check_promises, tokens
from tests.support.quoting import dialogue, log_of, needed_by, remembered

PLAIN = [sentence.format(subject="planning") for sentence in CHATTER]


def note(messages, turn=0, size=34):
    log = log_of(messages)
    excerpt = Excerpt(log, tokens, ("", ""), 1000)
    found = [one for entry in log.turn(turn) for one in highlights_of(log, entry)]
    return " ".join(log.sentence(ref).text for ref in sorted(_note(excerpt, found, len(messages), size)))


def test_no_model_writes_notes():
    calls = []
    history = [*filler(12), user("Anything to add?")]
    report = (
        Memory(budget=800, recall=False, condenser=calls.append, background=False).prepare(history).report
    )
    assert report.notes
    assert not any(quote.shortened for quote in report.notes)
    noted = {quote.text for quote in report.notes} - {quote.text for quote in report.record}
    assert not any(call[-1]["content"] in noted for call in calls)


def test_each_evicted_answer_leaves_what_was_asked_and_answered_in_whole_sentences():
    history = [*filler(3), *dialogue("And the rest?", " ".join(PLAIN * 14)), user("Anything to add?")]
    prepared = Memory(budget=1200, recall=False).prepare(history)
    check_promises(history, prepared.messages, prepared.report, 1200)
    for turn in range(3):
        question, answer = (quote for quote in prepared.report.notes if quote.turn == turn + 1)
        assert (question.speaker, question.text) == ("User", history[2 * turn]["content"])
        assert answer.speaker == "Assistant"
        assert all(
            part in answer.original and part[0].isupper() and part[-1] == "."
            for part in answer.text.split(" … ")
        )


@pytest.mark.parametrize(
    "sentence",
    [
        "The warehouse holds 340 pallets.",
        "The lease went to Marguerite Okafor.",
        "The lease runs out in October.",
        "We decided to close the shop.",
        "I distrust open offices because noise ruins my focus.",
    ],
)
@pytest.mark.parametrize("side", [user, assistant])
def test_figures_names_dates_decisions_and_stances_come_first_whoever_said_them(sentence, side):
    other = assistant if side is user else user
    messages = [other("What else?"), side(" ".join([*PLAIN[:3], sentence, *PLAIN[3:]]))]
    assert sentence in note(messages, turn=int(side is user), size=22)


def test_a_persona_keeps_its_opinions_as_well_as_its_prices():
    opinion, price = "I hate surveys, because nobody answers them honestly.", "We pay $49 a seat."
    report = remembered(dialogue("Go on.", f"{PLAIN[0]} {opinion} {PLAIN[1]} {price}"), turns=60).report
    assert report.probe(opinion) == report.probe(price) == "record"


def test_a_json_answer_keeps_values_with_their_keys():
    answer = json.dumps({"mood": " ".join(PLAIN), "plan": {"tool": "Linear", "price_usd": 49}}).replace(
        "49", "49.90"
    )
    assert '{"tool": "Linear", "price_usd": 49.90}' in text_of(
        remembered(dialogue("Your plan?", answer)).messages
    )


def test_the_caller_can_say_which_field_is_the_speech():
    answer = json.dumps({"thinking": "Say $90, a lie.", "reply": {"text": "We pay $49 a seat."}})
    sent = text_of(remembered(dialogue("The price?", answer), speech_field="reply.text").messages)
    assert "Assistant: “We pay $49 a seat.”" in sent
    assert "$90" not in sent


@pytest.mark.parametrize(
    "lines",
    [
        ["How many are you?", "We are 50 people. Sorry, no, 15."],
        ["How many are you?", "We are 50 people.", "Okay.", "Sorry, no, 15."],
    ],
)
def test_a_sentence_keeps_the_correction_after_it(lines):
    assert "Sorry, no, 15." in needed_by("50 people", dialogue(*lines))
    assert remembered(dialogue(*lines)).report.probe("Sorry, no, 15.")


def test_a_bare_yes_keeps_its_real_question():
    messages = dialogue("Did you sign the lease?", "Let me think.", "Okay.", "Yes.")
    assert needed_by("Yes.", messages) == "Did you sign the lease? Yes."
    assert note(messages, turn=1) == "Did you sign the lease? Yes."


def test_a_yes_keeps_its_question_across_a_tool_round():
    opening = [user("Is the Leeds depot open?"), *tool_round("a", "status: 7731"), assistant("Yes.")]
    sent = text_of(remembered(opening, turns=8, budget=550, tool_results=False).messages)
    assert "User: “Is the Leeds depot open?”\nAssistant: “Yes.”" in sent
    assert "7731" not in sent


def test_a_sentence_keeps_the_one_that_its_it_points_to():
    messages = dialogue("Go on.", f"{PLAIN[0]} The old scanner broke. It cost $300.")
    assert needed_by("$300", messages) == "The old scanner broke. It cost $300."


def test_a_sentence_keeps_the_clause_that_introduces_its_quotation():
    messages = dialogue(
        "Go on.", 'Our rival boasted, "Business is good. We have 900 clients. Nobody comes close."'
    )
    assert needed_by("900", messages).startswith("Our rival boasted")


@pytest.mark.parametrize("answer", ["No.", "No, never.", "I would rather not say."])
def test_no_question_stays_without_its_answer(answer):
    messages = dialogue("Did you pay Oracle $2 million in 2020?", answer)
    assert answer in needed_by("$2 million", messages)
    report = remembered(messages, turns=60).report
    assert not report.probe("$2 million") or report.probe(answer)


def test_when_the_model_interviews_the_question_lies_in_the_turn_before():
    messages = dialogue("Hello.", "What do you pay for hosting?", "About $70.", "Thanks.")
    assert note(messages, turn=1) == "What do you pay for hosting? About $70."
