"""A forked child has only the thread that forked. A lock that another thread held would stay held."""

import os
from collections.abc import Callable
from types import MethodType
from typing import Any, cast
from weakref import WeakValueDictionary

_owners = WeakValueDictionary[tuple[int, Callable[[Any], None]], Any]()


def after_fork(reset: Callable[[], None]) -> None:
    """Calls this method in every forked child, for as long as its object lives.

    It should make new locks, and drop whatever they guarded, which may have been half changed.
    """
    method = cast(MethodType, reset)
    _owners[id(method.__self__), method.__func__] = method.__self__


def _reset_all() -> None:
    for (_, reset), owner in list(_owners.items()):
        reset(owner)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_all)
