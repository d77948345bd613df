"""A token that continues a reply, or redeems a credit, needs the messages that were sent before."""

import pytest

from conversation_memory import Memory, ProviderError
from conversation_memory.formats import ANTHROPIC
from tests.support.bodies import answered, engine, outgoing
from tests.support.conversations import assistant, planted_interview, shortening_the_first_payment, user

HISTORY = [*planted_interview(40)[1:], assistant("Yes."), user("What did we say we pay per seat?")]
BODY = {"model": "claude-sonnet-5-5", "max_tokens": 9, "messages": HISTORY}
SO_FAR = assistant([{"type": "text", "text": "A long reply, so far." * 200}])
RESUMPTION = {"resumption": {"type": "enabled", "token": "t"}}
CREDIT = {"fallback_credit_token": "t", "model": "claude-sonnet-4-5"}


@pytest.mark.parametrize("options", [{}, {"context": "A page.", "pin": [2, -3]}])
@pytest.mark.parametrize("condenser", ["rules", shortening_the_first_payment])
@pytest.mark.parametrize(
    ("token", "added"), [(RESUMPTION, [SO_FAR]), (RESUMPTION, [SO_FAR] * 2), (CREDIT, [SO_FAR]), (CREDIT, [])]
)
def test_the_earlier_messages_go_out_again(token, added, condenser, options):
    reports = []
    ours = Memory(budget=1500, condenser=condenser, background=False, on_report=reports.append)._engine
    first = outgoing(ours, ANTHROPIC, BODY, **options)["messages"]
    again = outgoing(ours, ANTHROPIC, BODY | token | {"messages": HISTORY + added}, **options)["messages"]
    assert 1 < len(first) < len(HISTORY)
    assert again == first + added
    assert reports[1].total_tokens - reports[0].total_tokens >= 1200 * len(added)


def test_a_limit_that_was_learned_in_between_changes_nothing(strict):
    strict.ratio, ours = 2, engine()
    answered(ours, strict, BODY)
    again = outgoing(ours, ANTHROPIC, BODY | RESUMPTION | {"messages": [*HISTORY, SO_FAR]})
    assert again["messages"] == [*strict.requests[0]["messages"], SO_FAR]
    assert outgoing(ours, ANTHROPIC, BODY)["messages"] != strict.requests[0]["messages"]


def test_another_process_plans_the_earlier_request_as_well():
    again = outgoing(engine(), ANTHROPIC, BODY | RESUMPTION | {"messages": [*HISTORY, SO_FAR]})
    assert again["messages"] == [*outgoing(engine(), ANTHROPIC, BODY)["messages"], SO_FAR]


def test_it_is_not_sent_again_shorter(strict):
    strict.window = 1000
    with pytest.raises(ProviderError):
        answered(engine(), strict, BODY | RESUMPTION | {"messages": [*HISTORY, SO_FAR]})
    assert len(strict.requests) == 1


def test_without_a_token_the_budget_holds():
    body = BODY | {"resumption": {"type": "enabled"}, "messages": [*HISTORY, SO_FAR]}
    assert len(outgoing(engine(), ANTHROPIC, body)["messages"]) <= 4
