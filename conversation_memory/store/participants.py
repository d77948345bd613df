"""Who was invited to a study, and who declined or withdrew. How far the others are is in their interviews.

A row is named by its interview's id, which may hold a person's name. So when someone leaves, that id is
replaced, unless it ends in a mere number such as p12, which must stay so that nobody else is given it.
"""

import json
import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Literal

from sqlalchemy import ColumnElement, Connection, select

from .chain import mac
from .records import now
from .schema import participants as table
from .schema import settings
from .transcripts import head_of

Outcome = Literal["declined", "withdrawn"]

_LINKS = "links "
_NUMBERED = re.compile(r"p\d{1,6}")
_NAMELESS = re.compile(rf"{_NUMBERED.pattern}|anon-[0-9a-f]{{8}}")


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


def is_numbered(code: str) -> bool:
    return bool(_NUMBERED.fullmatch(code))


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


def enter(connection: Connection, interview: str) -> None:
    """An interview begins. A withdrawal under the same id still counts, and its link stays closed."""
    known = of_interview(connection, interview)
    if known and known.outcome == "withdrawn":
        change(connection, interview, interview=nameless_id(known.study))
    elif known and known.outcome:
        change(connection, interview, outcome=None)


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
    connection.execute(settings.delete().where(settings.c.name == _LINKS + study))


def links_file(connection: Connection, study: str) -> str | None:
    """Where the study's links were last written, so that a name can be taken off that file too."""
    stored = connection.scalar(select(settings.c.value).where(settings.c.name == _LINKS + study))
    return None if stored is None else str(json.loads(stored))


def set_links_file(connection: Connection, study: str, path: str) -> None:
    connection.execute(settings.delete().where(settings.c.name == _LINKS + study))
    connection.execute(settings.insert(), {"name": _LINKS + study, "value": json.dumps(path)})


def free_codes(connection: Connection, study: str, first: int = 1) -> Iterator[str]:
    """The numbered codes that no interview has, and that nobody was ever given."""
    for code in map("p{}".format, count(first)):
        if not of_interview(connection, f"{study}-{code}") and not head_of(connection, f"{study}-{code}"):
            yield code


def _where(connection: Connection, *conditions: ColumnElement[bool]) -> list[Enrolment]:
    return [Enrolment(**row) for row in connection.execute(select(table).where(*conditions)).mappings()]
