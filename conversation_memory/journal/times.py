"""Times, and the calendar's periods. Periods are made of local dates, so daylight saving cannot bend them."""

import calendar
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from typing import Literal
from zoneinfo import ZoneInfo

from ..errors import InputError

When = str | datetime | date
Tier = Literal["day", "week", "month", "core"]

_YEARS = range(1000, 9000)  # far enough from the calendar's ends for any arithmetic
_DATE_ALONE = re.compile(r"\d{4}-?\d\d-?\d\d|\d{4}-?W\d\d-?\d")


@dataclass(frozen=True)
class Period:
    tier: Tier
    name: str
    first: date
    last: date


# Entries with no date, such as those of an imported MEMORY.md, come before all others.
UNDATED = Period("month", "undated", date.min, date.min)


def parse_time(when: object) -> datetime | date:
    if isinstance(when, str):
        text = when.strip().upper()
        try:
            when = date.fromisoformat(text) if _DATE_ALONE.fullmatch(text) else datetime.fromisoformat(text)
        except ValueError:
            when = None
    if not isinstance(when, date) or when.year not in _YEARS:
        raise InputError(
            "A time must be ISO 8601, such as 2026-03-01, 2026-03-01T09:30 or 2026-03-01T09:30Z."
        )
    return when


def zone_named(name: object) -> tzinfo:
    if name == "UTC":
        return UTC
    try:
        return ZoneInfo(name if isinstance(name, str) else "")
    except (KeyError, ValueError, OSError):
        raise InputError(f"{name!r} is not a time zone. Give its IANA name, such as Europe/Berlin.") from None


def local(when: datetime, zone: tzinfo) -> datetime:
    """A time with no offset is in the journal's zone."""
    return (when if when.tzinfo else when.replace(tzinfo=zone)).astimezone(UTC).astimezone(zone)


def moment(now: When | None, zone: tzinfo) -> datetime:
    """The time to look from. A date alone means its end, so that the whole day is in view."""
    when = datetime.now(UTC) if now is None else parse_time(now)
    return local(when if isinstance(when, datetime) else datetime.combine(when, time.max), zone)


def stamp(at: When | None, zone: tzinfo) -> str:
    """An entry's time as it is stored. A date alone stays one, and means that day in any zone."""
    when = datetime.now(UTC) if at is None else parse_time(at)
    return local(when, zone).isoformat(timespec="seconds") if isinstance(when, datetime) else when.isoformat()


def day_of(day: date) -> Period:
    return Period("day", day.isoformat(), day, day)


def monday_of(day: date) -> date:
    return day - timedelta(day.weekday())


@lru_cache(maxsize=8192)
def week_of(day: date) -> Period:
    """The ISO week. One that straddles two months is two periods, a and b, so that each month is whole."""
    year, week, _ = day.isocalendar()
    monday, month = monday_of(day), month_of(day)
    sunday = monday + timedelta(6)
    part = "a" if sunday > month.last else "b" if monday < month.first else ""
    return Period("week", f"{year}-W{week:02}{part}", max(monday, month.first), min(sunday, month.last))


@lru_cache(maxsize=8192)
def month_of(day: date) -> Period:
    if day == UNDATED.first:
        return UNDATED
    last = calendar.monthrange(day.year, day.month)[1]
    return Period("month", day.isoformat()[:7], day.replace(day=1), day.replace(day=last))


def core_through(month: Period) -> Period:
    return Period("core", month.name, date.min, month.last)
