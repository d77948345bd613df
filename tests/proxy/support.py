"""Proxies for tests, in a thread or as the real command, and an upstream that shows every byte."""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import httpx
import uvicorn
from prometheus_client.parser import text_string_to_metric_families

from conversation_memory.proxy.app import Proxy, salt_for
from conversation_memory.proxy.server import configuration, listen
from conversation_memory.proxy.settings import ProxySettings
from tests.support.chat_server import completion
from tests.support.loopback import LoopbackServer

PATIENCE = 60


def wait_until(condition, what="the condition"):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.005)
    return result


class Address:
    def __init__(self, port):
        self.port = port
        self.root = f"http://127.0.0.1:{port}"
        self.url = f"{self.root}/v1"
        self.http = httpx.Client(base_url=self.root, timeout=PATIENCE, verify=False, trust_env=False)

    def chat(self, messages, key="sk-a", **params):
        body = {"model": "gpt-4o", "messages": messages, **params}
        return self.http.post("/v1/chat/completions", json=body, headers={"Authorization": f"Bearer {key}"})

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        return sum(
            sample.value
            for family in families
            for sample in family.samples
            if sample.name == f"conversation_memory_{name}" and labels.items() <= sample.labels.items()
        )


@contextmanager
def proxy_thread(upstream, **settings):
    settings = ProxySettings(upstream, **settings)
    proxy = Proxy(settings, salt_for(settings))
    with listen("127.0.0.1", 0) as listener:
        server = uvicorn.Server(configuration(proxy.app, drain=1))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        address = Address(listener.getsockname()[1])
        address.engine = proxy.engine
        thread.start()
        try:
            with address.http:
                yield address
        finally:
            server.should_exit = True  # it stops on its own, in a fifth of a second that no test waits for


@contextmanager
def proxy_process(upstream, *flags, **variables):
    """`conversation-memory serve`, once it answers. `.log()` is all that it has written."""
    command = [sys.executable, "-m", "conversation_memory", "serve", "--upstream", upstream, "--port", "0"]
    with tempfile.TemporaryDirectory() as directory, (path := Path(directory, "log")).open("w") as log:
        process = subprocess.Popen(
            [*command, *map(str, flags)],
            stdout=log,
            stderr=log,
            env={**os.environ, "TMPDIR": directory, **variables},
        )

        def port():
            assert process.poll() is None, path.read_text()
            return re.search(r"with memory at http://127\.0\.0\.1:(\d+)\S*\n", path.read_text())

        try:
            address = Address(int(wait_until(port, "the proxy to listen")[1]))
            address.process, address.log, address.directory = process, path.read_text, Path(directory)
            with address.http:
                address.http.get("/health").raise_for_status()
                yield address
        finally:
            process.terminate()
            try:
                process.wait(PATIENCE)
            finally:
                process.kill()


@dataclass
class Seen:
    method: str
    target: str
    headers: Message
    body: bytes
    handler: BaseHTTPRequestHandler

    @property
    def json(self):
        return json.loads(self.body)

    def wait_for_hang_up(self):
        self.handler.connection.settimeout(PATIENCE)
        with suppress(ConnectionError):
            assert self.handler.connection.recv(1) == b""


class RawUpstream(LoopbackServer):
    """`reply(seen)` returns (status, headers, content): JSON data, bytes, or an iterator of chunks.

    With `Connection: close` among the headers, only closing marks the content's end.
    """

    def __init__(self):
        self.seen = []
        self.reply = lambda seen: (200, {}, completion("Noted."))
        super().__init__(_handler(self))
        self._http.handle_error = lambda *args: None  # hanging up is how tests break a reply


def _handler(upstream):
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def answer(self):
            seen = Seen(self.command, self.requestline.split()[1], self.headers, self.read_body(), self)
            upstream.seen.append(seen)
            status, headers, content = upstream.reply(seen)
            content = json.dumps(content).encode() if isinstance(content, dict | list) else content
            whole = isinstance(content, bytes)
            self.send_response(status)
            for name, value in headers.items() if isinstance(headers, dict) else headers:
                self.send_header(name, value)
            if "Connection" not in headers or headers["Connection"] != "close":
                self.send_header(
                    *(("Content-Length", len(content)) if whole else ("Transfer-Encoding", "chunked"))
                )
            self.end_headers()
            if self.command == "HEAD":
                return
            for chunk in [content] if whole else content:
                self.wfile.write(chunk if whole else b"%x\r\n%b\r\n" % (len(chunk), chunk))
            self.wfile.write(b"" if whole else b"0\r\n\r\n")

        do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = do_OPTIONS = do_TRACE = answer

        def read_body(self):
            if not self.headers["Transfer-Encoding"]:
                return self.rfile.read(int(self.headers["Content-Length"] or 0))
            body = b""
            while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
                body += chunk
            return body

        def log_message(self, *args):
            pass

    return Handler
