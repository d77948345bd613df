"""Reads all that a request holds before its newest message, so that an absence can be proved.

The log will not do: it leaves out instructions, reasoning, a host's blocks, and tool results on request.
"""

from ..core.absence import absent, attributed, statement
from ..core.log import Log
from ..core.rendering import MEMORY_FRAME
from ..text.terms import content_terms
from .assembly import Front
from .reader import Reader
from .request import Request

_MOST_CHARACTERS = 2_000_000  # beyond them nothing is stated, since the search would hold up the request


def absences(request: Request, reader: Reader, front: Front, log: Log, head: int) -> str:
    """What can be stated for message `head` of the log. Mostly nothing."""
    entries = log.entries_of(head, head + 1)
    claimed = [
        one
        for entry in entries[-1:]
        for one in attributed(log.entries[entry].body)
        if not any(log.index.frequency(term, entries.start) for term in content_terms(one))
    ]
    earlier = claimed and _earlier_texts(request, reader, front, head)
    return statement(absent(claimed, earlier)) if earlier else ""


def _earlier_texts(request: Request, reader: Reader, front: Front, head: int) -> list[str] | None:
    """None if some of the past is not text, or is not in the request: a journal's, or a provider's."""
    history = request.messages[len(front.wires) :]
    if request.source or request.server_adds or request.format.needed(history[:head]):
        return None
    texts, length = [*front.texts, *front.schemas, request.context or ""], 0
    for position, message in enumerate(history[:head], len(front.wires)):
        reading = reader.parse(message, position)[1]
        if reading.guessed or (length := length + reader.length(reading)) > _MOST_CHARACTERS:
            return None
        texts += [*reading.texts, *reading.results, reading.time or ""]
    # Notes in the history stand for turns that the caller no longer has.
    return None if any(MEMORY_FRAME[0] in text for text in texts) else texts
