"""A journal as it stands in the store, ready to be read."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ..conversations.repository import Repository, Snapshot
from ..core.analysis import Count
from ..runtime.flow import run
from ..runtime.request import Request
from ..store.records import Head
from ..store.tiers import tiers_of
from .diary import Diary
from .marking import take_up_marks
from .settings import Settings, settings_of
from .tiers import Tiers


@dataclass(frozen=True)
class View:
    head: Head | None
    settings: Settings
    diary: Diary
    tiers: Tiers


@contextmanager
def viewing(repository: Repository, name: str, count: Count | None = None) -> Iterator[View]:
    """The diary is the caller's alone until the block ends."""
    snapshot = repository.snapshot(name, "journal")
    settings, rows = settings_of(snapshot.head), {}
    if snapshot.head:
        with repository.store.database.reading() as connection:
            rows = tiers_of(connection, snapshot.head)
    count = count or run(repository.engine.counter_and_budget(Request([])))[0]
    with diary_of(snapshot) as diary:
        # A month's marks are made just before its row is, in whichever process rolls it up.
        months = {period for tier, period in rows if tier == "month"}
        if snapshot.head and months != diary.memo.get("marked months", set()):
            take_up_marks(repository, snapshot.head, diary, range(len(diary.pages)))
            diary.memo["marked months"] = months
        yield View(snapshot.head, settings, diary, Tiers(diary, settings.budgets, count, rows))


@contextmanager
def diary_of(snapshot: Snapshot) -> Iterator[Diary]:
    settings = settings_of(snapshot.head)
    # Until something is stored there is no snapshot to pass a diary on to.
    shared = snapshot.derived if snapshot.head else {}
    diary: Diary = shared.setdefault(f"diary in {settings.timezone}", Diary(settings.zone))
    with diary.lock:
        diary.update(snapshot.stored)
        yield diary
