"""The researcher's CSV file of links. It is the only place that holds them, since the store keeps hashes."""

import csv
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError
from ..transcripts.decoding import decode, naming, read_bytes
from ..transcripts.saving import write_private

_COLUMNS = ["participant", "link"]
_WITHDRAWN = "(withdrawn)"
_NOT_KEPT = "(not kept)"
_TOKEN = re.compile(r"/i/([\w-]{32})\Z", re.ASCII)
_MAX_BYTES = 10_000_000


@dataclass(frozen=True)
class Link:
    """One row. A withdrawal takes the name off it, and `url` is empty if only the store knows the link."""

    participant: str | None
    url: str = field(repr=False)

    @property
    def token(self) -> str:
        return self.url.rpartition("/")[2]


def read_links(path: Path) -> list[Link]:
    with naming(path):
        text = decode(read_bytes(path, _MAX_BYTES))
        # A spreadsheet may have saved it with semicolons or tabs.
        delimiter = next((each for each in ";\t" if each in text.partition("\n")[0]), ",")
        rows = [row for row in csv.reader(io.StringIO(text), delimiter=delimiter) if "".join(row).strip()]
        if not rows or [cell.strip().lower() for cell in rows[0] if cell] != _COLUMNS:
            raise InputError('a file of links has the two columns "participant" and "link".')
        links = [_link(row, number) for number, row in enumerate(rows[1:], 2)]
        names = [link.participant for link in links if link.participant]
        tokens = [link.token for link in links if link.token]
        if len(set(names)) < len(names) or len(set(tokens)) < len(tokens):
            raise InputError("two rows have the same participant or the same link.")
        return links


def write_links(path: Path, links: Iterable[Link]) -> None:
    text = io.StringIO()
    rows = ([link.participant or _WITHDRAWN, link.url or _NOT_KEPT] for link in links)
    csv.writer(text).writerows([_COLUMNS, *rows])
    write_private(path, text.getvalue().encode("utf-8-sig"))


def _link(row: list[str], number: int) -> Link:
    name, url = (cell.strip() for cell in [*row, ""][:2])
    if "".join(row[2:]).strip():  # it would be lost when the file is written again
        raise InputError(f"row {number} has more than a participant and a link.")
    if not name or not (url == _NOT_KEPT or _TOKEN.search(url)):
        raise InputError(f"row {number} needs a participant and a link that this command made.")
    return Link(None if name == _WITHDRAWN else name, "" if url == _NOT_KEPT else url)
