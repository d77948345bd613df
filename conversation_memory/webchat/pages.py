"""The page as HTML. It is a plain form, so it works without scripts; speech enters it only escaped."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

from jinja2 import Environment, StrictUndefined, Template
from starlette.responses import Response

from ..conversations.entries import SKIPPED
from ..interviews.guide import Guide
from .visits import LONGEST_MESSAGE, View

_LOOK_AGAIN = "1"  # seconds, while the interviewer has yet to answer


def page(guide: Guide, status: int, view: View | None = None, notice: str = "", draft: str = "") -> Response:
    """`notice` is the key of a phrase."""
    html = _template().render(
        title=guide.title or guide.language.says("title"),
        language=guide.language.tag,
        says=guide.language.says,
        style=_source("page.css"),
        script=_source("page.js"),
        longest=LONGEST_MESSAGE,
        skipped=SKIPPED,
        view=view,
        notice=notice,
        draft=draft,
    )
    # A notice stays until it is read, and so do the words that it quotes.
    again = {"Refresh": _LOOK_AGAIN} if view and view.status == "waiting" and not notice else {}
    return Response(html.encode(errors="replace"), status, headers() | again, "text/html")


@cache
def headers() -> dict[str, str]:
    style, script = (
        base64.b64encode(hashlib.sha256(_source(name).encode()).digest()).decode()
        for name in ("page.css", "page.js")
    )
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
