"""Every adapter behind one interface, each on its real SDK and keeping history as its users would."""

import asyncio
import inspect
from contextlib import ExitStack

import agents
import anthropic
import httpx2
import openai
import pydantic_ai
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import AIMessageChunk
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

from conversation_memory_adapters import agents as agents_adapter
from conversation_memory_adapters import anthropic as anthropic_adapter
from conversation_memory_adapters import openai as openai_adapter
from conversation_memory_adapters.langchain import MemoryMiddleware
from conversation_memory_adapters.pydantic_ai import MemoryCapability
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

    def look(self) -> str:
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


class LangChain(Route):
    def model(self):
        return ChatOpenAI(
            model=GPT, base_url=self.server.url, api_key="key", max_retries=0, stream_usage=True
        )

    def start(self):
        self.middleware = [MemoryMiddleware(memory=self.memory)] if self.memory else []
        self.saver = InMemorySaver()
        self.agent = create_agent(
            self.model(),
            [self.look],
            system_prompt=SYSTEM,
            middleware=self.middleware,
            checkpointer=self.saver,
        )

    def turn(self, text, options):
        call = (
            {"messages": [*self.history, user(text)]},
            {"configurable": {"thread_id": "1", "conversation_memory": options}},
        )
        self.history = []  # the checkpointer's from here on
        if self.streams:
            stream = self.agent.astream if self.is_async else self.agent.stream
            chunks = self._runner.run(listed(stream(*call, stream_mode="messages")))
            return "".join(chunk.text for chunk, _ in chunks if isinstance(chunk, AIMessageChunk))
        state = self._runner.run(self.agent.ainvoke(*call)) if self.is_async else self.agent.invoke(*call)
        return state["messages"][-1].text

    def transcript(self):
        return repr(self.saver.get_tuple({"configurable": {"thread_id": "1"}}))

    def forget(self):
        self.middleware[0].forget(
            self.agent.get_state({"configurable": {"thread_id": "1"}}).values["messages"]
        )


class LangChainAnthropic(LangChain):
    modes = ("stream", "async")

    def model(self):
        return ChatAnthropic(
            model=CLAUDE, base_url=self.server.root, api_key="key", max_retries=0, max_tokens=50
        )


class Agents(Route):
    modes = ("sync", "async", "async stream")

    def model(self):
        return agents.OpenAIResponsesModel(GPT, self.client(openai))

    def start(self):
        model = agents_adapter.wrap(self.model(), memory=self.memory) if self.memory else self.model()
        self.agent = agents.Agent(
            "Respondent", instructions=SYSTEM, model=model, tools=[agents.function_tool(self.look)]
        )

    def turn(self, text, options):
        settings = agents.ModelSettings(
            extra_args={"conversation_memory": options} if options else None, include_usage=True
        )
        config = agents.RunConfig(model_settings=settings, tracing_disabled=True)
        call = {
            "starting_agent": self.agent,
            "input": [*self.history, user(text)],
            "run_config": config,
            "max_turns": 40,
        }
        if self.streams:
            return self.streamed(call)
        result = (
            self._runner.run(agents.Runner.run(**call)) if self.is_async else agents.Runner.run_sync(**call)
        )
        self.history = result.to_input_list()
        return result.final_output

    async def streamed(self, call):
        result = agents.Runner.run_streamed(**call)
        events = [event.data for event in await listed(result.stream_events()) if hasattr(event, "data")]
        assert "earlier_in_this_conversation" not in repr(events)
        self.history = result.to_input_list()
        return "".join(event.delta for event in events if event.type == "response.output_text.delta")


class AgentsChat(Agents):
    modes = ("async stream",)

    def model(self):
        return agents.OpenAIChatCompletionsModel(GPT, self.client(openai))


class PydanticAI(Route):
    def model(self):
        return OpenAIResponsesModel("gpt-5", provider=OpenAIProvider(openai_client=self.client(openai)))

    def start(self):
        self.capabilities = [MemoryCapability(memory=self.memory)] if self.memory else []
        tool = pydantic_ai.Tool(self.look, takes_ctx=False)
        self.agent = pydantic_ai.Agent(
            self.model(), instructions=SYSTEM, tools=[tool], capabilities=self.capabilities
        )
        self.history = [
            pydantic_ai.ModelRequest.user_text_prompt(message["content"])
            if message["role"] == "user"
            else pydantic_ai.ModelResponse([pydantic_ai.TextPart(message["content"])])
            for message in self.history
        ]

    def turn(self, text, options):
        settings = {"max_tokens": 50} | ({"conversation_memory": options} if options else {})
        call = {"user_prompt": text, "message_history": self.history, "model_settings": settings}
        if self.streams and self.is_async:
            return self.streamed(call)
        if self.streams:
            with self.agent.run_stream_sync(**call) as result:
                shown = "".join(result.stream_text(delta=True, debounce_by=None))
        else:
            result = (
                self._runner.run(self.agent.run(**call)) if self.is_async else self.agent.run_sync(**call)
            )
            shown = result.output
        self.history = result.all_messages()
        return shown

    async def streamed(self, call):
        async with self.agent.run_stream(**call) as result:
            shown = "".join(await listed(result.stream_text(delta=True, debounce_by=None)))
        self.history = result.all_messages()
        return shown

    def forget(self):
        self.capabilities[0].forget(self.history)


class PydanticAIAnthropic(PydanticAI):
    modes = ("async",)

    def model(self):
        return AnthropicModel(CLAUDE, provider=AnthropicProvider(anthropic_client=self.client(anthropic)))


ROUTES = [
    OpenAIChat,
    OpenAIResponses,
    Anthropic,
    LangChain,
    LangChainAnthropic,
    Agents,
    AgentsChat,
    PydanticAI,
    PydanticAIAnthropic,
]
