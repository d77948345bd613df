"""The promises, on every adapter. The server refuses what a provider would, so no refusal is an assertion."""

import json

import pytest

from conversation_memory import BudgetError, InputError, Memory
from conversation_memory.core.rendering import MEMORY_FRAME, RECALL_FRAME
from tests.adapters.framework_routes import FRAMEWORKS
from tests.adapters.routes import SDKS, SYSTEM
from tests.support.conversations import (
    assistant,
    dropping_fillers,
    filler,
    planted_interview,
    text_of,
    user,
    wordy_interview,
)
from tests.support.provider_rules import conversation_of, strings_in, text_in
from tests.support.strict_server import Say

ROUTES = SDKS + FRAMEWORKS
BUDGET = 1500
HISTORY = planted_interview(30)[1:-1]

every_mode = pytest.mark.parametrize(
    ("kind", "mode"),
    [pytest.param(kind, mode, id=f"{kind.__name__}-{mode}") for kind in ROUTES for mode in kind.modes],
)
every_route = pytest.mark.parametrize(
    ("kind", "mode"), [pytest.param(kind, kind.modes[0], id=kind.__name__) for kind in ROUTES]
)


@pytest.fixture
def reports():
    return []


@pytest.fixture
def start(kind, mode, strict, reports):
    routes = []

    def start(history=HISTORY, *, remembers=True, **options):
        options = {"budget": BUDGET, "condenser": "rules", "on_report": reports.append, **options}
        routes.append(kind(strict, mode, Memory(**options) if remembers else None, history))
        return routes[-1]

    yield start
    for route in reversed(routes):
        route.close()


def assert_clean(route):
    transcript = route.transcript()
    assert "$49" in transcript or "$100" in transcript
    assert not any(mark in transcript for mark in (MEMORY_FRAME[0], RECALL_FRAME[0], "characters cut"))


@every_mode
def test_a_long_conversation_keeps_its_facts_and_a_clean_transcript(start, strict):
    strict.window, strict.thinks = BUDGET, True
    route = start()
    strict.script = [Say(tool="look"), "It was $49."]
    assert route.ask("What did you say about the help desk?") == "It was $49."
    assert route.ask("Anything to add?") == "Noted."
    assert len(strict.requests) == 3
    for body in strict.requests:
        # Recall may repeat its best passages beside the question.
        stable, _, recalled = text_in(body).partition(RECALL_FRAME[0])
        assert stable.count("$49 per seat") == 1 >= recalled.count("$49 per seat")
        assert [text for text in strings_in(body) if SYSTEM in text] == [SYSTEM]
    assert "Found it." in text_in(strict.requests[1])
    assert_clean(route)
    assert not strict.refusals


@every_route
def test_an_evicted_tool_result_comes_back_under_the_tools_name(start, strict):
    route = start(HISTORY[:2])
    route.tool_result, strict.script = "The grinder's order number is ZX-4471.", [Say(tool="look")]
    route.ask("Look up my grinder.")
    strict.script = [text_of(filler(6, seed)) for seed in range(5)]
    for _ in range(5):
        route.ask("Go on.")
    route.ask("What was the grinder's order number?")
    [line] = [line for line in text_in(strict.requests[-1]).splitlines() if "ZX-4471" in line]
    assert line.startswith("Tool look(")
    assert not strict.refusals


@every_route
def test_a_pinned_message_whose_answer_is_gone_joins_the_next(start, strict):
    history = [user("My code is ZX-41."), assistant("Well. " * 2000), *HISTORY]
    start(history).ask("Anything to add?", pin=[0])
    sent = [message for message in conversation_of(strict.requests[0]) if message["role"] != "system"]
    assert [message["role"] for message in sent[:2]] == ["user", "assistant"]
    assert "My code is ZX-41." in text_in(sent[0])


@every_mode
def test_the_hosts_model_condenses_out_of_the_users_sight(start, strict, reports):
    def reply(body):
        if SYSTEM in text_in(body):
            return "Noted."
        assert not body.get("tools")
        return dropping_fillers([{"content": strings_in(conversation_of(body))[-1]}])

    strict.reply = reply
    route = start(wordy_interview(60)[:-1], condenser="auto", background=False)
    assert route.ask("Anything to add?") == "Noted."
    shortened = [quote.text for quote in reports[0].record if quote.shortened]
    assert shortened
    assert reports[0].condenser.calls == len(strict.requests) - 1
    assert shortened[0] in text_in(strict.requests[-1])
    assert shortened[0] not in route.transcript()
    assert_clean(route)
    assert not strict.refusals


@every_mode
def test_a_smaller_window_is_found_by_resending_and_remembered(start, strict):
    strict.window = 1400
    route = start(budget=5000)
    assert route.ask("Anything to add?") == "Noted."
    refused = len(strict.refusals)
    assert route.ask("Are you sure?") == "Noted."
    assert 0 < refused == len(strict.refusals) == len(strict.requests) - 2
    assert_clean(route)


@every_mode
def test_the_budget_follows_reported_usage(start, strict, reports):
    strict.ratio = 1.7
    route = start(HISTORY[:32])
    route.ask("Anything to add?")
    route.ask("Are you sure?")
    first, second = map(strict.size_of, strict.requests)
    assert second <= BUDGET < first
    assert reports[1].budget == int(BUDGET / 1.7)


@every_route
def test_a_request_that_fits_goes_out_as_it_came(start, strict):
    strict.thinks, bodies = True, []
    for remembers in (False, True):
        strict.requests.clear()  # which also restarts the numbers in its ids
        strict.script = [Say(tool="look")]
        route = start(HISTORY[:6], remembers=remembers)
        route.ask("Look it up.")
        route.ask("Thanks.")
        bodies.append([{**body, "prompt_cache_key": None} for body in strict.requests])
    assert len(bodies[0]) == 3
    assert bodies[0] == bodies[1]


@every_route
def test_turns_with_tools_and_thinking_pass_through_evictions(start, strict, reports):
    strict.window, strict.thinks = BUDGET, True
    route = start(HISTORY[:22])
    for turn, message in enumerate(filler(9, seed=1)[1::2]):
        strict.script = [Say(tool="look")] * (turn % 2) + [message["content"]]
        route.ask(f"{message['content']} And the tracker?")
    assert len({report.seen - report.in_window for report in reports}) > 2
    assert not strict.refusals
    assert_clean(route)


@every_route
def test_earlier_rounds_leave_whole_and_an_oversized_result_is_cut(start, strict, reports):
    strict.window = BUDGET
    route = start()
    route.tool_result = "A line of the log. " * 60
    strict.script = [Say(tool="look")] * 5
    route.ask("Read the logs.")
    assert reports[-1].rounds_dropped
    route.tool_result = "A line of the log. " * 600
    strict.script = [Say(tool="look")]
    assert route.ask("Read the long one.") == "Noted."
    assert "characters cut]" in text_in(strict.requests[-1])
    assert route.tool_result in route.transcript()
    assert not strict.refusals
    assert_clean(route)


@every_route
def test_a_finished_call_with_a_huge_argument_stays_valid_beside_thinking(start, strict):
    strict.thinks = True
    test_a_finished_call_with_a_huge_argument_goes_out_as_a_valid_call(start, strict)


@every_route
def test_a_finished_call_with_a_huge_argument_goes_out_as_a_valid_call(start, strict):
    strict.window = BUDGET
    route, notes = start(), "".join(f'Line {n} of the "notes".\n' for n in range(900))
    strict.script = [Say(tool="look", arguments=json.dumps({"notes": notes, "path": "docs/kept.md"}))]
    assert route.ask("Save the notes.") == "Noted."
    sent = json.dumps(strict.requests[-1])
    assert "[Cleared after the call ran" in sent and "docs/kept.md" in sent and "Line 450 " not in sent
    assert "Line 450 " in route.transcript()
    assert not strict.refusals
    assert_clean(route)


@every_route
def test_thinking_that_an_eviction_in_mid_turn_invalidates_costs_only_resends(start, strict):
    strict.window, strict.thinks = BUDGET, True
    route = start()
    route.tool_result = "A line of the log. " * 60
    strict.script = [Say(tool="look")] * 4
    assert route.ask("Read the logs.") == "Noted."
    assert all("bound to a different conversation" in refusal for refusal in strict.refusals)
    strict.refusals.clear()
    assert route.ask("Thanks.") == "Noted."
    assert not strict.refusals


@every_route
def test_per_call_options_are_for_that_call_alone(start, strict):
    route = start()
    route.ask("Anything to add?", context="A retrieved page.", pin=[9], budget=1200)
    route.ask("Are you sure?")
    first, second = strict.requests
    assert strict.size_of(first) <= 1200
    assert "conversation_memory" not in first
    assert HISTORY[9]["content"] in strings_in(first)
    assert HISTORY[9]["content"] not in strings_in(second)
    assert "A retrieved page." in "".join(strings_in(conversation_of(first)[-1]))
    assert "A retrieved page." not in text_in(second) + route.transcript()


@every_route
def test_our_errors_reach_the_caller_before_anything_is_sent(start, strict):
    with pytest.raises(BudgetError):
        start().ask("word " * 3000)
    with pytest.raises(InputError, match="budget"):
        start().ask("Anything to add?", budget=0)
    assert not strict.requests


@every_route
def test_the_providers_other_errors_are_not_resent(start, strict):
    strict.script = [
        (400, {}, {"type": "error", "error": {"type": "invalid_request_error", "message": "No such model."}})
    ]
    with pytest.raises(Exception, match="No such model"):
        start().ask("Anything to add?")
    assert len(strict.requests) == 1


@every_route
def test_one_track_follows_a_conversation_until_it_is_forgotten(start, strict):
    strict.thinks, strict.script = True, [Say(tool="look")]
    route = start()
    route.ask("Look it up.")
    route.ask("Thanks.")
    assert len(route.memory._engine.tracks) == 1
    route.forget()
    assert len(route.memory._engine.tracks) == 0
