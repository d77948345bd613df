"""The page's routes. A request only reads and writes the store; the interviewer's turn has its own thread."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Collection
from concurrent.futures import Future
from dataclasses import dataclass, field
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from ..errors import ConversationMemoryError
from ..hosts import is_own_host
from ..interviews.assistance import in_background
from ..interviews.guide import Guide
from ..interviews.interview import Interview
from ..store.participants import Enrolment
from ..store.transcripts import ErasedError
from .links import Links
from .pages import headers, page
from .visits import NotSentError, Rate, View, Visit

log = logging.getLogger("conversation_memory.webchat")

_LARGEST_FORM = 256 * 1024  # bytes; room for the longest message in any script, percent-encoded
_MOMENT = 0.5  # seconds that a request waits for a model, before the page says so instead
_FOREIGN = "This server does not answer to this name. The researcher can give it as --public-url."


@dataclass
class _Seat:
    """All that is kept of a link between its requests."""

    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    rate: Rate = field(default_factory=Rate)
    turn: Future[None] | None = None
    status: str | None = None


class InterviewSite:
    """The pages of one study. `on_change` hears of each new status, with the participant as they were."""

    def __init__(
        self,
        guide: Guide,
        links: Links,
        interview_of: Callable[[Enrolment], Interview],
        on_change: Callable[[Enrolment, str], None],
        *,
        has_model: bool,
    ) -> None:
        self._moment = _MOMENT if has_model else None
        self._guide, self._links, self._interview_of, self._on_change = guide, links, interview_of, on_change
        self._seats: defaultdict[str | None, _Seat] = defaultdict(_Seat)
        routes = [Route("/i/{token}", self._handle, methods=["GET", "POST"])]
        self.app = Starlette(routes=routes, exception_handlers={404: self._not_found})
        self.app.router.redirect_slashes = False

    async def _not_found(self, *_: object) -> Response:
        return page(self._guide, 404, notice="unknown_link")

    async def _handle(self, request: Request) -> Response:
        token, form = request.path_params["token"], None
        try:
            if (holder := await run_in_threadpool(self._links.holder, token)) is None:
                return await self._not_found()
            if request.method == "POST" and (form := await _form(request)) is None:
                return page(self._guide, 413, notice="too_long")
            seat = self._seats[holder.link]
            if form is None:
                view = await self._answered(token, seat, await run_in_threadpool(self._look, token, seat))
                return page(self._guide, 200, view) if view else page(self._guide, 410, notice="withdrawn")
            async with seat.lock:  # waiting here holds no thread that others need
                view, response = await run_in_threadpool(self._act, token, seat, form)
            await self._answered(token, seat, view)  # now, since they may close the page
            return response
        except ErasedError:
            return _back_to(token)
        except (ConversationMemoryError, OSError) as error:
            log.error("A participant's request failed: %s", error)
            return page(self._guide, 503, notice="trouble", draft=(form or {}).get("text", ""))

    async def _answered(self, token: str, seat: _Seat, view: View | None) -> View | None:
        """Begin the interviewer's turn if it is due, and give it a moment."""
        if not view or view.status != "waiting" or (seat.turn and not seat.turn.done()):
            return view
        last, seat.turn = seat.turn, None
        if last:
            last.result()  # its failure is told once, and a reload tries again
        seat.turn = in_background(lambda: self._take_turn(token, seat))
        await asyncio.wait([asyncio.wrap_future(seat.turn)], timeout=self._moment)
        return await run_in_threadpool(self._look, token, seat)

    def _act(self, token: str, seat: _Seat, form: dict[str, str]) -> tuple[View | None, Response]:
        text = form.get("text", "").replace("\r\n", "\n")
        holder, visit = self._open(token, seat)
        if visit is None:
            return None, _back_to(token)
        seat.status = seat.status or visit.status()
        try:
            unstored = visit.act(form.get("action", "send"), text.strip(), form.get("step", ""))
        except NotSentError as refusal:
            view = self._look(token, seat)
            return view, page(self._guide, refusal.status, view, refusal.phrase, text)
        return self._look(token, seat, holder), page(self._guide, 200, unstored) if unstored else _back_to(
            token
        )

    def _take_turn(self, token: str, seat: _Seat) -> None:
        if visit := self._open(token, seat)[1]:
            visit.interview.go_on()
            self._look(token, seat)

    def _look(self, token: str, seat: _Seat, before: Enrolment | None = None) -> View | None:
        """None if the link is closed. A change of status is reported here."""
        holder, visit = self._open(token, seat)
        view = visit.view() if visit else None
        last, seat.status = seat.status, view.status if view else "withdrawn"
        if holder and last not in (None, seat.status):
            self._on_change(before or holder, seat.status)
        return view

    def _open(self, token: str, seat: _Seat) -> tuple[Enrolment | None, Visit | None]:
        holder = self._links.holder(token)
        if holder is None or holder.outcome == "withdrawn":
            return holder, None
        return holder, Visit(self._interview_of(holder), holder.outcome == "declined", seat.rate)


def for_own_hosts(app: ASGIApp, also: Collection[str]) -> ASGIApp:
    """Even the page for an unknown link names the study, which no other site should read from loopback."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        own = scope["type"] != "http" or is_own_host(Request(scope).headers.get("host", ""), also)
        await (app if own else PlainTextResponse(_FOREIGN, 403, headers()))(scope, receive, send)

    return guarded


def _back_to(token: str) -> Response:
    """Relative, for a server behind another's path. A reload then repeats nothing."""
    return RedirectResponse(token, 303, headers())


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
