"""Flags that several commands share, so that their names and help agree."""

import os
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import InputError
from .usage import CLIENTS

if TYPE_CHECKING:
    from ..llm.metering import MeteredClient

DEFAULT_BUDGET = 8000
API_KEY_VARIABLE = "CONVERSATION_MEMORY_API_KEY"

Budget = Annotated[int, typer.Option(min=1, help="The most prompt tokens in a request.")]
BaseUrl = Annotated[
    str | None,
    typer.Option(
        envvar="CONVERSATION_MEMORY_BASE_URL",
        help=f"An OpenAI-compatible endpoint. Its key is read from {API_KEY_VARIABLE}, "
        "or, for OpenAI's own, from OPENAI_API_KEY.",
    ),
]
ModelName = Annotated[
    str | None, typer.Option("--model", envvar="CONVERSATION_MEMORY_MODEL", help="The model's name there.")
]
MaxTokens = Annotated[int | None, typer.Option(min=1, help="The most tokens in a reply.")]


class Condensing(StrEnum):
    auto = "auto"
    rules = "rules"


Condenser = Annotated[
    Condensing, typer.Option(help="What chooses the record: the model, or rules that call none.")
]


def optional_client(base_url: str | None, model: str | None, **params: Any) -> "MeteredClient | None":
    return required_client(base_url, model, **params) if base_url or model else None


def required_client(base_url: str | None, model: str | None, **params: Any) -> "MeteredClient":
    """Parameters that are None are left to the server. Its usage is told when the command ends."""
    from ..llm.metering import MeteredClient

    if not base_url or not model:
        raise InputError("Give both --base-url and --model, such as http://127.0.0.1:11434/v1 and llama3.2.")
    key = key_for(base_url)
    hint = "" if key else f"None was sent: put this server's key in {API_KEY_VARIABLE}."
    given: dict[str, Any] = {"timeout": 600.0} | {
        name: value for name, value in params.items() if value is not None
    }
    CLIENTS.append(client := MeteredClient(base_url, model, api_key=key, key_hint=hint, **given))
    return client


def key_for(base_url: str) -> str | None:
    """OPENAI_API_KEY is set for other programs, so it goes only where OpenAI's own SDK would send it."""
    from ..llm.client import http_url

    if key := os.environ.get(API_KEY_VARIABLE):
        return key
    url, home = http_url(base_url), http_url(os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com")
    if url is None or home is None:
        return None
    # OpenAI's regions, such as eu.api.openai.com, take the same keys.
    host = "api.openai.com" if url.host.endswith(".api.openai.com") and url.host != home.host else url.host
    is_home = (url.scheme, host, url.port) == (home.scheme, home.host, home.port)
    return os.environ.get("OPENAI_API_KEY") if is_home else None
