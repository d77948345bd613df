"""A journal's entries in the order of their times, read as the core reads any conversation."""

import threading
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, tzinfo
from itertools import groupby
from typing import Any

from ..conversations.entries import Stored
from ..core.analysis import BRIEF, Analysis, Message, Ref
from ..core.log import Log
from ..core.marks import Line
from ..errors import InputError, StoreError
from ..forks import after_fork
from ..formats.chat import CHAT
from ..text.bonds import EARLIER, Bonds
from ..text.retractions import takes_back
from ..text.tokens import Tokens, english_evidence
from ..verifier import verify
from ..verifier.spans import read
from .times import Period, local, parse_time
from .wording import Wording, wordings

CHAT_SOURCE = "chat"
SITTING = 2 * 3600  # seconds; entries this close belong together, even across midnight
Place = tuple[date, float, int]  # local day, instant and position: the order in which entries were said
Fact = tuple[str, Wording]  # the side that said it, and its wording

_BARE_CORRECTION = 3  # terms
_START_OF_DAY = float("-inf")
_END_OF_DAY = float("inf")


@dataclass(frozen=True)
class JournalEntry:
    """`number` counts from 1 in the order of writing, and is what lines cite."""

    number: int
    time: str | None  # ISO 8601: a time with its offset, a date alone, or None if an import had no date
    day: date | None  # in the journal's time zone
    role: str
    source: str | None
    text: str = field(repr=False)
    imported: bool
    redacted: bool


@dataclass(frozen=True)
class Page:
    """An entry, with what the core needs of it."""

    entry: JournalEntry
    place: Place
    message: Message
    stored: Stored


def page_of(stored: Stored, zone: tzinfo) -> Page:
    details, reading = stored.details, CHAT.read(stored.message)
    try:
        when = None if details.get("time") is None else parse_time(details["time"])
    except InputError:
        raise StoreError(f"Entry {stored.position} is damaged. Run `conversation-memory check`.") from None
    instant = _START_OF_DAY
    if isinstance(when, datetime):
        here = local(when, zone)
        when, instant = here.date(), here.timestamp()
    source, imported = _text(details.get("source")), bool(details.get("imported"))
    time, role = _text(details.get("time")), stored.message["role"]
    entry = JournalEntry(stored.position, time, when, role, source, reading.speech, imported, stored.redacted)
    name = "imported" if imported else reading.name if source == CHAT_SOURCE else source
    speech = Analysis(reading.speech, _text(details.get("speech_field")))
    day = when.isoformat() if when else None
    message = Message(reading.role, len(speech.text) // 4, speech, name, day, reading.calls_tools)
    return Page(entry, (when or date.min, instant, stored.position), message, stored)


class Diary:
    """Grows with the journal. Whoever reads it while it may grow holds `lock`."""

    def __init__(self, zone: tzinfo) -> None:
        self.zone = zone
        self._reset()
        after_fork(self._reset_if_held)

    def _reset_if_held(self) -> None:
        if self.lock.acquire(blocking=False):
            self.lock.release()
        else:
            self._reset()

    def _reset(self) -> None:
        self.lock = threading.RLock()
        self.own_notes: list[Page] = []
        self.memo: dict[object, Any] = {}  # for what is worked out from entries that are already here
        self._read = self._searched = 0
        self._restart()

    def update(self, stored: Sequence[Stored]) -> None:
        """Take in what is new. An entry for an earlier time moves all later ones, so those are read again."""
        new = [page_of(item, self.zone) for item in stored[self._read :] if _is_shown(item)]
        self._read = max(self._read, len(stored))
        self.own_notes += [page for page in new if page.stored.part == "sticky"]
        pages = sorted((page for page in new if page.stored.part == "main"), key=_place)
        if pages and self.pages and pages[0].place < self.pages[-1].place:
            pages = sorted([*self.pages, *pages], key=_place)
            self._restart()
        for page in pages:
            if not self.days or self.days[-1] != page.place[0]:
                self.days.append(page.place[0])
            self.index_of[page.entry.number] = len(self.pages)
            self.pages.append(page)
            self.log.append(page.message)

    def end_at(self, now: datetime) -> int:
        """How many entries had been said by then."""
        return bisect_left(self.pages, (now.date(), now.timestamp(), _END_OF_DAY), key=_place)

    def span(self, first: date, last: date) -> range:
        start = bisect_left(self.pages, (first, _START_OF_DAY, 0), key=_place)
        return range(start, bisect_right(self.pages, (last, _END_OF_DAY, 0), key=_place))

    def days_in(self, period: Period) -> list[date]:
        return self.days[bisect_left(self.days, period.first) : bisect_right(self.days, period.last)]

    def statements(self, indexes: Iterable[int]) -> list[Ref]:
        said = (index for index in indexes if not self.pages[index].entry.redacted)
        return [
            ref for index in sorted(said) for ref in self.log.refs(index) if not self.log.sentence(ref).asks
        ]

    def needs(self, ref: Ref) -> set[int]:
        """The sentences of its entry that the verifier wants beside this one. One may be EARLIER."""
        if ("needs", ref.entry) not in self.memo:
            speech = self.log.entries[ref.entry]
            bonds = Bonds(speech.body, speech.layout.spans)
            alone = (speech.structured or sentence.literal for sentence in speech.sentences)
            self.memo["needs", ref.entry] = [
                set() if free else bonds.needs(at) for at, free in enumerate(alone)
            ]
        return self.memo["needs", ref.entry][ref.sentence]  # type: ignore[no-any-return]

    def with_needs(self, ref: Ref) -> list[Ref]:
        found, waiting = {ref.sentence, EARLIER}, [ref.sentence]
        while waiting:
            waiting += (needs := self.needs(Ref(ref.entry, waiting.pop())) - found)
            found |= needs
        return [Ref(ref.entry, at) for at in sorted(found - {EARLIER})]

    def only_retracts(self, index: int) -> bool:
        """Whether it is a correction with no subject, like "Sorry, 15.", and so mends the entry before."""
        said = self.log.entries[index]
        terse = said.size <= BRIEF and len(said.said) <= _BARE_CORRECTION
        return terse and takes_back(tokens := Tokens(said.body), english=english_evidence(tokens) > 0)

    def completed(self, group: Iterable[Ref]) -> frozenset[Ref]:
        """With what each needs, and without the marker of an entry that was redacted."""
        said = (ref for ref in group if not self.pages[ref.entry].entry.redacted)
        return frozenset(other for ref in said for other in self.with_needs(ref))

    def verifies(self, refs: Iterable[Ref], lines: Mapping[Ref, Line]) -> bool:
        """Whether these sentences, entry by entry, are true to the original in full."""
        for index, group in groupby(sorted(refs), key=lambda ref: ref.entry):
            kept = tuple(lines.get(ref) or (self.log.sentence(ref).span,) for ref in group)
            if self.pages[index].entry.redacted or not self.holds(index, kept):
                return False
        return True

    def holds(self, index: int, kept: tuple[Line, ...]) -> bool:
        key = ("verdict", index, kept)
        if key not in self.memo:
            speech = self.log.entries[index]
            whole = kept == tuple((sentence.span,) for sentence in speech.sentences)
            line = "\n\n".join(read(speech.text, spans) for spans in kept)
            self.memo[key] = whole or verify(line, speech.text).ok
        return bool(self.memo[key])

    def facts(self) -> tuple[Mapping[Fact, list[Ref]], Counter[str]]:
        """The statements by their wording, and how many hold each term. Read only when first wanted."""
        for ref in self.statements(range(self._searched, len(self.pages))):
            sentence, side = self.log.sentence(ref), self.log.messages[ref.entry].side
            self._terms.update(sentence.terms)
            for wording in wordings(sentence.text):
                self._facts[side, wording].append(ref)
        self._searched = len(self.pages)
        return self._facts, self._terms

    def _follows(self, log: Log, earlier: int, later: int) -> bool:
        """In a chat each message follows on from the last. Other entries may be about anything."""
        (day, instant, _), (later_day, later_instant, _) = self.pages[earlier].place, self.pages[later].place
        near, said = day == later_day or 0 <= later_instant - instant <= SITTING, log.entries[earlier]
        if log.messages[earlier].side != log.messages[later].side and any(one.asks for one in said.sentences):
            return near or earlier == later - 1  # a question may wait overnight
        if earlier == later - 1 and self.only_retracts(later):
            return True
        return near and (self.pages[later].entry.source == CHAT_SOURCE or log.entries[later].size <= BRIEF)

    def _restart(self) -> None:
        self.pages: list[Page] = []
        self.days: list[date] = []
        self.index_of: dict[int, int] = {}
        self.log = Log(self._follows)
        self.memo.clear()
        self._facts: defaultdict[Fact, list[Ref]] = defaultdict(list)
        self._terms: Counter[str] = Counter()
        self._searched = 0


def _place(page: Page) -> Place:
    return page.place


def _is_shown(item: Stored) -> bool:
    """A redacted entry keeps its place, so that an answer is not taken for one to an earlier question."""
    return item.part == "main" or not item.redacted


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None
