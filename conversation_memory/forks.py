"""A forked child has only the thread that forked. A lock that another thread held would stay held."""

import os
from collections.abc import Callable
from weakref import WeakMethod

_resets: dict[int, WeakMethod[Callable[[], None]]] = {}


def after_fork(reset: Callable[[], None]) -> None:
    """Calls this method in every forked child, for as long as its object lives.

    It should make new locks, and drop whatever they guarded, which may have been half changed.
    """
    method = WeakMethod(reset, lambda dead: _resets.pop(id(dead), None))
    _resets[id(method)] = method


def _reset_all() -> None:
    for method in list(_resets.values()):
        if reset := method():
            reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_all)
