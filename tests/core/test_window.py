import copy
import random

import pytest
from openai.types.chat import ChatCompletionMessage

from conversation_memory import BudgetError, InputError, Memory
from conversation_memory.core.rendering import MEMORY_FRAME, RECALL_FRAME
from conversation_memory.core.window import Turn
from tests.support.conversations import (
    assistant,
    filler,
    planted_interview,
    system,
    text_of,
    tool_round,
    user,
)
from tests.support.promises import block, check_promises, check_tool_pairs, request_tokens, without_memory


def checked(history, budget, memory=None):
    prepared = (memory or Memory(budget=budget)).prepare(history, budget=budget)
    check_promises(history, prepared.messages, prepared.report, budget)
    assert prepared.report.total_tokens == request_tokens(prepared.messages)
    return prepared


def random_appends_and_budgets(seed):
    rng, memory, history, budget = random.Random(seed), Memory(budget=900), [system("Be brief.")], 900
    for step in range(60):
        history.append(user(f"Question {step}? " + "Please go on. " * rng.randrange(10)))
        for _ in range(rng.choice([0, 0, 0, 2])):
            history += tool_round(len(history), "row " * rng.randrange(90), "ok")
        if rng.random() < 0.2:
            budget = rng.randrange(300, 2500)
        checked(history, budget, memory)
        history.append(filler(1, seed=step)[1])


@pytest.mark.parametrize("seed", range(4))
def test_the_window_matches_a_reference_that_keeps_everything(seed):
    random_appends_and_budgets(seed)


@pytest.mark.parametrize("shift", [-1, 1])
def test_a_window_that_is_off_by_one_fails_that_test(monkeypatch, shift):
    correct = Turn.kept
    monkeypatch.setattr(Turn, "kept", lambda self, start: correct(self, start + shift))
    with pytest.raises((AssertionError, KeyError)):
        random_appends_and_budgets(0)


def test_a_request_of_exactly_the_budget_goes_out_as_it_came():
    history = [system("Hi."), *filler(20), user("And?")]
    size = request_tokens(history)
    assert checked(history, size).messages == history
    assert checked(history, size - 1).messages != history


def test_turns_leave_in_batches_and_a_jittering_system_prompt_does_not_move_the_cut():
    rng, memory, turns, cuts = random.Random(0), Memory(budget=4000, recall=False), filler(200), []
    for end in range(1, 400, 2):
        report = memory.prepare([system("Today " + "word " * rng.randrange(20)), *turns[:end]]).report
        cuts.append(report.seen - report.in_window)
    assert cuts == sorted(cuts)
    assert 5 < len(set(cuts)) < 30


def test_one_request_followed_by_hundreds_of_tool_rounds():
    memory, history, recalled = (
        Memory(budget=2000),
        [*planted_interview(60), user("Audit the testing checklist.")],
        set(),
    )
    del history[-2]
    for n in range(300):
        history += tool_round(n, f"result {n} " * 10, "done")
        prepared = memory.prepare(history, tools=[{"type": "function", "function": {"name": "look"}}])
        recalled.add(block(prepared.messages, RECALL_FRAME))
        assert prepared.messages[-3:] == history[-3:]
    checked(history, 2000, memory)
    assert prepared.report.rounds_dropped > 250
    assert prepared.report.probe("$49") == "record"
    assert len(recalled) == 1
    assert recalled != {""}


def test_oversized_parallel_results_are_cut_with_a_marker_and_small_ones_are_not():
    results = ["START " + "data " * 9000 + "END", "tiny", "more " * 9000]
    prepared = checked([*planted_interview(60), *tool_round(0, *results)], 2000)
    first, small, last = (message["content"] for message in prepared.messages[-3:])
    assert first.startswith("START") and first.endswith("END")
    assert "characters cut]" in first and "characters cut]" in last
    assert (small, prepared.report.results_cut) == ("tiny", 2)
    assert prepared.report.probe("$49") == "record"


def test_a_result_that_fits_alone_is_not_cut_to_make_room_for_memory():
    history = [*planted_interview(60), *tool_round(0, "data " * 1850)]
    assert checked(history, 2000).messages[-1] == history[-1]


@pytest.mark.parametrize("role", [user, assistant])
def test_an_old_message_larger_than_the_budget_leaves_a_note(role):
    long = "The weather was mild. " * 1500 + "We pay $49 per seat."
    assert checked([user("Go on."), role(long), user("Thanks.")], 1000).report.probe("$49")


def test_a_history_that_ends_in_an_oversized_reply_still_fits():
    prepared = checked([*filler(5), user("Write it all."), assistant("word " * 5000)], 1000)
    assert prepared.report.rounds_dropped == 1


def test_a_minimum_that_cannot_fit_gives_the_numbers():
    minimum = [system("Rules. " * 50), user("word " * 600)]
    with pytest.raises(BudgetError, match="500") as raised:
        Memory(budget=500).prepare([minimum[0], *filler(9), minimum[1]])
    assert (raised.value.needed, raised.value.budget) == (request_tokens(minimum), 500)
    assert checked([minimum[0], *filler(9), minimum[1]], raised.value.needed).messages == minimum


def test_mixed_message_shapes():
    image = {
        "type": "image_url",
        "image_url": {"url": "data:image/png;base64," + "A" * 400_000, "detail": "low"},
    }
    history = [
        {"role": "developer", "content": "Be kind."},
        assistant("Welcome! What do you pay?"),
        user("We pay $49 per seat.", name="Ada"),
        user([{"type": "text", "text": "We have 37 employees."}], name="Ada"),
        assistant(None, refusal="I cannot help with that."),
        system("The user has left the shop."),
        *filler(60),
        user([{"type": "text", "text": "What is this?"}, image]),
    ]
    prepared = Memory(budget=2000).prepare(history)
    assert prepared.messages[:2] == [history[0], history[5]]
    assert without_memory(prepared.messages[-1]) == history[-1]
    assert (prepared.report.probe("$49"), prepared.report.probe("37 employees")) == ("record", "record")
    assert "Ada" in block(prepared.messages, MEMORY_FRAME)


def test_hundreds_of_messages_running_from_one_speaker():
    checked([user(f"Thought number {n} about the garden.") for n in range(400)], 600)
    checked([user("Go."), *(assistant(f"Part {n} of the story.") for n in range(400))], 600)


def test_sdk_objects_are_read_and_an_edit_to_one_is_noticed():
    memory, history = Memory(budget=1500), planted_interview(60)
    history[2] = ChatCompletionMessage(**history[2])
    history[-2] = ChatCompletionMessage(**history[-2])
    prepared = memory.prepare(history)
    assert all(type(message) is dict for message in prepared.messages)
    assert prepared.report.probe("$49")
    history[2].content = "We pay $55 per seat."
    report = memory.prepare(history).report
    assert (report.probe("$49"), report.probe("$55")) == (None, "record")


def test_changing_what_was_prepared_changes_neither_the_caller_nor_the_next_request():
    memory, history = Memory(budget=1500), [*filler(60), user([{"type": "text", "text": "And?"}])]
    before, first = copy.deepcopy(history), memory.prepare(history).messages
    expected = copy.deepcopy(first)
    first[-1]["content"][-1]["text"] = first[-2]["content"] = "changed"
    assert history == before
    assert memory.prepare(history).messages == expected


def test_a_pinned_message_stays_whole_and_in_order_with_its_turn():
    history = planted_interview(100)
    prepared = Memory(budget=1500).prepare(history, pin=[2, 0, -1])
    assert prepared.messages[:3] == history[:3]
    assert prepared.report.turns[0].fate == prepared.report.probe("$49") == "window"
    assert text_of(prepared.messages).count("$49") == 1
    assert request_tokens(prepared.messages) <= 1500


def test_a_pin_brings_its_tool_round_but_not_an_oversized_answer():
    history = [
        user("Look."),
        *tool_round(0, "KEY=7", "x"),
        assistant("word " * 3000),
        *filler(30),
        user("And?"),
    ]
    sent = Memory(budget=1000).prepare(history, pin=[2]).messages
    assert sent[:4] == history[:4]
    check_tool_pairs(sent)
    with pytest.raises(BudgetError):
        Memory(budget=1000).prepare(history, pin=[4])


@pytest.mark.parametrize("pin", [[99], ["1"], 1, [True]])
def test_bad_pins(pin):
    with pytest.raises(InputError, match="pin"):
        Memory(budget=99).prepare([user("a"), assistant("b"), user("c")], pin=pin)


@pytest.mark.parametrize("repeats", [1, 100, 170])
def test_context_is_counted_and_sent_but_never_remembered(repeats):
    memory, history = Memory(budget=1500), planted_interview(60)
    prepared = memory.prepare(history, context="The brochure says $777. " * repeats)
    assert prepared.report.probe("$777") == "context"
    assert prepared.messages[-1]["content"].endswith(history[-1]["content"])
    assert request_tokens(prepared.messages) <= 1500
    assert (
        memory.prepare([*history, *filler(40), user("What does the brochure say?")]).report.probe("$777")
        is None
    )


def test_tools_and_the_output_schema_are_counted():
    tools = [{"type": "function", "function": {"name": "look", "description": "Finds a thing. " * 150}}]
    prepared = Memory(budget=1500).prepare(planted_interview(60), tools, response_format={"a": "b " * 200})
    assert request_tokens(prepared.messages, tools) <= 1500 - 200
    assert prepared.report.probe("finds a thing") == "tools"


def test_probe_matches_whole_figures_only():
    report = (
        Memory(budget=500).prepare([system("Be  brief."), user("It is $490, or $49.50, or 1,200.")]).report
    )
    assert [report.probe(phrase) for phrase in ("$49", "200", "$490", "be brief")] == [
        None,
        None,
        "window",
        "system",
    ]


@pytest.mark.parametrize("count", [len, lambda text: len(text) // 4, lambda text: len(text.split())])
def test_the_budget_holds_in_the_callers_own_tokens(count):
    memory, history = Memory(budget=900, counter=count), planted_interview(100)
    for end in range(2, len(history), 14):
        prepared = memory.prepare(history[:end])
        check_promises(history[:end], prepared.messages, prepared.report, 900, count)
