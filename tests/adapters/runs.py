"""One turn of a long conversation, through a framework that a test has set up."""

import asyncio

import openai
import pydantic_ai
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from tests.adapters.routes import GPT, sdk_client
from tests.support.conversations import wordy_interview

HISTORY = wordy_interview(80)


def gpt(server, kind=ChatOpenAI, **fields):
    return kind(model=GPT, base_url=server.url, api_key="key", **fields)


def run_langchain(model, middleware):
    create_agent(model, middleware=middleware).invoke({"messages": HISTORY})


def pydantic_model(server, kind=OpenAIChatModel, **settings):
    provider = OpenAIProvider(openai_client=sdk_client(openai, server, True))
    return kind(GPT, provider=provider, settings=settings)


def run_pydantic(model, listed, **options):
    history = [
        pydantic_ai.ModelRequest.user_text_prompt(message["content"])
        if message["role"] == "user"
        else pydantic_ai.ModelResponse([pydantic_ai.TextPart(message["content"])])
        for message in HISTORY[:-1]
    ]
    agent = pydantic_ai.Agent(model, capabilities=listed)
    asyncio.run(agent.run("And?", message_history=history, **options))
