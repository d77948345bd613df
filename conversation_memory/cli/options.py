"""Flags that several commands share, so that their names and help agree."""

import os
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import InputError
from .usage import CLIENTS

if TYPE_CHECKING:
    from ..llm.client import ChatClient

DEFAULT_BUDGET = 8000
API_KEY_VARIABLES = ("CONVERSATION_MEMORY_API_KEY", "OPENAI_API_KEY")

Budget = Annotated[int, typer.Option(min=1, help="The most prompt tokens in a request.")]
BaseUrl = Annotated[
    str | None,
    typer.Option(
        envvar="CONVERSATION_MEMORY_BASE_URL",
        help=f"An OpenAI-compatible endpoint. Its key is read from {' or '.join(API_KEY_VARIABLES)}.",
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


def optional_client(base_url: str | None, model: str | None, **params: Any) -> "ChatClient | None":
    return required_client(base_url, model, **params) if base_url or model else None


def required_client(base_url: str | None, model: str | None, **params: Any) -> "ChatClient":
    """Parameters that are None are left to the server. Its usage is told when the command ends."""
    from ..llm.metering import MeteredClient

    if not base_url or not model:
        raise InputError("Give both --base-url and --model, such as http://127.0.0.1:11434/v1 and llama3.2.")
    key = next(filter(None, map(os.environ.get, API_KEY_VARIABLES)), None)
    given: dict[str, Any] = {"timeout": 600.0} | {
        name: value for name, value in params.items() if value is not None
    }
    CLIENTS.append(client := MeteredClient(base_url, model, api_key=key, **given))
    return client
