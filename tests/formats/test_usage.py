"""The budget's correction from reported usage."""

import random
from unittest.mock import MagicMock

import pytest

from conversation_memory import Memory
from conversation_memory.formats.replies import prompt_tokens
from tests.support.conversations import filler, user
from tests.support.promises import request_tokens, tokens

HISTORY = [*filler(24), user("Anything to add?")]
BUDGET = 3000


class Provider:
    def __init__(self, ratio, **options):
        self.ratio, self.reports = ratio, []
        memory = Memory(budget=BUDGET, condenser="rules", on_report=self.reports.append, **options)
        self.call = memory.wrap(self.reply)

    def reply(self, messages, **params):
        return {"usage": {"prompt_tokens": int(self.reports[-1].total_tokens * self.ratio)}}

    def budget_after(self, messages=HISTORY, **params):
        self.call(messages=messages, **params)
        self.call(messages=[user("Hello.")], model=params.get("model"))
        return self.reports[-1].budget


@pytest.mark.parametrize(
    ("ratio", "step"), [(1.01, 1), (1.08, 1.1), (1.3, 1.35), (1.5, 1.5), (1.9, 2), (2.9, 3)]
)
def test_the_budget_tightens_to_the_next_step(ratio, step):
    assert Provider(ratio).budget_after() == int(BUDGET / step)


@pytest.mark.parametrize("ratio", [0, -2, 0.01, 0.8, 3.5, 500])
def test_lower_and_implausible_reports_change_nothing(ratio):
    assert Provider(ratio).budget_after() == BUDGET


def test_it_never_loosens_and_is_kept_per_model():
    provider = Provider(1.5)
    assert provider.budget_after(model="a") == BUDGET / 1.5
    provider.ratio = 1
    assert provider.budget_after(model="a") == BUDGET / 1.5
    assert provider.budget_after(model="b") == int(BUDGET / 1.15)


def test_a_callers_counter_is_not_corrected():
    assert Provider(1.5, counter=tokens).budget_after() == BUDGET


def test_a_short_request_teaches_nothing():
    assert Provider(2).budget_after(HISTORY[:5]) == BUDGET


def test_media_and_server_side_tools_teach_nothing():
    image = {"type": "image_url", "image_url": {"url": "u", "detail": "low"}}
    assert Provider(2).budget_after([*HISTORY[:-1], user([image])]) == BUDGET
    assert Provider(2).budget_after(tools=[{"type": "web_search"}]) == BUDGET
    assert Provider(2).budget_after(web_search_options={"search_context_size": "low"}) == BUDGET
    assert Provider(2).budget_after(tools=[{"type": "function", "function": {"name": "look"}}]) == BUDGET / 2


def test_jitter_does_not_move_the_cut():
    rng, history, cuts = random.Random(0), filler(120), {}
    for name, ratio in (("steady", lambda: 1.45), ("jittery", lambda: rng.uniform(1.36, 1.49))):
        provider = Provider(1)
        for length in range(1, len(history), 2):
            provider.ratio = ratio()
            provider.call(history[:length])
        cuts[name] = [report.seen - report.in_window for report in provider.reports]
        assert (
            max(report.total_tokens for report in provider.reports) * 1.49 <= BUDGET < request_tokens(history)
        )
    assert cuts["steady"] == cuts["jittery"]


@pytest.mark.parametrize(
    ("reply", "count"),
    [
        ({"usage": {"prompt_tokens": 90, "cache_read_input_tokens": 80}}, 90),
        ({"usage": {"input_tokens": 5, "cache_read_input_tokens": 80, "cache_creation_input_tokens": 5}}, 90),
        (
            {
                "type": "message_start",
                "message": {"usage": {"input_tokens": 90, "cache_read_input_tokens": None}},
            },
            90,
        ),
        ({"type": "response.completed", "response": {"usage": {"input_tokens": 90}}}, 90),
        ({"type": "message_delta", "usage": {"output_tokens": 3}}, None),
        ({"usage": {"prompt_tokens": "90"}}, None),
        (MagicMock(), None),
        ("Noted.", None),
    ],
)
def test_usage_is_read_in_every_format(reply, count):
    assert prompt_tokens(reply) == count
