"""Dates, as callers write them in a message's `time` and as people write them in a question."""

import re
from contextlib import suppress
from datetime import date
from functools import lru_cache

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|"
    r"sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?:[ ,-]{1,3}(?P<year>\d{4})\b)?"
_FORMS = [
    re.compile(form, re.IGNORECASE | re.ASCII)
    for form in (
        r"(?<!\d)(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)",
        r"(?<!\d)(?P<day>\d\d?)(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<year>\d{4})",
        rf"\b{_DAY}(?: of)?[ -]{_MONTH}{_YEAR}",
        rf"\b{_MONTH}[ -]{_DAY}{_YEAR}",
        rf"\b(?:(?<=in )|(?<=of )|(?<=during )|(?=\w{{3,9}},? \d{{4}})){_MONTH}{_YEAR}",
    )
]
_CLOCK = re.compile(
    r"(?:T|\bat |\b)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]\.?m\b\.?)?"
    r"(?: ?(?:Z|UTC|GMT)\b)?(?: ?[+-]\d\d:?\d\d)?(?: on\b)?",
    re.IGNORECASE,
)
_LONGEST_TIME = 80

Period = tuple[date, date]  # both ends included


@lru_cache(maxsize=4096)
def day_of(time: str | None) -> str | None:
    """A message's time without its clock, so that one heading serves all of a day's quotes."""
    return _CLOCK.sub("", time[:_LONGEST_TIME]).strip(" ,") or time if time else None


@lru_cache(maxsize=4096)
def date_of(day: str | None) -> date | None:
    period = period_in(day or "", date.min)
    return period[0] if period and period[0].year > 1 else None


def period_in(text: str, today: date) -> Period | None:
    """The first day or month that the text names. Without a year, it is the latest one up to `today`."""
    for form in _FORMS:
        if found := form.search(text):
            parts = found.groupdict()
            name, day = parts["month"], int(parts.get("day") or 0)
            month = int(name) if name.isdigit() else _MONTHS.index(name[:3].lower()) + 1
            if parts.get("mark") and (month > 12 or (parts["mark"] == "/" and day <= 12)):
                day, month = month, day
            year = int(parts["year"] or today.year - ((month, day) > (today.month, today.day)))
            with suppress(ValueError):
                if day:
                    return date(year, month, day), date(year, month, day)
                following = date(year + month // 12, month % 12 + 1, 1)
                return date(year, month, 1), date.fromordinal(following.toordinal() - 1)
    return None
