"""`serve`: memory for any program, by a change of base URL."""

import os
from typing import Annotated

import typer

from ...extras import needs_extra
from ..options import Condenser, Condensing
from ..storage import StoreUrl


def register(app: typer.Typer) -> None:
    app.command()(serve)


def serve(
    upstream: Annotated[
        str, typer.Option(help="What a client would use as its base URL, such as http://127.0.0.1:11434/v1.")
    ],
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8787,
    budget: Annotated[
        int | None,
        typer.Option(min=1, help="The most prompt tokens in a request. Without it, the upstream is asked."),
    ] = None,
    store: StoreUrl = "",
    workers: Annotated[int, typer.Option(min=1, help="Processes that share the port.")] = 1,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, typer.Option(help="A name beside localhost by which callers reach it. Repeatable.")
    ] = None,
    open_to_anyone: Annotated[
        bool, typer.Option("--open-to-anyone", help="Serve any address and any Host without a token.")
    ] = False,
    condenser: Condenser = Condensing.auto,
    recall: Annotated[
        bool, typer.Option(help="Bring back old passages that bear on the newest message.")
    ] = True,
    recall_tokens: Annotated[
        int | None, typer.Option(min=1, help="The most tokens that recall may take in a request.")
    ] = None,
    tool_results: Annotated[bool, typer.Option(help="Remember tool calls and their results.")] = True,
    max_body: Annotated[int, typer.Option(min=1, help="The largest chat request, in megabytes.")] = 32,
    timeout: Annotated[int, typer.Option(min=1, help="Seconds that the upstream may stay silent.")] = 600,
    drain: Annotated[int, typer.Option(min=0, help="Seconds that requests get to finish at shutdown.")] = 30,
) -> None:
    """Give memory to any OpenAI or Anthropic client: point its base URL at this proxy.

    Callers' keys are passed on. For the proxy to hold the key instead, set CONVERSATION_MEMORY_UPSTREAM_KEY,
    and CONVERSATION_MEMORY_PROXY_TOKEN to the secret that callers must send.
    """
    with needs_extra("proxy"):
        from ...proxy import server
    from ...proxy.settings import KEY_VARIABLE, MEGABYTE, TOKEN_VARIABLE, ProxySettings

    settings = ProxySettings(
        upstream=upstream,
        budget=budget,
        store=store or None,
        condenser=condenser.value,
        recall=recall and (recall_tokens or True),
        tool_results=tool_results,
        max_body=max_body * MEGABYTE,
        timeout=timeout,
        key=os.environ.get(KEY_VARIABLE, "").strip() or None,
        token=os.environ.get(TOKEN_VARIABLE, "").strip() or None,
        open_to_anyone=open_to_anyone,
        allowed_hosts=tuple(allow_host or ()),
    )
    server.serve(settings, host, port, workers, drain)
