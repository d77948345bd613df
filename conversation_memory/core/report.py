"""What one request carried, and what became of every turn."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from ..errors import InputError
from .analysis import once
from .condensing import RejectedLine
from .rendering import Quote, quotable

Part = Literal["system", "tools", "record", "notes", "window", "recall", "context"]
BudgetSource = Literal["given", "margin", "usage", "overflow", "media", "truncation"]
ConflictKind = Literal["figure", "name", "negation", "other"]
Fate = Literal["window", "noted", "condensed", "dropped"]

_APOSTROPHE = re.compile("['‘’ʼ]")
_THOUSANDS = re.compile(r"(?<=\d)(?=(?:\d{3}){1,6}(?!\d))")


@dataclass(frozen=True)
class TurnReport:
    number: int  # counted from 1
    fate: Fate
    recalled: bool


@dataclass(frozen=True)
class CondenserUsage:
    """The condenser's work for this conversation since its previous report, in the counter's tokens."""

    calls: int = 0
    failures: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def with_reading(self, reading: "Reading | None") -> "CondenserUsage":
        """Reading for a follow-up is the condenser's work too."""
        if reading is None:
            return self
        return CondenserUsage(
            self.calls + reading.calls,
            self.failures + bool(reading.failure),
            self.prompt_tokens + reading.prompt_tokens,
            self.completion_tokens + reading.completion_tokens,
        )


@dataclass(frozen=True)
class Reading:
    """How a model read a conversation for one question. Tokens are the counter's."""

    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    unread: tuple[int, ...] = ()  # turns that it did not read, or not all of
    limited: bool = False  # whether there were too many parts, so that the index chose among them
    failure: str | None = None  # why a part went unread, if one did


@dataclass(frozen=True)
class Conflict:
    """Two statements of one speaker that cannot both be right."""

    earlier: Quote
    later: Quote
    announced: bool  # whether the later one owns up to the change, as "Sorry, I meant ..." does
    kind: ConflictKind
    questions: tuple[Quote, ...] = ()  # that the two answer


@dataclass(frozen=True)
class Report:
    """seen = in_window + noted + condensed + dropped. Its repr holds no conversation text."""

    budget: int  # the limit that applied, after any safety margin or learned limit
    tokens: Mapping[Part, int]
    seen: int
    rounds_dropped: int  # earlier tool rounds of the newest turn that were left out
    results_cut: int
    record: tuple[Quote, ...] = field(repr=False)
    notes: tuple[Quote, ...] = field(repr=False)
    recall: tuple[Quote, ...] = field(repr=False)
    rejected: tuple[RejectedLine, ...]
    condenser: CondenserUsage
    _window_turns: frozenset[int] = field(repr=False)
    _texts: Callable[[], Mapping[Part, Sequence[str]]] = field(repr=False, compare=False)
    instructions: tuple[Quote, ...] = field(default=(), repr=False)  # lasting ones in force, as carried
    instructions_dropped: int = 0  # those in force that found no room
    budget_source: BudgetSource = "given"  # what set `budget`
    media_left_out: int = 0  # old images and files that the provider had no room for
    _conflicts: Callable[[], tuple[Conflict, ...]] = field(default=tuple, repr=False, compare=False)
    history_tokens: int = 0  # what `total_tokens` would have been with nothing left out
    seconds: float = field(default=0.0, repr=False, compare=False)  # elapsed while memory made the request
    conversation_id: str | None = field(default=None, repr=False, compare=False)
    reading: Reading | None = None  # for a follow-up to an interview that did not fit

    @property
    def conflicts(self) -> tuple[Conflict, ...]:
        """Those that the newest answer in the request's history brought. Worked out when first read."""
        return self._found_conflicts

    @once
    def _found_conflicts(self) -> tuple[Conflict, ...]:
        return self._conflicts()

    @property
    def total_tokens(self) -> int:
        return sum(self.tokens.values())

    @property
    def in_window(self) -> int:
        return self._counts["window"]

    @property
    def noted(self) -> int:
        return self._counts["noted"]

    @property
    def condensed(self) -> int:
        return self._counts["condensed"]

    @property
    def dropped(self) -> int:
        return self.seen - len(self._fates)

    @property
    def turns(self) -> tuple[TurnReport, ...]:
        return self._turns

    @once
    def _turns(self) -> tuple[TurnReport, ...]:
        recalled = {quote.turn for quote in self.recall}
        numbers = range(1, self.seen + 1)
        return tuple(TurnReport(n, self._fates.get(n, "dropped"), n in recalled) for n in numbers)

    def probe(self, phrase: str) -> Part | None:
        """The first part of the request that carries the phrase, whatever its case and spacing, or None."""
        if not isinstance(phrase, str) or not phrase.strip():
            raise InputError("probe() needs a phrase to look for.")
        pattern = phrase_pattern(phrase)
        for part, texts in self._texts().items():
            if any(pattern.search(quotable(text)) for text in texts):
                return part
        return None

    def to_dict(self, *, text: bool = False, conflicts: bool = False) -> dict[str, Any]:
        """The report as plain JSON data.

        Args:
            text: Whether to include what came from the conversation: words, names, times and arguments.
            conflicts: Whether to work out and include `conflicts`, which takes a close reading.
        """

        def quotes(*found: Quote) -> list[dict[str, Any]]:
            return [_quote_dict(quote, text) for quote in found]

        data = {name: getattr(self, name) for name in _SCALARS} | {
            "tokens": dict(self.tokens),
            "condenser": asdict(self.condenser),
            "reading": self.reading and asdict(self.reading) | {"unread": list(self.reading.unread)},
            "turns": [vars(turn).copy() for turn in self.turns],
            **{part: quotes(*getattr(self, part)) for part in ("record", "notes", "recall", "instructions")},
            "rejected": [
                {"turn": one.turn, "reasons": list(one.reasons)}
                | ({"line": one.line, "original": one.original} if text else {})
                for one in self.rejected
            ],
        }
        if conflicts:
            data["conflicts"] = [
                {
                    "kind": one.kind,
                    "announced": one.announced,
                    "earlier": _quote_dict(one.earlier, text),
                    "later": _quote_dict(one.later, text),
                    "questions": quotes(*one.questions),
                }
                for one in self.conflicts
            ]
        return data

    @once
    def _fates(self) -> dict[int, Fate]:
        fates: dict[int, Fate] = {quote.turn: "condensed" for quote in self.record}
        fates.update({quote.turn: "noted" for quote in self.notes})
        fates.update(dict.fromkeys(self._window_turns, "window"))
        return fates

    @once
    def _counts(self) -> Counter[Fate]:
        return Counter(self._fates.values())


_SCALARS = (
    *("conversation_id", "seconds", "budget", "budget_source", "history_tokens", "total_tokens"),
    *("seen", "in_window", "noted", "condensed", "dropped"),
    *("rounds_dropped", "results_cut", "instructions_dropped", "media_left_out"),
)


def _quote_dict(quote: Quote, text: bool) -> dict[str, Any]:
    said = ("speaker", "time", "text", "original", "arguments") if text else ()
    return {
        "turn": quote.turn,
        "spans": [list(span) for span in quote.spans],
        "shortened": quote.shortened,
        "from_tool": quote.arguments is not None,
        **{name: getattr(quote, name) for name in said},
    }


def phrase_pattern(phrase: str) -> re.Pattern[str]:
    """Matches whole words and figures, so that "$49" is not found in "$490" or "$49.50".

    Any apostrophe stands for any other, and the commas in "1,000" are optional.
    """
    text = quotable(phrase)
    before = r"(?<![A-Za-z0-9])(?<!\d[.,](?=\d))" if text[0].isalnum() else ""
    after = r"(?![A-Za-z0-9])(?!(?<=\d)[.,]\d)" if text[-1].isalnum() else ""
    digits = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", re.escape(text))
    loose = _APOSTROPHE.sub(_APOSTROPHE.pattern, _THOUSANDS.sub(",?", digits))
    return re.compile(before + loose + after, re.IGNORECASE)
