"""Leaves out the thinking blocks that Claude would refuse.

Claude refuses a thinking block unless the messages before it are those that were sent when it was produced,
and allows only the oldest blocks to be left out. The caller's history does not show what was sent, so a hash
of each outgoing list is kept. Where there is none, as after a restart, a prefix that is the caller's own is
taken to be what was sent.

Older models demand the running turn's thinking. So it goes only if its prefix is known to have changed, and
the model is a newer one or has objected before. If the provider objects, the request is sent again without.
"""

import json
from collections.abc import Hashable
from hashlib import blake2b

from ..formats.base import Wire, WireFormat, plain
from ..formats.breakpoints import canonical
from .expiring import Expiring
from .request import Layout, Prepared, Request

_AS_IT_CAME = b""
_NEVER_AGAIN = b"never again"
_REFUSED = b"refused"
_WITHIN_TURN = b"within its turn"
_OBJECTION = "bound to a different conversation"


class ThinkingGuard:
    """Knows what was sent ahead of each thinking block, and so which blocks Claude would now refuse."""

    def __init__(self) -> None:
        self._sent: Expiring[Hashable, bytes] = Expiring(100_000, 24 * 3600.0)

    def without_stale(self, request: Request, prepared: Prepared, *, outlived: bool) -> Prepared:
        """`outlived` says that the next turn's prefix will differ from this one's."""
        messages, layout = prepared.messages, prepared._layout
        stale = self._stale(request, messages, layout, outlived)
        bare = [request.format.without_thinking(wire) for wire in messages[:stale]]
        changed = layout.changed | {
            layout.origins[at] for at, wire in enumerate(bare) if wire is not messages[at]
        }
        origins = [layout.origins[at] for at, wire in enumerate(bare) if wire] + layout.origins[stale:]
        messages = [*filter(None, bare), *messages[stale:]]
        return Prepared(messages, prepared.report, Layout(origins, changed, layout.head))

    def refused(self, request: Request, prepared: Prepared, error: object) -> bool:
        """Whether the provider objected to thinking that was sent. If so, it is never sent again."""
        if _OBJECTION not in f"{error} {getattr(error, 'body', '')}":
            return False
        pairs = zip(prepared.messages, prepared._layout.origins, strict=True)
        thinking = [index for wire, index in pairs if request.format.without_thinking(wire) is not wire]
        for index in thinking:
            self._sent.put(key_of(request, index + 1, _REFUSED), _REFUSED)
        self._sent.put((request.endpoint, request.model), _REFUSED)
        return bool(thinking)

    def _stale(self, request: Request, messages: list[Wire], layout: Layout, outlived: bool) -> int:
        """How many of the first messages must lose their thinking. Also notes what is being sent."""
        format = request.format
        strict = not format.demands_thinking or bool(self._sent.get((request.endpoint, request.model)))
        prefixes = _prefixes(format, messages, layout) if strict or not outlived else []
        if messages:
            self._sent.put(key_of(request, len(request.messages)), _NEVER_AGAIN if outlived else prefixes[-1])
        if messages and prefixes:
            self._sent.put(key_of(request, len(request.messages), _WITHIN_TURN), prefixes[-1])
        for at in reversed(range(len(messages))):
            if format.without_thinking(messages[at]) is messages[at]:
                continue
            index = layout.origins[at]
            if self._sent.get(key_of(request, index + 1, _REFUSED)):
                return at + 1
            if index < layout.head and (
                outlived or (self._sent.get(key_of(request, index)) or _AS_IT_CAME) != prefixes[at]
            ):
                return at + 1
            sent = (
                self._sent.get(key_of(request, index, _WITHIN_TURN))
                if strict and index > layout.head
                else None
            )
            if sent is not None and sent != prefixes[at]:
                return at + 1
        return 0


def key_of(request: Request, length: int, kind: bytes = b"") -> Hashable:
    """Names the caller's first `length` messages by their ends; a wrong match costs at most one resend."""
    sample = [request.messages[0], *request.messages[max(0, length - 2) : length]]
    return (
        request.scope,
        kind,
        length,
        blake2b(_encoded(list(map(canonical, plain(sample)))), digest_size=16).digest(),
    )


def _prefixes(format: WireFormat, messages: list[Wire], layout: Layout) -> list[bytes]:
    """What stands before each message, and then the whole list: the caller's own, or else its hash."""
    altered = (at for at, index in enumerate(layout.origins) if index != at or index in layout.changed)
    own = next(altered, len(messages))
    prefixes, running = [_AS_IT_CAME] * (own + 1), blake2b(digest_size=16)
    for wire in messages[own:]:
        if bare := format.without_thinking(wire):
            running.update(_encoded(canonical(bare)))
        prefixes.append(running.digest() + own.to_bytes(4))
    return prefixes


def _encoded(value: object) -> bytes:
    return json.dumps(value, default=str, skipkeys=True).encode()
