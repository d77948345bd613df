"""Without --budget, the upstream is asked."""

import logging

import pytest

from conversation_memory.proxy import windows
from conversation_memory.proxy.windows import Window
from tests.support.chat_server import completion
from tests.support.conversations import planted_interview, system, user
from tests.support.promises import request_tokens

HISTORY = planted_interview(150)[1:]
OTHER = {"id": "other", "max_model_len": 100, "context_length": 100}
LOADED = {"name": "m", "context_length": 4096}


def telling(answers):
    def reply(seen):
        if seen.method == "POST":
            return 200, {}, completion("Noted.")
        return (200, {}, answers[seen.target]) if seen.target in answers else (404, {}, b"")

    return reply


@pytest.fixture
def said(caplog):
    caplog.set_level(logging.INFO, "conversation_memory.proxy")
    return lambda: [message for message in caplog.messages if message.startswith("Budget")]


@pytest.mark.parametrize(
    ("answers", "source"),
    [
        ({"/v1/models": {"data": [OTHER, {"id": "m", "max_model_len": 2000}]}}, "max_model_len"),
        ({"/v1/models": [OTHER, {"id": "m", "context_length": 2000}]}, "context_length"),
        ({"/v1/models": {"data": [OTHER, {"id": "m", "context_window": 2000}]}}, "context_window"),
        ({"/v1/models": {"data": [{"id": "m", "max_context_length": 2000}]}}, "max_context_length"),
        (
            {"/v1/models": {"models": [OTHER, {"name": "models/m", "inputTokenLimit": 2000}]}},
            "inputTokenLimit",
        ),
        ({"/v1/models": {"data": [{"id": "a.gguf", "meta": {"n_ctx": 2000, "n_ctx_train": 9000}}]}}, "n_ctx"),
        (
            {
                "/v1/models": {"data": [{"id": "a.gguf", "meta": {"n_ctx_train": 9000}}]},
                "/props": {"default_generation_settings": {"n_ctx": 2000}},
            },
            "/props",
        ),
        ({"/api/ps": {"models": [OTHER, {"name": "m:latest", "context_length": 2000}]}}, "/api/ps"),
    ],
)
def test_each_servers_window_is_found_used_and_named(start, upstream, said, answers, source):
    upstream.reply, proxy = telling(answers), start(upstream.url, budget=None)
    proxy.chat(HISTORY, model="m")
    asked = len(upstream.seen)
    proxy.chat(HISTORY, model="m")
    assert len(upstream.seen) == asked + 1, "the answer is remembered"
    assert {seen.headers["Authorization"] for seen in upstream.seen} == {"Bearer sk-a"}
    assert 400 < request_tokens(upstream.seen[-1].json["messages"]) <= 1500
    [line] = said()
    assert "1500 tokens" in line and "window of 2000" in line and source in line


def test_anthropic_is_asked_about_the_one_model(start, upstream, said):
    upstream.reply = telling({"/v1/models/m": {"max_input_tokens": 2000}})
    start(upstream.root, budget=None).http.post("/v1/messages", json={"model": "m", "messages": HISTORY})
    assert "max_input_tokens" in said()[0]


@pytest.mark.parametrize(
    "answers",
    [
        {},
        {"/v1/models": {"data": [OTHER, {"id": "m", "context_length": "big", "max_model_len": -1}]}},
        {"/v1/models": {"data": [7, None, {"id": []}]}, "/props": b"<html>", "/api/ps": [1]},
    ],
)
def test_a_server_that_does_not_tell_gets_the_default(start, upstream, said, answers):
    upstream.reply = telling(answers)
    assert start(upstream.url, budget=None).chat(HISTORY, model="m").status_code == 200
    assert 2000 < request_tokens(upstream.seen[-1].json["messages"]) <= 8000
    assert "8000 tokens, the default, since the upstream does not tell" in said()[0]


def test_ollama_is_asked_again_until_the_model_is_loaded(start, upstream, said, monkeypatch):
    monkeypatch.setattr(windows, "_ASKED_AGAIN_AFTER", -1)
    monkeypatch.setattr(windows, "_TRUSTED_FOR", -1)
    proxy = start(upstream.url, budget=None)
    for loaded in ([], [{"name": "m", "context_length": 32768}], []):
        upstream.reply = telling({"/api/ps": {"models": loaded}})
        proxy.chat(HISTORY, model="m")
    guess, told = said()
    assert "window of 4096 (Ollama's smallest default" in guess and "window of 32768" in told
    assert upstream.seen[-1].json["messages"] == HISTORY, "unloading the model does not undo what was learned"


@pytest.mark.parametrize(
    ("answers", "status"),
    [({}, 200), ({"/api/ps": {"models": []}}, 200), ({"/api/ps": {"models": [LOADED]}}, 400)],
    ids=["untold", "not loaded", "known"],
)
def test_only_a_known_window_refuses_a_long_system_prompt(start, upstream, answers, status):
    upstream.reply, prompt = telling(answers), system("Be brief. " * 3000)
    assert start(upstream.url, budget=None).chat([prompt, *HISTORY], model="m").status_code == status
    if status == 200:
        first, *rest = upstream.seen[-1].json["messages"]
        assert first == prompt and 1 < len(rest) < len(HISTORY) and "$49 per seat" in str(rest)


def test_the_upstreams_refusal_of_a_guess_reaches_the_caller(start, upstream):
    refusal = {"error": {"message": "This model's maximum context length is 4096 tokens."}}
    upstream.reply = lambda seen: (400, {}, refusal) if seen.method == "POST" else (404, {}, b"")
    reply = start(upstream.url, budget=None).chat([system("Be brief. " * 3000), *HISTORY], model="m")
    assert (reply.status_code, reply.json()) == (400, refusal)


def test_a_wrong_key_does_not_decide_the_window_for_others(start, upstream, said):
    answer = telling({"/v1/models": {"data": [{"id": "m", "max_model_len": 2000}]}})
    upstream.reply = lambda seen: answer(seen) if "sk-a" in str(seen.headers) else (401, {}, b"")
    proxy = start(upstream.url, budget=None)
    assert [proxy.chat([user("Hi")], key, model="m").status_code for key in ("sk-b", "sk-a")] == [401, 200]
    assert "status 401" in said()[0] and "window of 2000" in said()[1]


def test_with_a_budget_nothing_is_asked(proxy, upstream):
    proxy.chat(HISTORY)
    assert [seen.method for seen in upstream.seen] == ["POST"]


def test_room_is_left_for_the_reply():
    assert [Window(8000, "").budget(reply) for reply in (0, 50, 2000, 3000, 99_000)] == [6000] * 3 + [
        5000,
        4000,
    ]
    assert Window(200_000, "").budget() == 200_000 - 4096
