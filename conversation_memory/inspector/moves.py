"""When each turn went from one part of the request to another, and why. page/story.js puts it into words.

move      [at which turn, place, cause, reasons that it missed a better place]
cause     of leaving the window: "lent", "pushed" or "outgrown", and how many turns left for it
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, Literal

from ..core.log import Log
from ..core.plan import Plan
from ..core.report import Report
from .accounts import Account

Place = Literal["window", "notes", "record", "dropped", "refused"]


class Moves:
    """Compares each turn's request with the one before."""

    def __init__(self) -> None:
        self._places: dict[int, Place] = {}  # of the turns that are carried, or were refused since
        self._moves: defaultdict[int, list[Any]] = defaultdict(list)
        self._recalls: defaultdict[int, list[int]] = defaultdict(list)

    def refuse(self, turn: int) -> None:
        self._places[turn] = "refused"
        self._moves[turn].append([turn, "refused"])

    def follow(self, report: Report, window: Iterable[int], plan: Plan, log: Log, account: Account) -> None:
        at, before = report.seen, {**self._places, report.seen: "window"}
        now: dict[int, Place] = {quote.turn: "record" for quote in report.record}
        now.update({quote.turn: "notes" for quote in report.notes})
        now.update(dict.fromkeys(window, "window"))
        moved = {turn for turn, _ in before.items() ^ now.items()}
        causes = {turn: _cause(plan, log, turn) for turn in moved if before.get(turn) == "window"}
        batches = Counter(causes.values())
        for turn in sorted(moved):
            place, cause = now.get(turn, "dropped"), causes.get(turn)
            missed = account.missed(turn) if place == "dropped" else []
            self._moves[turn].append([at, place, cause and [cause, batches[cause]], missed])
        for turn in {quote.turn for quote in report.recall}:
            self._recalls[turn].append(at)
        self._places = now

    def tables(self) -> dict[str, Any]:
        return {"moves": dict(sorted(self._moves.items())), "recalls": dict(sorted(self._recalls.items()))}


def _cause(plan: Plan, log: Log, turn: int) -> str:
    """A turn is in the window for as long as its last message is."""
    last = log.turn(turn - 1)[-1]
    return "pushed" if last in plan.pushed else "lent" if last in plan.lent else "outgrown"
