"""The condenser goes where the caller's request goes, and is kept no longer."""

import ast
import asyncio
import functools
from pathlib import Path

import agents
import anthropic
import openai
import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_model_call
from langchain.chat_models import init_chat_model
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI
from langsmith.wrappers import wrap_anthropic, wrap_openai
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.models.wrapper import WrapperModel

from conversation_memory import ChatClient, InputError, Memory
from conversation_memory.formats import ANTHROPIC, CHAT
from conversation_memory_adapters import agents as agents_adapter
from conversation_memory_adapters import anthropic as anthropic_adapter
from conversation_memory_adapters import openai as openai_adapter
from conversation_memory_adapters.langchain import MemoryMiddleware
from conversation_memory_adapters.pydantic_ai import MemoryCapability
from tests.adapters.routes import CLAUDE, GPT, sdk_client
from tests.adapters.runs import HISTORY, gpt, pydantic_model, run_langchain, run_pydantic

PRIVATE = {"provider": {"zdr": True}, "cache_salt": "legal"}
OTHERS = {"top_k": 5, "never_heard_of": {"search": True}}
ROUTING = {
    "extra_headers": {"X-Workspace": "legal", "Idempotency-Key": "once"},
    "extra_body": PRIVATE | OTHERS,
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
    with ChatClient(server.url, GPT, headers={"X-Workspace": "legal"}, store=False, **OTHERS) as model:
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
    settings = {"openai_store": False, "top_p": 0.5, **ROUTING}
    run_pydantic(pydantic_model(server), [MemoryCapability(memory=memory)], model_settings=settings)


@pytest.mark.parametrize("call", [chat, responses, messages, chat_client, langchain, agents_sdk, pydantic])
def test_privacy_and_routing_hold_for_the_condenser_and_nothing_else_does(strict, call):
    call(strict, Memory(budget=1500, background=False))
    *condensing, own = zip(strict.requests, strict.headers, strict=True)
    assert condensing
    assert own[0].items() >= OTHERS.items()
    for body, headers in condensing:
        assert body.items() >= PRIVATE.items()
        assert body.get("store") is own[0].get("store")
        assert headers["X-Workspace"] == "legal"
        assert headers["Idempotency-Key"] != "once"
        assert not any(map(body.get, (*OTHERS, "top_p", "stream")))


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
def test_another_librarys_wrapper_goes_outside_and_the_wrong_order_is_refused(strict, sdk, adapter, trace):
    with sdk_client(sdk, strict, False) as client:
        traced = trace(
            adapter.wrap(adapter.wrap(client, budget=99).with_options(), budget=1500, condenser="rules")
        )
        resource = traced.chat.completions if sdk is openai else traced.messages
        resource.create(model=CLAUDE, max_tokens=9, messages=HISTORY)
        assert len(strict.requests[0]["messages"]) < len(HISTORY)
        patched = client.copy()
        patched.post = functools.partial(patched.post)
        for wrapped in (traced, patched, trace(client)):
            with pytest.raises(InputError, match="Add memory first"):
                adapter.wrap(wrapped, budget=1500)


def test_only_what_is_listed_is_taken_from_within_a_setting():
    body = {
        "model": "openai/gpt-4o:online",
        "prompt_cache_options": {"prewarm": True, "mode": "explicit", "comparison_response_id": "resp_1"},
        "chat_template_kwargs": {"enable_thinking": False, "builtin_tools": ["search"]},
    }
    asked = CHAT.condenser_body(body, "", [])
    assert [asked[name] for name in body] == [
        "openai/gpt-4o",
        {"mode": "explicit"},
        {"enable_thinking": False},
    ]


SEARCH = [{"type": "web_search"}]
SERVERS = [{"type": "url", "url": "https://tools.example", "name": "mail"}]
OWN = {"store": False, "extra_body": PRIVATE | OTHERS}


def searching(server):
    return pydantic_model(
        server,
        OpenAIResponsesModel,
        openai_native_tools=SEARCH,
        openai_store=False,
        extra_body=PRIVATE | OTHERS,
    )


WITH_TOOLS = {
    "model_kwargs": lambda server: gpt(server, model_kwargs={"tools": SEARCH}, **OWN),
    "bound": lambda server: gpt(server).bind(tools=SEARCH, **OWN),
    "with fallbacks": lambda server: gpt(server).bind(tools=SEARCH, **OWN).with_fallbacks([gpt(server)]),
    "configurable": lambda server: init_chat_model(
        GPT, configurable_fields=["model"], base_url=server.url, api_key="key", **OWN
    ).bind_tools(SEARCH),
    "a field": lambda server: ChatAnthropic(
        model=CLAUDE,
        base_url=server.root,
        api_key="key",
        max_tokens=9,
        mcp_servers=SERVERS,
        inference_geo="us",
        model_kwargs={"extra_body": PRIVATE | OTHERS},
    ),
    "pydantic": searching,
    "pydantic, wrapped": lambda server: WrapperModel(FallbackModel(searching(server))),
}


@pytest.mark.parametrize("way", WITH_TOOLS)
def test_tools_on_the_model_itself_never_reach_the_condenser(strict, way):
    memory, model = Memory(budget=1500, background=False), WITH_TOOLS[way](strict)
    if "pydantic" in way:
        run_pydantic(model, [MemoryCapability(memory=memory)])
    else:
        run_langchain(model, [MemoryMiddleware(memory=memory)])
    *condensing, own = strict.requests
    assert condensing
    assert own.get("tools") or own["mcp_servers"]
    for body in condensing:
        assert not any(map(body.get, ("tools", "mcp_servers", *OTHERS)))
        assert body.get("max_tokens") != 9
        for name in ("model", "store", "inference_geo", *PRIVATE):
            assert body.get(name) == own.get(name)


HELD = {"conversation": "conv_1"}


def run_agents(server, memory, **settings):
    model = agents_adapter.wrap(
        agents.OpenAIResponsesModel(GPT, sdk_client(openai, server, True)), memory=memory
    )
    agent = agents.Agent("A", model=model, model_settings=agents.ModelSettings(**settings))
    asyncio.run(agents.Runner.run(agent, HISTORY))


@pytest.mark.parametrize(
    "call",
    [
        lambda s, m: run_langchain(
            gpt(s, use_responses_api=True, model_kwargs=HELD), [MemoryMiddleware(memory=m)]
        ),
        lambda s, m: run_langchain(
            gpt(s, use_responses_api=True, extra_body=HELD), [MemoryMiddleware(memory=m)]
        ),
        lambda s, m: run_langchain(gpt(s, use_responses_api=True).bind(**HELD), [MemoryMiddleware(memory=m)]),
        lambda s, m: run_pydantic(
            pydantic_model(s, OpenAIResponsesModel, extra_body=HELD), [MemoryCapability(memory=m)]
        ),
        lambda s, m: run_agents(s, m, extra_body=HELD),
        lambda s, m: m.wrap(sdk_client(openai, s, False).responses.create)(
            model=GPT, input=HISTORY, extra_body=HELD
        ),
    ],
)
def test_a_servers_conversation_is_passed_through_wherever_it_is_named(strict, call):
    call(strict, Memory(budget=1500, background=False))
    (body,) = strict.requests
    assert (body["conversation"], len(body["input"])) == ("conv_1", len(HISTORY))


def test_adapters_import_only_the_seams():
    for file in Path(openai_adapter.__file__).parent.glob("*.py"):
        modules = {n.module for n in ast.walk(ast.parse(file.read_text())) if isinstance(n, ast.ImportFrom)}
        assert {name for name in modules if name.startswith("conversation_memory.")} <= {
            "conversation_memory.seams"
        }
