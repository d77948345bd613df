"""The condenser goes where the caller's request goes, and is kept no longer."""

import ast
import asyncio
from pathlib import Path

import agents
import anthropic
import openai
import pydantic_ai
import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_model_call
from langchain_openai import ChatOpenAI
from langsmith.wrappers import wrap_anthropic, wrap_openai
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from conversation_memory import ChatClient, Memory
from conversation_memory.formats import ANTHROPIC, CHAT
from conversation_memory_adapters import agents as agents_adapter
from conversation_memory_adapters import anthropic as anthropic_adapter
from conversation_memory_adapters import openai as openai_adapter
from conversation_memory_adapters.langchain import MemoryMiddleware
from conversation_memory_adapters.pydantic_ai import MemoryCapability
from tests.adapters.routes import CLAUDE, GPT, sdk_client
from tests.support.conversations import wordy_interview

HISTORY = wordy_interview(80)
PRIVATE = {"provider": {"zdr": True}, "never_heard_of": "eu"}
ROUTING = {
    "extra_headers": {"X-Workspace": "legal", "Idempotency-Key": "once"},
    "extra_body": PRIVATE | {"top_k": 5},
}
OURS = {"store": False, "top_p": 0.5, **ROUTING}


def chat(server, memory):
    with openai_adapter.wrap(sdk_client(openai, server, False), memory=memory) as client:
        client.chat.completions.with_raw_response.create(model=GPT, messages=HISTORY, **OURS)


def responses(server, memory):
    with openai_adapter.wrap(sdk_client(openai, server, False), memory=memory) as client:
        list(client.responses.create(model=GPT, input=HISTORY, stream=True, **OURS))


def messages(server, memory):
    with anthropic_adapter.wrap(sdk_client(anthropic, server, False), memory=memory) as client:
        client.beta.messages.with_raw_response.create(
            model=CLAUDE, max_tokens=9, messages=HISTORY, inference_geo="us", workspace_id="w", **ROUTING
        )
    assert {body["inference_geo"] for body in server.requests} == {"us"}
    assert all("w" in headers.values() for headers in server.headers)


def chat_client(server, memory):
    with ChatClient(server.url, GPT, headers={"X-Workspace": "legal"}, top_k=5, store=False) as model:
        memory.wrap(model)(HISTORY, top_p=0.5, **PRIVATE)


def langchain(server, memory):
    @wrap_model_call
    def private(request, handler):
        return handler(request.override(model_settings=OURS))

    model = ChatOpenAI(model=GPT, base_url=server.url, api_key="key")
    create_agent(model, middleware=[private, MemoryMiddleware(memory=memory)]).invoke({"messages": HISTORY})


def agents_sdk(server, memory):
    model = agents.OpenAIChatCompletionsModel(GPT, sdk_client(openai, server, True))
    agent = agents.Agent(
        "A", model=agents_adapter.wrap(model, memory=memory), model_settings=agents.ModelSettings(**OURS)
    )
    asyncio.run(agents.Runner.run(agent, HISTORY))


def pydantic(server, memory):
    model = OpenAIChatModel(GPT, provider=OpenAIProvider(openai_client=sdk_client(openai, server, True)))
    history = [
        pydantic_ai.ModelRequest.user_text_prompt(message["content"])
        if message["role"] == "user"
        else pydantic_ai.ModelResponse([pydantic_ai.TextPart(message["content"])])
        for message in HISTORY[:-1]
    ]
    agent = pydantic_ai.Agent(model, capabilities=[MemoryCapability(memory=memory)])
    settings = {"openai_store": False, "top_p": 0.5, **ROUTING}
    asyncio.run(agent.run("And?", message_history=history, model_settings=settings))


@pytest.mark.parametrize("call", [chat, responses, messages, chat_client, langchain, agents_sdk, pydantic])
def test_the_callers_settings_hold_for_the_condenser(strict, call):
    call(strict, Memory(budget=1500, background=False))
    *condensing, own = zip(strict.requests, strict.headers, strict=True)
    assert condensing
    assert own[0]["top_k"] == 5
    for body, headers in condensing:
        assert body.items() >= PRIVATE.items()
        assert body.get("store") is own[0].get("store")
        assert headers["X-Workspace"] == "legal"
        assert headers["Idempotency-Key"] != "once"
        assert not any(map(body.get, ("top_k", "top_p", "stream")))


@pytest.mark.parametrize(
    ("body", "added"),
    [
        ({"model": "llama3.2"}, {"max_tokens": 1024, "temperature": 0}),
        ({"model": "openai/gpt-5-mini"}, {"max_completion_tokens": 4096}),
        ({"model": "o3", "reasoning_effort": "low"}, {"max_completion_tokens": 4096}),
        ({"model": "alias", "reasoning_effort": "high"}, {}),
        ({"model": "deepseek-r1:8b"}, {}),
        ({"model": "qwen3", "max_tokens": 50}, {"max_tokens": 4096}),
        ({"model": "alias", "max_completion_tokens": 6000}, {}),
    ],
)
def test_a_reasoning_model_gets_room_and_no_temperature(body, added):
    asked = CHAT.condenser_body(body | {"temperature": 1, "tools": [{}]}, "http://gateway/v1", [])
    assert asked == {**body, "messages": [], **added}


def test_claude_keeps_its_effort_but_not_a_schema_or_a_thinking_budget():
    body = {
        "model": CLAUDE,
        "thinking": {"type": "enabled", "budget_tokens": 30_000},
        "output_config": {"effort": "low", "format": {"type": "json_schema"}},
    }
    asked = ANTHROPIC.condenser_body(body, "", [])
    assert asked == {"model": CLAUDE, "output_config": {"effort": "low"}, "messages": [], "max_tokens": 4096}


@pytest.mark.parametrize(
    ("sdk", "adapter", "trace"),
    [(openai, openai_adapter, wrap_openai), (anthropic, anthropic_adapter, wrap_anthropic)],
)
def test_another_librarys_wrapper_goes_outside_and_the_wrong_order_is_named(
    strict, caplog, sdk, adapter, trace
):
    with sdk_client(sdk, strict, False) as client:
        traced = trace(
            adapter.wrap(adapter.wrap(client, budget=99).with_options(), budget=1500, condenser="rules")
        )
        resource = traced.chat.completions if sdk is openai else traced.messages
        resource.create(model=CLAUDE, max_tokens=9, messages=HISTORY)
        assert len(strict.requests[0]["messages"]) < len(HISTORY)
        assert not caplog.records
        adapter.wrap(trace(client), budget=1500)
    assert "Add memory first" in caplog.text


def test_adapters_import_only_the_seams():
    for file in Path(openai_adapter.__file__).parent.glob("*.py"):
        modules = {n.module for n in ast.walk(ast.parse(file.read_text())) if isinstance(n, ast.ImportFrom)}
        assert {name for name in modules if name.startswith("conversation_memory.")} <= {
            "conversation_memory.seams"
        }
