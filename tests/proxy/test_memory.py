"""What the proxy adds to the promises that the contract suite checks: keys, overflow, usage and metrics."""

import gc
import gzip
import json
import threading
import types

import pytest

from conversation_memory.core.condensing import INSTRUCTION
from conversation_memory.core.rendering import MEMORY_FRAME, RECALL_FRAME
from tests.proxy.support import PATIENCE, wait_until
from tests.support.chat_server import completion
from tests.support.conversations import (
    filler,
    planted_interview,
    shortening_the_first_payment,
    user,
    wordy_interview,
)
from tests.support.provider_rules import conversation_of, text_in
from tests.support.strict_server import StrictServer

FIELDS = {"/chat/completions": "messages", "/responses": "input", "/messages": "messages"}
HISTORY = planted_interview(60)[1:]
OVERFLOW = {"error": {"message": "This model's maximum context length is 900 tokens."}}


def post(proxy, path, messages, key="sk-a", **params):
    body = {"model": "gpt-4o", FIELDS[path]: messages, **params}
    if path == "/messages":
        body["max_tokens"] = 50
    return proxy.http.post(f"/v1{path}", json=body, headers={"x-api-key": key, "Idempotency-Key": "1"})


def is_condensing(body):
    return INSTRUCTION in text_in(body)


def wait_for_condenser(proxy):
    wait_until(lambda: not proxy.engine.condensing.busy, "the condenser")


@pytest.fixture
def strict():
    with StrictServer() as running:
        running.reply = lambda body: (
            shortening_the_first_payment(conversation_of(body)) if is_condensing(body) else "Noted."
        )
        yield running


@pytest.mark.parametrize("path", FIELDS)
def test_a_long_history_is_shortened_and_other_fields_survive(start, strict, path):
    proxy = start(strict.url)
    assert post(proxy, path, HISTORY, novelty={"a": [1.5, None]}).status_code == 200
    [sent] = strict.requests
    assert strict.size_of(sent) <= 1000
    assert "$49 per seat" in text_in(sent)
    assert sent["novelty"] == {"a": [1.5, None]}
    assert proxy.metric("shortened_requests_total") == 1


@pytest.mark.parametrize("recall", [True, False])
def test_recall_can_be_left_out(start, strict, recall):
    start(strict.url, recall=recall).chat([*HISTORY[:-1], user("What about billing in the hallway?")])
    assert (RECALL_FRAME[0] in text_in(strict.requests[0])) == recall


@pytest.mark.parametrize("padding", ["", "x" * 300_000], ids=["on the loop", "in a thread"])
@pytest.mark.parametrize("path", FIELDS)
def test_an_overflow_is_sent_again_and_the_limit_is_learned_for_that_key_alone(start, strict, path, padding):
    strict.window, proxy = 2000, start(strict.url, budget=100_000)
    refusals = []
    for key in ("sk-a", "sk-a", "sk-b"):
        assert post(proxy, path, HISTORY, key, stream=True, user=padding).status_code == 200
        refusals.append(len(strict.refusals))
    assert 0 < refusals[0] == refusals[1] < refusals[2] == proxy.metric("resends_total")


def test_the_upstreams_last_overflow_comes_back_unchanged(proxy, upstream):
    packed = gzip.compress(json.dumps(OVERFLOW).encode())
    upstream.reply = lambda seen: (400, {"Content-Encoding": "gzip", "X-Try": len(upstream.seen)}, packed)
    reply = proxy.chat(HISTORY)
    assert (reply.status_code, reply.json()) == (400, OVERFLOW)
    assert int(reply.headers["X-Try"]) == len(upstream.seen) > 1


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("path", FIELDS)
def test_the_budget_corrects_itself_from_relayed_usage(start, strict, path, stream):
    strict.ratio, proxy = 1.5, start(strict.url, budget=6000)
    options = {"stream_options": {"include_usage": True}} if stream and "chat" in path else {}
    for _ in range(2):
        post(proxy, path, HISTORY, stream=stream, **options)
    first, second = map(strict.size_of, strict.requests)
    assert second <= 6000 < first


def test_an_overflow_inside_a_compressed_stream_shrinks_the_next_request(start, upstream):
    packed = gzip.compress(f"data: {json.dumps(OVERFLOW)}\n\n".encode())
    headers = {"Content-Type": "text/event-stream", "Content-Encoding": "gzip"}
    upstream.reply = lambda seen: (200, headers, iter([packed[:20], packed[20:]]))
    proxy = start(upstream.url, budget=100_000)
    for _ in range(2):
        assert "maximum context length" in proxy.chat(HISTORY, stream=True).text
    first, second = (seen.json["messages"] for seen in upstream.seen)
    assert len(second) < 20 < len(first)


@pytest.mark.parametrize("path", FIELDS)
def test_the_condenser_uses_the_callers_route_model_and_key_and_serves_no_other_key(start, strict, path):
    proxy, history = start(strict.url, condenser="auto"), wordy_interview(60)
    post(proxy, path, history, stream=True)
    assert (proxy.engine.condensing.busy, len(strict.requests)) == (False, 1), "seen once, with no store"
    post(proxy, path, history, stream=True)
    wait_for_condenser(proxy)
    calls = [at for at, body in enumerate(strict.requests) if is_condensing(body)]
    assert proxy.metric("condenser_calls_total", outcome="answered") == len(calls) > 0
    for at in calls:
        headers, body = strict.headers[at], strict.requests[at]
        assert (strict.paths[at], headers["x-api-key"], body["model"]) == (f"/v1{path}", "sk-a", "gpt-4o")
        assert not body.get("stream") and not headers["Idempotency-Key"]

    def shows_a_condensed_line(key):
        post(proxy, path, wordy_interview(80), key)
        sent = next(body for body in reversed(strict.requests) if not is_condensing(body))
        return "“we paid" in text_in(sent)

    assert not shows_a_condensed_line("sk-b")
    assert shows_a_condensed_line("sk-a")
    assert not strict.refusals


def test_one_keys_failing_condenser_costs_no_call_and_does_not_pause_anothers(start, upstream):
    upstream.reply = lambda seen: (
        (500, {}, b"")
        if is_condensing(seen.json) and "sk-a" in str(seen.headers)
        else (200, {}, completion('{"essential": []}'))
    )
    proxy = start(upstream.url, condenser="auto")
    for turns in range(60, 220, 20):
        assert proxy.chat(wordy_interview(turns)).status_code == 200
        wait_for_condenser(proxy)
    for turns in (59, 60):
        proxy.chat(wordy_interview(turns), key="sk-b")
    wait_for_condenser(proxy)
    assert proxy.metric("condenser_calls_total", outcome="failed") == 3
    assert proxy.metric("condenser_calls_total", outcome="answered") > 0


def strings_held_by(root):
    seen, pending = set(), [root]
    while pending:
        item = pending.pop()
        if isinstance(item, str | bytes):
            yield item if isinstance(item, str) else item.decode("latin-1")
        elif id(item) not in seen and not isinstance(item, type | types.ModuleType | types.FunctionType):
            seen.add(id(item))
            pending += gc.get_referents(item)


def test_a_key_is_not_kept_after_the_work_that_needs_it(start, strict):
    proxy = start(strict.url, condenser="auto")
    for turns in (59, 60):
        proxy.chat(wordy_interview(turns), key="sk-private")
    wait_for_condenser(proxy)
    assert any(map(is_condensing, strict.requests))
    held = list(strings_held_by(proxy.engine))
    assert any("spring order" in text for text in held), "the search reaches the caches"
    assert not any("sk-private" in text for text in held)


def test_a_large_request_does_not_hold_up_others(proxy, upstream, monkeypatch):
    counting, released = threading.Event(), threading.Event()
    find = proxy.engine.tracks.find

    def slow_for_the_large_one(scope, reader, messages):
        if len(messages) > 1:
            counting.set()
            assert released.wait(PATIENCE)
        return find(scope, reader, messages)

    monkeypatch.setattr(proxy.engine.tracks, "find", slow_for_the_large_one)
    large = threading.Thread(
        target=proxy.chat, args=([user("word " * 100_000), *filler(1)[1:], user("So?")],)
    )
    large.start()
    assert counting.wait(PATIENCE)
    assert proxy.chat([user("Hello")]).status_code == 200
    released.set()
    large.join()
    assert len(upstream.seen) == 2


def test_metrics_count_requests_and_hold_nothing_of_them(proxy, upstream):
    proxy.chat(HISTORY, key="sk-private", model="private-model")
    proxy.http.get("/v1/private-path?private=1")
    proxy.http.post("/v1/messages", content=b"{")
    assert MEMORY_FRAME[0] in text_in(upstream.seen[0].json)
    for route, status in (("chat", "200"), ("other", "200"), ("messages", "400")):
        assert proxy.metric("requests_total", route=route, status=status) == 1
    assert proxy.metric("prompt_tokens_total", part="notes") > 0
    assert proxy.metric("prepare_seconds_count") == 1
    assert "private" not in proxy.http.get("/metrics").text
