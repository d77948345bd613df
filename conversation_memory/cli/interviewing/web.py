"""Serves a study's chat pages until Ctrl-C."""

import signal
import sys
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp

from ...errors import InputError
from ...llm.client import ChatClient, http_url
from ...proxy.server import configuration, listen
from ...webchat.app import InterviewSite, for_own_hosts
from ...webchat.links import Link, LinkFile
from ...webchat.visits import Visit
from ..output import printable
from ..transcripts import tell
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
    path: Path,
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

    def open_visit(link: Link) -> Visit:
        participant = str(link.participant)
        conversation = study.open(participant)

        def on_change(status: str) -> None:
            if status in _NEWS:
                tell(f"{conversation.id}: {_NEWS[status]}.")
            if status == "withdrawn":
                file.close(link.token)

        return Visit(study.interviewer(participant, conversation, client), conversation, on_change)

    with listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        file = LinkFile(path, public_url or f"http://{f'[{address}]' if ':' in address else address}:{port}")
        links = file.invite(person, participants, study.free_codes)
        if not ip_address(address).is_loopback:
            tell("This server speaks plain HTTP. Outside a trusted network, put an HTTPS proxy before it.")
        if ip_address(address).is_unspecified and not public_url:
            tell(f"Nobody can open a link to {address}. Give this machine's address as --public-url.")
        lines = [f"{link.participant}  {file.url(link)}" for link in links if link.participant]
        print(printable("\n".join(lines)), flush=True)
        tell(f"Serving {study.name} until Ctrl-C. The links are kept in {path}: whoever has one can open it.")
        app: ASGIApp = InterviewSite(study.guide.title, links, open_visit).app
        if ip_address(address).is_loopback:
            app = for_own_hosts(app, [public.netloc.decode()] if public else [])
        # Having drained, uvicorn raises the signal again. That is a clean stop, whose status is 0.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        with suppress(KeyboardInterrupt):
            uvicorn.Server(configuration(app, _DRAIN)).run([listener])
