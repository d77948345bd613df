"""One interface for every adapter, and the SDKs' routes, which keep history as their users would."""

import asyncio
import inspect
from contextlib import ExitStack

import anthropic
import httpx2
import openai

from conversation_memory_adapters import anthropic as anthropic_adapter
from conversation_memory_adapters import openai as openai_adapter
from tests.support.conversations import assistant, user

SYSTEM = "You are being interviewed."
GPT, CLAUDE = "gpt-4o", "claude-sonnet-5-5"
MODES = ["sync", "async", "stream", "async stream"]


def sdk_client(sdk, server, is_async):
    """Without the certificates, which take longer to load than a test takes to run."""
    kind = {
        openai: (openai.OpenAI, openai.AsyncOpenAI),
        anthropic: (anthropic.Anthropic, anthropic.AsyncAnthropic),
    }
    http = (httpx2.AsyncClient if is_async else httpx2.Client)(verify=False, trust_env=False)
    url = server.url if sdk is openai else server.root
    return kind[sdk][is_async](base_url=url, api_key="key", max_retries=0, http_client=http)


async def settled(result):
    return await result if inspect.isawaitable(result) else result


async def listed(events):
    events = await settled(events)
    return [event async for event in events] if hasattr(events, "__aiter__") else list(events)


async def drained(manager, final):
    """The events of an SDK's stream helper, and what it makes of them."""
    if hasattr(manager, "__aenter__"):
        async with manager as stream:
            return await listed(stream), await getattr(stream, final)()
    with manager as stream:
        return list(stream), getattr(stream, final)()


class Route:
    """`ask` runs one turn, tool rounds included, and returns the text that the user was shown."""

    modes = MODES

    def __init__(self, server, mode, memory, history=()):
        self.server, self.memory, self.history = server, memory, list(history)
        self.is_async, self.streams = "async" in mode, "stream" in mode
        self.tool_result = "Found it."
        self._exits = ExitStack()
        self._runner = self._exits.enter_context(asyncio.Runner())
        self._runner.get_loop()  # which the frameworks' sync methods then find
        self.start()

    def close(self):
        self._exits.close()

    def ask(self, text, **options):
        turn = self.turn(text, options)
        return self._runner.run(turn) if inspect.iscoroutine(turn) else turn

    def transcript(self):
        return repr(self.history)

    def forget(self):
        self.memory.forget(self.history)

    def look(self, notes: str = "", path: str = "") -> str:
        """Look something up."""
        return self.tool_result

    def client(self, sdk, adapter=None):
        client = sdk_client(sdk, self.server, self.is_async or not adapter)
        self._exits.callback(lambda: self._runner.run(settled(client.close())))
        return adapter.wrap(client, memory=self.memory) if adapter and self.memory else client


class OpenAIChat(Route):
    def start(self):
        self.completions = self.client(openai, openai_adapter).chat.completions

    async def turn(self, text, options):
        self.history.append(user(text))
        tools, shown = [{"type": "function", "function": {"name": "look", "strict": True}}], ""
        while True:
            messages = [{"role": "system", "content": SYSTEM}, *self.history]
            call = {"model": GPT, "messages": messages, "tools": tools, **options}
            if "pin" in call:
                call["pin"] = [index + 1 for index in call["pin"]]
            if self.streams:
                stream = self.completions.stream(**call, stream_options={"include_usage": True})
                events, reply = await drained(stream, "get_final_completion")
                shown += "".join(event.delta for event in events if event.type == "content.delta")
            else:
                reply = await settled(self.completions.create(**call))
                shown += reply.choices[0].message.content or ""
            self.history.append(message := reply.choices[0].message)
            if not message.tool_calls:
                return shown
            self.history += [
                {"role": "tool", "tool_call_id": c.id, "content": self.look()} for c in message.tool_calls
            ]


class OpenAIResponses(Route):
    def start(self):
        self.responses = self.client(openai, openai_adapter).responses

    async def turn(self, text, options):
        self.history.append(user(text))
        tools, shown = [{"type": "function", "name": "look", "parameters": {}}], ""
        while True:
            call = {"model": GPT, "instructions": SYSTEM, "input": self.history, "tools": tools, **options}
            if self.streams:
                events, reply = await drained(self.responses.stream(**call), "get_final_response")
                shown += "".join(
                    event.delta for event in events if event.type == "response.output_text.delta"
                )
            else:
                reply = await settled(self.responses.create(**call))
                shown += reply.output_text
            assert reply.instructions == SYSTEM
            self.history += reply.output
            if (last := reply.output[-1]).type != "function_call":
                return shown
            self.history.append(
                {"type": "function_call_output", "call_id": last.call_id, "output": self.look()}
            )


class Anthropic(Route):
    def start(self):
        self.messages = self.client(anthropic, anthropic_adapter).messages

    async def turn(self, text, options):
        self.history.append(user(text))
        tools, shown = [{"name": "look", "input_schema": {"type": "object"}}], ""
        while True:
            call = {
                "model": CLAUDE,
                "max_tokens": 50,
                "system": SYSTEM,
                "messages": self.history,
                "tools": tools,
            }
            if self.streams:
                events, reply = await drained(self.messages.stream(**call, **options), "get_final_message")
                shown += "".join(event.text for event in events if event.type == "text")
            else:
                reply = await settled(self.messages.create(**call, **options))
                shown += "".join(block.text for block in reply.content if block.type == "text")
            self.history.append(assistant(reply.content))
            if (last := reply.content[-1]).type != "tool_use":
                return shown
            self.history.append(
                user([{"type": "tool_result", "tool_use_id": last.id, "content": self.look()}])
            )


SDKS = [OpenAIChat, OpenAIResponses, Anthropic]
