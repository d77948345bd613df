"""The page as one file. Conversation text enters it only as JSON, which the script shows as text nodes."""

import base64
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined

from ..errors import InputError

_STYLES = ("theme.css", "layout.css", "panels.css")
_SCRIPTS = (
    *("data.js", "search.js", "dom.js", "timeline.js", "charts.js", "request.js", "reasons.js"),
    *("story.js", "lookup.js", "lines.js", "findings.js", "main.js", "controls.js"),
)


@dataclass(frozen=True)
class Heading:
    title: str
    badge: str  # a replay, or stored results
    provenance: str  # what chose the record


def render(heading: Heading, data: Mapping[str, Any]) -> bytes:
    style = "".join(map(_source, _STYLES))
    script = "".join(map(_source, _SCRIPTS))
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(_source("page.html"))
    page = template.render(heading=heading, policy=policy, style=style, script=script, data=_inert_json(data))
    # Half of a surrogate pair comes out as \udXXX, which is also how JSON writes it.
    return page.encode("utf-8", "backslashreplace")


def _source(name: str) -> str:
    return (files(__package__) / "page" / name).read_text("utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _inert_json(data: Mapping[str, Any]) -> str:
    try:
        text = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except (TypeError, ValueError):
        raise InputError("The messages and tools must be JSON data to be shown on a page.") from None
    return text.replace("<", "\\u003c")
