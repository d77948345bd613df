import json

import pytest

from conversation_memory.demo import interview
from conversation_memory.llm.replies import StreamReader
from tests.proxy.clients import curl, node
from tests.proxy.support import proxy_process, proxy_thread
from tests.support.conversations import user

pytestmark = pytest.mark.live

BUDGET = 500
HISTORY = [*interview(), user("How many dollars do you pay per seat per month for Crumbline?")]
ASKING = {"model": "smollm2", "max_tokens": 40, "temperature": 0}


@pytest.fixture
def proxy(live_url):
    with proxy_thread(live_url, budget=BUDGET, condenser="rules") as running:
        yield running


def test_curl_gets_an_answer_from_an_evicted_turn(proxy):
    url, reader = f"{proxy.url}/chat/completions", StreamReader()
    reply = json.loads(curl(url, {**ASKING, "messages": HISTORY}))
    assert "49" in reply["choices"][0]["message"]["content"]
    assert reply["usage"]["prompt_tokens"] <= BUDGET

    events = curl(url, {**ASKING, "messages": HISTORY, "stream": True})
    assert "49" in "".join(reader.feed(events.encode()) + reader.close())

    system, *messages = HISTORY
    reply = json.loads(
        curl(f"{proxy.url}/messages", {**ASKING, "system": system["content"], "messages": messages})
    )
    assert "49" in reply["content"][0]["text"]
    assert proxy.metric("shortened_requests_total") == 3


def test_openais_node_client_gets_an_answer_from_an_evicted_turn(proxy):
    result = node(proxy.url, "smollm2", HISTORY)
    assert all("49" in reply for reply in result["replies"]), result
    assert result["promptTokens"] <= BUDGET


def test_the_real_servers_window_is_found(live_url):
    with proxy_process(live_url) as proxy:
        window = proxy.http.get("/v1/models").json()["data"][0]["meta"]["n_ctx"]
        assert f"window of {window} (n_ctx" in proxy.log()
