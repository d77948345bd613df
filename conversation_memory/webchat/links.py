"""A study's links, in the researcher's CSV file. The store learns of nobody until they take part."""

import csv
import io
import os
import re
import secrets
import tempfile
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError
from ..transcripts.decoding import decode, naming, read_bytes

_COLUMNS = ["participant", "link"]
_WITHDRAWN = "(withdrawn)"
_TOKEN = re.compile(r"/i/([\w-]{32})\s*\Z", re.ASCII)
_TOKEN_BYTES = 24
_MAX_BYTES = 10_000_000


@dataclass(frozen=True)
class Link:
    """One participant's way in. A withdrawal takes the participant's name off it."""

    participant: str | None
    token: str = field(repr=False)


class LinkFile:
    """The links of one study. `base` is the server's address as participants reach it."""

    def __init__(self, path: Path, base: str) -> None:
        self.path, self._base = path, base.rstrip("/")
        self._lock = threading.Lock()

    def url(self, link: Link) -> str:
        return f"{self._base}/i/{link.token}"

    def read(self) -> list[Link]:
        if not self.path.exists():
            return []
        with naming(self.path):
            text = decode(read_bytes(self.path, _MAX_BYTES))
            # A spreadsheet may have saved it with semicolons or tabs.
            delimiter = next((each for each in ";\t" if each in text.partition("\n")[0]), ",")
            rows = [row for row in csv.reader(io.StringIO(text), delimiter=delimiter) if "".join(row).strip()]
            if not rows or [cell.strip().lower() for cell in rows[0] if cell] != _COLUMNS:
                raise InputError('a file of links has the two columns "participant" and "link".')
            links = [_link(row, number) for number, row in enumerate(rows[1:], 2)]
            names = [link.participant for link in links if link.participant]
            if len(set(names)) < len(names) or len({link.token for link in links}) < len(links):
                raise InputError("two rows have the same participant or the same link.")
            return links

    def invite(self, person: str | None, at_least: int, codes: Callable[[int], Iterator[str]]) -> list[Link]:
        """Give `person` a link if they have none, and others theirs, up to `at_least` in all.

        `codes(n)` gives the codes that are free, from the nth on.
        """
        if person is not None and not person[:1].isalnum():  # a spreadsheet would run it
            raise InputError("--person must begin with a letter or a digit.")
        with self._lock:
            links = self.read()
            names = {link.participant for link in links}
            new = [person] if person is not None and person not in names else []
            # Past every row, so that the code of someone who withdrew is not given again.
            free = (code for code in codes(len(links) + 1) if code not in names and code != person)
            while len(links) + len(new) < at_least:
                new.append(next(free))
            links += [Link(name, secrets.token_urlsafe(_TOKEN_BYTES)) for name in new]
            self._write(links)
            return links

    def close(self, token: str) -> None:
        with self._lock:
            self._write([Link(None, token) if link.token == token else link for link in self.read()])

    def _write(self, links: list[Link]) -> None:
        """Whole or not at all, and for its owner's eyes only."""
        descriptor, draft = tempfile.mkstemp(dir=self.path.parent, prefix=f".{self.path.name}.")
        with os.fdopen(descriptor, "w", encoding="utf-8-sig", newline="") as file:
            rows = ([link.participant or _WITHDRAWN, self.url(link)] for link in links)
            csv.writer(file).writerows([_COLUMNS, *rows])
        Path(draft).replace(self.path)


def _link(row: list[str], number: int) -> Link:
    name = row[0].strip()
    if "".join(row[2:]).strip():  # it would be lost when the file is written again
        raise InputError(f"row {number} has more than a participant and a link.")
    if len(row) < 2 or not name or not (found := _TOKEN.search(row[1])):
        raise InputError(f"row {number} needs a participant and a link that this command made.")
    return Link(None if name == _WITHDRAWN else name, found[1])
