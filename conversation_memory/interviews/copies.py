"""Recognises a file as another copy of an interview that has redactions, so that their words stay out.

It is known by the words that remain in the store. No hash is kept of those that went, since a name or a
number could be guessed from one.
"""

import re

from sqlalchemy import Connection

from ..conversations.entries import Stored, decode
from ..errors import InputError
from ..formats.base import Wire
from ..formats.chat import CHAT
from ..store.records import REDACTED, Draft
from ..store.transcripts import rows_of, with_redactions
from .language import words_of

_MOMENT = re.compile(r"\d{4}-\d\d-\d\d.\d\d:\d\d:\d\d")
_PASSAGE = 12  # words
_FEWEST_PASSAGES = 3


def redacted_in(connection: Connection, drafts: list[Draft]) -> set[int]:
    """The positions that these messages would have, where a stored copy of them is redacted.

    Raises InputError if they may be such a copy, but that is not certain or the places cannot be found.
    """
    ours = [each for each in drafts if each.part == "main"]
    positions: set[int] = set()
    for head in with_redactions(connection, "conversation"):
        stored = [decode(head, row) for row in rows_of(connection, head)]
        theirs = [each for each in stored if each.part == "main"]
        pairs = [(old, new) for old, new in zip(theirs, ours, strict=False) if not old.lost_words]
        aligned = all(_said(old.message) == _said(new.message) for old, new in pairs)
        # A study's interviews share their questions, so only the answers tell them apart.
        evidence = sum(len(_said(old.message)) for old, _ in pairs if old.message["role"] == "assistant")
        found = _redacted_places(stored, drafts)
        if aligned and (evidence >= _PASSAGE or _at_the_same_times(theirs, ours)):
            positions |= found
        elif (aligned and found and len(theirs) == len(ours)) or (not aligned and _overlaps(theirs, ours)):
            raise InputError(
                f"It may be a copy of {head.id!r}, which has redacted turns, so it was not imported. If it "
                "holds none of those words, give --withdrawn-too."
            )
    return positions


def _at_the_same_times(theirs: list[Stored], ours: list[Draft]) -> bool:
    """An export has each message's date and time to the second, which a redaction keeps."""
    times = [(old.details.get("time"), new.details["time"]) for old, new in zip(theirs, ours, strict=False)]
    return all(old == new and _MOMENT.match(str(old)) for old, new in times) and len(set(times)) > 1


def _redacted_places(stored: list[Stored], drafts: list[Draft]) -> set[int]:
    return {
        position
        for part in ("main", "follow-up")
        for old, (position, new) in zip(
            (each for each in stored if each.part == part),
            (each for each in enumerate(drafts, 1) if each[1].part == part),
            strict=False,
        )
        if old.redacted and new.message.get("content") != REDACTED
    }


def _overlaps(theirs: list[Stored], ours: list[Draft]) -> bool:
    """Whether half of the stored answers are in the file, which was then corrected or saved otherwise."""
    if (
        sum(each.message.get("content") == REDACTED for each in ours)
        >= sum(each.redacted for each in theirs)
        > 0
    ):
        return False
    words = tuple(word for each in ours for word in _said(each.message))
    present = {words[at : at + _PASSAGE] for at in range(len(words))}
    answers = (_said(each.message) for each in theirs if each.message["role"] == "assistant")
    passages = {
        said[at : at + _PASSAGE] for said in answers for at in range(0, len(said) - _PASSAGE + 1, _PASSAGE)
    }
    return len(passages) >= _FEWEST_PASSAGES and 2 * len(passages & present) >= len(passages)


def _said(message: Wire) -> tuple[str, ...]:
    return words_of(CHAT.read(message).speech)
