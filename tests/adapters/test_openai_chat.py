import copy

import openai
import pydantic
import pytest
from openai.types.chat import ChatCompletion, ChatCompletionMessage

from conversation_memory import BudgetError, InputError, Memory
from conversation_memory_adapters.openai import wrap
from tests.support.chat_server import completion
from tests.support.conversations import (
    dropping_fillers,
    planted_interview,
    shortening_the_first_payment,
    text_of,
    user,
    wait_for_condenser,
    wordy_interview,
)
from tests.support.promises import request_tokens

HISTORY = planted_interview()
CALL = {"model": "gpt-4o", "messages": HISTORY}


class Answer(pydantic.BaseModel):
    price: int


def sdk(server, kind=openai.OpenAI):
    return kind(base_url=server.url, api_key="key", max_retries=0)


def wrapped(server, kind=openai.OpenAI, **options):
    return wrap(sdk(server, kind), **{"budget": 2000, "condenser": "rules", **options})


def assert_shortened(server, budget=2000):
    sent = server.requests[-1]["messages"]
    assert request_tokens(sent) <= budget < request_tokens(HISTORY)
    assert text_of(sent).count("$49") == 1


def streamed(client):
    with client.chat.completions.stream(**CALL) as stream:
        return stream.get_final_completion()


def streamed_response(client):
    with client.chat.completions.with_streaming_response.create(**CALL) as response:
        return response.parse()


@pytest.mark.parametrize(
    "route",
    [
        lambda client: client.chat.completions.create(**CALL),
        lambda client: client.chat.completions.create(model="gpt-4o", messages=iter(HISTORY)),
        lambda client: client.chat.completions.create(model="gpt-4o", messages=[], extra_body=CALL),
        lambda client: client.chat.completions.parse(**CALL),
        lambda client: client.chat.completions.with_raw_response.create(**CALL).parse(),
        lambda client: client.with_raw_response.chat.completions.parse(**CALL).parse(),
        lambda client: client.with_options(timeout=9).copy().chat.completions.create(**CALL),
        lambda client: wrap(client, budget=2000, condenser="rules").chat.completions.create(**CALL),
        streamed,
        streamed_response,
    ],
)
def test_every_route_has_memory_and_the_sdks_types(server, route):
    before, client = copy.deepcopy(HISTORY), wrapped(server)
    reply = route(client)
    assert type(client) is openai.OpenAI
    assert isinstance(reply, ChatCompletion)
    assert reply.choices[0].message.content == "Noted."
    assert_shortened(server)
    assert before == HISTORY


async def test_async_routes(server):
    client = wrapped(server, openai.AsyncOpenAI)
    assert isinstance(await client.chat.completions.create(**CALL), ChatCompletion)
    assert_shortened(server)
    assert isinstance(await client.chat.completions.create(**CALL, stream=True), openai.AsyncStream)
    assert_shortened(server)
    async with client.with_options(timeout=9).chat.completions.stream(**CALL, budget=1500) as stream:
        assert (await stream.get_final_completion()).choices[0].message.content == "Noted."
    assert_shortened(server, 1500)
    assert (await client.chat.completions.with_raw_response.parse(**CALL)).status_code == 200
    assert_shortened(server)


def test_azure(server):
    azure = openai.AzureOpenAI(azure_endpoint=server.url, api_key="key", api_version="2024-10-21")
    client = wrap(azure, budget=2000, condenser="rules")
    client.with_options(timeout=9).chat.completions.create(**CALL)
    assert isinstance(client, openai.AzureOpenAI)
    assert server.headers[-1]["api-key"] == "key"
    assert_shortened(server)


def test_the_original_client_is_left_alone(server):
    original = sdk(server)
    wrap(original, budget=2000)
    original.chat.completions.create(**CALL)
    assert server.requests[-1]["messages"] == HISTORY


def test_wrapping_twice_prepares_once(server):
    reports = []
    memory = Memory(budget=2000, condenser="rules", on_report=reports.append)
    wrap(wrap(sdk(server), memory=memory), memory=memory).copy().chat.completions.create(**CALL)
    assert len(reports) == 1


def test_parse_counts_the_schema_and_its_reply_can_be_sent_back(server):
    reports = []
    server.reply = lambda body: '{"price": 49}'
    client = wrapped(server, on_report=reports.append)
    message = client.chat.completions.parse(**CALL, response_format=Answer).choices[0].message
    assert message.parsed == Answer(price=49)
    assert reports[0].tokens["tools"] > 20
    short = [user("Price?"), message, user("Sure?"), ChatCompletionMessage(role="assistant", content="Yes")]
    client.chat.completions.create(model="gpt-4o", messages=short)
    sdk(server).chat.completions.create(model="gpt-4o", messages=short)
    assert server.requests[-2] == server.requests[-1]


def test_per_call_options(server):
    wrapped(server).chat.completions.create(**CALL, context="A retrieved page.", pin=[9], budget=1500)
    body = server.requests[-1]
    assert set(body) == {"model", "messages"}
    assert HISTORY[9] in body["messages"]
    assert "A retrieved page." in body["messages"][-1]["content"]
    assert request_tokens(body["messages"]) <= 1500


def test_the_sdks_errors_are_kept(server):
    server.script = [(429, {}, {"error": {"message": "Request too large: maximum context length is 9"}})]
    with pytest.raises(openai.RateLimitError):
        wrapped(server).chat.completions.create(**CALL)
    assert len(server.requests) == 1
    with pytest.raises(BudgetError):
        wrapped(server).chat.completions.create(model="gpt-4o", messages=[user("word " * 3000)])


def overflowing(limit):
    def reply(body):
        size = request_tokens(body["messages"])
        text = (
            f"This model's maximum context length is {limit} tokens. Your messages resulted in {size} tokens."
        )
        return "Fits." if size <= limit else (400, {}, {"error": {"message": text}})

    return reply


def test_an_overflow_is_resent_smaller_and_the_limit_remembered(server):
    server.reply, client = overflowing(1500), wrapped(server, budget=8000)
    assert client.chat.completions.create(**CALL).choices[0].message.content == "Fits."
    assert len(server.requests) == 2
    client.chat.completions.create(**CALL)
    assert len(server.requests) == 3
    server.reply = overflowing(9000)
    client.chat.completions.create(model="gpt-4.1", messages=HISTORY)
    assert request_tokens(server.requests[-1]["messages"]) > 1500


def test_an_overflow_that_cannot_be_helped_is_the_providers_error(server):
    server.reply = overflowing(10)
    with pytest.raises(openai.BadRequestError):
        wrapped(server).chat.completions.create(**CALL)
    assert len(server.requests) == 1


@pytest.mark.parametrize(("finish_reason", "shortened"), [("stop", True), ("length", False)])
def test_the_wrapped_model_condenses_unless_it_is_cut_off(server, finish_reason, shortened):
    server.reply = lambda body: (
        200,
        {},
        completion(shortening_the_first_payment(body["messages"]), finish_reason),
    )
    reports = []
    client = wrapped(server, condenser="auto", background=False, on_report=reports.append)
    client.chat.completions.create(model="gpt-4o", messages=wordy_interview(80))
    assert any(quote.shortened for quote in reports[0].record) is shortened
    assert reports[0].condenser.calls == len(server.requests) - 1 > 0


async def test_an_async_client_condenses(server):
    server.reply = lambda body: shortening_the_first_payment(body["messages"])
    reports = []
    client = wrapped(server, openai.AsyncOpenAI, condenser="auto", background=False, on_report=reports.append)
    await client.chat.completions.create(model="gpt-4o", messages=wordy_interview(80))
    assert any(quote.shortened for quote in reports[0].record)


def test_a_raw_streaming_call_does_not_change_how_the_condenser_is_called(server):
    server.reply = lambda body: dropping_fillers(body["messages"])
    memory = Memory(budget=2000)
    create = wrap(sdk(server), memory=memory).chat.completions.with_raw_response.create
    for turns in (79, 80):
        create(model="gpt-4o", messages=wordy_interview(turns), stream=True)
    wait_for_condenser(memory)
    assert sum("stream" in body for body in server.requests) == 2 < len(server.requests)


@pytest.mark.parametrize("options", [{}, {"budget": 0}, {"budget": 9, "memory": Memory(budget=9)}])
def test_bad_options(server, options):
    with pytest.raises(InputError, match="budget"):
        wrap(sdk(server), **options)
