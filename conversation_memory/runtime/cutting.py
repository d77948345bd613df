"""Clears a message's results or long arguments, in its wire format."""

from ..core.arguments import long_values, replaced
from ..core.gist import Kind, cleared
from ..core.log import is_cut
from ..formats.base import Wire, as_json
from .reader import Reader

Cuts = dict[tuple[str, Kind, int], str]


class Cutter:
    """For one request. What the one before it cut is not worked out again."""

    def __init__(self, reader: Reader, known: Cuts) -> None:
        self.made: Cuts = {}
        self._reader, self._known = reader, known

    def results(self, message: Wire, cap: int, kind: Kind) -> Wire:
        count = self._reader.count
        return self._reader.format.cut_results(
            message, lambda text: self._cut(text, kind, cap) if is_cut(count(text), cap) else text
        )

    def arguments(self, message: Wire, cap: int, sizes: tuple[int, ...]) -> Wire:
        """`sizes` are those of its long values, in order."""
        waiting = iter(sizes)

        def cut(arguments: str) -> str:
            values = long_values(arguments)
            texts = [
                self._cut(value.text, "argument", cap) if is_cut(next(waiting), cap) else value.text
                for value in values
            ]
            return replaced(arguments, values, texts)

        return self._reader.format.cut_arguments(message, cut)

    def _cut(self, text: str, kind: Kind, cap: int) -> str:
        count, key = self._reader.count, (text, kind, cap)
        if key not in self._known:
            # An argument is counted within JSON, which may itself stand within JSON.
            escaped = (lambda text: count(as_json(as_json(text)))) if kind == "argument" else count
            self._known[key] = cleared(text, kind, cap, count, escaped)
        self.made[key] = self._known[key]
        return self.made[key]
