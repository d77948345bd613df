"""The ways to fit an interview into a request, which the test compares."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from ..llm.counting import VOCABULARIES, encoding_for
from ..llm.truncation import truncated
from ..memory import Memory
from ..runtime.flow import Model
from .talk import Messages


class Arm(StrEnum):
    MEMORY = "memory"
    NO_RECALL = "no-recall"
    TRUNCATION = "truncation"
    FULL = "full"
    ALONE = "alone"  # is given only the planted exchange


DEFAULT_ARMS = (Arm.MEMORY, Arm.NO_RECALL, Arm.TRUNCATION, Arm.FULL)


@dataclass(frozen=True)
class Prompt:
    messages: Messages
    tokens: int


def prompter(
    arm: Arm, budget: int, model: str | None, condenser: Model | None
) -> Callable[[Messages], Prompt]:
    """Every arm counts with the middleware's own counter, and gets the same margin for an unknown model."""
    memory = Memory(budget=budget, condenser=condenser or "rules", background=False, recall=arm is Arm.MEMORY)

    def through_memory(messages: Messages, budget: int | None = None) -> Prompt:
        prepared = memory.prepare(messages, model=model, budget=budget)
        return Prompt(prepared.messages, prepared.report.total_tokens)

    def whole(messages: Messages) -> Prompt:
        return through_memory(messages, sys.maxsize)

    def newest(messages: Messages) -> Prompt:
        limit = memory.prepare([messages[0], messages[-1]], model=model).report.budget
        return whole(truncated(messages, limit, VOCABULARIES[encoding_for(model)[0]].load()))

    return {Arm.FULL: whole, Arm.ALONE: whole, Arm.TRUNCATION: newest}.get(arm, through_memory)
