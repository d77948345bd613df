"""A step: one call of a tool with its result, and what the call was about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..text.sentences import Span
from .analysis import ToolCall, once
from .arguments import LONG_VALUE, Value, replaced, scalars
from .gist import with_gaps
from .names import subjects_in
from .outputs import Output

_CUT = "[{} characters cut]"


@dataclass(frozen=True, eq=False)
class Step:
    """Its entries are the long values of its arguments, and then its result."""

    call: ToolCall
    values: Sequence[Value]
    first: int
    parts: Sequence[Output]

    @property
    def entries(self) -> range:
        return range(self.first, self.first + len(self.parts))

    @once
    def result(self) -> int:
        """The first of the parts that are its result."""
        return next(at for at, part in enumerate(self.parts) if part.value is None)

    @once
    def brief(self) -> str:
        return self.arguments({})

    @once
    def short_values(self) -> list[str]:
        return scalars(replaced(self.call.arguments, self.values, [""] * len(self.values)))

    @once
    def subjects(self) -> frozenset[str]:
        """The ids and paths in its arguments; or if there are none, their values, such as a command."""
        lines = (value.text[:LONG_VALUE] for value in self.values if "\n" not in value.text)
        values = [*self.short_values, *lines]
        names = subjects_in(" ".join(value for value in values if "\n" not in value))
        if any(not name.isdigit() for name in names):
            return names
        return names | frozenset(filter(None, values)) or frozenset([self.call.name])

    def arguments(self, kept: Mapping[int, Sequence[Span]]) -> str:
        """As written, but of each long value only a mark and the stretches that are `kept`."""
        texts = []
        for at, (_, whole, _) in enumerate(self.values):
            text = with_gaps(whole, kept[at]) if kept.get(at) else ""
            mark = _CUT.format(len(whole) - sum(end - start for start, end in kept.get(at, ())))
            texts.append(whole if text.strip() == whole.strip() else f"{mark} {text}".rstrip())
        return replaced(self.call.arguments, self.values, texts)
