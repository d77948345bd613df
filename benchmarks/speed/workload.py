"""Conversations of any length, made of real sentences: 20-token questions and 150-token answers."""

import itertools
import json
import random
import re
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import tiktoken

Message = dict[str, Any]

BUDGET = 8000
MODEL = "gpt-4o"
QUESTION_TOKENS = 20
ANSWER_TOKENS = 150


@cache
def encoding() -> tiktoken.Encoding:
    return tiktoken.encoding_for_model(MODEL)


def tokens(text: str) -> int:
    return len(encoding().encode_ordinary(text))


remembered_tokens = lru_cache(maxsize=20_000)(tokens)


def text_of(message: Message) -> str:
    calls = (call["function"] for call in message.get("tool_calls", ()))
    return (message.get("content") or "") + "".join(call["name"] + call["arguments"] for call in calls)


def size(messages: Iterable[Message]) -> int:
    """The benchmark's own count, the same for every library: text, and 4 tokens of framing a message."""
    return sum(remembered_tokens(text_of(message)) + 4 for message in messages)


class Workload:
    """No message is dealt twice, so that no cache of counts can answer for a conversation that is new."""

    def __init__(self, texts: Iterable[str]) -> None:
        sentences = [s for text in texts for s in re.split(r"(?<=[.?!])\s+", text.strip()) if s]
        sized = [(sentence, tokens(sentence)) for sentence in sentences]
        self._statements = [(s, n) for s, n in sized if s[-1] != "?" and n <= 60]
        self._questions = [(s, n) for s, n in sized if s[-1] == "?" and 5 <= n < QUESTION_TOKENS]
        self._openers = [(s, n) for s, n in self._statements if n < QUESTION_TOKENS]

    @classmethod
    def read(cls, data: Path) -> "Workload":
        with (data / "conversations" / "founders_talk.jsonl").open(encoding="utf-8") as rows:
            return cls(message["content"] for row in rows for message in json.loads(row)["messages"])

    def conversation(self, turns: int, seed: object) -> list[Message]:
        """A seed that was used before gives the same messages again."""
        rng, messages = random.Random(str(seed)), []
        for _ in range(turns):
            first, used = self._passage(rng, ANSWER_TOKENS // 2)
            answer = f"{first} {self._passage(rng, ANSWER_TOKENS - used)[0]}"
            messages.append({"role": "user", "content": self._question(rng)})
            messages.append({"role": "assistant", "content": answer})
        return messages

    def _question(self, rng: random.Random) -> str:
        question, used = rng.choice(self._questions)
        opener, _ = min(rng.choices(self._openers, k=6), key=lambda s: abs(used + s[1] - QUESTION_TOKENS))
        return f"{opener} {question}"

    def _passage(self, rng: random.Random, wanted: int) -> tuple[str, int]:
        """Consecutive sentences, up to the one that comes closest to `wanted` tokens."""
        taken, used = [], 0
        for at in itertools.count(rng.randrange(len(self._statements))):
            sentence, length = self._statements[at % len(self._statements)]
            if taken and used + length / 2 > wanted:
                break
            taken.append(sentence)
            used += length
        return " ".join(taken), used
