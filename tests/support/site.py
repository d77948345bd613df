"""The participants' server as the real command runs it, and a real reverse proxy before it."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import httpx
import pytest

from conversation_memory import Memory

GUIDE = """
title = "Bakeries <b>"
consent = "Do you agree to take part?"
information = "Only Ann will see your answers."
max_probes = 0
questions = ["Why bread?", "Any staff?", "Where next?"]
"""
NGINX = """
daemon off; master_process off; pid {folder}/nginx.pid; events {{}}
http {{
  access_log off;
  client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
  uwsgi_temp_path {folder}; scgi_temp_path {folder};
  server {{
    listen 127.0.0.1:{port};
    location /study/ {{ proxy_pass http://127.0.0.1:{upstream}/; proxy_read_timeout 3s; }}
  }}
}}
"""


class Site:
    def __init__(self, folder, *flags, guide=GUIDE, participants=6, port=0):
        self.folder, self.flags, self.port = folder, ("--participants", str(participants), *flags), port
        (folder / "g.toml").write_text(guide, "utf-8")
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        command = ["interview", "g.toml", "--web", "--port", str(self.port), *self.flags]
        log = self.folder / "server.log"
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "conversation_memory", *command],
                cwd=self.folder,
                stdout=output,
                stderr=output,
            )
        until(lambda: "Serving" in log.read_text("utf-8") or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text("utf-8")
        self.links = dict(re.findall(r"^(.+)  (http\S+)$", log.read_text("utf-8"), re.MULTILINE))
        self.port = self.port or httpx.URL(next(iter(self.links.values()))).port

    def stop(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.stop()
        self.start()

    def run(self, *command, typed=""):
        command = [sys.executable, "-m", "conversation_memory", *command]
        return subprocess.run(
            command, cwd=self.folder, input=typed, text=True, capture_output=True, check=True
        )

    def memory(self):
        return closing(Memory(budget=99, store=self.folder / "conversation-memory.db"))

    def stored(self, name):
        """The replies after consent, or None if the store has no such interview."""
        with self.memory() as memory:
            held = {each.id for each in memory.conversations()}
            said = memory.conversation(f"g-{name}").transcript[2:]
            return (
                [each["content"] for each in said if each["role"] == "assistant"]
                if f"g-{name}" in held
                else None
            )

    def states(self):
        with self.memory() as memory:
            return {each.code: each.state for each in memory.study("g").status()}

    def holds(self, word):
        files = ("conversation-memory.db", "g-links.csv")
        return any(word.encode() in (self.folder / name).read_bytes() for name in files)


def until(condition):
    for _ in range(2400):
        if found := condition():
            return found
        time.sleep(0.05)
    raise AssertionError("It never happened.")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def step_of(link, client=httpx):
    """Once the interviewer has answered."""
    return until(lambda: re.search(r'name="step" value="(\d+-(?!waiting).*?)"', client.get(link).text))[1]


def post(link, client=httpx, **form):
    return client.post(link, data={"step": step_of(link, client), **form})


def press(page, name, text=None):
    """Returns what the interviewer says next."""
    if text is not None:
        page.get_by_role("textbox").fill(text)
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()
    return page.locator("#question, [role=alert]").first.inner_text(timeout=120_000)


@contextmanager
def behind_nginx(folder, *flags, **options):
    """A site under /study/, whose proxy gives up on a request after three seconds."""
    nginx = os.environ.get("CONVERSATION_MEMORY_TEST_NGINX") or shutil.which("nginx")
    if not nginx:
        pytest.skip("nginx is not installed")
    port, upstream = free_port(), free_port()
    (folder / "nginx.conf").write_text(NGINX.format(folder=folder, port=port, upstream=upstream))
    proxy = subprocess.Popen([nginx, "-c", folder / "nginx.conf", "-e", folder / "nginx.log"])
    try:
        until((folder / "nginx.pid").exists)
        public = ("--public-url", f"http://127.0.0.1:{port}/study")
        with Site(folder, *public, *flags, port=upstream, **options) as site:
            yield site
    finally:
        proxy.kill()
        proxy.wait()
