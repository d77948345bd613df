"""Bytes, statuses and headers cross the proxy as they are, when they come."""

import gzip
import json
import socket
import threading
import zlib

import httpx
import pytest

from tests.proxy.support import PATIENCE, wait_until
from tests.support.chat_server import completion
from tests.support.conversations import planted_interview, user

SSE = {"Content-Type": "text/event-stream"}
HELLO = {"model": "m", "messages": [user("Hello")]}
STREAMING_ROUTES = ["/v1/chat/completions", "/v1/completions"]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (
            "/chat/completions",
            '{ "messages" : [{"content": "caf\\u00e9 é", "role": "user", "x": 1.10}],\n"y": 1e2}',
        ),
        ("/responses", '{"input":  "Hello", "model": "m", "unknown": null}'),
        ("/responses", '{"previous_response_id":  "r", "input": "' + "long " * 5000 + '"}'),
        ("/messages", '{"max_tokens":  9, "messages": [{"role": "user", "content": "Hello"}]}'),
        ("/messages/count_tokens", json.dumps({"messages": planted_interview()[1:]}, indent=1)),
        ("/threads/t/messages", '{"role":  "user", "content": "Hello"}'),
        ("/embeddings", "not even JSON"),
    ],
    ids=lambda value: value[:20],
)
def test_a_request_that_needs_no_change_goes_out_as_the_same_bytes(proxy, upstream, path, body):
    assert proxy.http.post(f"/v1{path}", content=body).status_code == 200
    assert (upstream.seen[0].target, upstream.seen[0].body) == (f"/v1{path}", body.encode())


@pytest.mark.parametrize("status", [201, 307, 400, 401, 429, 500, 529])
@pytest.mark.parametrize("path", STREAMING_ROUTES)
def test_status_body_and_headers_come_back(proxy, upstream, path, status):
    headers = [
        ("Retry-After", "7"),
        ("x-ratelimit-remaining-tokens", "12"),
        ("anthropic-ratelimit-requests-reset", "soon"),
        ("Location", f"{upstream.url}/elsewhere"),
        ("Set-Cookie", "a=1"),
        ("Set-Cookie", "b=2"),
    ]
    upstream.reply = lambda seen: (status, headers, b"\xff not JSON")
    reply = proxy.http.post(path, json=HELLO)
    assert (reply.status_code, reply.content) == (status, b"\xff not JSON")
    assert all(value in reply.headers.get_list(name) for name, value in headers)
    assert len(reply.headers.get_list("date")) == 1
    assert len(upstream.seen) == 1, "nothing is retried, and no redirect is followed"


def test_a_long_error_comes_back_whole(proxy, upstream):
    upstream.reply = lambda seen: (500, {}, iter([b"x" * 50_000] * 10))
    assert proxy.chat([user("Hello")]).content == b"x" * 500_000


def test_one_callers_cookie_is_not_sent_for_the_next(proxy, upstream):
    upstream.reply = lambda seen: (200, {"Set-Cookie": "session=a"}, completion("Hi"))
    proxy.chat([user("Hello")])
    proxy.http.cookies.clear()
    proxy.chat([user("Hello")], key="sk-b")
    assert "Cookie" not in upstream.seen[1].headers


def test_hop_by_hop_headers_stop_at_the_proxy(proxy, upstream):
    upstream.reply = lambda seen: (200, {"Connection": "x-back", "X-Back": "1", "Keep-Alive": "max=1"}, b"")
    sent = {"Connection": "x-hop", "X-Hop": "1", "TE": "trailers", "Proxy-Authorization": "p", "X-Team": "a"}
    reply = proxy.http.post("/v1/chat/completions", json=HELLO, headers=sent)
    assert [name for name in sent if name in upstream.seen[0].headers] == ["X-Team"]
    assert not {"x-back", "keep-alive"} & set(reply.headers)


def test_a_request_that_offers_http2_keeps_its_body(proxy, upstream):
    """As Java's HTTP client does by default."""
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAEAAEAA"}
    assert proxy.http.post("/v1/chat/completions", json=HELLO, headers=offer).status_code == 200
    assert upstream.seen[0].json == HELLO


@pytest.mark.parametrize("method", ["GET", "HEAD", "DELETE", "OPTIONS"])
def test_other_methods_pass_with_their_query(proxy, upstream, method):
    upstream.reply = lambda seen: (200, {}, b"listed")
    reply = proxy.http.request(method, "/v1/chat/completions?after=a%20b&x=1&x=2")
    assert reply.content == (b"" if method == "HEAD" else b"listed")
    seen = upstream.seen[0]
    assert (seen.method, seen.target) == (method, "/v1/chat/completions?after=a%20b&x=1&x=2")
    assert "Transfer-Encoding" not in seen.headers


@pytest.mark.parametrize("chunked", [False, True])
def test_an_upload_passes_whatever_its_size(start, upstream, chunked):
    data = bytes(range(256)) * 2000
    start(upstream.url, max_body=1000).http.post("/v1/files", content=iter([data]) if chunked else data)
    assert upstream.seen[0].body == data
    assert upstream.seen[0].headers["Content-Length"] == (None if chunked else str(len(data)))


@pytest.mark.parametrize(("encoding", "compress"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
def test_a_compressed_request_is_read(proxy, upstream, encoding, compress):
    short, long = (
        compress(json.dumps({"messages": m}).encode()) for m in ([user("Hi")], planted_interview())
    )
    for body in (short, long):
        proxy.http.post("/v1/chat/completions", content=iter([body]), headers={"Content-Encoding": encoding})
    fitting, shortened = upstream.seen
    assert (fitting.body, fitting.headers["Content-Encoding"]) == (short, encoding)
    assert len(shortened.json["messages"]) < 20
    assert "Content-Encoding" not in shortened.headers


@pytest.mark.parametrize(
    ("accepted", "asked"),
    [("br, gzip;q=0.5, zstd", "gzip"), ("br", "identity"), ("gzip;q=0, br", "identity")],
)
def test_a_reply_stays_compressed_in_a_way_that_both_can_read(proxy, upstream, accepted, asked):
    packed = gzip.compress(json.dumps(completion("Hi")).encode())
    upstream.reply = lambda seen: (200, {"Content-Encoding": "gzip"}, packed)
    headers = {"Accept-Encoding": accepted}
    with proxy.http.stream("POST", "/v1/chat/completions", json=HELLO, headers=headers) as reply:
        assert (reply.headers["Content-Encoding"], b"".join(reply.iter_raw())) == ("gzip", packed)
    assert upstream.seen[0].headers["Accept-Encoding"] == asked


@pytest.mark.parametrize("path", STREAMING_ROUTES)
def test_each_fragment_arrives_before_the_next_is_written(proxy, upstream, path):
    fragments = [b": hi\r\n\r\n", b'data: {"a": "\xe2\x80', b'\xa8"}\n', b'\ndata: {"usage": {\xff\n\n']
    arrived = threading.Semaphore(0)

    def in_step():
        for fragment in fragments:
            assert arrived.acquire(timeout=PATIENCE)
            yield fragment

    upstream.reply = lambda seen: (200, SSE, in_step())
    with proxy.http.stream("POST", path, json=HELLO) as reply:
        received = reply.iter_raw()
        for fragment in fragments:
            arrived.release()
            assert next(received) == fragment
        assert list(received) == []


@pytest.mark.parametrize("path", STREAMING_ROUTES)
@pytest.mark.parametrize("begun", [False, True])
def test_the_upstream_is_cancelled_when_the_caller_leaves(proxy, upstream, path, begun):
    cancelled = threading.Event()

    def silence(seen):
        yield from [b"data: 1\n\n"] * begun
        seen.wait_for_hang_up()
        cancelled.set()

    upstream.reply = lambda seen: (200, SSE, silence(seen) if begun else list(silence(seen)))
    body = json.dumps(HELLO)
    with socket.create_connection(("127.0.0.1", proxy.port), PATIENCE) as caller:
        caller.sendall(
            f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        wait_until(lambda: caller.recv(1000) if begun else upstream.seen)
    assert cancelled.wait(PATIENCE)
    wait_until(lambda: proxy.metric("requests_total", status="200" if begun else "499") == 1)
    assert proxy.metric("requests_in_flight") == 0


@pytest.mark.parametrize("path", STREAMING_ROUTES)
def test_a_stream_that_breaks_does_not_look_whole(proxy, upstream, path):
    def breaking():
        yield b"data: 1\n\n"
        raise ConnectionError

    upstream.reply = lambda seen: (200, SSE, breaking())
    with pytest.raises(httpx.RemoteProtocolError):
        proxy.http.post(path, json=HELLO)
    assert proxy.metric("broken_replies_total") == 1


def choice(index, finish=None):
    return {"choices": [{"index": index, "delta": {"content": "a"}, "finish_reason": finish}]}


@pytest.mark.parametrize(
    ("path", "opening", "last"),
    [
        ("/chat/completions", [choice(0)], "[DONE]"),
        ("/chat/completions", [], choice(0, "stop")),
        ("/chat/completions", [choice(0), choice(1), choice(0, "stop")], choice(1, "length")),
        ("/chat/completions", [choice(0)], {"error": {"message": "Overloaded."}}),
        ("/completions", [choice(0)], choice(0, "stop")),
        ("/messages", [{"type": "message_start"}], {"type": "message_stop"}),
        ("/responses", [{"type": "response.created"}], {"type": "response.incomplete"}),
    ],
)
def test_a_stream_that_ends_by_closing_is_whole_only_with_its_last_event(
    proxy, upstream, path, opening, last
):
    events = [f"data: {json.dumps(one) if one != '[DONE]' else one}\n\n" for one in [*opening, last]]
    whole = "".join(events).encode()

    def relayed(content):
        upstream.reply = lambda seen: (200, {**SSE, "Connection": "close"}, content)
        return proxy.http.post(f"/v1{path}", json={**HELLO, "input": "Hello"}).content

    assert (relayed(whole), relayed(whole.strip())) == (whole, whole.strip())
    for half in (whole[: -len(events[-1])], whole[:-5]):
        with pytest.raises(httpx.RemoteProtocolError):
            relayed(half)
    assert proxy.metric("broken_replies_total") == 2


def test_a_stream_in_an_unknown_format_may_end_by_closing(proxy, upstream):
    upstream.reply = lambda seen: (200, {**SSE, "Connection": "close"}, b'data: {"audio": "a"}\n\n')
    assert proxy.http.post("/v1/audio/speech").content == b'data: {"audio": "a"}\n\n'


def test_an_upstream_that_is_down_is_a_502(start):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        reply = start(f"http://127.0.0.1:{unlistening.getsockname()[1]}/v1").chat([user("Hello")])
    assert (reply.status_code, reply.json()["error"]["code"]) == (502, "upstream_unreachable")


def test_a_silent_upstream_is_a_504(start, upstream):
    upstream.reply = lambda seen: seen.wait_for_hang_up()
    reply = start(upstream.url, timeout=0.3).http.post("/v1/messages", json=HELLO)
    assert (reply.status_code, reply.json()["error"]["type"]) == (504, "timeout_error")


def test_connections_to_the_upstream_are_used_again(proxy, upstream):
    for _ in range(5):
        proxy.chat([user("Hello")])
    assert len({seen.handler for seen in upstream.seen}) < 5
