"""The real command, in processes of its own."""

import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import httpx
import pytest
from typer.testing import CliRunner

from conversation_memory import InputError, StoreError
from conversation_memory.cli import build_app
from conversation_memory.proxy.headers import scope_of
from conversation_memory.store import Store
from tests.proxy.support import PATIENCE, Address, proxy_process, wait_until
from tests.support.chat_server import completion
from tests.support.conversations import (
    assistant,
    filler,
    shortening_the_first_payment,
    text_of,
    tool_round,
    user,
    wordy_interview,
)
from tests.support.promises import check_only_what_was_said, request_tokens
from tests.support.quoting import log_of

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")

STREAM = {"messages": [user("Hello")], "stream": True}


def refuses_connections(proxy):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", proxy.port)) != 0


def held_stream(release):
    yield b"data: begun\n\n"
    release.wait(PATIENCE)
    yield b"data: [DONE]\n\n"


def assert_drains(proxy, upstream):
    release = threading.Event()
    upstream.reply = lambda seen: (200, {}, held_stream(release))
    with proxy.http.stream("POST", "/v1/chat/completions", json=STREAM) as reply:
        proxy.process.terminate()
        wait_until(lambda: refuses_connections(proxy), "the port to close")
        release.set()
        assert reply.read() == b"data: begun\n\ndata: [DONE]\n\n"
    assert proxy.process.wait(PATIENCE) == 0


def test_it_says_what_it_does_logs_no_secret_and_drains(upstream):
    models = {"data": [{"id": "m", "max_model_len": 2000}]}
    upstream.reply = lambda seen: (200, {}, models) if seen.method == "GET" else (500, {}, seen.body)
    variables = {
        "CONVERSATION_MEMORY_UPSTREAM_KEY": "sk-private",
        "CONVERSATION_MEMORY_PROXY_TOKEN": "private",
    }
    with proxy_process(upstream.url, **variables) as proxy:
        assert "window of 2000 (max_model_len in the upstream's /models)" in proxy.log()
        proxy.http.headers["Authorization"] = "Bearer private"
        history = [*wordy_interview(80), user("private")]
        for _ in range(2):  # the condenser starts on a conversation that comes back
            assert proxy.chat(history, "private", model="private").status_code == 500
        assert proxy.http.post("/v1/responses?key=private", content=b'{"private').status_code == 400
        wait_until(lambda: "The condenser failed" in proxy.log())
        assert_drains(proxy, upstream)
        assert {seen.headers["Authorization"] for seen in upstream.seen} == {"Bearer sk-private"}
        assert not any(word in proxy.log() for word in ("private", "supplier", "Traceback"))


def test_a_stream_that_outlasts_the_drain_is_broken_off(upstream):
    release = threading.Event()
    upstream.reply = lambda seen: (200, {}, held_stream(release))
    with proxy_process(upstream.url, "--budget", 1000, "--drain", 0) as proxy:
        with proxy.http.stream("POST", "/v1/chat/completions", json=STREAM) as reply:
            proxy.process.terminate()
            with pytest.raises(httpx.TransportError):
                reply.read()
        assert proxy.process.wait(PATIENCE) == 0
        assert "Traceback" not in proxy.log()
    release.set()


def test_workers_share_the_port_add_up_their_metrics_and_drain(upstream):
    with proxy_process(upstream.url, "--budget", 1000, "--workers", 2) as proxy:
        proxy.http.headers["Connection"] = "close"

        def both_have_served():
            with ThreadPoolExecutor(4) as pool:
                assert all(reply.is_success for reply in pool.map(proxy.chat, [[user("Hi")]] * 4))
            return len(list(proxy.directory.glob("*/histogram_*.db"))) == 2  # each writes a file of its own

        wait_until(both_have_served, "both workers to serve")
        wait_until(lambda: proxy.metric("requests_in_flight") == 0)
        assert {proxy.metric("requests_total", status="200") for _ in range(8)} == {len(upstream.seen)}
        assert_drains(proxy, upstream)
        assert not list(proxy.directory.glob("*/*.db"))


def test_every_worker_forgets(upstream):
    """Marks shorten a wording, so a prompt shows whether its worker still has them."""
    history, sent = wordy_interview(60), {}

    def reply(seen):
        if seen.json["messages"][0]["role"] == "system":
            return 200, {}, completion(shortening_the_first_payment(seen.json["messages"]))
        sent[seen.headers["X-Worker"]] = "“we paid the planning supplier in Towna" in text_of(
            seen.json["messages"]
        )
        return 200, {}, completion("Noted.")

    upstream.reply = reply
    with proxy_process(upstream.url, "--budget", 1000, "--workers", 2) as proxy, ExitStack() as stack:
        wait_until(lambda: len(list(proxy.directory.glob("*/*.worker"))) == 2, "both workers")
        callers = [Address(proxy.port) for _ in range(12)]  # a connection stays with its worker
        for number, caller in enumerate(callers):
            stack.enter_context(caller.http).headers["X-Worker"] = str(number)

        def ask_all(messages):
            with ThreadPoolExecutor(len(callers)) as pool:
                assert all(pool.map(lambda caller: caller.chat(messages).is_success, callers))

        for end in range(1, len(history) + 1, 8):
            ask_all(history[:end])
        assert all(sent.values())
        headers = {"Authorization": "Bearer sk-a"}
        assert proxy.http.post("/memory/forget", json={"messages": history}, headers=headers).is_success
        upstream.reply = lambda seen: (
            (500, {}, b"") if "# Turns to judge" in seen.body.decode() else reply(seen)
        )
        ask_all(history)
        assert not any(sent.values())


def test_two_proxies_on_one_postgresql_survive_the_loss_of_one(upstream, postgres_url):
    script = wordy_interview(90)
    answers = [message["content"] for message in script[1::2]]
    judged, stored_before, sent = [], {}, {}  # the condenser's calls carry the headers of the turn's own

    def reply(seen):
        turn, name, messages = int(seen.headers["X-Turn"]), seen.headers["X-Proxy"], seen.json["messages"]
        if messages[0]["role"] == "system":
            unread = messages[-1]["content"].partition("# Turns to judge")[2]
            judged.extend((turn, name, answer) for answer in answers if answer in unread)
            return 200, {}, completion(shortening_the_first_payment(messages))
        if (turn, name) == (60, "doomed"):
            proxies["doomed"].process.kill()  # with this very turn in its hands
            proxies["doomed"].process.wait()
        sent[turn] = messages
        return 200, {}, completion(answers[turn])

    upstream.reply, flags = reply, ("--budget", 1000, "--store", postgres_url)
    with (
        proxy_process(upstream.url, *flags) as doomed,
        proxy_process(upstream.url, *flags) as survivor,
        closing(Store(postgres_url)) as store,
    ):
        proxies, history, failed_over = {"doomed": doomed, "survivor": survivor}, [], []
        scope, log = scope_of([(b"authorization", b"sk-a")], b"", store.marks.salt()), log_of(script)
        keys = {log.key(2 * turn + 1): answer for turn, answer in enumerate(answers)}

        def ask(name, turn):
            proxies[name].http.headers.update({"X-Turn": str(turn), "X-Proxy": name})
            return proxies[name].chat(history).json()["choices"][0]["message"]["content"]

        def stored():
            return {keys[key] for key in store.marks.load(scope, keys)}

        for turn in range(90):
            history.append(user("What happened next?"))
            stored_before[turn] = stored()
            try:
                answer = ask("survivor" if turn % 2 and stored_before[turn] else "doomed", turn)
            except httpx.TransportError:
                failed_over.append(turn)
                answer = ask("survivor", turn)
            assert request_tokens(sent[turn]) <= 1000
            check_only_what_was_said(history, sent[turn])
            history.append(assistant(answer))
            if turn < 60:
                wait_until(lambda: {source for _, _, source in judged} <= stored(), "marks to be stored")

    assert failed_over == list(range(60, 90, 2))
    assert history == script[:-1]
    assert all(answers[turn - 1] in text_of(sent[turn]) for turn in range(1, 90))
    assert not [turn for turn, _, source in judged if source in stored_before[turn]]
    # The survivor's prompts hold a wording that only the dead proxy ever asked for.
    assert [name for _, name, source in judged if source == answers[0]] == ["doomed"]
    assert "“we paid the planning supplier in Towna" in text_of(sent[89])


@pytest.fixture
def serve(upstream, monkeypatch):
    """The command in this process, for starts that fail."""
    monkeypatch.setattr("conversation_memory.proxy.server._set_up_logging", lambda: None)
    return lambda *flags: CliRunner().invoke(
        build_app(), ["serve", "--upstream", upstream.url, *map(str, flags)]
    )


def test_a_port_in_use_is_named(serve):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        error = serve("--budget", 100, "--port", taken.getsockname()[1]).exception
    assert isinstance(error, InputError) and "--port" in str(error)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "memory.example"])
def test_beyond_loopback_it_needs_a_token_or_a_flag(serve, monkeypatch, host):
    def listen(host, port):
        raise InputError("It would listen.")

    monkeypatch.setattr("conversation_memory.proxy.server.listen", listen)
    assert "--open-to-anyone" in str(serve("--host", host).exception)
    assert "would listen" in str(serve("--host", host, "--open-to-anyone").exception)
    monkeypatch.setenv("CONVERSATION_MEMORY_PROXY_TOKEN", "secret")
    assert "would listen" in str(serve("--host", host).exception)


def test_a_proxy_is_not_its_own_upstream(serve, upstream):
    assert "own address" in str(serve("--port", httpx.URL(upstream.url).port).exception)


def test_a_store_that_cannot_be_opened_stops_the_start(serve, tmp_path):
    (path := tmp_path / "notes.txt").write_text("Not a database. " * 100)
    assert isinstance(serve("--budget", 100, "--port", 0, "--store", path).exception, StoreError)


def test_a_missing_extra_names_its_install_command(serve, monkeypatch):
    monkeypatch.delattr("conversation_memory.proxy.server")
    monkeypatch.delitem(sys.modules, "conversation_memory.proxy.server")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "[proxy]" in str(serve().exception)


def test_the_flags_for_recall_and_tools_reach_memory(server):
    history = [user("Look up my grinder."), *tool_round("a", "Its order number is ZX-4471."), *filler(90)]
    with proxy_process(server.url, "--budget", 3000, "--no-tool-results", "--recall-tokens", 150) as proxy:
        proxy.chat([*history, user("What was the order number? What did you say about billing?")])
        assert 0 < proxy.metric("prompt_tokens_total", part="recall") <= 150
    assert "ZX-4471" not in str(server.requests)
