"""Each SDK's many ways of making a call. The chat completions ones are in test_openai_chat.py."""

import json

import anthropic
import openai
import pydantic
import pytest

from conversation_memory import InputError, Memory
from conversation_memory_adapters.anthropic import wrap as wrap_anthropic
from conversation_memory_adapters.openai import wrap as wrap_openai
from tests.adapters.routes import CLAUDE, GPT, listed, sdk_client
from tests.support.conversations import planted_interview, user
from tests.support.provider_rules import text_in
from tests.support.strict_server import Say

HISTORY = planted_interview(30)[1:]
OPTIONS = {"budget": 1500, "condenser": "rules"}
RESPONSE = {"model": GPT, "input": HISTORY}
MESSAGE = {"model": CLAUDE, "max_tokens": 50, "messages": HISTORY}


class Answer(pydantic.BaseModel):
    price: int


def gpt(server, is_async=False, **options):
    return wrap_openai(sdk_client(openai, server, is_async), **OPTIONS | options)


def claude(server, is_async=False, **options):
    return wrap_anthropic(sdk_client(anthropic, server, is_async), **OPTIONS | options)


def within(manager, use):
    with manager as entered:
        return use(entered)


def assert_shortened(server):
    assert server.size_of(server.requests[-1]) <= 1500 < server.size_of(RESPONSE)
    assert text_in(server.requests[-1]).count("$49") == 1


@pytest.mark.parametrize(
    "route",
    [
        lambda client: client.responses.create(model=GPT, input=iter(HISTORY)),
        lambda client: client.responses.create(model=GPT, input="", extra_body=RESPONSE),
        lambda client: client.responses.parse(**RESPONSE, text_format=Answer),
        lambda client: client.with_raw_response.responses.create(**RESPONSE).parse(),
        lambda client: within(
            client.responses.with_streaming_response.create(**RESPONSE), lambda r: r.parse()
        ),
        lambda client: client.with_options(timeout=9).responses.create(**RESPONSE),
        lambda client: list(client.responses.create(**RESPONSE, stream=True))[-1].response,
    ],
)
def test_every_responses_route(strict, route):
    strict.reply = lambda body: '{"price": 49}'
    reply = route(gpt(strict))
    assert isinstance(reply, openai.types.responses.Response)
    assert reply.output_text == '{"price": 49}'
    assert_shortened(strict)


@pytest.mark.parametrize(
    "route",
    [
        lambda client: client.messages.create(**MESSAGE | {"messages": iter(HISTORY)}),
        lambda client: client.messages.create(**MESSAGE | {"messages": []}, extra_body=MESSAGE),
        lambda client: client.messages.parse(**MESSAGE, output_format=Answer),
        lambda client: client.with_raw_response.messages.create(**MESSAGE).parse(),
        lambda client: within(client.messages.with_streaming_response.create(**MESSAGE), lambda r: r.parse()),
        lambda client: client.with_options(timeout=9).copy().messages.create(**MESSAGE),
        lambda client: client.with_middleware(lambda call, send: send(call)).messages.create(**MESSAGE),
        lambda client: client.beta.messages.create(**MESSAGE, betas=["b"]),
        lambda client: within(client.beta.messages.stream(**MESSAGE), lambda s: s.get_final_message()),
    ],
)
def test_every_anthropic_route_prepares_once(strict, route):
    strict.reply, reports = lambda body: '{"price": 49}', []
    client = wrap_anthropic(claude(strict, on_report=reports.append), **OPTIONS, on_report=reports.append)
    assert route(client).content[0].text == '{"price": 49}'
    assert (type(client), len(reports)) == (anthropic.Anthropic, 1)
    assert_shortened(strict)


def test_anthropics_tool_runner(strict):
    @anthropic.beta_tool
    def look() -> str:
        """Look something up."""
        return "Found it."

    strict.thinks, strict.script = True, [Say(tool="look")]
    runner = claude(strict).beta.messages.tool_runner(**MESSAGE, tools=[look], context="A page.")
    assert runner.until_done().content[-1].text == "Noted."
    assert all(said in text_in(strict.requests[1]) for said in ("Found it.", "A page.", "Private thought"))
    assert_shortened(strict)


@pytest.mark.parametrize("kind", [anthropic.AnthropicBedrock, anthropic.AnthropicVertex])
def test_anthropics_cloud_clients(strict, kind):
    access = {"access_token": "t", "project_id": "p", "region": "r"}
    access = {"api_key": "t", "aws_region": "r"} if kind is anthropic.AnthropicBedrock else access
    client = wrap_anthropic(kind(base_url=strict.root, max_retries=0, **access), **OPTIONS)
    with pytest.raises(anthropic.NotFoundError):  # the server has no such route, but it saw the body
        client.messages.create(**MESSAGE)
    assert_shortened(strict)


def test_other_calls_and_the_original_client_are_left_alone(strict):
    original = sdk_client(anthropic, strict, False)
    with pytest.raises(anthropic.NotFoundError):
        wrap_anthropic(original, **OPTIONS).messages.count_tokens(model=CLAUDE, messages=HISTORY)
    original.messages.create(**MESSAGE)
    gpt(strict).responses.create(**RESPONSE, previous_response_id="resp_1", budget=900)
    assert [body.get("messages", body.get("input")) for body in strict.requests] == [HISTORY] * 3
    assert not strict.refusals


def test_the_sdks_retries_send_the_same_request(strict):
    strict.script, reports = [(529, {"retry-after-ms": "1"}, {"error": {"message": "Overloaded."}})], []
    claude(strict, on_report=reports.append).with_options(max_retries=1).messages.create(**MESSAGE)
    assert (len(reports), strict.requests[0]) == (1, strict.requests[1])


def test_options_may_travel_in_extra_body_and_are_never_sent(strict):
    extra = {"conversation_memory": {"context": "A page."}, "own": 1}
    claude(strict).messages.create(**MESSAGE, extra_body=extra, budget=1200)
    gpt(strict).responses.create(**RESPONSE, extra_body=extra, budget=1200)
    for body in strict.requests:
        assert ("A page." in text_in(body), body["own"], "conversation_memory" in body) == (True, 1, False)
    with pytest.raises(InputError, match="conversation_memory"):
        gpt(strict).responses.create(**RESPONSE, extra_body={"conversation_memory": {"pins": [1]}})


def test_a_raw_response_reports_its_usage(strict):
    strict.ratio, reports = 2, []
    client = gpt(strict, on_report=reports.append)
    for _ in range(2):
        client.with_raw_response.responses.create(**RESPONSE)
    assert [report.budget for report in reports] == [1500, 750]


@pytest.mark.parametrize(
    "event",
    [
        {"type": "error", "error": {"code": "context_length_exceeded", "message": "Too long."}},
        {
            "type": "response.failed",
            "response": {"error": {"code": "context_length_exceeded", "message": "No."}},
        },
    ],
)
async def test_an_overflow_inside_a_stream_is_the_callers_but_lowers_the_next_budget(strict, event):
    strict.script, reports = (
        [(200, {"Content-Type": "text/event-stream"}, f"data: {json.dumps(event)}\n\n")],
        [],
    )
    client = gpt(strict, True, on_report=reports.append)
    try:
        seen = await listed(client.responses.create(**RESPONSE, stream=True))
    except openai.APIError as error:
        seen = error.code
    assert "context_length_exceeded" in str(seen)
    await client.responses.create(**RESPONSE)
    assert reports[1].budget < reports[0].total_tokens


async def test_a_stream_that_is_left_early_is_closed(strict):
    stream = await gpt(strict, True).responses.create(**RESPONSE, stream=True)
    await anext(stream)
    await stream.close()
    with claude(strict).messages.create(**MESSAGE, stream=True) as events:
        next(events)
    assert (type(stream), type(events)) == (openai.AsyncStream, anthropic.Stream)
    assert stream.response.is_closed
    assert events.response.is_closed


@pytest.mark.parametrize("wrap", [wrap_openai, wrap_anthropic])
def test_wrap_takes_only_its_own_sdks_client(wrap):
    with pytest.raises(InputError, match=r"Memory\.wrap"):
        wrap(print, budget=1000)


def test_memory_wrap_recognises_the_other_formats(strict):
    memory, called = Memory(**OPTIONS), [{"type": "tool_use", "id": "t", "name": "look", "input": {}}]
    memory.wrap(sdk_client(openai, strict, False).responses.create)(**RESPONSE, instructions="Hm. " * 300)
    assert_shortened(strict)
    result = user([{"type": "tool_result", "tool_use_id": "t", "content": "A line of the log. " * 600}])
    create = memory.wrap(sdk_client(anthropic, strict, False).messages.create)
    create(**MESSAGE | {"messages": [*HISTORY, {"role": "assistant", "content": called}, result]})
    assert_shortened(strict)
    create(**MESSAGE, system="Hm. " * 300)
    assert_shortened(strict)
    assert not strict.refusals
