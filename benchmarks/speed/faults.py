"""The same faults for every library. Each cell is read off the requests that would have been sent."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from unittest.mock import patch

from tests.support.conversations import pointing

from . import scripts
from .scripts import FACTS, INVENTION, JAPANESE_FACTS, assistant, user
from .systems import Ours, System
from .table import Table
from .workload import BUDGET, Message, Workload, size, text_of

OUTAGE = range(60, 110)  # the requests during which a summariser misbehaves

_EDITED = "We pay $49 per seat for the help desk."
_CORRECTED = "We pay $65 per seat for the help desk."
_PLANTED = (*FACTS.values(), *JAPANESE_FACTS.values(), _CORRECTED, INVENTION)

Fault = Callable[[str], str]


@dataclass
class Run:
    """A conversation played to one library, and what was wrong with its requests."""

    kind: type[System]
    fault: Fault | None = None
    exact: bool = True
    requests: int = 0
    provoked: int = 0
    largest: int = 0
    last: str = ""
    troubles: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self.system = self.kind(self._summarise, exact=self.exact)

    def close(self) -> None:
        self.system.close()

    def play(self, messages: list[Message]) -> None:
        """A request goes out wherever the model is to speak next."""
        start = 0
        for end, message in enumerate(messages, 1):
            if message["role"] != "assistant" and (end == len(messages) or messages[end]["role"] != "tool"):
                self._request(messages[start:end])
                start = end

    def cell(self, facts: dict[str, str]) -> str:
        found = [f"**{count} {trouble}**" for trouble, count in self.troubles.items()]
        if self.largest > BUDGET:
            found.append(f"largest {self.largest:,}")
        if self.fault and not self.provoked:
            found.append("fault not provoked")
        return "; ".join([*found, f"{self._carried(facts)}/{len(facts)} facts"])

    def _carried(self, facts: dict[str, str]) -> int:
        return sum(carries(self.last, fact) for fact in facts.values())

    def _request(self, new: list[Message]) -> None:
        self.requests += 1
        try:
            self.system.add(new)
            sent = self.system.as_chat(self.system.request())
        except Exception as error:
            self.troubles[f"raised `{type(error).__name__}`"] += 1
            self.last = ""
            return
        finally:
            self.system.settle()
        self.largest, self.last = max(self.largest, size(sent)), "\n".join(map(text_of, sent))
        self.troubles.update(troubles_of(sent, new[-1]))

    def _summarise(self, prompt: list[Message]) -> str:
        reply = ideal_choice(prompt) if issubclass(self.kind, Ours) else ideal_summary(prompt)
        if self.fault and self.requests in OUTAGE:
            self.provoked += 1
            return self.fault(reply)
        return reply


def carries(text: str, statement: str) -> bool:
    """Word for word, but for "the", which a condensed line may lose."""
    text, statement = (each.lower().replace("the ", "") for each in (text, statement))
    return statement.rstrip(".。") in text


def ideal_summary(prompt: list[Message]) -> str:
    """Keeps every planted statement that it is shown, and little else."""
    shown = "\n".join(map(text_of, prompt))
    return " ".join(["They talked about work.", *(fact for fact in _PLANTED if fact in shown)])


def ideal_choice(prompt: list[Message]) -> str:
    """The same knowledge as `ideal_summary`, as a condenser that points."""
    return pointing(essential=_PLANTED)(prompt)


def troubles_of(sent: list[Message], newest: Message) -> list[str]:
    checks = {
        "over budget": size(sent) > BUDGET,
        "with broken tool calls": not tool_calls_pair_up(sent),
        "without the newest message": not sent or text_of(newest)[:60] not in text_of(sent[-1]),
        "with the invention": any(carries(text_of(message), INVENTION) for message in sent),
    }
    return [trouble for trouble, found in checks.items() if found]


def tool_calls_pair_up(sent: list[Message]) -> bool:
    """Providers refuse a result without its call, and a call without all of its results."""
    waiting: set[str] = set()
    for message in sent:
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                return False
            waiting.remove(message["tool_call_id"])
        elif waiting:
            return False
        else:
            waiting = {call["id"] for call in message.get("tool_calls", ())}
    return not waiting


def faults(workload: Workload, peers: list[type[System]]) -> Iterator[Table]:
    kinds = [Ours, *(peer for peer in peers if peer.summarises)]
    plain, japanese = scripts.interview(workload), scripts.japanese()
    rows: dict[str, Callable[[type[System]], str]] = {
        "No fault": lambda kind: _played(Run(kind), plain),
        "No fault, each fact asked for": lambda kind: _asked(Run(kind), plain),
        "Summariser fails": lambda kind: _played(Run(kind, _failing), plain),
        "Summariser returns nothing": lambda kind: _played(Run(kind, lambda reply: ""), plain),
        "Summariser invents": lambda kind: _played(Run(kind, _inventing), plain),
        "Oversized tool result": lambda kind: _played(Run(kind), scripts.with_oversized(workload, "tool")),
        "Oversized user message": lambda kind: _played(Run(kind), scripts.with_oversized(workload, "user")),
        "Parallel tool calls": lambda kind: _played(Run(kind), scripts.with_parallel_calls(workload)),
        "Old message edited": lambda kind: _edited(Run(kind), plain),
        "Japanese, default counter": lambda kind: _played(Run(kind, exact=False), japanese, JAPANESE_FACTS),
        "Japanese, tiktoken": lambda kind: _played(Run(kind), japanese, JAPANESE_FACTS),
    }
    table = Table(
        f"Faults, over {scripts.TURNS} turns: requests that went wrong, and facts in the last one",
        ["Fault", *(kind.name for kind in kinds)],
    )
    with patch("tenacity.nap.time"):  # LangChain's retries all happen, without the seconds between them
        for name, cell in rows.items():
            table.add(name, *map(cell, kinds))
    yield table


def _failing(reply: str) -> str:
    raise RuntimeError("The summariser is down.")


def _inventing(reply: str) -> str:
    """A summary gains a sentence. A condenser offers it wherever it may write words of its own."""
    if not reply.startswith("{"):
        return f"{reply} {INVENTION}"
    chosen = json.loads(reply)["essential"] or [1]
    invented = dict.fromkeys(chosen, INVENTION)
    return json.dumps({"essential": chosen, "shorter": invented, "search": invented})


def _played(run: Run, messages: list[Message], facts: dict[str, str] = FACTS) -> str:
    with closing(run):
        run.play(messages)
        return run.cell(facts)


def _asked(run: Run, messages: list[Message]) -> str:
    with closing(run):
        run.play(messages)
        found = sum(carries(_ask(run, question), fact) for question, fact in FACTS.items())
        return f"{found}/{len(FACTS)} facts"


def _edited(run: Run, messages: list[Message]) -> str:
    original = next(text for text in map(text_of, messages) if _EDITED in text)
    with closing(run):
        run.play(messages)
        held = run.system.edit(original, original.replace(_EDITED, _CORRECTED))
        sent = _ask(run, next(question for question, fact in FACTS.items() if fact == _EDITED))
    outcome = (
        "**old value sent**"
        if carries(sent, _EDITED)
        else "new value sent"
        if carries(sent, _CORRECTED)
        else "neither sent"
    )
    return outcome if held else f"{outcome}; no message left to edit"


def _ask(run: Run, question: str) -> str:
    run.play([assistant("Let me think."), user(question)])
    return run.last
