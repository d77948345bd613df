"""The planner's corners: pins, context, tool rounds and tight budgets, all at once."""

import random

import pytest

from conversation_memory import BudgetError, Memory
from tests.support.conversations import assistant, filler, system, text_of, tool_round, user
from tests.support.promises import (
    check_only_what_was_said,
    check_tool_pairs,
    request_tokens,
    turns_of,
    without_memory,
)


def random_history(rng):
    history = [system("Rules. " * rng.randrange(30))] if rng.random() < 0.7 else []
    if rng.random() < 0.3:
        history.append(assistant("Welcome! What brings you here?"))
    for turn in range(rng.choice([1, 2, 3, 12])):
        history.append(user(f"Question {turn} on testing? " + "More. " * rng.choice([0, 0, 5, 120])))
        for _ in range(rng.choice([0, 0, 1, 2, 12])):
            history += tool_round(
                len(history), *("row " * rng.choice([1, 40, 900]) for _ in range(rng.randint(1, 3)))
            )
        history.append(assistant(filler(1, turn)[1]["content"] * rng.choice([1, 1, 9]), name=f"n{turn}"))
        if rng.random() < 0.1:
            history.append(system(f"Reminder {turn}."))
    while history[-1]["role"] in ("assistant", "system") and rng.random() < 0.9:
        history.pop()
    return history


def least_possible(history, pins, context):
    """The promised minimum, with the tool rounds and user messages that pins cannot go without."""
    asked = max(at for at, message in enumerate(history) if message["role"] == "user")
    results = [at for at in range(asked, len(history)) if history[at]["role"] == "tool"]
    kept = {asked, *(at for at, message in enumerate(history) if message["role"] == "system")}
    for at in [*pins, *results[-1:]]:
        first = last = at
        while history[first]["role"] == "tool":
            first -= 1
        while last + 1 < len(history) and history[last + 1]["role"] == "tool":
            last += 1
        opener = max((n for n in range(at + 1) if history[n]["role"] == "user"), default=at)
        kept |= {opener, *range(first, last + 1)}
    whole = {at for pin in pins for at in kept if history[pin]["role"] in ("tool", "assistant")}
    cut = [
        {**history[at], "content": history[at]["content"][:128]}
        if history[at]["role"] == "tool" and at not in whole
        else history[at]
        for at in sorted(kept)
    ]
    return request_tokens([*cut, user(context or "")])


@pytest.mark.parametrize("seed", range(2))
def test_whatever_can_fit_does_and_is_a_valid_request(seed):
    rng, refused = random.Random(seed), 0
    for _ in range(150):
        history, budget = random_history(rng), rng.choice([150, 400, 1000, 2500])
        pins = rng.sample(range(len(history)), min(len(history), rng.choice([0, 0, 1, 2])))
        context = rng.choice([None, None, "Page. " * 60, "Page. " * 300])
        try:
            prepared = Memory(budget=budget).prepare(history, context=context, pin=pins)
        except BudgetError as error:
            refused += 1
            assert least_possible(history, pins, context) > budget
            assert error.needed > error.budget == budget
            continue
        sent, report = prepared.messages, prepared.report
        # A pinned user message without its answer joins the next, which saves its framing.
        joins = report.in_window - len(turns_of(sent))
        assert 0 <= joins <= len(pins)
        assert 0 <= report.total_tokens - request_tokens(sent) <= 4 * joins
        assert report.total_tokens <= budget
        assert report.seen == len(turns_of(history))
        check_tool_pairs(sent)
        check_only_what_was_said(history, sent)
        bare = [without_memory(message) for message in sent]
        for pin in pins:
            assert history[pin] in bare or ((context or joins) and history[pin]["content"] in text_of(sent))
        last_result = next((m for m in reversed(turns_of(history)[-1]) if m["role"] == "tool"), None)
        if last_result and history[-1]["role"] == "tool":
            assert sent[-1]["tool_call_id"] == last_result["tool_call_id"]
    assert 0 < refused < 100
