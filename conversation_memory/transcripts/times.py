"""Times in transcripts."""

import re
from contextlib import suppress
from datetime import UTC, datetime

# Every repetition is bounded, so that patterns built from these stay linear.
CLOCK = r"\d{1,3}:\d{1,2}(?::\d{1,2})?(?:[.,:;-]\d{1,6}(?![:\d]))?(?:\s?[AaPp](?:\.\s?)?[Mm]\b\.?)?"
_DATE = r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}"
_MOMENT = rf"(?:{_DATE},?(?:\s{{1,3}}|T))?{CLOCK}(?:Z|\+\d\d:\d\d)?"
_SECONDS = r"\d{1,5}\.\d{1,3}s?"
_TO = r"\s{0,3}(?:-->|->|[-–—]|to)\s{0,3}"
_SPAN = rf"{_MOMENT}(?:{_TO}{_MOMENT})?"
STAMP = rf"(?:\\?[\[(#]\s?(?:{_SPAN}|{_SECONDS}{_TO}{_SECONDS})\s?\\?[\])#]|{_SPAN})"
DATED = re.compile(rf"\[?(?:{_DATE},?\s{{1,3}}{CLOCK}|{CLOCK},\s{_DATE})")

_START = re.compile(rf"[\s\\\[({{#*_]{{0,12}}(?:({_MOMENT})|(\d{{1,5}}\.\d{{1,3}})s?{_TO}\d)")
_EXACT = re.compile(r"(\d+):(\d+):(\d+)(?:[.,:;-]\d+)?|(\d+):(\d+)[.,]\d+")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_YEAR_2000 = 946_684_800


def iso_time(value: object) -> str | None:
    """Only what is plainly a date: not an offset into a recording, nor 01/02/2024, which is two dates."""
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(value, int | float) and value > _YEAR_2000:
            seconds = value / 1000 if value > 1000 * _YEAR_2000 else value
            return datetime.fromtimestamp(seconds, UTC).isoformat()
        if isinstance(value, str) and _ISO_DATE.match(value := value.strip("[]() ")):
            moment = datetime.fromisoformat(value)
            return value if value[10:11] in ("", "T") else moment.isoformat()
    return None


def clock_of(seconds: float) -> str:
    whole = int(seconds)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}"


def recording_time(value: object) -> str | None:
    """Where a stamp or a span begins, as HH:MM:SS. "10:32" may be minutes or hours, and stays as written."""
    if not isinstance(value, str) or iso_time(value) or not (start := _START.match(value[:80])):
        return None
    if start[2]:
        return clock_of(float(start[2]))
    if exact := _EXACT.fullmatch(start[1]):
        return clock_of(
            int(exact[1] or 0) * 3600 + int(exact[2] or exact[4]) * 60 + int(exact[3] or exact[5])
        )
    return " ".join(start[1].split())
