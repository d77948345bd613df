"""Plays a conversation through the real engine, and keeps what the page needs of each report."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from ..core.log import Log
from ..core.record import Digest
from ..core.rendering import ALSO_NAMED
from ..errors import BudgetError
from ..formats.base import Wire, plain
from ..formats.chat import CHAT
from ..llm.counting import VOCABULARIES, encoding_for
from ..runtime.engine import Engine
from ..runtime.flow import run
from ..runtime.reader import Reader
from ..runtime.request import Prepared, chat_request
from ..runtime.settings import Settings
from .accounts import Account
from .amounts import spellings
from .conflicts import searching
from .fidelity import KINDS, Fidelity
from .judgements import Judgements
from .moves import Moves
from .packing import Packer, Table, exact
from .script import Script
from .sources import Source

PARTS = ("system", "tools", "record", "notes", "window", "recall")

Progress = Callable[[range], Iterable[int]]


class Replay:
    """Runs on an engine of its own, so that it neither reads nor disturbs the caller's caches."""

    def __init__(
        self,
        source: Source,
        settings: Settings,
        *,
        tools: Iterable[Any] | None = None,
        model: str | None = None,
    ) -> None:
        self._engine = Engine(replace(settings, background=False, on_report=None), source.marks)
        self._params = {"tools": source.tools if tools is None else list(tools), "model": model}
        self._scope = source.scope
        counter = settings.counter or VOCABULARIES[encoding_for(model)[0]].load()
        self._script = Script(
            source.messages, Reader(CHAT, counter, settings.speech_field, settings.tool_results)
        )
        self._packer = Packer(self._script, source.outgoing)
        self._fidelity = Fidelity(self._script.log)
        self._moves = Moves()
        self._judgements = Judgements(self._packer)
        self._log = Log()  # the engine's own
        self._accounts: dict[int, tuple[Digest, Account]] = {}  # by the digest's id, so it is held
        self._shown = Table()  # the accounts of the requests that stand for their turns
        self._history: list[Wire] = []
        self._rejected: list[dict[str, Any]] = []
        self._usage = {"calls": 0, "failures": 0}
        self._refusals: list[BudgetError] = []

    def run(self, progress: Progress = iter) -> dict[str, Any]:
        with searching(self._script.log.messages[self._script.offset :]) as conflicts:
            steps = [self._step(turn) for turn in progress(range(1, self._script.turns + 1))]
            if len(self._refusals) == len(steps):
                raise min(self._refusals, key=lambda refusal: refusal.needed)
            pairs = conflicts()
        saying = self._packer.saying
        found = [
            {"kind": one.kind, "announced": one.announced, "pair": [saying(one.earlier), saying(one.later)]}
            for one in pairs
        ]
        tables = self._packer.tables()
        return {
            **tables,
            **self._moves.tables(),
            "accounts": self._shown.values,
            "marks": self._judgements.rows,
            "conflicts": found,
            "amounts": spellings(tables["texts"]),
            "alsoNamed": ALSO_NAMED.partition("{")[0],
            "tools": exact(plain(self._params["tools"])),
            "budget": self._engine.settings.budget,
            "parts": PARTS,
            "kinds": KINDS,
            "steps": steps,
            "rejected": self._rejected,
            "condenser": self._usage,
        }

    def _step(self, turn: int) -> dict[str, Any]:
        """Every request of the turn is made, as it was then. The last one stands for the turn."""
        for end in self._script.requests(turn):
            outcome = self._prepare(end, turn)
        if isinstance(outcome, BudgetError):
            self._refusals.append(outcome)
            self._moves.refuse(turn)
            return {
                "end": end,
                "refused": str(outcome),
                "limit": outcome.budget,
                "counts": [0, 0, 0, turn],
                "tokens": [0] * len(PARTS),
                "request": [],
                "fidelity": self._fidelity.measure(end, (), None),
            }
        report, kept, plan, log = outcome.report, outcome._layout.origins, outcome._layout.plan, self._log
        account = self._account(plan.digest)
        self._moves.follow(report, filter(None, map(self._script.turn_of, kept)), plan, log, account)
        tokens: dict[str, int] = dict(report.tokens.items())
        return {
            "end": end,
            "limit": report.budget,
            "history": report.history_tokens,
            "counts": [report.in_window, report.noted, report.condensed, report.dropped],
            "tokens": [tokens[part] for part in PARTS],
            "request": self._packer.request(outcome, plan),
            "account": self._shown.position(account, account.data),
            **(
                {"rounds": [log.turn_of(plan.opener) + 1, plan.rounds_dropped]} if plan.rounds_dropped else {}
            ),
            "instructions": self._packer.instructions(report),
            "fidelity": self._fidelity.measure(end, kept, report),
        }

    def _account(self, digest: Digest) -> Account:
        key = id(digest) if digest.room else 0
        if key not in self._accounts:
            self._accounts[key] = digest, Account(self._log, digest, self._packer, self._account)
        return self._accounts[key][1]

    def _engines_log(self) -> Log:
        if len(self._log.messages) != len(self._history) - self._script.offset:
            request = chat_request(self._history, self._params, scope=self._scope)
            self._log = run(self._engine.read(request, lambda log: log))
        return self._log

    def _prepare(self, end: int, turn: int) -> Prepared | BudgetError:
        self._history += self._script.wires[len(self._history) : end]
        try:
            prepared = run(self._engine.prepare(chat_request(self._history, self._params, scope=self._scope)))
        except BudgetError as refusal:
            return refusal
        report, log = prepared.report, self._engines_log()
        self._account(prepared._layout.plan.digest)
        self._judgements.follow(log, turn)
        self._usage["calls"] += report.condenser.calls
        self._usage["failures"] += report.condenser.failures
        self._rejected += [
            {"at": turn, "turn": r.turn, "line": r.line, "original": r.original, "reasons": r.reasons}
            for r in report.rejected
        ]
        return prepared
