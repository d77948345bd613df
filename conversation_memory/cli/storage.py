"""The `--store` flag that commands share."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..memory import Memory
from .options import DEFAULT_BUDGET

if TYPE_CHECKING:
    from ..store import Store

DEFAULT_STORE = "conversation-memory.db"

StoreUrl = Annotated[
    str,
    typer.Option(
        "--store",
        envvar="CONVERSATION_MEMORY_STORE",
        metavar="URL",
        help="A SQLite file's path, sqlite:///study.db or postgresql://user@host/database.",
    ),
]


@contextmanager
def existing_store(url: str) -> Iterator["Store"]:
    """Raises StoreError if there is none, rather than make one."""
    from ..store import Store

    with closing(Store(url, create=False)) as store:
        with store.database.reading():
            pass
        yield store


def open_memory(url: str, *, create: bool, budget: int = DEFAULT_BUDGET, **options: Any) -> Memory:
    """A Memory on the store. Commands that only read, or add to what is there, pass `create=False`."""
    if not create:
        with existing_store(url):
            pass
    return Memory(budget=budget, store=url, **options)
