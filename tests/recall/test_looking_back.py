"""How much recall a message gets, and the searches that a caller or a model asks for."""

import json

import pytest

from conversation_memory import InputError, Memory
from tests.support.conversations import assistant, filler, user, wordy_interview
from tests.support.quoting import dialogue

HISTORY = wordy_interview(600)[:-1]
PRICE = dialogue("What do you pay for Shiftwise?", "$49 a month.")


def recall_for(message, budget=8000, **options):
    return Memory(budget=budget, **options).prepare([*HISTORY, user(message)]).report.tokens["recall"]


@pytest.mark.parametrize(
    "message",
    [
        "Remind me, what did you pay in Townf?",
        "What were our suppliers paid in Townf and Townp?",
    ],
)
def test_a_message_that_looks_back_uses_the_free_room(message):
    assert recall_for(message) > 1500
    assert 0 < recall_for(message, recall=400) <= 400
    assert recall_for(message, recall=0) == 0


@pytest.mark.parametrize(
    "message",
    ["I am off to see a supplier about some paint now.", "That is a lot of spring orders.", "Thanks!"],
)
def test_an_ordinary_message_gets_little_or_none(message):
    assert recall_for(message) <= 300


@pytest.mark.parametrize(
    "message",
    [
        "I am filling in the tax form this afternoon. Where did we leave the spare key?",
        "My cousin runs a garage too, near the coast. Where is your spare key?",
    ],
)
def test_a_question_after_other_talk_still_finds_its_answer(message):
    history = [*dialogue("Go on.", "The spare key hangs behind the boiler."), *HISTORY, user(message)]
    assert any(
        "behind the boiler" in quote.text for quote in Memory(budget=2000).prepare(history).report.recall
    )


@pytest.mark.parametrize("newest", ["Right, I see.", "Remind me what you paid the billing suppliers."])
def test_the_last_exchange_comes_before_recall(newest):
    answer = assistant(" ".join(message["content"] for message in filler(11)[1::2]))
    prepared = Memory(budget=2000).prepare([*HISTORY, user("And then?"), answer, user(newest)])
    assert answer in prepared.messages


@pytest.mark.parametrize("recall", [-1, 1.5, "all", None])
def test_a_bad_recall_is_refused(recall):
    with pytest.raises(InputError, match="recall"):
        Memory(budget=100, recall=recall)


def test_a_long_answer_comes_back_whole_where_there_is_room():
    answer = " ".join(["The spare key hangs behind the boiler.", *(m["content"] for m in filler(3)[1::2])])
    history = [*dialogue("Go on.", answer), *HISTORY, user("Remind me, where is the spare key?")]
    assert Memory(budget=8000).prepare(history).report.probe(answer) == "recall"


def test_a_statement_that_returns_to_an_old_subject_gets_a_little():
    history = [*dialogue("Go on.", "The Zendesk contract has a penalty clause."), *HISTORY]
    report = Memory(budget=2000).prepare([*history, user("I am cancelling the Zendesk contract.")]).report
    assert any("penalty clause" in quote.text for quote in report.recall)


def test_search_finds_words_anywhere_best_first_with_what_they_need():
    history = [*PRICE, *filler(30), *dialogue("Any news?", "Sorry, Shiftwise is $59, not $49.")]
    memory = Memory(budget=500)
    found = [(quote.turn, quote.text) for quote in memory.search(history, "Shiftwise")]
    assert {(1, "$49 a month."), (32, "Sorry, Shiftwise is $59, not $49.")} <= set(found)
    assert len(memory.search(history, "planning", limit=2)) == 2
    assert memory.search(history, "zeppelin") == memory.search([], "Shiftwise") == []


def test_search_returns_nothing_for_merely_standing_near_a_match():
    history = [
        *dialogue("We keep bees.", "Good."),
        *dialogue("How was the day at the office, apart from that?", "Quiet."),
    ]
    assert [quote.text for quote in Memory(budget=500).search(history, "bees")] == ["We keep bees.", "Good."]


@pytest.mark.parametrize(("query", "limit"), [("", 5), (None, 5), ("x", 0), ("x", True)])
def test_a_bad_search_is_refused(query, limit):
    with pytest.raises(InputError):
        Memory(budget=500).search(PRICE, query, limit)


def test_a_named_conversation_can_be_searched():
    conversation = Memory(budget=500).conversation("p")
    conversation.extend([*PRICE, *filler(30)])
    assert "$49 a month." in [quote.text for quote in conversation.search("Shiftwise")]


def test_a_model_searches_its_own_past_and_the_result_is_not_remembered_again():
    memory, tool = Memory(budget=900), Memory(budget=900).search_tool()
    arguments = json.dumps({"query": "Shiftwise"})
    call = {
        "id": "s",
        "type": "function",
        "function": {"name": tool.definition["function"]["name"], "arguments": arguments},
    }
    history = [*PRICE, *filler(30), user("Look up Shiftwise."), assistant(None, tool_calls=[call])]
    result = tool(history, arguments)
    assert "$49 a month." in result and "Look up" not in result
    assert result == tool(history, {"query": "Shiftwise"})
    history += [
        {"role": "tool", "tool_call_id": "s", "content": result},
        *filler(30),
        user("Shiftwise again?"),
    ]
    assert all(quote.arguments is None for quote in memory.search(history, "Shiftwise", limit=20))
    assert "query" in tool(history, "{broken") and "No passage" in tool(history, '{"query": "zeppelin"}')


def test_the_tool_has_a_definition_in_each_format():
    memory = Memory(budget=900)
    assert memory.search_tool("anthropic").definition["input_schema"]["required"] == ["query"]
    assert memory.search_tool("responses").definition["name"] == memory.search_tool().name
    with pytest.raises(InputError, match="format"):
        memory.search_tool("gemini")


def test_a_question_may_call_the_speaker_by_a_name_that_was_never_said():
    said = dialogue("After work I mostly do pottery in the old dairy, with clay from the river.", "Nice.")
    question = user("Which hobby involving clay or pottery is dear to Ingeborg Vantongeren?")
    report = Memory(budget=2000).prepare([*said, *HISTORY[:300], question]).report
    assert any("old dairy" in quote.text for quote in report.recall)


def test_a_last_exchange_that_takes_most_of_the_budget_gives_way_to_a_look_back():
    long = [user("And then?"), assistant(" ".join(message["content"] for message in filler(22)[1::2]))]
    memory = Memory(budget=2000)
    assert long[1] in memory.prepare([*HISTORY, *long, user("Right, I see.")]).messages
    assert memory.prepare([*HISTORY, *long, user("What was paid in Townf?")]).report.tokens["recall"] > 800


@pytest.mark.parametrize("remark", ["Thank you, Ines.", "That was some scramble in Townf."])
def test_a_remark_that_echoes_the_past_does_not_cost_the_window(remark):
    history = [
        message | {"name": "Ines"} if message["role"] == "assistant" else message for message in HISTORY
    ]
    plain, echoing = (Memory(budget=8000).prepare([*history, user(said)]).report for said in ("So.", remark))
    assert echoing.in_window == plain.in_window and echoing.tokens["recall"] <= 720
