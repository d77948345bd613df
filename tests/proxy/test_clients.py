import json

import pytest

from benchmarks.proxy.load import hold_streams
from benchmarks.proxy.upstream import mock_upstream
from tests.proxy.clients import curl, node
from tests.support.conversations import planted_interview
from tests.support.provider_rules import text_in
from tests.support.strict_server import StrictServer

HISTORY = planted_interview(60)


@pytest.fixture
def remembering():
    with StrictServer(window=1000) as server:
        server.reply = lambda body: "It is $49." if "$49" in text_in(body) else "I forget."
        yield server
    assert not server.refusals


def test_curl(start, remembering):
    reply = json.loads(
        curl(f"{start(remembering.url).url}/chat/completions", {"model": "m", "messages": HISTORY})
    )
    assert reply["choices"][0]["message"]["content"] == "It is $49."


def test_openais_node_client(start, remembering):
    result = node(start(remembering.url).url, "m", HISTORY)
    assert result["replies"] == ["It is $49."] * 3
    assert result["refusal"] == ["BadRequestError", "context_length_exceeded"]


async def test_no_text_crosses_between_streams_that_are_open_together(start):
    async with mock_upstream() as upstream:
        proxy = start(upstream.url, condenser="auto")
        load = await hold_streams(upstream, proxy.port, streams=12, rounds=2, turns=30, events=3)
    assert load.condenser_calls
    assert (load.most_open, load.completed, load.errors, load.crossings) == (12, 24, 0, 0)
