"""Writes a plan out as wire messages, counts what was written, and reports on it."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from functools import partial
from operator import attrgetter
from typing import TypeVar

from ..core.excerpt import Count
from ..core.plan import Demands, Plan, plan_request
from ..core.rendering import JOINER, defuse
from ..core.report import CondenserUsage, Part, Report
from ..errors import BudgetError, InputError
from ..formats.base import Reading, Wire, as_json, plain
from ..recall import Embed
from .reader import MOST_MESSAGES, Reader
from .request import Layout, Prepared, Request, check_pins
from .tracks import Track

T = TypeVar("T")

_REPLY_FRAMING = 3
_MOST_REPLANS = 8


@dataclass(frozen=True)
class Front:
    """What stands ahead of the history and never changes: instructions and schemas."""

    wires: list[Wire]
    texts: list[str]
    schemas: list[str]
    system_tokens: int
    schema_tokens: int


def read_front(request: Request, reader: Reader) -> Front:
    if len(request.messages) > MOST_MESSAGES:
        raise InputError(f"A request may hold at most {MOST_MESSAGES:,} messages.")
    wires, texts = [], list(request.system)
    tokens = sum(reader.count(text) + 4 for text in texts)
    for position, message in enumerate(request.messages):
        wire, reading = reader.parse(message, position)
        if reading.role != "system":
            break
        wires.append(wire)
        texts += reading.texts
        tokens += reader.size(reading)
    try:
        schemas = [as_json(schema) for schema in request.schemas]
    except (TypeError, ValueError, RecursionError):
        raise InputError("tools and the output schema must be JSON data or pydantic models.") from None
    return Front(wires, texts, schemas, tokens, sum(map(reader.count, schemas)))


class Assembly:
    """One request, planned and written while its track is held."""

    def __init__(self, request: Request, reader: Reader, front: Front, track: Track, budget: int) -> None:
        self._reader, self._front, self._track, self._budget = reader, front, track, budget
        self._history = track.derived.history
        self._context = defuse(request.context or "")
        if self._context and not self._history.turn_starts:
            raise InputError("context travels with the newest user message, and messages holds none.")
        self._offset = offset = len(front.wires)
        self._marked = request.marks.originals
        pins = check_pins(request.pin, len(request.messages))
        self._pins = frozenset(pin - offset for pin in pins if pin >= offset)
        self._fixed = front.system_tokens + front.schema_tokens + _REPLY_FRAMING

    def write(self, *, recall: bool, embed: Embed | None = None) -> None:
        """A counter need not add up over joined texts, so the result is counted, and replanned if over."""
        context = self._reader.count(self._context + JOINER) if self._context else 0
        demands = Demands(self._budget, self._fixed, context, self._pins, recall, embed)
        for _ in range(_MOST_REPLANS):
            self._plan = plan_request(self._track.derived, demands)
            self._changed = self._changes(self._plan)
            self._total = self._size()
            if self._total <= self._budget:
                return
            demands = replace(demands, context=2 * demands.context - context + self._total - self._budget)
        raise BudgetError(self._total, self._budget)

    def prepared(self) -> Prepared:
        offset, kept = self._offset, self._plan.kept
        wires = [self._marked.get(index, wire) for index, wire in enumerate(self._front.wires)]
        wires += [self._changed.get(index) or self._wire(index) for index in kept]
        layout = Layout(
            [*range(offset), *(offset + index for index in kept)],
            frozenset(offset + index for index in self._changed),
            offset + max(self._history.turn_starts[-1:], default=0),
        )
        return Prepared([plain(wire) for wire in wires], self._report(), layout)

    def _wire(self, index: int) -> Wire:
        """With this request's cache breakpoints, which a track does not hold."""
        marked = self._marked.get(self._offset + index)
        return self._track.wires[index] if marked is None else plain(marked)

    def _changes(self, plan: Plan) -> dict[int, Wire]:
        format, history = self._reader.format, self._history
        changed: dict[int, Wire] = {}
        if (cap := plan.result_cap) is not None:
            cut = partial(cut_to, cap=cap, count=self._reader.count)
            for index in plan.kept:
                if index not in self._pins and max(history.messages[index].result_tokens, default=0) > cap:
                    changed[index] = format.cut_results(self._wire(index), cut)
        self._cut = dict(changed)
        head = history.turn_starts[-1] if history.turn_starts else 0
        for index, text in (
            (head, self._context),
            (head, plan.recall.text),
            (plan.start, plan.digest.block.text),
        ):
            if text:
                changed[index] = format.open_with(changed.get(index) or self._wire(index), text)
        return changed

    def _size(self) -> int:
        messages, reader = self._history.messages, self._reader
        kept = sum([messages[index].tokens for index in self._plan.kept if index not in self._changed])
        changed = sum(reader.size(reader.format.read(wire)) for wire in self._changed.values())
        return self._fixed + kept + changed

    def _report(self) -> Report:
        plan, front, history, track = self._plan, self._front, self._history, self._track
        block, first_noted = plan.digest.block, plan.digest.first_noted
        split = bisect_right(block.quotes, first_noted, key=attrgetter("turn"))
        record, notes = block.quotes[:split], block.quotes[split:]
        # Record and notes are one block, whose tokens are divided by their lengths.
        lengths = list(map(len, map(attrgetter("text"), block.quotes)))
        record_tokens = block.tokens * sum(lengths[:split]) // max(1, sum(lengths))
        tokens: dict[Part, int] = {
            "system": front.system_tokens
            + sum(history.messages[index].tokens for index in history.instructions),
            "tools": front.schema_tokens,
            "record": record_tokens,
            "notes": block.tokens - record_tokens,
            "window": 0,
            "recall": plan.recall.tokens,
            "context": self._reader.count(self._context) if self._context else 0,
        }
        tokens["window"] = self._total - sum(tokens.values())
        window = [self._cut.get(index) or track.wires[index] for index in plan.kept]
        format, context = self._reader.format, self._context

        def texts() -> dict[Part, Sequence[str]]:
            readings = [format.read(wire) for wire in window]
            return {
                "system": [*front.texts, *_texts(readings, system=True)],
                "tools": front.schemas,
                "record": [quote.text for quote in record],
                "notes": [quote.text for quote in notes],
                "window": _texts(readings, system=False),
                "recall": [quote.text for quote in plan.recall.quotes],
                "context": [context],
            }

        before_window = plan.kept[: bisect_left(plan.kept, plan.start)]
        pinned = (index for index in before_window if history.messages[index].role != "system")
        seen = len(history.turn_starts)
        in_window = {*map(history.turn_of, pinned), *range(max(0, history.turn_of(plan.start)), seen)}
        return Report(
            budget=self._budget,
            tokens=tokens,
            seen=seen,
            rounds_dropped=plan.rounds_dropped,
            results_cut=len(self._cut),
            record=record,
            notes=notes,
            recall=plan.recall.quotes,
            rejected=tuple(_drain(track.ledger.rejected)),
            condenser=CondenserUsage(*map(sum, zip(*map(astuple, _drain(track.ledger.usage)), strict=True))),
            _window_turns=frozenset(turn + 1 for turn in in_window),
            _texts=texts,
        )


def cut_to(text: str, cap: int, count: Count) -> str:
    """The start and end of a tool result around a marker, in at most `cap` tokens if the marker fits."""
    size, keep, cut = count(text), len(text), text
    while size > cap and keep:
        keep = min(keep - 1, int(keep * cap / size * 0.95))
        tail = keep // 4
        cut = f"{text[: keep - tail]}\n[{len(text) - keep} characters cut]\n{text[len(text) - tail :]}"
        size = count(cut)
    return cut


def _texts(readings: list[Reading], *, system: bool) -> list[str]:
    chosen = [reading for reading in readings if (reading.role == "system") == system]
    return [text for reading in chosen for text in (*reading.texts, *reading.results, reading.speech)]


def _drain(items: list[T]) -> list[T]:
    """The condenser may append meanwhile; only what was taken is removed."""
    taken = items[:]
    del items[: len(taken)]
    return taken
