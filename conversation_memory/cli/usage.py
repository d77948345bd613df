"""The line with which a command that called a model ends."""

from typing import TYPE_CHECKING

from .output import counted
from .transcripts import tell

if TYPE_CHECKING:
    from ..llm.metering import MeteredClient, Usage

CLIENTS: list["MeteredClient"] = []  # those that the running command has made


def tell_usage() -> None:
    while CLIENTS:
        client = CLIENTS.pop(0)
        if client.usage.calls or client.condenser_usage.calls:
            tell(f"Model: {_described(client.usage)}. Condenser: {_described(client.condenser_usage)}.")


def _described(usage: "Usage") -> str:
    if not usage.calls:
        return "no calls"
    calls = counted(usage.calls, "call")
    failed = f" ({usage.failures:,} failed)" if usage.failures else ""
    about = "about " if usage.estimated else ""
    return f"{calls}{failed}, {about}{usage.prompt_tokens:,} tokens in and {usage.completion_tokens:,} out"
