"""Conversations with a server that binds thinking to its prefix, and that caches only at breakpoints."""

from itertools import pairwise

import pytest

from conversation_memory import ProviderError
from conversation_memory.formats.anthropic import ANTHROPIC
from tests.support.bodies import answered, engine, outgoing
from tests.support.conversations import assistant, filler, planted_interview, user
from tests.support.provider_rules import blocks_of, breakpoints_in, text_in
from tests.support.strict_server import Say

HISTORY = planted_interview(30)[1:-1]
MARKER = {"type": "ephemeral"}
QUESTIONS = ["Which tracker did you adopt?", "Zzz?", "What did billing cost?", "Qqq?", "Xxx?"]


class Talk:
    def __init__(self, server, history=(), mark=lambda history: history, body=(), **options):
        server.thinks = True
        self.server, self.history, self.mark, self.body = server, list(history), mark, dict(body)
        self.reports = []
        self.options = {"on_report": self.reports.append, **options}
        self.restart()

    def restart(self):
        self.engine = engine(**self.options)

    def send(self, **options):
        body = {"max_tokens": 9, "messages": self.mark(self.history), **self.body}
        self.history.append(assistant(answered(self.engine, self.server, body, **options)["content"]))

    def ask(self, question, rounds=0, answer="Noted.", between=lambda: None, result="Found it.", **options):
        self.server.script = [*[Say(tool="look")] * rounds, answer]
        self.history.append(user(question))
        self.send(**options)
        for _ in range(rounds):
            call = self.history[-1]["content"][-1]["id"]
            self.history.append(user([{"type": "tool_result", "tool_use_id": call, "content": result}]))
            between()
            self.send(**options)

    def thoughts(self):
        return text_in(self.server.requests[-1]).count("Private thought")


def marked(message, marker=MARKER):
    *blocks, last = blocks_of(message)
    return {**message, "content": [*blocks, {**last, "cache_control": marker}]}


def marking_newest(history):
    return [*history[:-1], marked(history[-1])]


def test_the_server_does_refuse_thinking_under_another_prefix(strict):
    talk = Talk(strict, HISTORY[:2])
    talk.ask("Hello?")
    body = {"max_tokens": 9, "messages": [*talk.history[2:], user("Again?")]}
    assert strict.answer("/v1/messages", {}, body)[0] == 400
    assert "bound to a different conversation" in strict.refusals[0]


@pytest.mark.parametrize("recall", [True, False])
@pytest.mark.parametrize("restarts", [False, True])
def test_no_invalid_thinking_is_sent_and_the_running_turn_keeps_its_own(strict, recall, restarts):
    talk = Talk(strict, recall=recall)
    for turn, answer in enumerate(filler(30)[1::2]):
        rounds = turn % 3
        talk.ask(QUESTIONS[turn % 5], rounds, answer["content"])
        assert talk.thoughts() >= rounds
        if restarts:
            talk.restart()
    assert talk.reports[-1].in_window < 15
    assert len(strict.refusals) <= 1  # the first eviction may fall in mid-turn


@pytest.mark.parametrize(("model", "refusals"), [("claude-opus-5-5", 0), ("by-another-name", 1)])
def test_thinking_after_a_cleared_result_is_left_out_without_asking_again(strict, model, refusals):
    talk = Talk(strict, HISTORY, body={"model": model}, budget=4000)
    talk.ask("Read the logs.", rounds=30, result="A line of the log. " * 60)
    assert any("[Output cleared" in text_in(request) for request in strict.requests)
    assert len(strict.refusals) == refusals
    assert max(text_in(request).count("Private thought") for request in strict.requests[15:]) > 2


def test_without_recall_thinking_is_kept_from_one_eviction_to_the_next(strict):
    talk = Talk(strict, HISTORY, recall=False)
    seen = []
    for answer in filler(14)[1::2]:
        talk.ask("Go on.", answer=answer["content"])
        seen.append((talk.reports[-1].seen - talk.reports[-1].in_window, talk.thoughts()))
    for (cut, kept), (next_cut, next_kept) in pairwise(seen):
        assert next_kept == (kept + 1 if next_cut == cut else 0)
    assert len({cut for cut, _ in seen}) > 1
    assert not strict.refusals


def test_thinking_under_an_earlier_turns_context_is_left_out_though_the_request_fits(strict):
    talk = Talk(strict)
    talk.ask("One?")
    talk.ask("Two?", rounds=1, context="A page.")
    assert talk.thoughts() == 1
    talk.ask("Three?")
    assert talk.thoughts() == 0
    talk.ask("Four?")
    assert talk.thoughts() == 1
    assert not strict.refusals


def test_what_a_restart_cannot_know_costs_one_resend(strict):
    talk = Talk(strict)
    talk.ask("One?", context="A page.")
    talk.restart()
    for question in ("Two?", "Three?", "Four?"):
        talk.ask(question)
    assert (len(strict.refusals), talk.thoughts()) == (1, 2)


def test_a_restart_in_a_tool_round_keeps_its_thinking(strict):
    talk = Talk(strict, HISTORY, body={"tools": [{"name": "look", "input_schema": {"type": "object"}}]})
    talk.ask(QUESTIONS[0], rounds=2, between=talk.restart)
    assert (strict.refusals, talk.thoughts()) == ([], 2)


def test_an_objection_that_thinking_cannot_explain_is_not_resent(strict):
    strict.reply = lambda body: (
        400,
        {},
        {"error": {"message": "The block is bound to a different conversation."}},
    )
    with pytest.raises(ProviderError):
        answered(engine(), strict, {"max_tokens": 9, "messages": [user("Hello?")]})
    assert len(strict.requests) == 1


def test_a_reply_of_nothing_but_thinking_is_left_out_whole(strict):
    talk = Talk(strict, HISTORY)
    talk.ask("One?", answer="")
    talk.ask("Two?")
    assert not strict.refusals


@pytest.mark.parametrize(
    "caching",
    [
        {"mark": marking_newest},
        {"body": {"cache_control": MARKER}},
        {
            "mark": marking_newest,
            "body": {"system": [{"type": "text", "text": "Hm.", "cache_control": MARKER}] * 3},
        },
    ],
    ids=["newest", "automatic", "none to spare"],
)
def test_the_cache_hits_between_evictions_whether_or_not_there_is_recall(strict, caching):
    talk = Talk(strict, HISTORY, budget=3000, **caching)
    talk.history += filler(20, seed=2)
    for turn in range(20):
        talk.ask(QUESTIONS[turn % 5], answer="We talked it over for a good while. " * 4)
    cuts = [report.seen - report.in_window for report in talk.reports]
    steady = [at for at in range(1, 20) if cuts[at] == cuts[at - 1]]
    assert {bool(talk.reports[at - 1].recall) for at in steady} == {True, False}
    for at in steady:
        parts = talk.reports[at].tokens
        assert strict.cache_reads[at] > parts["record"] + parts["notes"] + parts["window"] / 2
    assert not strict.refusals


def test_evicted_breakpoints_move_to_the_notes_and_keep_their_order(strict):
    hour = {**MARKER, "ttl": "1h"}

    def mark(history):
        return [marked(history[0], hour), history[1], marked(history[2]), *marking_newest(history[3:])]

    talk = Talk(strict, HISTORY, mark)
    talk.ask(QUESTIONS[0])
    notes = strict.requests[0]["messages"][0]["content"][0]
    assert ("$49" in notes["text"], notes["cache_control"]) == (True, hour)
    assert breakpoints_in(strict.requests[0]["messages"][-1]) == [MARKER]
    assert not strict.refusals


def test_no_breakpoint_is_added_for_a_caller_who_set_none(strict):
    Talk(strict, HISTORY).ask("What did billing cost?", context="A page.")
    assert not breakpoints_in(strict.requests[0])


def test_a_moved_breakpoint_is_no_edit():
    remembering, history = engine(), [*HISTORY, user("Go on.")]
    for at in (0, 10, 40, len(history) - 1):
        outgoing(
            remembering,
            ANTHROPIC,
            {"messages": [*history[:at], marked(history[at]), *history[at + 1 :]]},
        )
    assert len(remembering.tracks) == 1


def test_a_request_that_fits_keeps_its_markers_and_its_shapes():
    history = [marked(HISTORY[0]), assistant(blocks_of(HISTORY[1])), HISTORY[2]]
    remembering = engine()
    for messages in (history, HISTORY[:3], marking_newest(history)):
        body = {"messages": messages, "cache_control": MARKER}
        assert outgoing(remembering, ANTHROPIC, body) == body
