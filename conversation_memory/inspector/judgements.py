"""The condenser's marks, each with the turn at which the engine took it up."""

from collections import defaultdict
from functools import partial
from typing import Any

from ..core.analysis import Passage
from ..core.log import Log
from ..core.marks import Mark
from .packing import Packer


class Judgements:
    """A later row for a passage takes the place of an earlier one."""

    def __init__(self, packer: Packer) -> None:
        self.rows: list[dict[str, Any]] = []
        self._packer = packer
        self._known: dict[Passage, Mark] = {}

    def follow(self, log: Log, turn: int) -> None:
        marks, packed = log.marks, partial(self._packer.passage, log)
        if marks.of == self._known:
            return
        replaces = defaultdict[Passage, list[Passage]](list)
        for earlier, laters in marks.replaced_by.items():
            for later in laters:
                replaces[later].append(earlier)
        self.rows += [
            {
                "at": turn,
                "passage": packed(passage),
                "grade": mark.grade,
                "words": mark.words,
                "replaces": [*map(packed, sorted(replaces[passage]))],
                "needs": [*map(packed, sorted(marks.needs.get(passage, ())))],
            }
            for passage, mark in sorted(marks.of.items())
            if self._known.get(passage) != mark
        ]
        self._known = dict(marks.of)
