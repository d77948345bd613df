import json

import pytest

from conversation_memory import Memory
from tests.support.conversations import (
    CHATTER,
    assistant,
    dropping_fillers,
    filler,
    text_of,
    tool_round,
    user,
    wordy_interview,
)
from tests.support.promises import check_promises
from tests.support.quoting import dialogue, remembered

PLAIN = [sentence.format(subject="planning") for sentence in CHATTER]


def test_no_model_writes_notes():
    """The condenser has offered shorter wordings for turns that are still notes."""
    offered = []

    def condenser(request):
        reply = dropping_fillers(request)
        offered.extend(list(json.loads(reply)["shorter"].values())[:3])
        return reply

    memory = Memory(budget=1500, recall=False, condenser=condenser, background=False)
    report = memory.prepare(wordy_interview(40)).report
    answers = [quote for quote in report.notes if "$" in quote.text]
    assert any(line[-24:] in quote.text for line in offered for quote in answers)
    assert all(quote.text in quote.original and ", frankly," in quote.text for quote in answers)


@pytest.mark.parametrize(
    "answer",
    [
        "It was, well, I suppose we sort of...",
        "It just goes along.",
        "Das Lager ist im Winter meistens halb leer.",
        "冬天仓库一般是半空的。",
        "المخزن نصف فارغ في الشتاء",
    ],
)
def test_any_answer_leaves_a_note(answer):
    history = [*filler(20), *dialogue("And then?", answer, "Go on.", " ".join(PLAIN * 5)), user("Right.")]
    assert Memory(budget=700, recall=False).prepare([*history, assistant("Yes."), user("So.")]).report.probe(
        answer
    ) in ("notes", "record")


def test_answers_that_resemble_each_other_fill_the_room():
    sites = [dialogue("And the next site?", f"Site {n} has {20 + n * 7 % 90} desks.") for n in range(150)]
    report = Memory(budget=1500).prepare([*(m for site in sites for m in site), user("Okay.")]).report
    assert report.total_tokens > 1050 and sum("desks" in quote.text for quote in report.record) > 15


def test_plain_statements_outlast_small_talk():
    said = ["There are twenty-three of us.", "We would renew only if exports improve."]
    opening = dialogue("How many are you?", said[0], "Will you renew?", said[1])
    report = remembered(opening, turns=400, budget=1500).report
    assert [report.probe(one) for one in said] == ["record", "record"]


def test_each_evicted_answer_leaves_what_was_asked_and_answered_in_whole_sentences():
    history = [*filler(3), *dialogue("And the rest?", " ".join(PLAIN * 14)), user("Anything to add?")]
    prepared = Memory(budget=1200, recall=False).prepare(history)
    check_promises(history, prepared.messages, prepared.report, 1200)
    for turn in range(3):
        question, answer = (
            one for one in prepared.report.record + prepared.report.notes if one.turn == turn + 1
        )
        assert (question.speaker, question.text) == ("User", history[2 * turn]["content"])
        assert answer.speaker == "Assistant"
        assert all(
            part in answer.original and part[0].isupper() and part[-1] == "."
            for part in answer.text.split(" … ")
        )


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
    assert remembered(dialogue(*lines)).report.probe("Sorry, no, 15.")


def test_a_yes_keeps_its_question_across_a_tool_round():
    opening = [user("Is the Leeds depot open?"), *tool_round("a", "status: 7731"), assistant("Yes.")]
    sent = text_of(remembered(opening, turns=8, budget=550, tool_results=False).messages)
    assert "User: “Is the Leeds depot open?”\nAssistant: “Yes.”" in sent
    assert "7731" not in sent


def test_when_the_model_interviews_the_question_lies_in_the_turn_before():
    messages = dialogue("Hello.", "What do you pay for hosting?", "About $70.", "Thanks.")
    assert "“What do you pay for hosting?”\nUser: “About $70.”" in text_of(remembered(messages).messages)
