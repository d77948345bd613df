"""Keeps a study's file of links and the store in step. The store says whose a link is, and if it is open."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path

from sqlalchemy import Connection

from ..errors import InputError
from ..store import participants
from ..store.database import Database
from ..store.participants import Enrolment
from ..store.records import checked_id
from ..store.transcripts import head_of
from .link_file import Link, read_links, write_links

_TOKEN_BYTES = 24


class Links:
    """Without a `path`, the file is the one that the study last used, or else STUDY-links.csv."""

    def __init__(self, database: Database, study: str, path: Path | None = None) -> None:
        self._database, self._study = database, checked_id(study)
        with database.reading() as connection:
            last = participants.links_file(connection, study)
        self.path = path or Path(last if last and Path(last).is_file() else f"{study}-links.csv")
        # Rows that are new to the store, any of which may be that of someone who has withdrawn.
        self.doubtful: list[Link] = []

    def holder(self, token: str) -> Enrolment | None:
        with self._database.reading() as connection:
            found = participants.of_link(connection, self._hash(token))
        return found if found and found.study == self._study else None

    def invite(self, base: str, person: str | None, at_least: int) -> list[Link]:
        """Give `person` a link if they have none, and others theirs, up to `at_least` in all.

        `base` is the server's address as participants reach it. A link whose row was deleted is revoked.
        """
        if person is not None and not person[:1].isalnum():  # a spreadsheet would run it
            raise InputError("--person must begin with a letter or a digit.")
        with self._editing(person) as (connection, links):
            if self.path.exists():
                self._revoke_others(connection, links)
            listed = self._listed(connection, links)
            at_hand = [link.participant for link in listed if link.url]
            new = [person] if person is not None and person not in at_hand else []
            wanted = (
                at_least
                - len(listed)
                - len(self.doubtful)
                - len(set(new) - {link.participant for link in listed})
            )
            free = (
                code
                for code in participants.free_codes(connection, self._study, len(listed) + 1)
                if code != person
            )
            for name in [*new, *islice(free, max(wanted, 0))]:
                links += self._issue(connection, name)
            links[:] = [
                replace(link, url=link.url and f"{base.rstrip('/')}/i/{link.token}") for link in links
            ]
        return links

    def refresh(self) -> None:
        """Have the store learn the file's links, and the file lose the names that the store has lost."""
        if self.path.exists():
            with self._editing(None):
                pass

    def clear(self) -> None:
        """Delete the file, from which the store would otherwise learn an erased study's links again."""
        self.path.unlink(missing_ok=True)

    @contextmanager
    def _editing(self, person: str | None) -> Iterator[tuple[Connection, list[Link]]]:
        """The file is written first: a link that the store then failed to keep is learned the next time."""
        with self._database.writing() as connection:
            links = read_links(self.path) if self.path.exists() else []
            self.doubtful = [link for link in links if link.url and not self._learn(connection, link, person)]
            yield connection, links
            links[:] = self._listed(connection, links)
            write_links(self.path, [*links, *self.doubtful])
            participants.set_links_file(connection, self._study, str(self.path.absolute()))

    def _learn(self, connection: Connection, link: Link, person: str | None) -> bool:
        hashed, name = self._hash(link.token), link.participant
        if known := participants.of_link(connection, hashed):
            if known.study != self._study:
                raise InputError(f"{self.path} holds the links of {known.study!r}. Give another --links.")
        elif name is None:
            participants.add(
                connection, participants.nameless_id(self._study), self._study, hashed, "withdrawn"
            )
        elif known := self._enrolment(connection, name):
            participants.change(connection, known.interview, link=known.link or hashed)
        elif name == person or not self._may_have_withdrawn(connection, name):
            participants.add(connection, self._id(name), self._study, hashed)
        else:
            return False
        return True

    def _may_have_withdrawn(self, connection: Connection, name: str) -> bool:
        """A withdrawal keeps no name, so one that came before the store knew the links cannot be matched."""
        if participants.is_numbered(name) or head_of(connection, self._id(name)):
            return False
        return any(
            each.outcome == "withdrawn" and not each.link and not participants.is_numbered(each.code)
            for each in participants.of_study(connection, self._study)
        )

    def _issue(self, connection: Connection, name: str) -> list[Link]:
        token, known = secrets.token_urlsafe(_TOKEN_BYTES), self._enrolment(connection, name)
        if known and known.outcome == "withdrawn":
            return []
        if known:
            participants.change(connection, known.interview, link=self._hash(token))
        else:
            participants.add(connection, self._id(name), self._study, self._hash(token))
        return [Link(name, token)]

    def _revoke_others(self, connection: Connection, links: list[Link]) -> None:
        hashes = {self._hash(link.token) for link in links}
        unkept = {link.participant for link in links if not link.url}
        for each in participants.of_study(connection, self._study):
            if (
                each.link
                and each.outcome != "withdrawn"
                and each.link not in hashes
                and each.code not in unkept
            ):
                participants.change(connection, each.interview, link=None)

    def _listed(self, connection: Connection, links: list[Link]) -> list[Link]:
        """The study's links in the file's order, under the store's names."""
        urls = {self._hash(link.token): link.url for link in links if link.url}
        linked = {each.link: each for each in participants.of_study(connection, self._study) if each.link}
        return [
            Link(None if linked[key].outcome == "withdrawn" else linked[key].code, urls.get(key, ""))
            for key in urls | linked
            if key in linked
        ]

    def _enrolment(self, connection: Connection, name: str) -> Enrolment | None:
        known = participants.of_interview(connection, self._id(name))
        if known and known.study != self._study:
            raise InputError(
                f"{known.interview!r} belongs to the study {known.study!r}. Choose another --study."
            )
        return known

    def _id(self, name: str) -> str:
        return checked_id(f"{self._study}-{name}")

    def _hash(self, token: str) -> str:
        return participants.link_hash(self._database.salt, token)
