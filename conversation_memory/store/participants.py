"""Who was invited to a study, and who declined or withdrew. How far the others are is in their interviews.

A row is named by its interview's id, which may hold a person's name. So when someone leaves, that id is
replaced, unless it ends in a mere number such as p12, which must stay so that nobody else is given it.
"""

import re
import secrets
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import ColumnElement, Connection, select

from .chain import mac
from .records import now
from .schema import participants as table

Outcome = Literal["declined", "withdrawn"]

_NAMELESS = re.compile(r"p\d{1,6}|anon-[0-9a-f]{8}")


@dataclass(frozen=True)
class Enrolment:
    """A row of `cm_participants`, as stored."""

    interview: str
    study: str
    link: str | None  # a salted hash
    outcome: Outcome | None
    updated: str

    @property
    def code(self) -> str:
        return code_of(self.interview, self.study)


def code_of(interview: str, study: str) -> str:
    return interview.removeprefix(f"{study}-")


def nameless_id(study: str) -> str:
    return f"{study}-anon-{secrets.token_hex(4)}"


def link_hash(salt: str, token: str) -> str:
    return mac(salt.encode(), "link", token)


def of_study(connection: Connection, study: str | None) -> list[Enrolment]:
    """With None, those of every study."""
    return _where(connection) if study is None else _where(connection, table.c.study == study)


def of_interview(connection: Connection, interview: str) -> Enrolment | None:
    return next(iter(_where(connection, table.c.interview == interview)), None)


def of_link(connection: Connection, link: str) -> Enrolment | None:
    return next(iter(_where(connection, table.c.link == link)), None)


def add(
    connection: Connection, interview: str, study: str, link: str | None, outcome: Outcome | None = None
) -> None:
    connection.execute(table.insert(), vars(Enrolment(interview, study, link, outcome, now())))


def change(connection: Connection, id: str, **values: str | None) -> None:
    connection.execute(table.update().where(table.c.interview == id).values(**values, updated=now()))


def leave(connection: Connection, interview: str, study: object, outcome: Outcome | None) -> bool:
    """Take the name off a participant who declined, withdrew or, with no outcome, was merely erased.

    True if a name was stored, so that the file needs scrubbing.
    """
    known = of_interview(connection, interview)
    study = known.study if known else study
    if not (isinstance(study, str) and study.isprintable()):
        return False
    outcome = "withdrawn" if known and known.outcome == "withdrawn" else outcome
    kept = interview if _NAMELESS.fullmatch(code_of(interview, study)) else nameless_id(study)
    if known and (outcome or known.link):
        change(connection, interview, interview=kept, outcome=outcome)
    elif known:
        connection.execute(table.delete().where(table.c.interview == interview))
    elif outcome:
        add(connection, kept, study, None, outcome)
    return bool(known) and kept != interview


def forget_study(connection: Connection, study: str) -> None:
    connection.execute(table.delete().where(table.c.study == study))


def _where(connection: Connection, *conditions: ColumnElement[bool]) -> list[Enrolment]:
    return [Enrolment(**row) for row in connection.execute(select(table).where(*conditions)).mappings()]
