"""Serves a study's chat pages until Ctrl-C."""

import signal
import sys
from contextlib import suppress
from functools import partial
from ipaddress import ip_address
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp

from ...errors import InputError
from ...llm.client import ChatClient, http_url
from ...proxy.server import configuration, listen
from ...store.participants import Enrolment
from ...webchat.app import InterviewSite, for_own_hosts
from ..output import printable
from ..transcripts import tell
from .names import take_names_off
from .study import Fieldwork

_DRAIN = 5  # seconds; an answer is stored before the model is called, so little is worth waiting for
_NEWS = {
    "finished": "finished",
    "stopped": "stopped early",
    "confirm_delete": "asked for their answers to be deleted, and is being asked to confirm",
    "declined": "declined, and nothing was kept",
    "withdrawn": "withdrew, and their answers were erased",
}


def serve_interviews(
    study: Fieldwork,
    client: ChatClient | None,
    path: Path | None,
    person: str | None,
    participants: int,
    host: str,
    port: int,
    public_url: str | None,
) -> None:
    public = http_url(public_url) if public_url else None
    if public_url is not None and public is None:
        raise InputError("--public-url must be an http or https address, such as https://study.example.org.")
    if person is not None:
        study.open(person)  # so that a name that cannot be used gets no link

    links = study.links(path)

    def on_change(holder: Enrolment, status: str) -> None:
        if status in _NEWS:
            tell(f"{holder.interview}: {_NEWS[status]}.")
        if status in ("declined", "withdrawn"):
            take_names_off(links)

    with listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        base = public_url or f"http://{f'[{address}]' if ':' in address else address}:{port}"
        invited = [link for link in links.invite(base, person, participants) if link.participant]
        if person is not None and all(link.participant != person for link in invited):
            tell(f"{person} has withdrawn, and gets no new link.")
        for link in links.doubtful:
            tell(
                f"{link.participant}'s link is closed, since someone withdrew before the store knew this "
                "file. If it was not they, give their name as --person; if it was, delete their row."
            )
        if not ip_address(address).is_loopback:
            tell("This server speaks plain HTTP. Outside a trusted network, put an HTTPS proxy before it.")
        if ip_address(address).is_unspecified and not public_url:
            tell(f"Nobody can open a link to {address}. Give this machine's address as --public-url.")
        lines = [
            f"{link.participant}  {link.url or '(still open; --person makes another)'}" for link in invited
        ]
        print(printable("\n".join(lines)), flush=True)
        tell(
            f"Serving {study.name} until Ctrl-C. The links are in {links.path}: whoever has one can open it."
        )
        interview_of = partial(study.linked_interview, client=client)
        app: ASGIApp = InterviewSite(study.guide, links, interview_of, on_change, has_model=bool(client)).app
        if ip_address(address).is_loopback:
            app = for_own_hosts(app, [public.netloc.decode()] if public else [])
        # Having drained, uvicorn raises the signal again. That is a clean stop, whose status is 0.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        with suppress(KeyboardInterrupt):
            uvicorn.Server(configuration(app, _DRAIN)).run([listener])
