"""A journal's rolled-up periods. They hold offsets into its entries, and no text."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, select

from .chain import Chain
from .records import Head
from .schema import tiers
from .transcripts import Edit

TierKey = tuple[str, str]  # tier and period

_DELETE = tiers.delete().where(
    tiers.c.conversation == bindparam("uid"),
    tiers.c.tier == bindparam("level"),
    tiers.c.period == bindparam("name"),
)


@dataclass(frozen=True)
class TierRow:
    """A row of `cm_tiers`, as stored."""

    conversation: str
    tier: str
    period: str
    basis: str
    lines: str
    seal: str = ""

    def seal_under(self, chain: Chain) -> str:
        return chain.tier_seal(self.conversation, self.tier, self.period, self.basis, self.lines)


def tiers_of(connection: Connection, head: Head) -> dict[TierKey, TierRow]:
    rows = connection.execute(select(tiers).where(tiers.c.conversation == head.uid)).all()
    return {(row.tier, row.period): TierRow(*row) for row in rows}


def save_tiers(edit: Edit, rows: Iterable[TierRow], obsolete: Iterable[TierKey] = ()) -> None:
    sealed = [{**vars(row), "seal": row.seal_under(edit.chain)} for row in rows]
    if replaced := [*obsolete, *((row["tier"], row["period"]) for row in sealed)]:
        keys = [{"uid": edit.head.uid, "level": tier, "name": period} for tier, period in replaced]
        edit.connection.execute(_DELETE, keys)
    if sealed:
        edit.connection.execute(tiers.insert(), sealed)
