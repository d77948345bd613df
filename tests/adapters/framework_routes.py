"""The frameworks' routes, each on its real model class and keeping history as its users would."""

import agents
import anthropic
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
from conversation_memory_adapters.langchain import MemoryMiddleware
from conversation_memory_adapters.pydantic_ai import MemoryCapability
from tests.adapters.routes import CLAUDE, GPT, SYSTEM, Route, listed
from tests.support.conversations import user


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


FRAMEWORKS = [LangChain, LangChainAnthropic, Agents, AgentsChat, PydanticAI, PydanticAIAnthropic]
