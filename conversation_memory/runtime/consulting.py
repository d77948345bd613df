"""Questions that a model settles by reading a whole conversation: follow-ups, claims and drift."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ..claims import checking, drift
from ..claims.checking import Finding, Verdict
from ..claims.contradictions import PAIRS, STATEMENTS, conflicts_of
from ..claims.speakers import voices_for
from ..claims.verdicts import verdict_on, with_neighbours
from ..core.analysis import Passage
from ..core.inquiry import Bearing, bearing_on, best_first, units_of
from ..core.log import Log
from ..core.pointing import Shown
from ..core.report import Conflict
from ..errors import InputError, ProviderError
from ..recall import Embed
from ..recall.lookup import hits
from ..recall.reading import MOST_PARTS, Material, material, up_to
from .engine import Engine
from .flow import Flow, Model, Wait
from .models import chat_client_of, condenser_for, require_model
from .pointer import Outcome, Pace, Pointer, reading_of, shortfall
from .request import Request

logger = logging.getLogger("conversation_memory")

MOST_COMPARISONS = 4 * MOST_PARTS

_INDEX_HITS = 3  # that stand beside the model's own choice


def pointer_for(engine: Engine, model: Model | None) -> Flow[Pointer | None]:
    if model is None:
        return None
    require_model(model)
    client, request = chat_client_of(model), Request([{}], endpoint=f"function {id(model)}")
    request = replace(request, model=client.model, endpoint=client.base_url) if client else request
    return (yield from _pointer(engine, request, condenser_for(model).model))


def log_of(engine: Engine, request: Request) -> Flow[Log]:
    """A copy, so that no other request waits while a model reads."""
    return (yield from engine.read(request, lambda log: log.prefix(len(log.messages))))


def choose(engine: Engine, request: Request, pace: Pace | None, **asked: str) -> Flow[Request]:
    """The request, with what bears on its last message. One that fits, or has no condenser, is left alone."""
    settings = engine.settings
    if not (settings.recall and (condenser := settings.choose_condenser(request.condenser))):
        return request
    pointer, log = (
        (yield from _pointer(engine, request, condenser.model)),
        (yield from log_of(engine, request)),
    )
    beside = [
        request.context if isinstance(request.context, str) else None,
        *(one["content"] for one in request.messages[: -len(log.messages)]),
    ]
    if log.totals[-1] + 3 + sum(pointer.count(text) + 4 for text in beside if text) <= pointer.budget:
        return request
    pointer.pace = pace or pointer.pace
    entries = range(log.first_entries[log.turn_starts[-1]])
    outcome, left_out = yield from read_for(pointer, log, entries, settings.embed, **asked)
    chosen = tuple(one.passage for one in best_first(outcome.results))
    if (reading := reading_of([outcome], left_out)).unread:  # the answer is only text, and cannot say so
        logger.warning("%s", shortfall(reading))
    return replace(request, chosen=chosen, reading=reading)


def read_for(
    pointer: Pointer, log: Log, entries: Sequence[int], embed: Embed | None, **asked: str
) -> Flow[tuple[Outcome[Shown, Bearing], frozenset[int]]]:
    """What each part holds on a question, and the turns that were left out as too many."""
    inquiry, query = bearing_on(**asked), list(asked.values())[-1]
    found: Material = yield Wait(
        partial(material, log, entries, query, pointer.room(inquiry), pointer.count, embed)
    )
    return (yield from pointer.read(found.units, inquiry)), found.left_out


def check(
    engine: Engine, request: Request, claim: str, speaker: str | None, pointer: Pointer | None
) -> Flow[Finding]:
    """Where the model's replies are of no use, the rules' finding stands."""
    checking.require_claim(claim)
    embed = engine.settings.embed
    by_rules = partial(checking.check, claim=claim, speaker=speaker, embed=embed)
    if pointer is None:
        return (yield from engine.read(request, by_rules))
    log = yield from log_of(engine, request)
    ruled: Finding = yield Wait(partial(by_rules, log))
    voices = voices_for(log, claim, speaker)
    inquiry, own = verdict_on(log, claim, voices), list(filter(voices, range(len(log.entries))))
    entries = sorted({*own, *log.spoken})
    units, fits = yield Wait(partial(up_to, pointer.room(inquiry), units_of(log, entries, pointer.count)))
    chosen, left_out = Outcome[Shown, Bearing](), frozenset[int]()
    if own and not fits:
        chosen, left_out = yield from read_for(pointer, log, own, embed, claim=claim)
        chosen.raise_if_down()
        near: list[Passage] = yield Wait(partial(hits, log, claim, _INDEX_HITS, embed, voices))
        passages = [*(one.passage for one in best_first(chosen.results)), *near]
        units = yield Wait(lambda: list(with_neighbours(log, passages, pointer.count)))
    judged = yield from pointer.read(units if own else [], inquiry)
    judged.raise_if_down()
    reading = reading_of([chosen, judged], left_out)
    if judged.error:
        return replace(ruled, reading=reading)
    verdict = judged.results[0] if judged.results else Verdict("not_found", [])
    if verdict.status == "not_found" and (reading.unread or ruled.status in ("supported", "contradicted")):
        verdict = Verdict("unsure", [])
    finding: Finding = yield Wait(partial(checking.finding_of, log, verdict, ruled.verbatim))
    if finding.status == "unsure" and not finding.quotes:
        finding = replace(finding, quotes=ruled.quotes)
    return replace(finding, reading=reading)


def conflicts(engine: Engine, request: Request, pointer: Pointer | None) -> Flow[list[Conflict]]:
    """A list cannot say what it lacks, so a reading that breaks off is an error."""
    if pointer is None:
        return (yield from engine.read(request, drift.conflicts))
    log = yield from log_of(engine, request)
    spoken = units_of(log, filter(log.is_own_speech, log.spoken), pointer.count)
    prose = (unit for unit in spoken if not unit[-1].said.sentences[unit[-1].passage.first].literal)
    room = pointer.room(PAIRS)
    units, whole = yield Wait(partial(up_to, MOST_PARTS * room, prose))
    if not whole:
        raise _too_long(f"{MOST_PARTS} parts")
    stated = Outcome[Shown, list[Shown]]()
    if len(STATEMENTS.divide(units, room)) > 2:
        stated = yield from pointer.read(units, STATEMENTS)
        chosen = {one for found in stated.results for one in found}
        units = [] if stated.error else [unit for unit in units if unit[-1] in chosen]
    if len(PAIRS.divide(units, pointer.room(PAIRS))) > MOST_COMPARISONS:
        raise _too_long(f"{MOST_COMPARISONS} comparisons")
    paired = yield from pointer.read(units, PAIRS)
    if not (failed := stated if stated.error else paired).error:
        return conflicts_of(log, (pair for found in paired.results for pair in found))
    failed.raise_if_down()
    reading = reading_of([stated, paired])
    if stated.results or paired.results:
        raise ProviderError(shortfall(reading))
    logger.warning("None of the model's replies was of use, so rules looked for conflicts.")
    found: list[Conflict] = yield Wait(partial(drift.conflicts, log))
    return found


def _too_long(limit: str) -> InputError:
    return InputError(f"At this budget, finding conflicts would take more than {limit}. Raise the budget.")


def _pointer(engine: Engine, request: Request, model: Model) -> Flow[Pointer]:
    count, budget = yield from engine.counter_and_budget(request)
    return Pointer(model, count, budget, Pace(engine.settings.concurrency, engine.settings.on_progress))
