"""Plans a request, writes the plan out as wire messages, counts what was written, and reports on it."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..core.analysis import Ref
from ..core.instructions import standing
from ..core.log import Log
from ..core.plan import Demands, Plan, Quoting, plan_request
from ..core.rendering import JOINER, Quote, defuse, quotes_of
from ..core.report import CondenserUsage, Part, Report
from ..errors import BudgetError, InputError
from ..formats.base import Reading, Wire, as_json, plain
from .cutting import Cutter
from .reader import MOST_MESSAGES, Reader
from .request import Layout, Prepared, Request, check_pins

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


class _Written(NamedTuple):
    """A plan's messages, by their positions in the log."""

    sent: dict[int, Wire]
    window: list[Wire]  # before memory opened any of them
    changed: frozenset[int]
    results_cut: int
    tokens: int


def assemble(
    request: Request,
    reader: Reader,
    front: Front,
    log: Log,
    quoting: Quoting,
    cutter: Cutter,
    budget: int,
    recall: bool | int,
) -> Prepared:
    context, offset = defuse(request.context) if request.context else "", len(front.wires)
    if context and not log.turn_starts:
        raise InputError("context travels with the newest user message, and messages holds none.")
    pins = frozenset(pin - offset for pin in check_pins(request.pin, len(request.messages)) if pin >= offset)
    fixed = front.system_tokens + front.schema_tokens + _REPLY_FRAMING
    context_tokens = reader.count(context + JOINER) if context else 0
    demands = Demands(budget, fixed, context_tokens, pins, recall, has_tools=bool(front.schemas))

    def given(position: int) -> Wire:
        """A private copy, with this request's cache breakpoints."""
        return plain(request.marks.originals.get(position) or request.messages[position])  # type: ignore[no-any-return]

    # A counter need not add up over joined texts, so the result is counted, and replanned if over.
    for _ in range(_MOST_REPLANS):
        plan = plan_request(log, demands, quoting)
        written = _write(
            plan, {at: given(offset + at) for at in plan.kept}, pins, log, reader, cutter, context
        )
        if (total := fixed + written.tokens) <= budget:
            break
        demands = replace(demands, context=2 * demands.context - context_tokens + total - budget)
    else:
        raise BudgetError(total, budget)
    layout = Layout(
        [*range(offset), *(offset + at for at in plan.kept)],
        frozenset(offset + at for at in written.changed),
        offset + max(log.turn_starts[-1:], default=0),
        plan,
    )
    report = _report(plan, log, front, reader, written, context, budget, total)
    return Prepared([*map(given, range(offset)), *written.sent.values()], report, layout)


def _write(
    plan: Plan,
    sent: dict[int, Wire],
    pins: frozenset[int],
    log: Log,
    reader: Reader,
    cutter: Cutter,
    context: str,
) -> _Written:
    changed = set(plan.caps)
    for at, cap in plan.caps.items():
        if log.messages[at].calls:
            sent[at] = cutter.arguments(sent[at], cap, log.messages[at].cuttable)
        else:
            sent[at] = cutter.results(sent[at], cap, "newest" if at >= plan.latest else "old")
    window, results_cut = [wire.copy() for wire in sent.values()], len(changed)
    head, seen_from = max(log.turn_starts[-1:], default=0), _after_summary(sent, pins, log, reader)
    for place, text in (
        (head, context),
        (plan.opener, plan.traces.text),
        (head, plan.recall.text),
        (plan.opener, plan.digest.block.text),
    ):
        if text:
            at = max(place, seen_from)
            sent[at] = reader.format.open_with(sent[at], text)
            changed.add(at)
    tokens = sum([log.messages[at].tokens for at in sent if at not in changed])
    tokens += sum(reader.size(reader.format.read(sent[at])) for at in changed)
    return _Written(sent, window, frozenset(changed), results_cut, tokens)


def _after_summary(sent: dict[int, Wire], pins: frozenset[int], log: Log, reader: Reader) -> int:
    """The first message that memory may open and the server will read. A provider's summary is pinned."""
    summaries = [at for at in pins if at in sent and reader.format.hides_earlier(sent[at])]
    if not summaries:
        return 0
    later = (at for at in sent if at >= max(summaries) and sent[at].get("role") == "user")
    # The results that a running program waits for are pinned, and must stand alone.
    return next((at for at in later if log.messages[at].role == "user" or at not in pins), 0)


def _report(
    plan: Plan,
    log: Log,
    front: Front,
    reader: Reader,
    written: _Written,
    context: str,
    budget: int,
    total: int,
) -> Report:
    digest, window, read = plan.digest, written.window, reader.format.read
    notes = digest.notes + plan.traces.quotes
    tokens: dict[Part, int] = {
        "system": front.system_tokens + sum(log.messages[at].tokens for at in log.system_messages),
        "tools": front.schema_tokens,
        "record": digest.record_tokens,
        "notes": digest.block.tokens - digest.record_tokens + plan.traces.tokens,
        "window": 0,
        "recall": plan.recall.tokens,
        "context": reader.count(context) if context else 0,
    }
    tokens["window"] = total - sum(tokens.values())

    def texts() -> dict[Part, Sequence[str]]:
        readings = list(map(read, window))
        return {
            "system": [*front.texts, *_texts(readings, system=True)],
            "tools": front.schemas,
            "record": _quoted(digest.record),
            "notes": [*_quoted(notes), *digest.block.remarks, *plan.traces.remarks],
            "window": _texts(readings, system=False),
            "recall": _quoted(plan.recall.quotes),
            "context": [context],
        }

    before_window = plan.kept[: bisect_left(plan.kept, plan.opener)]
    pinned = (at for at in before_window if log.messages[at].role != "system")
    seen = len(log.turn_starts)
    in_window = {*map(log.turn_of, pinned), *range(max(0, log.turn_of(plan.start)), seen)}
    instructions, instructions_dropped = _instructions(plan, log)
    return Report(
        budget=budget,
        tokens=tokens,
        seen=seen,
        rounds_dropped=plan.rounds_dropped,
        results_cut=written.results_cut,
        record=digest.record,
        notes=notes,
        recall=plan.recall.quotes,
        rejected=(),
        condenser=CondenserUsage(),
        _window_turns=frozenset(turn + 1 for turn in in_window),
        _texts=texts,
        instructions=instructions,
        instructions_dropped=instructions_dropped,
        history_tokens=(
            tokens["system"] + tokens["tools"] + tokens["context"] + log.totals[-1] + _REPLY_FRAMING
            if plan.start or written.results_cut or len(plan.kept) < len(log.messages)
            else total
        ),
    )


def _instructions(plan: Plan, log: Log) -> tuple[tuple[Quote, ...], int]:
    """Those in force that the request carries, in the window or quoted, and how many it does not."""
    in_force, quotes = standing(log, len(log.entries))[::-1], log.memo.instruction_quotes
    kept, quoted = set(plan.kept), (plan.digest.block.refs, plan.recall.refs)
    carried = [
        one
        for one in in_force
        if log.owners[one.entry] in kept or any(Ref(one.entry, one.first) in refs for refs in quoted)
    ]
    quotes.update({one: quotes_of(log, one.refs)[0] for one in carried if one not in quotes})
    return tuple(map(quotes.__getitem__, carried)), len(in_force) - len(carried)


def _texts(readings: list[Reading], *, system: bool) -> list[str]:
    chosen = [reading for reading in readings if (reading.role == "system") == system]
    return [text for reading in chosen for text in (*reading.texts, *reading.results, reading.speech)]


def _quoted(quotes: Sequence[Quote]) -> list[str]:
    return [text for quote in quotes for text in (quote.text, quote.arguments or "")]
