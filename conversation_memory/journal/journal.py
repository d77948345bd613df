"""The front door of a journal."""

import asyncio
import os
from collections import Counter
from collections.abc import AsyncGenerator, Generator, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, Literal

from ..conversations.calls import awhole, whole
from ..conversations.flows import Question, said
from ..conversations.repository import Repository
from ..core.report import Report
from ..errors import InputError
from ..runtime.flow import Flow, Model, arun, run
from ..runtime.models import condenser_for
from ..runtime.request import Prepared, check_budget
from ..store.records import Draft
from .chat import JournalFlows
from .checks import anomalies
from .context import JournalContext, Loader, joined
from .diary import JournalEntry
from .exporting import documents, write_tree
from .importing import Imported, read_tree, store_items
from .rollup import Rollup, due, rollup
from .settings import category_name, settings_of
from .sticky import DEFAULT_CATEGORY, StickyNote, sticky_notes
from .tiers import JournalLine
from .times import When, moment, stamp
from .view import View, viewing

_LONGEST_SOURCE = 40


@dataclass(frozen=True)
class JournalStatus:
    timezone: str
    entries: int
    days: int
    first: date | None
    last: date | None
    rolled_up: dict[str, int]  # stored periods, by tier
    due: int  # finished periods that the next rollup will store
    sticky_notes: int
    anomalies: list[str]


class Journal:
    """One conversation that lasts months. Open one with `Memory.journal`.

    `at` and `now` are datetimes, dates or ISO 8601 strings. With no offset they are in the journal's time
    zone. The default is the present.
    """

    def __init__(
        self,
        repository: Repository,
        id: str,
        model: Model | None,
        system: str | None,
        settings: Mapping[str, Any] | None,
        create: bool,
    ) -> None:
        self._repository, self._transcripts = repository, repository.store.transcripts
        self._latest = JournalFlows(repository, id, model, system)
        self._latest.open(settings, create=create)

    def __repr__(self) -> str:
        return f"Journal({self.id!r})"

    @property
    def id(self) -> str:
        return self._latest.name

    @property
    def entries(self) -> list[JournalEntry]:
        """In the order of their times."""
        with self._view() as view:
            return [page.entry for page in view.diary.pages]

    @property
    def last_report(self) -> Report | None:
        """The report on the latest chat request made through this object."""
        return self._latest.last_report

    def add(
        self,
        text: str,
        *,
        at: When | None = None,
        source: str | None = None,
        role: Literal["user", "assistant"] = "user",
        key: str | None = None,
    ) -> bool:
        """Write an entry at once. `source` says where it came from. False if its key was used before."""
        if role not in ("user", "assistant"):
            raise InputError('role must be "user" or "assistant".')
        named = isinstance(source, str) and source.strip() and source.isprintable()
        if source is not None and not (named and len(source) <= _LONGEST_SOURCE):
            raise InputError(f"source must be a name of up to {_LONGEST_SOURCE} printable characters.")
        flows = self._flows(at)
        flows.details = {"source": source and source.strip()}
        return flows.append([{"role": role, "content": _words(text)}], key, None)

    def rollup(self, now: When | None = None) -> Rollup:
        """Store every finished day, week and month, and the core. Safe to repeat, even at once."""
        return run(self._rollup(now))

    async def arollup(self, now: When | None = None) -> Rollup:
        return await arun(self._rollup(now))

    def context(
        self, budget: int | None = None, *, now: When | None = None, query: str = "", core: bool = True
    ) -> JournalContext:
        """Today, this week, this month, the core and sticky notes. A `query` adds what bears on it."""
        settings = self._repository.engine.settings
        budget = settings.budget if budget is None else check_budget(budget)
        if not isinstance(query, str):
            raise InputError("query must be a string.")
        with self._view() as view:
            at = moment(now, view.settings.zone)
            loader = Loader(
                view.tiers,
                view.settings,
                at,
                query=query,
                core=core,
                recall=bool(settings.recall),
                embed=settings.embed,
            )
            sections = loader.load(budget).values()
        text, lines = joined(sections), tuple(line for section in sections for line in section.lines)
        return JournalContext(text, view.tiers.count(text), lines)

    def lines(self, now: When | None = None) -> list[JournalLine]:
        """What every finished day, week and month keeps, and the core."""
        with self._view() as view:
            periods = view.tiers.finished(moment(now, view.settings.zone).date())
            return [line for period in periods for line in view.tiers.lines(period)]

    def status(self, now: When | None = None) -> JournalStatus:
        with self._view() as view:
            diary, at = view.diary, moment(now, view.settings.zone)
            days = [day for day in diary.days if day != date.min]
            stored = Counter(tier for tier, _ in view.tiers.rows)
            return JournalStatus(
                timezone=view.settings.timezone,
                entries=len(diary.pages),
                days=len(days),
                first=min(days, default=None),
                last=max(days, default=None),
                rolled_up={tier: stored[tier] for tier in view.settings.budgets},
                due=len(due(view, at.date())),
                sticky_notes=len(sticky_notes(diary, view.settings, diary.end_at(at))),
                anomalies=list(anomalies(view, at)),
            )

    def sticky_notes(self) -> list[StickyNote]:
        with self._view() as view:
            return sticky_notes(view.diary, view.settings, len(view.diary.pages))

    def add_sticky(self, text: str, category: str = DEFAULT_CATEGORY, *, at: When | None = None) -> str:
        """Add a sticky note of your own, and return its id."""
        message, category = {"role": "user", "content": _words(text)}, category_name(category)
        with self._transcripts.editing(self.id, "journal") as edit:
            details = {"time": stamp(at, settings_of(edit.head).zone), "category": category}
            edit.append([Draft(message, details, "sticky")])
            return str(edit.head.length)

    def remove_sticky(self, id: str) -> None:
        """A note of your own is erased. A recurring fact stays in its entries, and never sticks again."""
        note = next((note for note in self.sticky_notes() if note.id == str(id)), None)
        if note is None:
            raise InputError(f"{self.id!r} has no sticky note with that id.")
        if note.own:
            return self.redact(note.entry)
        with self._transcripts.editing(self.id, "journal", create=False) as edit:
            return edit.update_metadata({"dismissed": sorted(settings_of(edit.head).dismissed | {note.id})})

    def ask(
        self,
        question: str,
        *,
        at: When | None = None,
        context: str | None = None,
        budget: int | None = None,
        key: str | None = None,
        core: bool = True,
    ) -> str:
        """The model's reply, given the journal. Question and reply become entries together, or not at all."""
        return run(self._call(at, core).answer(Question(said(question), context, budget, key), whole))

    async def aask(
        self,
        question: str,
        *,
        at: When | None = None,
        context: str | None = None,
        budget: int | None = None,
        key: str | None = None,
        core: bool = True,
    ) -> str:
        return await arun(self._call(at, core).answer(Question(said(question), context, budget, key), awhole))

    def stream(
        self,
        question: str,
        *,
        at: When | None = None,
        context: str | None = None,
        budget: int | None = None,
        key: str | None = None,
        core: bool = True,
    ) -> Generator[str, None, None]:
        """`ask`, piece by piece. Only a stream read to its end is stored."""
        return self._call(at, core).stream(Question(said(question), context, budget, key))

    def astream(
        self,
        question: str,
        *,
        at: When | None = None,
        context: str | None = None,
        budget: int | None = None,
        key: str | None = None,
        core: bool = True,
    ) -> AsyncGenerator[str, None]:
        return self._call(at, core).astream(Question(said(question), context, budget, key))

    def append(self, message: Any, key: str | None = None, *, at: When | None = None) -> bool:
        """Store one message of a chat, for callers who call the model themselves."""
        return self._flows(at).append([message], key, None)

    async def aappend(self, message: Any, key: str | None = None, *, at: When | None = None) -> bool:
        return await asyncio.to_thread(self.append, message, key, at=at)

    def prepare(
        self,
        tools: Iterable[Any] | None = None,
        context: str | None = None,
        *,
        budget: int | None = None,
        now: When | None = None,
        core: bool = True,
    ) -> Prepared:
        """The system prompt, the day's chat and the journal, within the budget."""
        return run(self._call(now, core).prepare({"context": context, "budget": budget}, {"tools": tools}))

    async def aprepare(
        self,
        tools: Iterable[Any] | None = None,
        context: str | None = None,
        *,
        budget: int | None = None,
        now: When | None = None,
        core: bool = True,
    ) -> Prepared:
        flow = self._call(now, core).prepare({"context": context, "budget": budget}, {"tools": tools})
        return await arun(flow)

    def export(
        self, folder: str | os.PathLike[str], *, now: When | None = None, force: bool = False
    ) -> list[Path]:
        """Write the Markdown tree. Only with `force` does it replace a file that someone else has edited."""
        with self._view() as view:
            files = documents(view, moment(now, view.settings.zone).date())
        return write_tree(Path(folder), files, force=force)

    def import_from(self, path: str | os.PathLike[str]) -> Imported:
        """Read an exported tree, a folder of daily files or a MEMORY.md. What is already here is left out."""
        items, skipped = read_tree(Path(path))
        with self._transcripts.editing(self.id, "journal") as edit:
            added, there, redacted = store_items(edit, items)
        return Imported(added, there, skipped, redacted)

    def redact(self, entry: int) -> None:
        """Remove one entry's words, and all that was derived from them."""
        self._flows(None).redact(entry)
        self._latest.last_report = None

    def erase(self) -> None:
        """Remove the journal and all that was derived from it. Its id is then free."""
        self._latest.last_report = None
        self._repository.erase([self.id])

    def _view(self) -> AbstractContextManager[View]:
        return viewing(self._repository, self.id)

    def _flows(self, at: When | None, core: bool = True) -> JournalFlows:
        return JournalFlows(self._repository, self.id, self._latest.model, self._latest.system, at, core)

    def _call(self, at: When | None, core: bool) -> JournalFlows:
        flows = self._latest = self._flows(at, core)
        return flows

    def _rollup(self, now: When | None) -> Flow[Rollup]:
        model = self._latest.model
        auto = None if model is None else condenser_for(model)
        return rollup(self._repository, self.id, now, self._repository.engine.settings.choose_condenser(auto))


def _words(text: object) -> str:
    if not isinstance(text, str) or not text.strip():
        raise InputError("An entry must be a string that is not empty.")
    return text
