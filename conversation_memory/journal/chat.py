"""A chat call on a journal. The day's chat is the window; the calendar travels with the newest message."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any

from ..conversations.entries import draft_of
from ..conversations.flows import Flows
from ..conversations.repository import Repository, Snapshot
from ..core.rendering import Quote
from ..core.report import Part as ReportPart
from ..core.report import Report
from ..errors import InputError
from ..formats.base import Wire
from ..runtime.flow import Flow, Model, Wait
from ..runtime.reader import Reader
from ..runtime.request import MemorySource, Remembered, Request
from ..store.records import Draft, Head, Kind, Part, Row
from ..store.transcripts import Edit
from .context import Loader, joined
from .diary import CHAT_SOURCE, SITTING, Diary, Page
from .settings import settings_of
from .sticky_section import Section
from .times import When, moment, stamp
from .view import diary_of, viewing

_WINDOW_SHARE = 0.4  # of the free tokens, that the day's chat may claim ahead of the journal
_FRAMING = 8
# Oldest first: of two statements that disagree, a model tends to believe the later one.
_PROMPT_ORDER = ("sticky", "core", "month", "week", "today", "recall")
_REPORTED_AS: dict[str, ReportPart] = {"today": "notes", "recall": "recall"}


class JournalFlows(Flows):
    """One call, at one time."""

    kind: Kind = "journal"

    def __init__(
        self,
        repository: Repository,
        name: str,
        model: Model | None,
        system: str | None,
        at: When | None = None,
        core: bool = True,
    ) -> None:
        super().__init__(repository, name, model, system)
        self.core = core
        self._at = datetime.now().astimezone() if at is None else at
        self.details: dict[str, Any] = {"source": CHAT_SOURCE}

    def _draft(self, message: object, part: Part, key: str | None = None) -> Draft:
        draft = draft_of(message, part, key)
        if draft.message["role"] in ("system", "developer"):
            raise InputError("A journal takes its system prompt as system=, not as an entry.")
        field = self.repository.engine.settings.speech_field
        details = {name: value for name, value in {**self.details, "speech_field": field}.items() if value}
        timed = isinstance(message, Mapping) and (message.get("time") or message.get("timestamp"))
        time = draft.details["time"] if timed else None
        return replace(draft, details={**draft.details, **details, "time": time})

    def _append(self, edit: Edit, drafts: Sequence[Draft]) -> None:
        """A question and its answer get one time, so that no other entry can sort between them."""
        zone = settings_of(edit.head).zone
        timed = [
            {**draft.details, "time": stamp(draft.details["time"] or self._at, zone)} for draft in drafts
        ]
        super()._append(edit, [replace(draft, details=new) for draft, new in zip(drafts, timed, strict=True)])

    def _positions(self, head: Head, rows: Sequence[Row], turn: int) -> set[int]:
        if type(turn) is not int or not 1 <= turn <= head.length:
            raise InputError(f"{self.name!r} has {head.length} entries, counted from 1, and no such entry.")
        return {turn}

    def _view(self, snapshot: Snapshot) -> Flow[tuple[Sequence[Wire], MemorySource]]:
        now = moment(self._at, settings_of(snapshot.head).zone)
        window: list[Page] = yield Wait(partial(_window, snapshot, now))
        wires = [{name: value for name, value in p.stored.wire.items() if name != "time"} for p in window]
        return wires, _Calendar(self, now, window)


def _window(snapshot: Snapshot, now: datetime) -> list[Page]:
    with diary_of(snapshot) as diary:
        pages: list[Page] = []
        for index in reversed(range(diary.end_at(now))):
            page = diary.pages[index]
            day, instant, _ = page.place
            if page.entry.redacted or (day != now.date() and instant < now.timestamp() - SITTING):
                break
            if page.entry.source == CHAT_SOURCE and not page.entry.imported:
                pages.append(page)
    while pages and pages[-1].message.role != "user":
        pages.pop()
    return pages[::-1]


@dataclass(frozen=True)
class _Calendar:
    """A journal's tiers at one moment, as the engine's `MemorySource`."""

    flows: JournalFlows
    now: datetime
    window: list[Page]

    def remember(self, request: Request, reader: Reader, budget: int, most: int) -> Remembered:
        if not any(message["role"] == "user" for message in request.messages):
            raise InputError("The journal travels with a user message. Append one first, or use context().")
        sections, turns = self._load(request, reader, min(most, _room(request, reader, budget)))
        text = joined(sections[name] for name in _PROMPT_ORDER if name in sections)
        return Remembered(text, lambda report: _accounted(report, sections, turns, request.context))

    def _load(self, request: Request, reader: Reader, room: int) -> tuple[dict[str, Section], list[int]]:
        """The journal's parts, and its number for each turn of the request, then for its own last turn."""
        asked = next(message for message in reversed(request.messages) if message["role"] == "user")
        with viewing(self.flows.repository, self.flows.name, reader.count) as view:
            diary = view.diary
            carried = [diary.index_of[page.entry.number] for page in self.window if _holds(diary, page)]
            loader = Loader(
                view.tiers,
                view.settings,
                self.now,
                query=reader.speech(reader.format.read(asked)).text,
                core=self.flows.core,
                recall=bool(self.flows.repository.engine.settings.recall),
                embed=self.flows.repository.engine.settings.embed,
                carried=carried,
            )
            opening = [index for index in carried if diary.pages[index].message.role == "user"]
            turns = [diary.log.turn_of(index) + 1 for index in [*opening, diary.end_at(self.now) - 1]]
            return loader.load(room), turns


def _holds(diary: Diary, page: Page) -> bool:
    """It does not if the journal was erased a moment ago."""
    return page.entry.number in diary.index_of


def _room(request: Request, reader: Reader, budget: int) -> int:
    sizes = [reader.size(reader.format.read(message)) for message in request.messages]
    roles = [message["role"] for message in request.messages]
    newest = len(roles) - 1 - roles[::-1].index("user")
    earlier = sum(size for size, role in zip(sizes[:newest], roles, strict=False) if role != "system")
    free = budget - (sum(sizes) - earlier) - reader.count(request.context or "") - _FRAMING
    return free - min(earlier, int(free * _WINDOW_SHARE))


def _accounted(report: Report, sections: dict[str, Section], turns: list[int], context: str | None) -> Report:
    """The engine saw only the day's chat and a context. This is its report in terms of the whole journal."""
    *window, last = turns
    numbers = dict(enumerate([*window, last + 1], 1))

    def renumbered(quotes: Sequence[Quote]) -> list[Quote]:
        return [replace(quote, turn=numbers.get(quote.turn, last + 1)) for quote in quotes]

    tokens, texts = dict(report.tokens), report._texts
    quotes = {"record": renumbered(report.record), "notes": renumbered(report.notes)}
    quotes["recall"] = renumbered(report.recall)
    carried: dict[ReportPart, list[str]] = {"record": [], "notes": [], "recall": []}
    for name, section in sections.items():
        part, moved = _REPORTED_AS.get(name, "record"), min(section.tokens, tokens["context"])
        tokens[part], tokens["context"] = tokens[part] + moved, tokens["context"] - moved
        quotes[part] += section.quotes
        carried[part] += [line.text for line in section.lines]
    if not context:  # what is left is the joints between the parts
        tokens["window"], tokens["context"] = tokens["window"] + tokens["context"], 0

    def all_texts() -> dict[ReportPart, Sequence[str]]:
        merged: dict[ReportPart, Sequence[str]] = {
            part: [*said, *carried.get(part, ())] for part, said in texts().items()
        }
        return merged | {"context": [context or ""]}

    record, notes, recall = (tuple(sorted(found, key=lambda quote: quote.turn)) for found in quotes.values())
    return replace(
        report,
        tokens=tokens,
        seen=last + (report.seen > len(window)),
        record=record,
        notes=notes,
        recall=recall,
        _window_turns=frozenset(numbers.get(turn, last + 1) for turn in report._window_turns),
        _texts=all_texts,
    )
