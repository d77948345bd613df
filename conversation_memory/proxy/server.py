"""Listens, starts the workers, and lets requests finish before it stops."""

import asyncio
import logging
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import uvicorn
from prometheus_client.multiprocess import mark_process_dead
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from ..errors import ConversationMemoryError, InputError
from ..hosts import is_loopback
from .app import Proxy, salt_for
from .collecting import postpone_full_collections
from .metrics import SHARED_DIRECTORY
from .routes import base_path
from .settings import TOKEN_VARIABLE, ProxySettings
from .upstream import Upstream
from .windows import Window, discover

log = logging.getLogger("conversation_memory.proxy")

_DESCRIPTORS = 10_240
# Seconds. A request waits this long for a thread that is planning, at each of its dozens of system calls.
_SWITCH_INTERVAL = 0.0005
_KEEP_ALIVE = 75  # seconds; longer than clients and load balancers keep an idle connection


def serve(settings: ProxySettings, host: str, port: int, workers: int, drain: int) -> None:
    if settings.base.host in (host, "localhost", "127.0.0.1") and settings.base.port == port:
        raise InputError(
            "--upstream is the proxy's own address. Give it the model's, or choose another --port."
        )
    if not (is_loopback(host) or settings.token or settings.open_to_anyone):
        raise InputError(
            f"Anyone who reaches {host or 'this machine'} could use the upstream. Set {TOKEN_VARIABLE} to a "
            "secret that callers must send as their API key, or give --open-to-anyone."
        )
    _set_up_logging()
    _allow_many_connections()
    salt = salt_for(settings)  # also shows a bad store now; a worker that starts later does not need it up
    with listen(host, port) as listener:
        _announce(settings, listener)
        config = configuration(partial(_application, settings, salt), drain, workers=workers, factory=True)
        (_run_alone if workers == 1 else _run_workers)(config, listener)


def configuration(app: Callable[..., Any], drain: int, **options: Any) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        http="h11",  # httptools drops the body of a request that offers HTTP/2, as Java's clients do
        ws="none",
        lifespan="on",
        log_config=None,
        access_log=False,  # a query string can hold a key
        proxy_headers=False,
        server_header=False,
        date_header=False,  # the upstream's own are relayed
        timeout_keep_alive=_KEEP_ALIVE,
        timeout_graceful_shutdown=drain,
        timeout_worker_healthcheck=60,
        **options,
    )


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else a small event can wait 40 ms
    return listener


def _set_up_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S", force=True)
    logging.getLogger("conversation_memory").setLevel(logging.INFO)
    logging.getLogger("uvicorn").setLevel(logging.ERROR)


def _allow_many_connections() -> None:
    """A stream takes two descriptors, and macOS starts a process with 256."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < _DESCRIPTORS:
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (hard if 0 <= hard < _DESCRIPTORS else _DESCRIPTORS, hard)
            )


def _announce(settings: ProxySettings, listener: socket.socket) -> None:
    host, port = listener.getsockname()[:2]
    if settings.budget:
        log.info("Budget: %d tokens (--budget).", settings.budget)
    elif (window := asyncio.run(_server_window(settings))).tokens and window.settled:
        log.info("Budget: %s", window)
    else:
        log.info("Budget: the upstream will be asked for each model's window at its first request.")
    address = (
        f"http://{f'[{host}]' if ':' in host else host}:{port}{'/v1' if base_path(settings.base) else ''}"
    )
    print(f"Serving {settings.base.copy_with(query=None)} with memory at {address}", flush=True)


async def _server_window(settings: ProxySettings) -> Window:
    upstream = Upstream(settings.base, settings.timeout)
    headers = [(b"authorization", f"Bearer {settings.key}".encode())] if settings.key else []
    try:
        return await discover(upstream, None, headers, anthropic=False)
    finally:
        await upstream.close()


def _run_alone(config: uvicorn.Config, listener: socket.socket) -> None:
    # Having drained, uvicorn raises the signal again. That is a clean stop, whose status is 0.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _run_workers(config: uvicorn.Config, listener: socket.socket) -> None:
    with tempfile.TemporaryDirectory(prefix="conversation-memory-", ignore_cleanup_errors=True) as directory:
        os.environ[SHARED_DIRECTORY] = directory
        supervisor = _Supervisor(config, [listener])
        supervisor.run()
    if any(process.exitcode == uvicorn.config.STARTUP_FAILURE for process in supervisor.processes):
        raise ConversationMemoryError("A worker could not start.")


class _Supervisor(Multiprocess):
    """uvicorn's supervisor, which here also clears up after dead workers."""

    def keep_subprocess_alive(self) -> None:
        before = {process.pid for process in self.processes}
        super().keep_subprocess_alive()
        for pid in before - {process.pid for process in self.processes}:
            mark_process_dead(pid)  # type: ignore[no-untyped-call]

    def terminate_all(self) -> None:
        """While the workers drain, new callers are refused at once, and not left in the port's queue."""
        for listener in self.sockets:
            listener.close()
        super().terminate_all()


def _application(settings: ProxySettings, salt: bytes) -> ASGIApp:
    _set_up_logging()
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    sys.setswitchinterval(_SWITCH_INTERVAL)
    postpone_full_collections()
    return Proxy(settings, salt).app


def _stop_with_parent() -> None:
    """The workers of a supervisor that was killed outright would hold its port for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        signal.raise_signal(signal.SIGTERM)
