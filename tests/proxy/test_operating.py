"""What a program in another language can see and steer."""

import logging

import pytest

from conversation_memory import Memory, StoreError
from tests.proxy.support import wait_until
from tests.support.chat_server import completion
from tests.support.conversations import assistant, planted_interview, user
from tests.support.promises import request_tokens

HISTORY = [*planted_interview(60)[1:], assistant("Yes."), user("What did we say we pay per seat?")]
PRICE = [user("What does it cost?"), assistant("We pay $49 per seat.")]
FIELDS = {"/chat/completions": "messages", "/responses": "input", "/messages": "messages"}


def facts_of(reply):
    own = "x-conversation-memory-"
    return {name.removeprefix(own): value for name, value in reply.headers.items() if name.startswith(own)}


def ask(proxy, route, key="sk-a", **body):
    headers = {"Authorization": f"Bearer {key}"}
    return proxy.http.post(f"/v1/memory/{route}", json={"messages": HISTORY, **body}, headers=headers)


def test_the_headers_and_one_log_line_give_the_report(proxy, caplog):
    caplog.set_level(logging.INFO, "conversation_memory.proxy")
    facts, report = facts_of(proxy.chat(HISTORY)), Memory(budget=1000).prepare(HISTORY).report
    wait_until(lambda: caplog.messages)
    [line] = caplog.messages
    assert dict(pair.split("=") for pair in line.split()) == facts | {"route": "chat", "status": "200"}
    assert facts.pop("request-id") != facts_of(proxy.chat(HISTORY))["request-id"]
    assert {name: int(value) for name, value in facts.items()} == {
        "budget": 1000,
        "tokens-before": report.history_tokens,
        "tokens-after": report.total_tokens,
        "turns-seen": report.seen,
        "turns-window": report.in_window,
        "turns-notes": report.noted,
        "turns-record": report.condensed,
        "turns-dropped": report.dropped,
        "turns-recalled": len({quote.turn for quote in report.recall}),
    }
    assert report.recall and report.total_tokens < report.history_tokens


def test_errors_have_an_id_and_the_upstreams_is_kept(proxy, upstream):
    assert set(facts_of(proxy.chat([]))) == {"request-id"}
    upstream.reply = lambda seen: (429, {"x-request-id": "theirs"}, {})
    reply = proxy.chat(HISTORY)
    assert reply.headers["x-request-id"] == "theirs" and "tokens-after" in facts_of(reply)


@pytest.mark.parametrize("path", FIELDS)
@pytest.mark.parametrize("nested", [False, True])
def test_options_steer_one_call_and_go_no_further(proxy, upstream, path, nested):
    options, field = {"pin": [21], "context": "The lease ends in May.", "budget": 700}, FIELDS[path]
    body = {"model": "gpt-4o", field: HISTORY}
    reply = proxy.http.post(path, json=body | ({"conversation_memory": options} if nested else options))
    proxy.http.post(path, json=body)
    steered, plain = (seen.json for seen in upstream.seen)
    assert set(steered) == set(body) and facts_of(reply)["budget"] == "700"
    assert HISTORY[21] in steered[field] and HISTORY[21] not in plain[field]
    assert "ends in May" in str(steered[field][-1]) and "ends in May" not in str(plain)


def test_options_are_removed_from_a_request_that_needs_no_memory(proxy, upstream):
    proxy.chat([user("Hi")], pin=[0])
    proxy.http.post("/responses", json={"previous_response_id": "r", "input": "Hi", "pin": [0]})
    assert [seen.json.get("pin") for seen in upstream.seen] == [None, None]


def test_a_servers_own_field_of_the_same_name_can_be_passed_on(proxy, upstream):
    proxy.chat([user("Hi")], context={"theirs": 1}, conversation_memory={})
    assert upstream.seen[0].json == {"model": "gpt-4o", "messages": [user("Hi")], "context": {"theirs": 1}}


def test_a_caller_cannot_raise_the_budget(proxy):
    assert facts_of(proxy.chat(HISTORY, budget=100_000))["budget"] == "1000"


@pytest.mark.parametrize(
    "options",
    [{"pin": [999]}, {"pin": "1"}, {"pin": 1}, {"context": [1]}, {"budget": 0}, {"conversation_memory": [1]}],
)
def test_a_bad_option_is_named(proxy, upstream, options):
    reply = proxy.chat(HISTORY, **options)
    assert reply.status_code == 400 and next(iter(options)) in reply.json()["error"]["message"]
    assert not upstream.seen


def test_search_and_check_answer_as_memory_does(proxy, upstream):
    memory = Memory(budget=1000)
    quotes = ask(proxy, "search", messages=HISTORY[:-1], query="per seat", limit=3).json()["quotes"]
    expected = memory.search(HISTORY[:-1], "per seat", 3)
    assert [(one["turn"], one["speaker"], one["text"]) for one in quotes] == [
        (one.turn, one.speaker, one.text) for one in expected
    ]
    assert "$49" in str(quotes)
    for price, status in (("$49", "supported"), ("$94", "contradicted")):
        claim = f"We pay {price} per seat."
        found = ask(proxy, "check", messages=PRICE, claim=claim, speaker="assistant").json()
        assert found["status"] == status and "$49" in found["quotes"][0]["text"]
    assert not upstream.seen


@pytest.mark.parametrize("headers", [{}, {"anthropic-version": "2023-06-01"}], ids=["chat", "messages"])
def test_a_check_may_name_a_model_which_gets_the_callers_key_and_settings(proxy, upstream, headers):
    verdict = '{"verdict": "supported", "passages": [1, 2]}'
    answer = {"content": [{"type": "text", "text": verdict}]} if headers else completion(verdict)
    upstream.reply = lambda seen: (200, {}, answer)
    proxy.http.headers.update(headers)
    asked = {"messages": PRICE, "claim": "Their software is billed by the user."}
    assert ask(proxy, "check", **asked).json()["status"] != "supported"
    found = ask(proxy, "check", **asked, model="m", store=False).json()
    assert (found["status"], found["reading"]["calls"]) == ("supported", 1) and "$49" in str(found["quotes"])
    [seen] = upstream.seen
    assert seen.target == ("/v1/messages" if headers else "/v1/chat/completions")
    assert (seen.headers["Authorization"], seen.json["model"], seen.json["store"]) == (
        "Bearer sk-a",
        "m",
        False,
    )
    assert ask(proxy, "check", **asked, model="m", tools=[]).status_code == 400


def test_a_model_checks_a_long_history_within_the_budget(proxy, upstream):
    upstream.reply = lambda seen: (200, {}, completion('{"verdict": "not_found", "passages": []}'))
    assert ask(proxy, "check", claim="We own a boat.", model="gpt-4o").is_success
    assert len(upstream.seen) > 3
    assert all(request_tokens(seen.json["messages"]) <= 1000 for seen in upstream.seen)


def test_a_model_that_refuses_gives_no_verdict(proxy, upstream):
    upstream.reply = lambda seen: (401, {}, {"error": "private"})
    reply = ask(proxy, "check", claim="We own a boat.", model="m")
    assert (reply.status_code, "status 401" in reply.text, "private" in reply.text) == (502, True, False)


def test_forget_drops_what_the_callers_own_key_left(proxy):
    proxy.chat(HISTORY)
    ask(proxy, "search", query="seat")
    held = len(proxy.engine.tracks)
    assert ask(proxy, "forget", "sk-b").json() == {"forgotten": True}
    assert len(proxy.engine.tracks) == held > 0
    ask(proxy, "forget")
    assert len(proxy.engine.tracks) == 0


def test_forget_does_not_claim_what_the_store_refused(start, upstream, tmp_path, monkeypatch):
    def failing(scope, digests):
        raise StoreError("private.db is locked")

    proxy = start(upstream.url, store=str(tmp_path / "marks.db"))
    monkeypatch.setattr(proxy.engine.shelf.store, "delete", failing)
    reply = ask(proxy, "forget")
    assert (reply.status_code, reply.json()["error"]["code"]) == (503, "not_forgotten")
    assert "private" not in reply.text


@pytest.mark.parametrize(
    ("route", "body"), [("search", {"query": "a"}), ("check", {"claim": "a"}), ("forget", {})]
)
def test_the_routes_have_the_same_guards(start, upstream, route, body):
    proxy = start(upstream.url, token="secret", max_body=2000)
    assert ask(proxy, route, **body).status_code == 401
    assert ask(proxy, route, "secret", **body).status_code == 413
    for wrong, cause in (
        ({"messages": "private"}, "messages"),
        ({"messages": [user(7)]}, "content"),
        ({"messages": ["private"]}, "[0]"),
        ({"messages": [], "private": 1}, "takes only"),
    ):
        reply = ask(proxy, route, "secret", **body, **wrong)
        assert (reply.status_code, cause in reply.text, "private" in reply.text) == (400, True, False)
    assert not upstream.seen


@pytest.mark.parametrize(
    ("route", "body", "cause"),
    [
        ("search", {}, "query"),
        ("search", {"query": "a", "limit": 0}, "limit"),
        ("check", {"claim": "a " * 6000}, "10,000"),
    ],
)
def test_a_bad_question_is_named(proxy, route, body, cause):
    reply = ask(proxy, route, **body)
    assert reply.status_code == 400 and cause in reply.text
