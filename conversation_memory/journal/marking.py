"""The condenser's part in a journal: it reads each month when that is rolled up."""

from collections.abc import Iterable

from ..conversations.repository import Repository
from ..runtime.marking import keys_of, take_up_shelved
from ..store.marks import scope_of
from ..store.records import Head
from .diary import Diary


def take_up_marks(repository: Repository, head: Head, diary: Diary, entries: Iterable[int]) -> None:
    shelf, scope, log = repository.engine.shelf, scope_of(head), diary.log
    keys, before = keys_of(log, entries), dict(log.marks.judgements)
    shelf.load(scope, list(keys.values()))
    take_up_shelved(log, shelf, scope, keys)
    if log.marks.judgements != before:
        diary.memo.clear()
