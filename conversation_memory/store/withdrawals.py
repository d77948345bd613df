"""Recognises an interview that was withdrawn, from hashes that keep neither its words nor any name.

A hash of a short answer or of a name can be reversed by guessing, and overlapping passages word by word. So
only whole interviews and long, separate passages are hashed. How they are hashed is part of the format.
"""

import json
import re
import secrets
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby

from sqlalchemy import Connection, select

from ..errors import StoreError
from .chain import mac
from .schema import settings

Speech = Sequence[tuple[str, str | None]]  # each message's role and words, or None where they were redacted

_PREFIX = "withdrawal "
_SIDES = ("user", "assistant")
_PASSAGE_WORDS = 12
_MOST_PASSAGES = 32
_FEWEST_PASSAGES = 3  # fewer might be no more than a form of consent that everyone reads out


@dataclass(frozen=True)
class Fingerprint:
    """`whole` finds the same file again, and the passages one that was since corrected or saved otherwise."""

    whole: str
    redacted: list[int]  # the messages that `whole` leaves out
    user: list[str]
    assistant: list[str]


def record(connection: Connection, salt: str, speech: Speech) -> None:
    if not any(text for _, text in speech):
        return
    redacted = [at for at, (_, text) in enumerate(speech) if text is None]
    sides = (_sample(salt, speech, side) for side in _SIDES)
    value = json.dumps(asdict(Fingerprint(_whole(salt, speech, redacted), redacted, *sides)))
    connection.execute(settings.insert(), {"name": _PREFIX + secrets.token_hex(16), "value": value})


def was_withdrawn(connection: Connection, salt: str, speech: Speech) -> bool:
    values = connection.scalars(select(settings.c.value).where(settings.c.name.startswith(_PREFIX))).all()
    try:
        known = [Fingerprint(**json.loads(value)) for value in values]
    except (ValueError, TypeError):
        raise StoreError("The store's list of withdrawals is damaged. Restore it from a backup.") from None
    wholes = {left: _whole(salt, speech, left) for left in {tuple(each.redacted) for each in known}}
    if any(each.whole == wholes[tuple(each.redacted)] for each in known):
        return True
    telling = [each for each in known if len(each.assistant) >= _FEWEST_PASSAGES]
    wanted = {passage for each in telling for passage in each.user + each.assistant}
    # Either side is searched for both, since another --interviewer swaps them.
    found = wanted.intersection(
        _hash(salt, words) for side in _SIDES if wanted for words in _passages(speech, side, step=1)
    )
    # Both sides must match, since a study's interviews share their questions.
    return any(
        all(2 * len(found.intersection(side)) >= len(side) for side in (each.user, each.assistant))
        for each in telling
    )


def _whole(salt: str, speech: Speech, redacted: Iterable[int]) -> str:
    left_out = set(redacted)
    return _hash(salt, _words(text for at, (_, text) in enumerate(speech) if at not in left_out))


def _sample(salt: str, speech: Speech, side: str) -> list[str]:
    """Sorted, so that they come from all over the interview and tell nothing of their order."""
    hashes = {_hash(salt, words) for words in _passages(speech, side, step=_PASSAGE_WORDS)}
    return sorted(hashes)[:_MOST_PASSAGES]


def _passages(speech: Speech, side: str, *, step: int) -> Iterable[list[str]]:
    """None spans a redaction, for the file will have other words there."""
    said = (text for role, text in speech if role == side)
    for _, stretch in groupby(said, lambda text: text is None):
        words = _words(stretch)
        yield from (words[at : at + _PASSAGE_WORDS] for at in range(0, len(words) - _PASSAGE_WORDS + 1, step))


def _words(texts: Iterable[str | None]) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", " ".join(filter(None, texts))).casefold())


def _hash(salt: str, words: list[str]) -> str:
    # Not keyed with the secret, which neither erasing nor every importer has.
    return mac(salt.encode(), "withdrawal", " ".join(words))[:32]
