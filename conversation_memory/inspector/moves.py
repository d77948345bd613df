"""When each turn went from one part of the request to another, and why. page/story.js puts it into words."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, Literal

from ..core.report import Report

Place = Literal["window", "notes", "record", "dropped"]


class Moves:
    """Compares each request with the one before."""

    def __init__(self) -> None:
        self._places: dict[int, Place] = {}  # of the turns that are carried
        self._moves: defaultdict[int, list[tuple[int, Place]]] = defaultdict(list)
        self._recalls: defaultdict[int, list[int]] = defaultdict(list)
        self._evictions: dict[int, dict[str, int]] = {}
        self._seen = 0

    def follow(self, report: Report, window: Iterable[int]) -> None:
        at, before = report.seen, self._places
        # A turn begins in the window, even one whose own request was refused.
        before.update(dict.fromkeys(range(self._seen + 1, at + 1), "window"))
        now: dict[int, Place] = {quote.turn: "record" for quote in report.record}
        now.update({quote.turn: "notes" for quote in report.notes})
        now.update(dict.fromkeys(window, "window"))
        if moved := {turn for turn, _ in before.items() ^ now.items()}:
            for turn in moved:
                self._moves[turn].append((at, now.get(turn, "dropped")))
            self._evictions[at] = {
                "batch": sum(before.get(turn) == "window" for turn in moved),
                "recall": report.tokens["recall"],
                "history": report.history_tokens,
                "oldestNote": min((quote.turn for quote in report.notes), default=at),
                "quotes": len(report.record) + sum(quote.turn < at for quote in report.notes),
            }
        for turn in {quote.turn for quote in report.recall}:
            self._recalls[turn].append(at)
        self._places, self._seen = now, at

    def tables(self) -> dict[str, Any]:
        return {
            "moves": dict(sorted(self._moves.items())),
            "recalls": dict(sorted(self._recalls.items())),
            "evictions": self._evictions,
        }
