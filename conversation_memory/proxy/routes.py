"""Where a request goes: always to the upstream's scheme, host and port, and to a path below its base."""

import re
from typing import Literal
from urllib.parse import unquote

import httpx

from .refusals import Refusal

Route = Literal["chat", "responses", "messages", "search", "check", "forget", "other"]
OWN_ROUTES: tuple[Route, ...] = ("search", "check", "forget")

_VERSION = r"/v\d\w*"
_OWN_VERSION = re.compile(r"\A(?:/v1)+(?=/|\Z)")
_ENDS_IN_VERSION = re.compile(rf"{_VERSION}\Z")
# Azure puts a deployment ahead of chat completions. /threads/ID/messages is not Anthropic's.
_ROUTES: dict[Route, re.Pattern[str]] = {
    "chat": re.compile(r".*/chat/completions"),
    "responses": re.compile(rf"(?:.*(?:{_VERSION}|/openai))?/responses"),
    "messages": re.compile(rf"(?:.*{_VERSION})?/messages"),
    **{route: re.compile(f"/memory/{route}") for route in OWN_ROUTES},
}
# Servers differ in what ends a segment, and some decode more than once.
_PARENT = re.compile(r"[/\\]\s*\.\.\s*(?:[/\\;?#\x00]|\Z)")
_SLASHES = re.compile(r"//+")
_MOST_DECODINGS = 4


def base_path(base: httpx.URL) -> str:
    return base.raw_path.partition(b"?")[0].decode().rstrip("/")


def route_of(base: httpx.URL, path: str) -> Route:
    rest = unquote(_below(base, path)).rstrip("/")
    return next((route for route, pattern in _ROUTES.items() if pattern.fullmatch(rest)), "other")


def target(base: httpx.URL, path: str, query: bytes = b"", *, anthropic: bool = False) -> httpx.URL:
    """The upstream's address for a path as the caller sent it, whether or not its base URL ends in /v1."""
    _check(path)
    prefix = base_path(base)
    if anthropic and not _ENDS_IN_VERSION.search(prefix):
        path = f"{prefix}/v1{_below(base, path)}"  # Anthropic's base URLs leave /v1 to the client
    elif prefix:
        path = prefix + _below(base, path)
    given = {pair.partition(b"=")[0] for pair in query.split(b"&")}
    own = [pair for pair in base.query.split(b"&") if pair.partition(b"=")[0] not in given]
    query = b"&".join(filter(None, [*own, query]))
    try:
        return base.copy_with(raw_path=path.encode("ascii") + (b"?" + query if query else b""))
    except (httpx.InvalidURL, UnicodeError):
        raise Refusal(400, "invalid_path", "The request's path or query is not a valid URL.") from None


def _below(base: httpx.URL, path: str) -> str:
    prefix = base_path(base)
    path = _SLASHES.sub("/", path)  # from a base URL that ends in one
    if f"{path}/".startswith(f"{prefix}/"):
        path = path[len(prefix) :]
    return _OWN_VERSION.sub("", path)


def _check(path: str) -> None:
    if not path.startswith("/"):
        raise Refusal(400, "invalid_path", "Use this proxy as a base URL. It is no forward proxy.")
    for _ in range(_MOST_DECODINGS):
        if _PARENT.search(path):
            break
        path, encoded = unquote(path), path
        if path == encoded:
            return
    raise Refusal(400, "invalid_path", "The path must stay below the upstream's base URL.")
