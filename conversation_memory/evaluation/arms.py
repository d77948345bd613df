"""The ways to fit an interview into a request, which the test compares."""

import hashlib
import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

from ..llm.counting import VOCABULARIES, encoding_for
from ..llm.truncation import truncated
from ..memory import Memory
from ..runtime.flow import Model
from .talk import Messages


class Arm(StrEnum):
    MEMORY = "memory"
    FOLLOW_UP = "follow-up"  # the condenser first reads the whole interview for each question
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
    recall = arm in (Arm.MEMORY, Arm.FOLLOW_UP)
    memory = Memory(budget=budget, condenser=condenser or "rules", background=False, recall=recall)

    def through_memory(messages: Messages, budget: int | None = None) -> Prompt:
        prepared = memory.prepare(messages, model=model, budget=budget)
        return Prompt(prepared.messages, prepared.report.total_tokens)

    def whole(messages: Messages) -> Prompt:
        return through_memory(messages, sys.maxsize)

    def newest(messages: Messages) -> Prompt:
        limit = memory.prepare([messages[0], messages[-1]], model=model).report.budget
        return whole(truncated(messages, limit, VOCABULARIES[encoding_for(model)[0]].load()))

    @lru_cache(maxsize=1)  # so that a question's repeats share one reading
    def read_first(messages: str) -> Prompt:
        system, *said, question = json.loads(messages)
        sent = list[Messages]()

        def overhear(prompt: Messages) -> str:
            sent.append(prompt)
            return "Noted."

        id = hashlib.sha256(json.dumps(said).encode()).hexdigest()
        interview = memory.conversation(id, model=overhear, system=system["content"])
        interview.extend([{**one, "time": None} for one in said], key="interview")
        limit = memory.prepare([system, question], model=model).report.budget
        interview.follow_up(question["content"], independent=True, budget=limit)
        return Prompt(sent[-1], whole(sent[-1]).tokens)

    def follow_up(messages: Messages) -> Prompt:
        return read_first(json.dumps(messages))

    ways = {Arm.FULL: whole, Arm.ALONE: whole, Arm.TRUNCATION: newest, Arm.FOLLOW_UP: follow_up}
    return ways.get(arm, through_memory)
