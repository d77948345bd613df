"""The other libraries, each on its own public API. docs/measurements/faults.md gives the reasons."""

import asyncio
import json
import uuid
from typing import Any

from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.language_models import SimpleChatModel
from langchain_core.messages import (
    BaseMessage,
    convert_to_messages,
    convert_to_openai_messages,
    trim_messages,
)
from langchain_core.messages.utils import count_tokens_approximately
from langgraph.graph.message import add_messages
from langgraph.runtime import Runtime
from langmem.short_term import summarize_messages
from llama_index.core.base.llms.types import ChatMessage, ChatResponse, TextBlock, ToolCallBlock
from llama_index.core.llms import MockLLM
from llama_index.core.memory import FactExtractionMemoryBlock, Memory
from llama_index.core.storage.chat_store.base_db import MessageStatus

from .systems import System
from .workload import Message, encoding, remembered_tokens, tokens

_SUMMARY_ROOM = 256  # tokens; langmem's default


def _exact_count(messages: Any) -> int:
    return sum(remembered_tokens(_text_of(message)) + 4 for message in messages)


def _exact_count_of_one(message: BaseMessage) -> int:
    """`trim_messages` reads this annotation, and then counts a message at a time."""
    return tokens(_text_of(message)) + 4


def _text_of(message: BaseMessage) -> str:
    calls = getattr(message, "tool_calls", ())
    return message.text + "".join(call["name"] + json.dumps(call["args"]) for call in calls)


class _ScriptedChatModel(SimpleChatModel):
    summariser: Any

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def _call(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> str:
        return self.summariser(convert_to_openai_messages(messages))


class _LangChain(System):
    def open(self) -> None:
        self.model = _ScriptedChatModel(summariser=self.summariser)
        self.counter = _exact_count if self.exact else count_tokens_approximately

    def add(self, messages: list[Message]) -> None:
        self.messages += convert_to_messages({**message, "id": uuid.uuid4().hex} for message in messages)

    def as_chat(self, request: list[Any]) -> list[Message]:
        return convert_to_openai_messages(request)

    def edit(self, old: str, new: str) -> bool:
        held = [message for message in self.messages if message.content == old]
        for message in held:
            message.content = new
        return bool(held)


class Trim(_LangChain):
    name = "LangChain `trim_messages`, exact counts"
    summarises = False

    def request(self) -> list[Any]:
        return trim_messages(
            self.messages,
            max_tokens=self.budget,
            token_counter=_exact_count if self.exact else _exact_count_of_one,
            strategy="last",
            start_on="human",
            include_system=True,
        )


class Middleware(_LangChain):
    name = "`SummarizationMiddleware`"
    options: tuple[tuple[str, Any], ...] = ()

    def open(self) -> None:
        super().open()
        self.middleware = SummarizationMiddleware(
            self.model,
            trigger=("tokens", self.budget),
            keep=("tokens", self.budget // 4),
            token_counter=self.counter,
            **dict(self.options),
        )

    def request(self) -> list[Any]:
        if update := self.middleware.before_model({"messages": self.messages}, Runtime()):
            self.messages = add_messages(self.messages, update["messages"])
        return self.messages


class UntrimmedMiddleware(Middleware):
    name = "`SummarizationMiddleware`, `trim_tokens_to_summarize=None`"
    options = (("trim_tokens_to_summarize", None),)


class Langmem(_LangChain):
    name = "langmem"
    summary = None

    def request(self) -> list[Any]:
        result = summarize_messages(
            self.messages,
            running_summary=self.summary,
            model=self.model,
            max_tokens=self.budget,
            max_tokens_before_summary=self.budget - 2 * _SUMMARY_ROOM,
            max_summary_tokens=_SUMMARY_ROOM,
            token_counter=self.counter,
        )
        self.summary = result.running_summary
        return result.messages


class _ScriptedLLM(MockLLM):
    summariser: Any = None

    async def achat(self, messages: Any, **kwargs: Any) -> ChatResponse:
        reply = self.summariser([_from_llama(message) for message in messages])
        return ChatResponse(message=ChatMessage(role="assistant", content=reply and f"<fact>{reply}</fact>"))


class LlamaIndex(System):
    name = "LlamaIndex `Memory`"

    def open(self) -> None:
        self.loop = asyncio.Runner()
        llm = _ScriptedLLM()
        llm.summariser = self.summariser
        self.memory = Memory.from_defaults(
            token_limit=self.budget,
            tokenizer_fn=encoding().encode_ordinary,
            # A scripted fact is a whole passage, so fewer are kept. Priority 1 lets the budget bind.
            memory_blocks=[FactExtractionMemoryBlock(llm=llm, max_facts=self.budget // 800, priority=1)],
        )

    def load(self, messages: list[Message]) -> None:
        """Flushing a long history at once takes quadratic time, so old turns go straight to the archive."""
        old = max(0, len(messages) // 2 * 2 - 100)
        for start in range(0, old, 1000):
            batch = [_to_llama(message) for message in messages[start : min(old, start + 1000)]]
            store, session = self.memory.sql_store, self.memory.session_id
            self.loop.run(store.add_messages(session, batch, status=MessageStatus.ARCHIVED))
        self.add(messages[old:])

    def add(self, messages: list[Message]) -> None:
        self.loop.run(self.memory.aput_messages([_to_llama(message) for message in messages]))

    def request(self) -> list[Any]:
        return self.loop.run(self.memory.aget())

    def as_chat(self, request: list[Any]) -> list[Message]:
        return [_from_llama(message) for message in request]

    def edit(self, old: str, new: str) -> bool:
        held = self.loop.run(self.memory.aget_all(status=MessageStatus.ACTIVE))
        if not any(message.content == old for message in held):
            return False
        edited = [ChatMessage(role=m.role, content=new) if m.content == old else m for m in held]
        self.loop.run(self.memory.aset(edited))
        return True

    def close(self) -> None:
        self.loop.run(self.memory.sql_store._async_engine.dispose())
        self.loop.close()


def _to_llama(message: Message) -> ChatMessage:
    blocks: list[Any] = [TextBlock(text=message["content"])] if message["content"] else []
    blocks += [
        ToolCallBlock(
            tool_call_id=c["id"], tool_name=c["function"]["name"], tool_kwargs=c["function"]["arguments"]
        )
        for c in message.get("tool_calls", ())
    ]
    extra = {"tool_call_id": message["tool_call_id"]} if message["role"] == "tool" else {}
    return ChatMessage(role=message["role"], blocks=blocks, additional_kwargs=extra)


def _from_llama(message: ChatMessage) -> Message:
    calls = [
        {"id": block.tool_call_id, "function": {"name": block.tool_name, "arguments": block.tool_kwargs}}
        for block in message.blocks
        if isinstance(block, ToolCallBlock)
    ]
    chat = {"role": message.role.value, "content": message.content, **message.additional_kwargs}
    return {**chat, "tool_calls": calls} if calls else chat


PEERS: list[type[System]] = [Trim, Middleware, UntrimmedMiddleware, Langmem, LlamaIndex]
