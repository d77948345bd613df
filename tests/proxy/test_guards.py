"""Bad bodies, paths that lead elsewhere, and keys."""

import gzip
import http.client
import json
import logging
import socket

import httpx
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from conversation_memory import InputError
from conversation_memory.proxy import exchange
from conversation_memory.proxy.headers import scope_of
from conversation_memory.proxy.refusals import Refusal
from conversation_memory.proxy.routes import route_of, target
from conversation_memory.proxy.settings import ProxySettings
from tests.proxy.support import PATIENCE, RawUpstream
from tests.support.conversations import planted_interview, user

HELLO = {"model": "m", "messages": [user("Hello")], "input": "Hello"}
PATHS = ["/v1/chat/completions", "/v1/responses", "/v1/messages"]


def both(messages, **more):
    return json.dumps({"messages": messages, "input": messages, **more}).encode()


def message_of(reply, path):
    """Fails unless the error has the shape of that route's provider."""
    body = reply.json()
    if path.endswith("/messages"):
        assert (body["type"], set(body["error"])) == ("error", {"type", "message"})
    else:
        assert (set(body), set(body["error"])) == ({"error"}, {"message", "type", "param", "code"})
    return body["error"]["message"]


def raw_request(proxy, method, request_target, headers=None):
    """Clients tidy a path before they send it. This one does not."""
    connection = http.client.HTTPConnection("127.0.0.1", proxy.port, timeout=PATIENCE)
    try:
        connection.request(method, request_target, headers=headers or {})
        return connection.getresponse().status
    finally:
        connection.close()


BAD_BODIES = [
    (b"", {}, 400, "not valid JSON"),
    (b'{"messages": [{"content": "private', {}, 400, "not valid JSON"),
    (b'{"messages": "private \xff"}', {}, 400, "not valid JSON"),
    (b'{"temperature": NaN}', {}, 400, "not valid JSON"),
    (b'{"seed": ' + b"9" * 5000 + b"}", {}, 400, "not valid JSON"),
    (b'["private"]', {}, 400, "JSON object"),
    (b"[" * 100_000, {}, 400, "nested"),
    (b'{"metadata":' + b"[" * 100 + b"]" * 100 + b"}", {}, 400, "nested"),
    (b'{"a": [' + b"[]," * 1_000_000 + b"[]]}", {}, 413, "brackets"),
    (both({"role": "private"}), {}, 400, "must be a list"),
    (both([user("Hi"), "private"]), {}, 400, "[1]"),
    (both([user(7)]), {}, 400, "content"),
    (both([user("Hi")], model=["private"]), {}, 400, "model"),
    (both([user("private " * 3000)]), {}, 400, "the budget allows"),
    (both(planted_interview()[1:], n=0).replace(b'"n": 0', b'"n": 1e999'), {}, 400, "out of range"),
    (b" " * 4_000_001, {}, 413, "--max-body"),
    (gzip.compress(b" " * 20_000_000), {"Content-Encoding": "gzip"}, 413, "--max-body"),
    (b"private", {"Content-Encoding": "gzip"}, 400, "not compressed"),
    (gzip.compress(both([user("Hi")]))[:-4], {"Content-Encoding": "gzip"}, 400, "not compressed"),
    (zstandard.compress(b" " * 20_000_000), {"Content-Encoding": "zstd"}, 413, "--max-body"),
    (b"private", {"Content-Encoding": "zstd"}, 400, "not compressed"),
    (zstandard.compress(both([user("Hi")]))[:-4], {"Content-Encoding": "zstd"}, 400, "not valid JSON"),
    (b"private", {"Content-Encoding": "br"}, 415, "gzip"),
]


@pytest.mark.parametrize("path", PATHS)
def test_a_bad_body_gets_an_error_in_the_providers_shape(start, upstream, path):
    proxy = start(upstream.url, max_body=4_000_000)
    for body, headers, status, cause in BAD_BODIES:
        reply = proxy.http.post(path, content=body, headers=headers)
        assert (reply.status_code, cause in message_of(reply, path)) == (status, True), reply.text
        assert "private" not in reply.text
    assert not upstream.seen
    assert proxy.http.post(path, json=HELLO).status_code == 200


@pytest.mark.parametrize("body", [{}, {"messages": []}, {"messages": None}])
def test_a_chat_needs_messages(proxy, body):
    assert "messages" in proxy.http.post("/v1/chat/completions", json=body).json()["error"]["message"]


def test_a_body_without_a_length_is_limited_too(start, upstream):
    proxy = start(upstream.url, max_body=1000)
    assert proxy.http.post(PATHS[0], content=iter([b" " * 600] * 3)).status_code == 413


@pytest.mark.parametrize(("length", "status"), [(10**12, b"413"), (100, b"408")])
def test_a_body_that_never_comes_is_not_waited_for(proxy, monkeypatch, length, status):
    monkeypatch.setattr(exchange, "BODY_PATIENCE", 0.05)
    with socket.create_connection(("127.0.0.1", proxy.port), PATIENCE) as caller:
        head = f"POST {PATHS[0]} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n"
        caller.sendall(head.encode() + b"{")
        assert caller.recv(1000).split()[1] == status


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_as_windows_saves_it_is_read(proxy, upstream, encoding):
    proxy.http.post(PATHS[0], content=json.dumps({"messages": planted_interview()}).encode(encoding))
    assert len(upstream.seen[0].json["messages"]) < 20


def test_a_body_in_zstd_is_read(proxy, upstream):
    short, long = json.dumps(HELLO).encode(), json.dumps({"input": planted_interview()}).encode()
    for frames in ([short], [long[:999], long[999:]]):
        packed = b"".join(map(zstandard.compress, frames))
        proxy.http.post("/v1/responses", content=packed, headers={"Content-Encoding": "zstd"})
    as_it_came, shortened = upstream.seen
    assert (as_it_came.headers["Content-Encoding"], zstandard.decompress(as_it_came.body)) == ("zstd", short)
    assert shortened.headers["Content-Encoding"] is None and 1 < len(shortened.json["input"]) < 20


def test_numbers_survive_shortening(proxy, upstream):
    numbers = [0.1, 1e-7, 1e300, -0.0, 1.0, 2**64 + 1, -(10**30), 0.30000000000000004]
    proxy.chat(planted_interview(), numbers=numbers)
    assert repr(upstream.seen[0].json["numbers"]) == repr(numbers)


def test_half_a_character_survives_shortening(proxy, upstream):
    proxy.http.post(PATHS[0], content=json.dumps({"messages": [*planted_interview(), user("cut \ud83d")]}))
    assert upstream.seen[0].json["messages"][-1]["content"].endswith("cut \ud83d")


@pytest.mark.parametrize(
    ("base", "path", "expected", "route"),
    [
        ("/v1", "/v1/chat/completions", "/v1/chat/completions", "chat"),
        ("/v1", "/chat/completions", "/v1/chat/completions", "chat"),
        ("/v1", "//chat/completions", "/v1/chat/completions", "chat"),
        ("/v1", "/v1//responses/", "/v1/responses/", "responses"),
        ("/v1", "/v1/chat/%63ompletions", "/v1/chat/%63ompletions", "chat"),
        ("/v1/", "/v1/v1/messages", "/v1/messages", "messages"),
        ("/v1/chat/completions", "/v1/models/a%2Fb", "/v1/models/a%2Fb", "other"),
        ("/v1", "/v1beta/x", "/v1/v1beta/x", "other"),
        ("/v1", "/v1/responses/compact", "/v1/responses/compact", "other"),
        ("/api/v1", "/api/v1/responses", "/api/v1/responses", "responses"),
        ("/v1beta/openai/", "/v1/chat/completions", "/v1beta/openai/chat/completions", "chat"),
        ("", "/v1/messages", "/v1/messages", "messages"),
        ("", "/messages", "/v1/messages", "messages"),
        ("", "/chat/completions", "/chat/completions", "chat"),
        ("", "/openai/deployments/d/chat/completions", "/openai/deployments/d/chat/completions", "chat"),
        ("/anthropic", "/v1/messages", "/anthropic/v1/messages", "messages"),
        ("/openai?api-version=1", "/v1/responses", "/openai/responses?api-version=1", "responses"),
    ],
)
def test_base_urls_with_and_without_v1_meet(base, path, expected, route):
    url = ProxySettings(f"http://127.0.0.1:1{base}").base
    assert route_of(url, path) == route
    assert target(url, path, anthropic=route == "messages").raw_path.decode() == expected


def test_the_callers_query_is_added_to_the_upstreams():
    base = ProxySettings("http://127.0.0.1:1/v1?a=1&b=2").base
    assert target(base, "/models", b"b=3&c=%20").query == b"a=1&b=3&c=%20"


SPLINTERS = ["/", "\\", ".", "..", "%2e", "%2f", "%252e", "@", ":", ";", "#", "v1", "a", "%", "é", "//"]


@given(st.lists(st.sampled_from(SPLINTERS), max_size=8).map("".join), st.sampled_from(["", "/team/v1"]))
def test_no_path_leads_to_another_host_or_above_the_base(path, prefix):
    base = httpx.URL(f"http://127.0.0.1:1{prefix}")
    try:
        url = target(base, f"/{path}")
    except Refusal:
        return
    assert (url.scheme, url.netloc, url.userinfo) == ("http", b"127.0.0.1:1", b"")
    assert f"{url.path}/".startswith(f"{prefix}/")
    assert ".." not in url.path.replace("\\", "/").split("/")


def test_only_the_one_upstream_is_reached(start, upstream, monkeypatch):
    with RawUpstream() as other:
        place = other.root.removeprefix("http://")
        for variable in ("HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(variable, other.root)
        proxy = start(upstream.url)
        for path in (
            f"{other.url}/models",
            f"@{place}/",
            "/v1/../admin",
            "/%2e%2e/admin",
            "/..%5Cadmin",
            "/..;/a",
        ):
            assert raw_request(proxy, "GET", path) == 400
        assert raw_request(proxy, "CONNECT", place) == 405
        assert not upstream.seen
        assert raw_request(proxy, "GET", f"//{place}/models") == 200
        assert raw_request(proxy, "GET", "/models", {"Host": place, "X-Forwarded-Host": place}) == 200
        assert not other.seen
    assert upstream.seen[-1].headers["Host"] == upstream.root.removeprefix("http://")
    assert place not in str(upstream.seen[-1].headers)


@pytest.mark.parametrize("path", [*PATHS, "/v1/models", "/v1/memory/forget", "/metrics"])
def test_a_foreign_host_is_refused(proxy, upstream, path):
    for host in ("site.example:8787", "localhost.site.example", "127.0.0.1.site.example"):
        reply = proxy.http.request("GET" if path == "/metrics" else "POST", path, headers={"Host": host})
        assert (reply.status_code, "--allow-host" in message_of(reply, path)) == (403, True)
    assert not upstream.seen


@pytest.mark.parametrize(
    ("settings", "host"),
    [
        ({}, "localhost:1"),
        ({}, "[::1]:8787"),
        ({"allowed_hosts": ("Memory.example",)}, "memory.example:443"),
        ({"token": "secret"}, "site.example"),
        ({"open_to_anyone": True}, "site.example"),
    ],
)
def test_its_own_hosts_are_served(start, upstream, settings, host):
    headers = {"Host": host, "Authorization": "Bearer secret"}
    assert start(upstream.url, **settings).http.post(PATHS[0], json=HELLO, headers=headers).status_code == 200


def test_a_websocket_is_refused_in_words(proxy):
    reply = proxy.http.get("/v1/responses", headers={"Connection": "Upgrade", "Upgrade": "websocket"})
    assert "WebSockets" in reply.json()["error"]["message"]


@pytest.mark.parametrize(
    ("name", "form"), [("Authorization", "Bearer {}"), ("x-api-key", "{}"), ("api-key", "{}")]
)
def test_the_callers_key_is_passed_on_or_swapped_for_the_proxys(start, upstream, name, form):
    for settings in ({}, {"key": "sk-own", "token": "secret"}, {"token": "secret"}):
        start(upstream.url, **settings).http.post(PATHS[0], json=HELLO, headers={name: form.format("secret")})
    assert [seen.headers[name] for seen in upstream.seen] == [
        form.format("secret"),
        form.format("sk-own"),
        None,
    ]


@pytest.mark.parametrize("path", [*PATHS, "/v1/models", "/metrics"])
def test_a_proxy_with_a_key_demands_its_token(start, upstream, path):
    proxy = start(upstream.url, key="sk-own", token="secret")
    for wrong in (None, b"Bearer", b"Bearer secre", b"Bearer secrets", b"Bearer sk-own", b"Bearer \xe9"):
        headers = {"Authorization": wrong} if wrong else {}
        reply = proxy.http.request("POST" if path in PATHS else "GET", path, headers=headers)
        assert (reply.status_code, "token" in message_of(reply, path)) == (401, True)
    assert raw_request(proxy, "TRACE", "/v1/models", {"Authorization": "Bearer secret"}) == 405
    assert not upstream.seen
    assert proxy.http.get("/metrics", headers={"Authorization": "bearer secret"}).status_code == 200
    assert proxy.http.get("/health").json() == {"status": "ok"}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"key": "secret"}, "CONVERSATION_MEMORY_PROXY_TOKEN"),
        ({"key": "secret\n1", "token": "t"}, "cannot be sent"),
        ({"upstream": "127.0.0.1:11434/v1"}, "http or https"),
        ({"upstream": "http://me:secret@127.0.0.1/v1"}, "no password"),
        ({"upstream": "http://127.0.0.1/v1?key=secret"}, "no password"),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause) as raised:
        ProxySettings(**{"upstream": "http://127.0.0.1/v1", **settings})
    assert "secret" not in str(raised.value).replace("to a secret", "")


def test_a_scope_follows_the_key_wherever_it_travels_and_depends_on_the_salt():
    def scopes(key, salt=b"1"):
        return {
            scope_of([(b"authorization", b"Bearer " + key), (b"idempotency-key", b"7")], b"", salt),
            scope_of([(b"x-api-key", key)], b"beta=true", salt),
            scope_of([(b"x-goog-api-key", key)], b"", salt),
            scope_of([], b"key=" + key, salt),
        }

    assert len(scopes(b"a")) == 1
    assert len(scopes(b"a") | scopes(b"b") | scopes(b"a", salt=b"2")) == 3


def test_a_bug_is_logged_without_its_message(proxy, monkeypatch, caplog):
    def failing(request, send):
        raise KeyError(request.messages[0]["content"])

    monkeypatch.setattr(proxy.engine, "exchange", failing)
    with caplog.at_level(logging.ERROR):
        reply = proxy.chat([user("private")])
    assert (reply.status_code, reply.json()["error"]["type"]) == (500, "server_error")
    assert "KeyError" in caplog.text
    assert "private" not in caplog.text + reply.text
