"""Finds what was altered in a store. A finding names a place, and never quotes it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy import Connection, func, select

from ..core.analysis import Analysis
from ..core.marks import Mark
from ..core.shortening import could_have_held
from ..errors import StoreError
from . import schema
from .chain import Chain
from .erasure import relink
from .marks import delete_sources, parse_judgement, sources_in, text_hash
from .records import Head, Row, opens_turn
from .tiers import TierKey, TierRow, save_tiers, tiers_of
from .transcripts import Edit, Transcripts, head_of, rows_of, save_head


@dataclass(frozen=True)
class Audit:
    """One conversation, read at one moment."""

    head: Head
    rows: list[Row] = field(repr=False)
    tiers: dict[TierKey, TierRow]
    lines: int
    problems: list[str]
    bad_lines: dict[str, str]  # what is wrong, by the row's key
    unkeyed: bool  # although a secret is set


def audit(transcripts: Transcripts, name: str) -> Audit | None:
    with transcripts.database.reading() as connection:
        head = head_of(connection, name)
        contents = _contents(connection, head) if head else None
    # Verifying is slow, and a reader holds up SQLite's writers, so it comes after the transaction.
    return _audit(head, transcripts.secret, *contents) if head and contents else None


def store_problems(transcripts: Transcripts) -> Iterator[str]:
    if not transcripts.database.is_sound():
        yield "the file's pages or indexes are damaged"
    with transcripts.database.reading() as connection:
        for table in (schema.messages, schema.lines, schema.tiers):
            owner = table.c.conversation
            unowned = owner.is_not(None) & owner.not_in(select(schema.conversations.c.uid))
            if count := connection.scalar(select(func.count()).select_from(table).where(unowned)):
                yield f"{count} rows of {table.name} belong to a conversation whose own row is missing"


def discard_lines(transcripts: Transcripts, found: Audit) -> None:
    with transcripts.database.writing() as connection:
        delete_sources(connection, list(found.bad_lines))


def adopt(transcripts: Transcripts, name: str) -> None:
    """Key an intact conversation that was begun without the secret."""
    with transcripts.database.writing() as connection:
        head = head_of(connection, name, hold=True)
        if head is None or head.key_id:
            return
        found = _audit(head, b"", *_contents(connection, head))
        if found.problems:
            return
        keyed, edit = Chain(transcripts.secret), Edit(connection, head, Chain(b""))
        relink(edit, found.rows, {}, keyed)
        head = replace(edit.head, key_id=keyed.key_id(head.uid))
        save_head(connection, replace(head, seal=keyed.seal(head)))
        save_tiers(Edit(connection, head, keyed), found.tiers.values())


_LineRow = tuple[str, str | None, str]


def _contents(connection: Connection, head: Head) -> tuple[list[Row], dict[TierKey, TierRow], list[_LineRow]]:
    table = schema.lines.c
    query = select(table.source, table.speech_field, table.spans).where(table.conversation == head.uid)
    lines = [(row.source, row.speech_field, row.spans) for row in connection.execute(query)]
    return rows_of(connection, head), tiers_of(connection, head), lines


def _audit(
    head: Head, secret: bytes, rows: list[Row], tiers: dict[TierKey, TierRow], lines: list[_LineRow]
) -> Audit:
    try:
        chain = Chain.of(head, secret)
    except StoreError as error:
        problems = [f"its hashes cannot be checked: {error}"]
    else:
        problems = list(_chain_problems(chain, head, rows))
        altered = (key for key, row in tiers.items() if row.seal != row.seal_under(chain))
        problems += sorted(f"the {tier} rollup {period} was altered" for tier, period in altered)
    judgements = filter(None, (parse_judgement(spans) for _, _, spans in lines))
    count = sum(len(mark.shorter) for judgement in judgements for mark in judgement.marks)
    bad_lines = dict(_line_problems(head, rows, lines))
    return Audit(head, rows, tiers, count, problems, bad_lines, bool(secret) and not head.key_id)


def _chain_problems(chain: Chain, head: Head, rows: Sequence[Row]) -> Iterator[str]:
    if head.seal != chain.seal(head):
        yield "its own row (id, system prompt, metadata, times or counts) was altered"
    places, expected = _places(head, rows), 1
    for row, intact in chain.audit(rows):
        if isinstance(row.position, int) and row.position > expected:
            # The hash before this one went with them, so this one cannot be judged.
            yield _missing(expected, row.position - 1)
        elif not intact:
            yield f"{places[row.position]} was altered"
        expected = row.position + 1 if isinstance(row.position, int) else expected
    if isinstance(head.length, int) and expected <= head.length:
        yield _missing(expected, head.length)
    elif (rows[-1].hash if rows else "") != head.last_hash:
        yield "its last message is not the one that was stored last"


def _line_problems(head: Head, rows: Sequence[Row], lines: Sequence[_LineRow]) -> Iterator[tuple[str, str]]:
    sources = {field: sources_in(head, rows, field) for field in {field for _, field, _ in lines}}
    places = _places(head, rows) if lines else {}
    for source, speech_field, spans in lines:
        judgement = parse_judgement(spans)
        if judgement and not judgement.marks:  # it only says that the condenser need not be asked again
            continue
        if text_hash(source) not in sources[speech_field]:
            yield source, "a stored line was made from words that the transcript does not hold"
            continue
        position, speech = sources[speech_field][text_hash(source)]
        if judgement is None or not all(_fits(speech, mark) for mark in judgement.marks):
            yield source, f"a stored line does not verify against {places[position]}"


def _fits(speech: Analysis, mark: Mark) -> bool:
    inside = mark.span[0] < mark.span[1] <= len(speech.text)
    return inside and all(could_have_held(speech, line) for line in mark.shorter)


def _places(head: Head, rows: Sequence[Row]) -> dict[int, str]:
    """What to call each message: by the numbers that `redact` and the exports use."""
    if head.kind == "journal":
        return {row.position: f"entry {row.position}" for row in rows}
    places, turn = {}, 0
    for row in sorted(rows, key=lambda row: row.part != "main"):
        try:
            turn += opens_turn(head.decoded(row.body, dict, "message").get("role"), turn)
            places[row.position] = f"message {row.position} (turn {turn})"
        except StoreError:
            places[row.position] = f"message {row.position}"
    return places


def _missing(first: int, last: int) -> str:
    return f"message {first} is missing" if first == last else f"messages {first} to {last} are missing"
