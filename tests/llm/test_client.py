import asyncio
import socket
import threading
import time
from email.utils import formatdate

import pytest
import tenacity

from conversation_memory import ChatClient, InputError, ProviderError
from conversation_memory.conversations import calls
from conversation_memory.llm import client as client_module
from conversation_memory.llm.replies import CutOff, joined
from conversation_memory.llm.retries import policy
from tests.support.chat_server import ChatServer, completion, event_stream
from tests.support.conversations import user

HELLO = [user("Hello")]


async def _joined(pieces):
    return joined([piece async for piece in pieces])


WAYS = {
    "call": lambda client: client(HELLO),
    "stream": lambda client: joined(client.stream(HELLO)),
    "acall": lambda client: asyncio.run(client.acall(HELLO)),
    "astream": lambda client: asyncio.run(_joined(client.astream(HELLO))),
}


@pytest.fixture(params=WAYS)
def ask(request):
    def asking(url, **options):
        with ChatClient(url, "m", **options) as client:
            return WAYS[request.param](client)

    return asking


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The waits between attempts, which are recorded and not slept."""
    recorded = []

    def impatient(retries):
        real = policy(retries)

        def wait(state: tenacity.RetryCallState):
            recorded.append(real["wait"](state))
            return 0

        return {**real, "wait": wait}

    monkeypatch.setattr(client_module, "policy", impatient)
    return recorded


@pytest.fixture
def raw_server():
    """Answers every connection with the same bytes, then hangs up or stays silent."""
    listener, connections = socket.create_server(("127.0.0.1", 0)), []

    def start(answer, *, hang_up):
        def accept():
            while True:
                try:
                    connection, _ = listener.accept()
                    connections.append(connection)
                    connection.recv(65536)
                    connection.sendall(answer)
                    if hang_up:
                        connection.shutdown(socket.SHUT_WR)
                except OSError:
                    return

        threading.Thread(target=accept, daemon=True).start()
        return f"http://127.0.0.1:{listener.getsockname()[1]}/v1", connections

    yield start
    for each in (listener, *connections):
        each.close()


def test_the_request_carries_model_parameters_key_and_headers(server, ask):
    assert ask(server.url, api_key=" sk-1\n", headers={"X-Team": "a"}, temperature=0) == "Noted."
    assert server.requests[0].items() >= {"model": "m", "temperature": 0, "messages": HELLO}.items()
    assert (server.headers[0]["Authorization"], server.headers[0]["X-Team"]) == ("Bearer sk-1", "a")


def test_a_header_replaces_the_key_whatever_its_case(server):
    ChatClient(server.url, "m", api_key="a", headers={"authorization": "Basic b"})(HELLO)
    assert server.headers[0].get_all("Authorization") == ["Basic b"]


@pytest.mark.parametrize(
    ("base", "expected"),
    [
        ("/v1/", "/v1/chat/completions"),
        ("", "/chat/completions"),
        ("/v1/chat/completions", "/v1/chat/completions"),
        ("/deployments/a%2Fb?api-version=1", "/deployments/a%2Fb/chat/completions?api-version=1"),
    ],
)
def test_the_base_url_is_taken_in_its_usual_forms(base, expected):
    assert ChatClient(f"http://127.0.0.1{base}", "m")._url.raw_path.decode() == expected


@pytest.mark.parametrize(
    "options",
    [
        {"base_url": "127.0.0.1:11434"},
        {"base_url": None},
        {"base_url": "http://127.0.0.1:99999/v1"},
        {"model": ""},
        {"timeout": 0},
        {"timeout": float("nan")},
        {"timeout": float("inf")},
        {"retries": -1},
        {"api_key": "secret\nkey"},
        {"api_key": "secreté"},
        {"api_key": 5},
        {"headers": {"X-Key": "secret\nkey"}},
        {"headers": {"X-Key": 5}},
        {"headers": {"X Key": "secret"}},
    ],
)
def test_a_bad_setting_is_refused_at_once_without_quoting_a_secret(options):
    with pytest.raises(InputError) as raised:
        ChatClient(**{"base_url": "http://127.0.0.1/v1", "model": "m", **options})
    assert "secret" not in str(raised.value)


def test_a_parameter_that_is_not_json_is_refused(server, ask):
    with pytest.raises(InputError, match="JSON"):
        ask(server.url, stop={"a"})


def test_half_a_character_in_a_message_is_sent_as_an_escape(server):
    ChatClient(server.url, "m")([user("cut \ud83d")])
    assert server.requests[0]["messages"] == [user("cut \ud83d")]


@pytest.mark.parametrize("status", [408, 409, 429, 500, 503, 529])
def test_a_passing_failure_is_retried_with_growing_waits(server, ask, waits, status):
    server.script = [(status, {}, "busy")] * 2
    assert ask(server.url) == "Noted."
    assert 0.5 <= waits[0] < waits[1] <= 1.25


def test_the_last_failure_is_raised_with_its_status_and_body(server, ask):
    server.reply = lambda body: (503, {}, "you said Hello")
    with pytest.raises(ProviderError) as raised:
        ask(server.url, retries=3)
    assert (len(server.requests), raised.value.status_code, raised.value.body) == (4, 503, "you said Hello")
    assert "Hello" not in str(raised.value)


@pytest.mark.parametrize(
    ("status", "headers", "body", "hint"),
    [
        (400, {}, "bad", "400"),
        (401, {}, "", "API key"),
        (404, {}, "", "base URL"),
        (307, {"Location": "/v2/chat/completions"}, "", "redirect"),
        (501, {}, "", "501"),
        (429, {}, '{"error": {"code": "insufficient_quota"}}', "quota"),
        (429, {}, "Request too large for gpt-4o on tokens per min", "allowance"),
        (500, {}, "the request exceeds the available context size", "too long"),
        (503, {"x-should-retry": "false"}, "", "503"),
        (429, {"Retry-After": "3600"}, "", "3600 seconds"),
    ],
)
def test_what_cannot_succeed_is_not_retried(server, ask, status, headers, body, hint):
    server.script = [(status, headers, body)]
    with pytest.raises(ProviderError, match=hint):
        ask(server.url)
    assert len(server.requests) == 1


def test_the_server_can_ask_for_a_retry(server, ask):
    server.script = [(400, {"x-should-retry": "true"}, "")]
    assert ask(server.url) == "Noted."


@pytest.fixture
def far_from_greenwich(monkeypatch):
    monkeypatch.setenv("TZ", "XXX-9")
    getattr(time, "tzset", lambda: None)()
    yield
    monkeypatch.undo()
    getattr(time, "tzset", lambda: None)()


@pytest.mark.parametrize(
    ("headers", "least", "most"),
    [
        (lambda now: {"Retry-After": "7"}, 7, 7),
        (lambda now: {"Retry-After": "1.5"}, 1.5, 1.5),
        (lambda now: {"Retry-After": "0"}, 0, 0),
        (lambda now: {"Retry-After": "7", "retry-after-ms": "250"}, 0.25, 0.25),
        (lambda now: {"Retry-After": "7", "retry-after-ms": "soon"}, 7, 7),
        (lambda now: {"Retry-After": formatdate(now + 50, usegmt=True)}, 20, 50),
        (lambda now: {"Retry-After": time.asctime(time.gmtime(now + 50))}, 20, 50),
        (
            lambda now: {"Retry-After": time.strftime("%A, %d-%b-%y %H:%M:%S GMT", time.gmtime(now + 50))},
            20,
            50,
        ),
        (lambda now: {"Retry-After": formatdate(now - 50, usegmt=True)}, 0, 0),
        *[
            (lambda now, text=text: {"Retry-After": text}, 0.5, 0.75)
            for text in ("soon", "", "nan", "inf", "-5", "1 Jan 99999999999999999999 00:00:00 GMT")
        ],
    ],
)
def test_retry_after_is_obeyed_in_each_form(server, waits, far_from_greenwich, headers, least, most):
    server.script = [(429, headers(time.time()), "")]
    assert ChatClient(server.url, "m")(HELLO) == "Noted."
    assert least <= waits[0] <= most


def test_a_silent_server_times_out(raw_server, ask, waits):
    url, _ = raw_server(b"", hang_up=False)
    with pytest.raises(ProviderError, match="did not answer in time"):
        ask(url, timeout=0.05, retries=1)
    assert waits


def test_a_refused_connection_names_the_server(ask):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{unlistening.getsockname()[1]}"
        with pytest.raises(ProviderError, match=f"{place} failed"):
            ask(f"http://user:secret@{place}/v1")


def test_https_to_a_server_without_tls_is_not_retried(raw_server, ask):
    url, connections = raw_server(b"HTTP/1.1 400 Bad Request\r\n\r\n", hang_up=True)
    with pytest.raises(ProviderError, match="TLS"):
        ask(url.replace("http:", "https:"))
    assert len(connections) == 1


@pytest.mark.parametrize("way", ["stream", "astream"])
@pytest.mark.parametrize("hang_up", [True, False])
def test_a_stream_that_fails_after_text_is_not_sent_again(raw_server, way, hang_up):
    event = b'data: {"choices": [{"delta": {"content": "We"}}]}\n\n'
    head = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
    url, connections = raw_server(head + b"%x\r\n%b\r\n" % (len(event), event), hang_up=hang_up)
    with pytest.raises(ProviderError):
        WAYS[way](ChatClient(url, "m", timeout=30 if hang_up else 1))
    assert len(connections) == 1


@pytest.mark.parametrize(
    "reply",
    [
        (200, {"Content-Type": "text/html"}, "<html>Sign in</html>"),
        (200, {}, {"error": {"message": "no"}}),
        (200, {"Content-Encoding": "gzip"}, "not gzip"),
        (400, {"Content-Type": "text/plain; charset=hex"}, "no"),
    ],
)
def test_a_reply_that_makes_no_sense_is_a_provider_error(server, ask, reply):
    server.script = [reply]
    with pytest.raises(ProviderError):
        ask(server.url)


def test_a_stream_parameter_does_not_spoil_a_plain_call(server, ask):
    server.script = [(200, {}, completion("Hi"))]
    assert ask(server.url) == "Hi"
    assert ask(server.url, stream=True) == "Noted."


def test_one_client_serves_several_event_loops_and_outlives_close(server):
    client = ChatClient(server.url, "m", api_key="secret")
    for way in ("acall", "acall", "call"):
        assert WAYS[way](client) == "Noted."
    client.close()
    assert client(HELLO) == "Noted."
    assert "secret" not in repr(client)


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "all_proxy"])
def test_a_model_on_this_machine_is_called_directly(ask, server, monkeypatch, variable):
    for name in ("NO_PROXY", "no_proxy", "http_proxy"):
        monkeypatch.delenv(name, raising=False)
    with ChatServer() as proxy:
        monkeypatch.setenv(variable, proxy.root)
        assert ask(server.url) == "Noted."
    assert (len(server.requests), proxy.requests) == (1, [])


@pytest.mark.parametrize(("end", "cut_off"), [("length", True), ("content_filter", True), ("stop", False)])
@pytest.mark.parametrize("streams", [True, False])
def test_a_reply_says_whether_it_was_cut_off(ask, server, end, cut_off, streams):
    text = "You can safely take both, unless"
    events = event_stream(text).replace('"stop"', f'"{end}"')
    server.reply = lambda body: (200, {}, events if streams and body.get("stream") else completion(text, end))
    with ChatClient(server.url, "m") as client:
        wrapped = calls.whole(lambda messages: client(messages), HELLO)
        replies = [ask(server.url), wrapped, asyncio.run(calls.awhole(client, HELLO))]
    assert [(reply, isinstance(reply, CutOff)) for reply in replies] == [(text, cut_off)] * 3
