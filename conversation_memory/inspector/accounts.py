"""What a digest's own allotments say of each turn. page/reasons.js puts it into words.

reason    [purpose, place, of how many, judge, passage, outcome]
judge     the condenser's grade if it gave one, or else "passed over" or "unread"
outcome   "taken", "along" (with the passage), "long", "tied", or "late" (the room was used up)
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from ..core.allotments import Allotment
from ..core.analysis import Passage
from ..core.log import Log
from ..core.ranks import by_promise, judge_of
from ..core.record import Digest
from .packing import Packer


class Reason(NamedTuple):
    purpose: str
    place: int = 0
    of: int = 0
    judge: str = ""
    passage: int | None = None
    outcome: str = "late"


class Account:
    """Made when its digest is new, so that the log's marks are those that the digest was made with."""

    def __init__(self, log: Log, digest: Digest, packer: Packer, of: Callable[[Digest], "Account"]) -> None:
        self._log, self._digest, self._packer = log, digest, packer
        self._lender = of(digest.lender) if digest.lender else None
        self._taken: dict[Passage, Reason] = {}
        self._quoted: dict[int, Reason] = {}  # by entry
        # For each turn, the best of its passages in each pass that took none of them.
        self._missed = defaultdict[int, dict[str, tuple[Passage, Reason]]](dict)
        self._judged = frozenset(at for at, judgement in log.marks.judgements.items() if judgement.read)
        for allotment in digest.allotments:
            self._read(allotment)

    def data(self) -> dict[str, Any]:
        digest, tokens, taken = self._digest, Counter[str](), defaultdict[str, set[Passage]](set)
        for one in digest.allotments:
            tokens[one.purpose] += one.tokens
            taken[one.purpose].update(passage for passage, _ in one.quoted)
        # What was chosen for its own sake comes first.
        quoted = sorted(self._quoted.items(), key=lambda pair: pair[1].outcome == "along")
        return {
            "room": digest.room,
            "spent": {name: [len(taken[name]), tokens[name]] for name in tokens if taken[name]},
            "firstNoted": digest.first_noted + 1,
            "unlent": digest.lender and digest.lender.room,
            "quoted": [[*self._packer.source(self._log, entry), *reason] for entry, reason in quoted],
        }

    def missed(self, turn: int) -> list[Reason]:
        """Why the passes that might have quoted this turn did not."""
        log, found = self._log, self._missed.get(turn, {})
        reasons = [one._replace(passage=self._packer.passage(log, best)) for best, one in found.values()]
        span = log.turn(turn - 1)
        entries = log.entries_of(span.start, span.stop)
        if self._lender and not found and span.start < self._lender._digest.start:
            was_quoted = not self._lender._quoted.keys().isdisjoint(entries)
            return [Reason("held")] if was_quoted else self._lender.missed(turn)
        if self._digest.allotments and not self._lender and "rank" not in found:
            reasons += self._not_shortlisted(entries)
        calls = any(entry in log.steps for entry in entries)
        return [*reasons, *[Reason("trace")] * (calls and self._quoted.keys().isdisjoint(entries))]

    def _read(self, allotment: Allotment) -> None:
        log, purpose, offered = self._log, allotment.purpose, list(allotment.offered)
        places = {passage: place for place, passage in enumerate(offered, 1)}
        for passage, entries in allotment.quoted:
            if purpose == "trace":
                reason = Reason(purpose, outcome="taken")
                entries = (*entries, passage.entry)
            elif self._lender and purpose == "held" and passage in self._lender._taken:
                reason = self._lender._taken[passage]
            else:
                reason = Reason(purpose, places[passage], len(offered), self._judge(passage), outcome="taken")
                reason = reason._replace(passage=self._packer.passage(log, passage))
            self._taken.setdefault(passage, reason)
            for entry in entries:
                self._quoted.setdefault(
                    entry, reason._replace(outcome="along") if purpose != "trace" else reason
                )
            if self._quoted.get(passage.entry, reason._replace(outcome="along")).outcome == "along":
                self._quoted[passage.entry] = reason
        turn_of = {entry: log.turn_of(log.owners[entry]) + 1 for entry in {one.entry for one in offered}}
        served = {turn_of.get(passage.entry) for passage, _ in allotment.quoted}
        for passage, place in places.items():
            if (turn := turn_of[passage.entry]) not in served and purpose not in self._missed[turn]:
                outcome = allotment.refused.get(passage, "late")
                reason = Reason(purpose, place, len(offered), self._judge(passage), outcome=outcome)
                self._missed[turn][purpose] = passage, reason

    def _judge(self, passage: Passage) -> str:
        judge = judge_of(self._log, passage)
        return self._log.marks.of[passage].grade if judge == "chosen" else judge

    def _not_shortlisted(self, entries: range) -> list[Reason]:
        """`of` is the length of the shortlist."""
        known = [(self._shortlist[entry], entry) for entry in entries if entry in self._shortlist]
        if not known:
            return [Reason("wordless")]
        place, entry = min(known)
        judge = "passed over" if self._log.owners[entry] in self._judged else "unread"
        return [Reason("shortlist", place, self._digest.shortlist, judge)]

    @cached_property
    def _shortlist(self) -> dict[int, int]:
        order = by_promise(self._log, self._log.first_entries[self._digest.start])
        return {entry: place for place, entry in enumerate(order, 1)}
