"""One way to drive every library, and the scripted models that they are given."""

import itertools
import json
import re
import time
from collections.abc import Callable
from typing import Any

from conversation_memory import Memory

from .workload import BUDGET, MODEL, Message, Workload

Summariser = Callable[[list[Message]], str]

_NUMBER = re.compile(r"^\[(\d+)\]", re.MULTILINE)


def pointing_at_some(prompt: list[Message]) -> str:
    """A condenser that understands nothing, and chooses about as much as a model does."""
    numbers = list(map(int, _NUMBER.findall(prompt[-1]["content"].split("# Turns to judge")[-1])))
    return json.dumps({"essential": numbers[1::20], "important": numbers[7::10], "useful": numbers[4::10]})


class System:
    """One conversation, held as the library's own documentation holds it."""

    name: str
    summarises = True

    def __init__(self, summariser: Summariser, budget: int = BUDGET, *, exact: bool = False) -> None:
        """`exact` gives a library the benchmark's counter, tiktoken with a cache, in place of its own."""
        self.summariser, self.budget, self.exact = summariser, budget, exact
        self.messages: list[Any] = []
        self.open()

    @staticmethod
    def working_summariser(workload: Workload) -> Summariser:
        """Answers at once, with about 150 tokens that differ each time."""
        replies = itertools.cycle(workload.conversation(100, "summaries")[1::2])
        return lambda prompt: next(replies)["content"]

    def open(self) -> None:
        pass

    def load(self, messages: list[Message]) -> None:
        """Start from a long history, in whatever way is quick. This is never timed."""
        self.add(messages)

    def add(self, messages: list[Message]) -> None:
        raise NotImplementedError

    def request(self) -> list[Any]:
        """What would go to the model now, in the library's own types."""
        raise NotImplementedError

    def as_chat(self, request: list[Any]) -> list[Message]:
        return request

    def edit(self, old: str, new: str) -> bool:
        """Rewrite a message, and say whether the library still held one to rewrite."""
        raise NotImplementedError

    def settle(self) -> None:
        """Wait for work in the background, as the time between two real turns would."""

    def close(self) -> None:
        pass


class Ours(System):
    name = "conversation-memory"
    recall = True

    @staticmethod
    def working_summariser(workload: Workload) -> Summariser:
        return pointing_at_some

    def open(self) -> None:
        self.memory = Memory(budget=self.budget, condenser=self.summariser, recall=self.recall)

    def add(self, messages: list[Message]) -> None:
        self.messages += map(dict, messages)

    def request(self) -> list[Message]:
        return self.memory.prepare(self.messages, model=MODEL).messages

    def edit(self, old: str, new: str) -> bool:
        next(message for message in self.messages if message["content"] == old)["content"] = new
        return True

    def settle(self) -> None:
        settle(self.memory)


class OursWithoutRecall(Ours):
    name = "conversation-memory, `recall=False`"
    recall = False


def settle(memory: Memory) -> None:
    while memory._engine.condensing.busy:
        time.sleep(0.001)
