"""What a provider would bill: the prefix that its cache can reuse, and the cost against the whole history."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import accumulate

from rapidfuzz.distance import Prefix

from .systems import Ours, OursWithoutRecall, System
from .table import Table
from .workload import BUDGET, Message, Workload, size, text_of, tokens

PREFIX_TURNS = 200
HISTORY_TOKENS = (10_000, 25_000, 50_000, 100_000, 200_000)
CACHED_PRICES = (0.1, 0.5)


@dataclass
class Bill:
    """One turn's tokens."""

    prompt: int = 0
    repeated: int = 0  # of the prompt, those that repeat the start of the previous one
    summariser: int = 0  # read and written

    def cost(self, cached_price: float) -> float:
        return self.prompt - self.repeated * (1 - cached_price) + self.summariser


def prefix(workload: Workload, peers: list[type[System]]) -> Iterator[Table]:
    messages = workload.conversation(PREFIX_TURNS + 100, "prefix")
    first = _turns_to_reach(messages, BUDGET)
    table = Table(
        f"Prompt that repeats the start of the previous one, over {PREFIX_TURNS} turns past the budget",
        ["Library", "Share", "Mean prompt, tokens"],
    )
    for kind in (Ours, OursWithoutRecall, *peers):
        bills = bills_of(kind, workload, messages[: 2 * (first + PREFIX_TURNS)])[first:]
        prompt = sum(bill.prompt for bill in bills)
        share = sum(bill.repeated for bill in bills) / prompt
        table.add(kind.name, f"{share:.1%}", f"{prompt / len(bills):,.0f}")
    yield table


def cost(workload: Workload, peers: list[type[System]]) -> Iterator[Table]:
    messages = workload.conversation(max(HISTORY_TOKENS) // 150, "cost")
    lengths = [_turns_to_reach(messages, total) for total in HISTORY_TOKENS]
    messages = messages[: 2 * max(lengths)]
    bills = {kind.name: bills_of(kind, workload, messages) for kind in (Ours, OursWithoutRecall, *peers)}
    for price in CACHED_PRICES:
        table = Table(
            f"Input cost ÷ that of sending the whole history, cached tokens at {price:.0%} of the price",
            ["Tokens in the conversation", *(f"{total:,}" for total in HISTORY_TOKENS), "Cheaper from"],
        )
        for name, theirs in bills.items():
            ratios, even = against_whole_history(theirs, messages, price)
            table.add(name, *(f"{ratios[turns - 1]:.2f}" for turns in lengths), even)
        yield table


def against_whole_history(
    bills: list[Bill], messages: list[Message], price: float
) -> tuple[list[float], str]:
    """The cost so far over the whole history's at each turn, and the length from which it stays lower."""
    prompts = list(accumulate(size([message]) for message in messages))[::2]
    whole = [Bill(prompt, previous) for previous, prompt in zip([0, *prompts], prompts, strict=False)]
    spent = [accumulate(bill.cost(price) for bill in run) for run in (bills, whole)]
    ratios = [a / b for a, b in zip(*spent, strict=True)]
    dearer = max((turn for turn, ratio in enumerate(ratios) if ratio >= 1), default=0)
    return ratios, f"{round(prompts[dearer], -3):,}" if dearer + 1 < len(ratios) else "not reached"


def bills_of(kind: type[System], workload: Workload, messages: list[Message]) -> list[Bill]:
    bills, previous, working = [], [], kind.working_summariser(workload)

    def summariser(prompt: list[Message]) -> str:
        reply = working(prompt)
        bills[-1].summariser += size(prompt) + tokens(reply)
        return reply

    with closing(kind(summariser, exact=True)) as system:
        for asked in range(0, len(messages), 2):
            bills.append(Bill())
            system.add(messages[max(0, asked - 1) : asked + 1])
            sent = system.as_chat(system.request())
            system.settle()
            bills[-1].prompt, bills[-1].repeated = size(sent), repeated_tokens(previous, sent)
            previous = sent
    return bills


def repeated_tokens(previous: list[Message], current: list[Message]) -> int:
    for at, (old, new) in enumerate(zip(previous, current, strict=False)):
        if old != new:
            shared = Prefix.similarity(text_of(old), text_of(new)) if old["role"] == new["role"] else 0
            return size(current[:at]) + tokens(text_of(new)[:shared])
    return size(current[: len(previous)])


def _turns_to_reach(messages: list[Message], total: int) -> int:
    sizes = accumulate(size([message]) for message in messages)
    return next(at for at, reached in enumerate(sizes) if reached >= total) // 2 + 1
