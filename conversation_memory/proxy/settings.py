"""What `serve` was told. It is checked once, and handed to each worker."""

from dataclasses import dataclass, field
from typing import Literal

import httpx

from ..errors import InputError
from ..llm.client import http_url

KEY_VARIABLE = "CONVERSATION_MEMORY_UPSTREAM_KEY"
TOKEN_VARIABLE = "CONVERSATION_MEMORY_PROXY_TOKEN"

MEGABYTE = 1024 * 1024


@dataclass(frozen=True)
class ProxySettings:
    """The flags and variables of one `serve`."""

    upstream: str = field(repr=False)
    budget: int | None = None  # None asks the upstream for each model's window
    store: str | None = field(default=None, repr=False)
    condenser: Literal["auto", "rules"] = "auto"
    recall: bool | int = True
    tool_results: bool = True
    max_body: int = 32 * MEGABYTE
    timeout: float = 600.0
    key: str | None = field(default=None, repr=False)  # sent upstream in place of the caller's token
    token: str | None = field(default=None, repr=False)
    open_to_anyone: bool = False
    allowed_hosts: tuple[str, ...] = ()  # beside this machine's own names

    def __post_init__(self) -> None:
        if self.base.userinfo or "key" in self.base.params:
            raise InputError(f"--upstream must hold no password or key. Put the key in {KEY_VARIABLE}.")
        for name, secret in ((KEY_VARIABLE, self.key), (TOKEN_VARIABLE, self.token)):
            if secret and not (secret.isascii() and secret.isprintable()):
                raise InputError(f"{name} holds a character that cannot be sent in a header.")
        if self.key and not self.token:
            raise InputError(
                f"With {KEY_VARIABLE} set, anyone who reaches the proxy could spend that key. "
                f"Set {TOKEN_VARIABLE} to a secret that callers must send as their API key."
            )

    @property
    def base(self) -> httpx.URL:
        if (url := http_url(self.upstream)) is None:
            raise InputError(
                "--upstream must be an http or https address, such as http://127.0.0.1:11434/v1."
            )
        return url
