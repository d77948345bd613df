import pytest
from openai import OpenAI

from conversation_memory.demo import interview
from conversation_memory_adapters.openai import wrap
from tests.support.conversations import planted_interview, user
from tests.support.promises import is_subsequence, words

pytestmark = pytest.mark.live


def test_a_real_model_condenses_and_answers_from_an_evicted_turn(live_url):
    reports = []
    client = wrap(
        OpenAI(base_url=live_url, api_key="none"), budget=700, background=False, on_report=reports.append
    )
    history = [*interview()[:37], user("How many dollars do you pay per seat per month for Crumbline?")]
    reply = client.chat.completions.create(model="smollm2", messages=history, max_tokens=40, temperature=0)
    report = reports[-1]
    assert "49" in reply.choices[0].message.content
    assert report.turns[3].fate != "window"
    assert reply.usage.prompt_tokens <= 700
    assert report.condenser.calls > 0  # a model this small may well answer with nothing of use
    assert all(is_subsequence(words(quote.text), words(quote.original)) for quote in report.record)


def test_a_real_servers_overflow_is_survived(live_url):
    reports = []
    client = wrap(
        OpenAI(base_url=live_url, api_key="none"), budget=90_000, condenser="rules", on_report=reports.append
    )
    reply = client.chat.completions.create(
        model="smollm2", messages=planted_interview(200), max_tokens=3000, stop=" "
    )
    assert reply.choices
    assert reports[0].total_tokens > reports[-1].total_tokens
    assert reports[-1].probe("$49")
