"""The two SDKs against a real server, which speaks all three formats."""

import pytest
from anthropic import Anthropic, AsyncAnthropic
from openai import AsyncOpenAI, OpenAI

from conversation_memory import Memory
from conversation_memory.demo import interview
from conversation_memory_adapters.anthropic import wrap as wrap_anthropic
from conversation_memory_adapters.openai import wrap as wrap_openai
from tests.support.conversations import user

pytestmark = pytest.mark.live

BUDGET = 500
SYSTEM, *EARLIER = interview()
HISTORY = [*EARLIER, user("How many dollars do you pay per seat per month for Crumbline?")]


@pytest.fixture
def memory():
    reports = []
    yield Memory(budget=BUDGET, condenser="rules", on_report=reports.append)
    assert [report.probe("$49") in ("record", "recall") for report in reports] == [True, True]


async def test_responses(live_url, memory):
    items = [{"type": "message", **message} for message in HISTORY]
    call = {"model": "smollm2", "instructions": SYSTEM["content"], "input": items}
    call |= {"max_output_tokens": 40, "temperature": 0}
    reply = wrap_openai(OpenAI(base_url=live_url, api_key="none"), memory=memory).responses.create(**call)
    assert "49" in reply.output_text
    assert reply.usage.input_tokens <= BUDGET
    async with wrap_openai(AsyncOpenAI(base_url=live_url, api_key="none"), memory=memory) as client:
        events = [event async for event in await client.responses.create(**call, stream=True)]
    assert "49" in "".join(event.delta for event in events if event.type == "response.output_text.delta")


async def test_anthropic_messages(live_url, memory):
    access = {"base_url": live_url.removesuffix("/v1"), "api_key": "none"}
    call = {"model": "smollm2", "system": SYSTEM["content"], "messages": HISTORY}
    call |= {"max_tokens": 40, "extra_body": {"temperature": 0}}
    reply = wrap_anthropic(Anthropic(**access), memory=memory).messages.create(**call)
    assert "49" in reply.content[0].text
    assert reply.usage.input_tokens + (reply.usage.cache_read_input_tokens or 0) <= BUDGET
    async with (
        wrap_anthropic(AsyncAnthropic(**access), memory=memory) as client,
        client.messages.stream(**call) as stream,
    ):
        assert "49" in await stream.get_final_text()
