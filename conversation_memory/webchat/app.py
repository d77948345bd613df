"""The page's routes. It is a plain form, so it works without scripts; speech enters it only escaped."""

import asyncio
import base64
import hashlib
import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import parse_qsl

from jinja2 import Environment, StrictUndefined, Template
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from ..errors import ConversationMemoryError
from ..hosts import is_own_host
from .links import Link
from .visits import LONGEST_MESSAGE, NotSentError, Visit

log = logging.getLogger("conversation_memory.webchat")

_LARGEST_FORM = 256 * 1024  # bytes; room for the longest message in any script, percent-encoded
_UNKNOWN = "This link opens no interview. Check that you have all of it, or ask the researcher for another."
_WITHDRAWN = "You have withdrawn. Everything that you said has been deleted."
_TROUBLE = "Something went wrong on our side. Please reload the page in a moment."
_FOREIGN = "This server does not answer to this name. The researcher can give it as --public-url."
_TOO_LARGE = f"That was not sent: a message may have {LONGEST_MESSAGE:,} characters. Go back and shorten it."


class InterviewSite:
    """The pages of one study. `open_visit` makes the interview behind a link, at its first use."""

    def __init__(self, title: str, links: Iterable[Link], open_visit: Callable[[Link], Visit]) -> None:
        self._title, self._open_visit = title or "Interview", open_visit
        # By digest, so that the time of a look-up tells nothing about a token.
        self._links = {_digest(link.token): link for link in links}
        self._visits: dict[Link, Visit] = {}
        self._locks: defaultdict[Link, asyncio.Lock] = defaultdict(asyncio.Lock)
        routes = [Route("/i/{token}", self._handle, methods=["GET", "POST"])]
        self.app = Starlette(routes=routes, exception_handlers={404: self._not_found})
        self.app.router.redirect_slashes = False

    async def _not_found(self, *_: object) -> Response:
        return self._page(404, notice=_UNKNOWN)

    async def _handle(self, request: Request) -> Response:
        link = self._links.get(_digest(request.path_params["token"]))
        if link is None:
            return await self._not_found()
        if link.participant is None:
            return self._page(410, notice=_WITHDRAWN)
        form = await _form(request) if request.method == "POST" else None
        if request.method == "POST" and form is None:
            return self._page(413, notice=_TOO_LARGE)
        try:
            async with self._locks[link]:  # waiting here holds no thread that others need
                if link not in self._visits:
                    self._visits[link] = await run_in_threadpool(self._open_visit, link)
                return await run_in_threadpool(self._answer, self._visits[link], link, form)
        except (ConversationMemoryError, OSError) as error:
            log.error("%s: %s", link.participant, error)
            return self._page(503, notice=_TROUBLE, draft=(form or {}).get("text", ""))

    def _answer(self, visit: Visit, link: Link, form: dict[str, str] | None) -> Response:
        if form is None:
            return self._page(200, view=visit.view())
        action, text = form.get("action", "send"), form.get("text", "").replace("\r\n", "\n")
        try:
            if action == "again":
                visit.forget_refusal()
            else:
                visit.act(action, text, form.get("step", ""))
        except NotSentError as refusal:
            return self._page(refusal.status, view=visit.view(), notice=str(refusal), draft=text)
        # Relative, for a server behind another's path. A reload then repeats nothing.
        return RedirectResponse(link.token, 303, _headers())

    def _page(self, status: int, **values: Any) -> Response:
        values = {"view": None, "notice": "", "draft": "", **values}
        page = _template().render(
            title=self._title,
            style=_source("page.css"),
            script=_source("page.js"),
            longest=LONGEST_MESSAGE,
            **values,
        )
        return Response(page.encode(errors="replace"), status, _headers(), "text/html")


def for_own_hosts(app: ASGIApp, also: Collection[str]) -> ASGIApp:
    """Even the page for an unknown link names the study, which no other site should read from loopback."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        own = scope["type"] != "http" or is_own_host(Request(scope).headers.get("host", ""), also)
        await (app if own else PlainTextResponse(_FOREIGN, 403, _headers()))(scope, receive, send)

    return guarded


async def _form(request: Request) -> dict[str, str] | None:
    """None if it is too large, or did not arrive whole."""
    body = bytearray()
    try:
        async for piece in request.stream():
            body += piece
            if len(body) > _LARGEST_FORM:
                return None
    except ClientDisconnect:
        return None
    return dict(parse_qsl(body.decode(errors="replace")))


@cache
def _headers() -> dict[str, str]:
    style, script = (base64.b64encode(_digest(_source(name))).decode() for name in ("page.css", "page.js"))
    return {
        "Content-Security-Policy": f"default-src 'none'; style-src 'sha256-{style}'; "
        f"script-src 'sha256-{script}'; "
        "img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
        "Cache-Control": "no-store",
        "Referrer-Policy": "no-referrer",  # the address is the key
        "X-Content-Type-Options": "nosniff",
        "X-Robots-Tag": "noindex",
    }


@cache
def _template() -> Template:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(_source("page.html"))


@cache
def _source(name: str) -> str:
    return (files(__package__) / name).read_text("utf-8")


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()
