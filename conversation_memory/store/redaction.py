"""Removes some messages' words for good, with their echoes and all that was derived from them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import select

from . import schema
from .echoes import Echo, Said, echoes_of, struck
from .erasure import relink
from .marks import delete_sources, parse_judgement, sources_in, text_hash, written
from .records import REDACTED, Draft, Head, Row, encoded
from .transcripts import Edit

_NO_WORDS = frozenset({"role", "name", "id", "type", "tool_call_id", "image_url", "input_audio", "file"})
_SPEECH = ("content", "text")


def redact(edit: Edit, rows: Sequence[Row], positions: Collection[int]) -> None:
    """Leave a marker in place of these messages, and delete what was derived. Follow it with `scrub`."""
    head, connection = edit.head, edit.connection
    changed = dict(_changes(head, rows, positions))
    relink(edit, rows, changed, edit.chain)
    remaining = [row for row in rows if row.position not in changed]
    lines = schema.lines.c
    stored = connection.execute(select(schema.lines).where(lines.conversation == head.uid)).all()
    fields = {row.speech_field for row in stored}
    living = {source for field in fields for source in sources_in(head, remaining, field)}
    judgements = {row.source: parse_judgement(row.spans) for row in stored}
    delete_sources(
        connection, [one for one in judgements if text_hash(one) not in living or not judgements[one]]
    )
    # Any passage's search words may have been taken from the words that go.
    for source, judgement in judgements.items():
        if judgement and any(mark.words for mark in judgement.marks):
            wordless = written(judgement, words=False)
            connection.execute(schema.lines.update().where(lines.source == source).values(spans=wordless))
    if any(row.part == "main" for row in changed.values()):
        connection.execute(schema.tiers.delete().where(schema.tiers.c.conversation == head.uid))


def without(head: Head, drafts: Sequence[Draft], positions: Collection[int]) -> Sequence[Draft]:
    """These messages as a redaction would leave them, so that its words are never written at all."""
    if not positions:
        return drafts
    rows = [
        Row(
            head.uid,
            at,
            each.part,
            encoded(each.message, "A message"),
            encoded(each.details, "A message"),
            "",
        )
        for at, each in enumerate(drafts, 1)
    ]
    changed = dict(_changes(head, rows, positions))
    return [
        replace(draft, message=_message(head, row), details=_details(head, row), redacted=row.redacted)
        if (row := changed.get(at))
        else draft
        for at, draft in enumerate(drafts, 1)
    ]


def _changes(head: Head, rows: Sequence[Row], positions: Collection[int]) -> Iterator[tuple[int, Row]]:
    """A derived message goes whole, since it may repeat the words in others. The rest lose only the echo."""
    read = [(row, _message(head, row), _details(head, row)) for row in rows if not row.redacted]
    said = [
        Said(
            row.position,
            str(message.get("role")),
            "\n".join(_texts(message)),
            row.part == "follow-up" or bool(details.get("derived")),
        )
        for row, message, details in read
    ]
    echoes = echoes_of(said, positions)
    for (row, message, details), one in zip(read, said, strict=True):
        heard = [echo for echo in echoes if echo.reaches(one)]
        if row.position in positions or (one.derived and any(echo.is_in(one.text) for echo in heard)):
            yield row.position, _blanked(row, message, details)
        elif struck(one.text, heard) != one.text:
            kept = _struck_out(message, heard)
            # A tool call or signed reasoning would be invalid with a gap in it.
            if any(struck(text, heard) != text for text in _texts(kept)):
                yield row.position, _blanked(row, message, details)
            else:
                body, noted = encoded(kept, "A message"), encoded({**details, "struck": True}, "A message")
                yield row.position, replace(row, body=body, details=noted)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value.replace(REDACTED, "…")
    elif isinstance(value, dict):
        yield from _texts([each for name, each in value.items() if name not in _NO_WORDS])
    elif isinstance(value, list):
        for each in value:
            yield from _texts(each)


def _struck_out(value: Any, echoes: list[Echo]) -> Any:
    if isinstance(value, dict):
        return {name: _struck_out(each, echoes) if name in _SPEECH else each for name, each in value.items()}
    if isinstance(value, list):
        return [_struck_out(each, echoes) for each in value]
    return struck(value, echoes) if isinstance(value, str) else value


def _blanked(row: Row, message: dict[str, Any], details: dict[str, Any]) -> Row:
    """Role and time stay, so that turns keep their numbers. So does the key, so that a retry stays out."""
    body = encoded({"role": message.get("role"), "content": REDACTED}, "A message")
    return replace(row, body=body, details=encoded({"time": details.get("time")}, "A message"), redacted=True)


def _message(head: Head, row: Row) -> dict[str, Any]:
    return dict(head.decoded(row.body, dict, f"message {row.position}"))


def _details(head: Head, row: Row) -> dict[str, Any]:
    return dict(head.decoded(row.details, dict, f"message {row.position}"))
