"""Notices an app that keeps what memory sent as its history, before the facts in it are lost.

Such a record cannot be carried on: it is now one user message, and to read speakers out of it would let
anyone forge them.
"""

from itertools import islice

from ..core.rendering import MEMORY_FRAME, SELECTION, TRACE_FRAME
from ..errors import InputError
from ..formats.base import dig, listed
from .request import Prepared, Request

_OPENINGS = (f"{MEMORY_FRAME[0]}\n{SELECTION}\n", f"{TRACE_FRAME[0]}\n")
_TURNS_SEARCHED = 16


def refuse_to_lose_a_record(request: Request, prepared: Prepared) -> None:
    """Only pinned turns stand ahead of a record. A named conversation's history is ours, so it holds none."""
    origins = prepared._layout.origins
    if request.conversation_id is not None or len(origins) == len(request.messages):
        return
    users = (at for at, message in enumerate(request.messages) if dig(message, "role") == "user")
    for at in islice(users, _TURNS_SEARCHED if request.pin else 1):
        content = dig(request.messages[at], "content")
        texts = [content, *(dig(part, "text") for part in listed(content))]
        if any(isinstance(text, str) and text.startswith(_OPENINGS) for text in texts) and at not in origins:
            raise InputError(
                f"messages[{at}] holds memory's own record of earlier turns, which would now be lost. "
                "Keep the whole history and pass that: prepared.messages is only for sending. If the request "
                "has passed through another memory, use only one."
            )
