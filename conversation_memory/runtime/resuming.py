"""Requests that redeem a token of Anthropic's, which is valid only for the very messages that earned it.

Such a request is an earlier one, and perhaps the reply so far. Planned anew, that reply would push turns out.
So the earlier request is planned again, on the terms that it had then, and the reply is added as it came.
"""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

from ..formats.base import dig, plain
from .expiring import Expiring
from .limits import Allowance
from .reader import Reader
from .request import Prepared, Request
from .thinking import key_of

_TOKEN_LIFETIME = 24 * 3600.0


class Resuming:
    """The terms on which recent requests to Claude were planned. It holds none of their text."""

    def __init__(self) -> None:
        self._terms: Expiring[Hashable, tuple[Allowance, dict[str, Any]]] = Expiring(100_000, _TOKEN_LIFETIME)

    def note(self, request: Request, allowance: Allowance) -> None:
        if request.format.binds_thinking and request.messages:
            fields = {name: getattr(request, name) for name in ("format", "model", "pin")}
            self._terms.put(key_of(request, len(request.messages)), (allowance, fields))

    def earlier(self, request: Request) -> tuple[Request, Allowance | None]:
        """The request that this one continues, and its allowance if this process planned it."""
        length = len(request.messages)
        while not (terms := self._terms.get(key_of(request, length)) if length else None):
            if length <= 1 or dig(request.messages[length - 1], "role") != "assistant":
                break
            length -= 1
        allowance, fields = terms or (None, {"pin": frozenset(at for at in request.pin if at < length)})
        return replace(request, messages=request.messages[:length], may_condense=False, **fields), allowance


def with_reply(prepared: Prepared, request: Request, start: int, reader: Reader) -> Prepared:
    """With the request's messages from `start` on, which the budget cannot hold back."""
    added = range(start, len(request.messages))
    wires = [plain(request.marks.originals.get(at) or request.messages[at]) for at in added]
    size = sum(reader.size(reader.parse(wire, at)[1]) for at, wire in zip(added, wires, strict=True))
    report, layout = prepared.report, prepared._layout
    tokens = {**report.tokens, "window": report.tokens["window"] + size}
    return Prepared(
        [*prepared.messages, *wires],
        replace(report, tokens=tokens, history_tokens=report.history_tokens + size),
        replace(layout, origins=[*layout.origins, *added]),
    )
