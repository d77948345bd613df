"""What is particular to each framework."""

import agents
import openai
import pydantic
import pydantic_ai
import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_model_call
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, HumanMessage, convert_to_messages
from langchain_openai import ChatOpenAI
from pydantic_ai import messages as m
from pydantic_ai.models.function import FunctionModel

from conversation_memory import InputError
from conversation_memory_adapters.agents import wrap
from conversation_memory_adapters.langchain import MemoryMiddleware
from conversation_memory_adapters.pydantic_ai import MemoryCapability
from tests.adapters.routes import GPT, sdk_client
from tests.support.conversations import filler, planted_interview, wordy_interview
from tests.support.provider_rules import text_in
from tests.support.strict_server import Say

HISTORY = planted_interview(30)[1:]
OPTIONS = {"budget": 1500, "condenser": "rules"}
UNTRACED = agents.RunConfig(tracing_disabled=True)


class Answer(pydantic.BaseModel):
    price: int = pydantic.Field(0, description="What is paid for one seat of the help desk, in dollars.")


def chat_model(server, **fields):
    return ChatOpenAI(model=GPT, base_url=server.url, api_key="key", max_retries=0, **fields)


def langchain_sends(messages, **options):
    """The messages that the middleware hands on."""
    seen = []

    @wrap_model_call
    def answering(request, handler):
        seen.extend(request.messages)
        return AIMessage("Noted.")

    model = ChatOpenAI(model=GPT, api_key="key", base_url="http://127.0.0.1:9/v1", **options)
    create_agent(model, middleware=[MemoryMiddleware(**OPTIONS), answering]).invoke({"messages": messages})
    return seen


def test_langchain_gets_its_own_objects_back():
    image = {"type": "image_url", "image_url": {"url": "u", "detail": "low"}}
    history = [
        *convert_to_messages(HISTORY),
        AIMessage("No."),
        HumanMessage(["Zzz.", image], name="Ines"),
    ]
    opened, *rest = langchain_sends(history)
    original = history[-len(rest) - 1]
    assert all(ours is theirs for ours, theirs in zip(rest, history[-len(rest) :], strict=True))
    assert (type(opened), opened.id) == (HumanMessage, original.id)
    assert "$49" in opened.text
    assert "$49" not in original.text


def test_langchains_standard_reasoning_blocks_go_only_if_they_are_signed():
    signed = {"type": "reasoning", "reasoning": "Hm.", "extras": {"signature": "s"}}
    plain = {"type": "reasoning", "id": "rs_1", "summary": []}
    said = {"type": "text", "text": "No."}
    tail = [AIMessage([signed, said]), HumanMessage("Zzz?"), AIMessage([plain, said]), HumanMessage("Qqq?")]
    sent = langchain_sends([*convert_to_messages(HISTORY), *tail])
    assert (sent[-4].content, sent[-2].content) == ([said], [plain, said])


@pytest.mark.parametrize("form", [dict, lambda block: {"type": "non_standard", "value": block}])
def test_langchain_keeps_the_providers_summary_ahead_of_memory(form):
    real, failed = (AIMessage([form({"type": "compaction", "content": said})]) for said in ("Boats.", None))
    history = convert_to_messages(HISTORY)
    sent = langchain_sends([HumanMessage("A?"), real, HumanMessage("B?"), failed, *history])
    assert (sent[1], failed in sent) == (real, False)
    assert "$49" in langchain_sends([*history, real, HumanMessage("Zzz?")])[-1].text


def test_langchain_passes_a_server_held_history_through():
    assert len(langchain_sends(HISTORY, use_previous_response_id=True)) == len(HISTORY)


@pytest.mark.parametrize("response_format", [Answer, ToolStrategy(Answer), ProviderStrategy(Answer)])
def test_langchains_output_schema_is_counted(strict, response_format):
    strict.reply, reports = lambda body: Say(tool="Answer") if body.get("tools") else '{"price": 49}', []
    middleware = [MemoryMiddleware(**OPTIONS, on_report=reports.append)]
    agent = create_agent(chat_model(strict), response_format=response_format, middleware=middleware)
    assert isinstance(agent.invoke({"messages": HISTORY})["structured_response"], Answer)
    assert reports[0].probe("one seat of the help desk") == "tools"


@pytest.mark.parametrize("is_async", [False, True])
async def test_no_langchain_callback_sees_the_condenser(strict, is_async):
    class Counting(BaseCallbackHandler):
        calls = 0

        def on_chat_model_start(self, *args, **kwargs):
            self.calls += 1

    on_model, on_run = Counting(), Counting()
    middleware = [MemoryMiddleware(budget=1500, background=False)]
    agent = create_agent(chat_model(strict, callbacks=[on_model]), middleware=middleware)
    call = {"messages": wordy_interview(60)}, {"callbacks": [on_run]}
    await agent.ainvoke(*call) if is_async else agent.invoke(*call)
    assert on_model.calls == on_run.calls == 1 < len(strict.requests)


def provider(server):
    return agents.OpenAIProvider(openai_client=sdk_client(openai, server, True))


async def test_a_wrapped_provider_follows_handoffs_and_leaves_the_session_clean(strict):
    strict.script, reports = [Say(tool="transfer_to_billing"), '{"price": 49}'], []
    billing = agents.Agent("billing", model=GPT, output_type=Answer)
    remembering = wrap(provider(strict), **OPTIONS, on_report=reports.append)
    session = agents.SQLiteSession("1")
    await session.add_items(HISTORY[:-1])
    config = agents.RunConfig(model_provider=remembering, tracing_disabled=True)
    triage = agents.Agent("triage", model=GPT, handoffs=[billing])
    result = await agents.Runner.run(triage, "Anything to add?", session=session, run_config=config)
    stored = await session.get_items()
    session.close()
    assert result.final_output == Answer(price=49)
    assert stored[: len(HISTORY)] == HISTORY
    assert reports[0].probe("transfer_to_billing") == reports[1].probe("one seat of the help desk") == "tools"
    assert all(strict.size_of(body) <= 1500 and "$49" in text_in(body) for body in strict.requests)


async def test_agents_pass_a_server_held_history_through(strict):
    agent = agents.Agent("Respondent", model=wrap(provider(strict).get_model(GPT), **OPTIONS))
    await agents.Runner.run(agent, HISTORY, conversation_id="conv_1", run_config=UNTRACED)
    assert strict.requests[0]["input"] == HISTORY


async def test_agents_leave_out_claudes_earlier_thinking(strict):
    thought = {
        "type": "reasoning",
        "id": "rs_1",
        "summary": [],
        "provider_data": {"model": "anthropic/claude-x"},
    }
    history = [
        *HISTORY,
        thought,
        {"role": "assistant", "content": "No."},
        {"role": "user", "content": "Sure?"},
    ]
    sent = []

    class Seeing(agents.OpenAIResponsesModel):
        async def get_response(self, **call):
            sent.extend(call["input"])
            return await super().get_response(**call)

    model = wrap(Seeing(GPT, sdk_client(openai, strict, True)), **OPTIONS)
    await agents.Runner.run(agents.Agent("Respondent", model=model), history, run_config=UNTRACED)
    assert sent[-3:] == [HISTORY[-1], *history[-2:]]


def test_agents_wrap_takes_only_a_model():
    with pytest.raises(InputError, match="model"):
        wrap(agents.Agent("Respondent"), budget=1000)


class Scripted:
    """A pydantic-ai agent whose model keeps what it was sent."""

    def __init__(self, reply=lambda messages: [m.TextPart("Noted.")], **fields):
        def respond(messages, info):
            self.sent = messages
            return m.ModelResponse(reply(messages))

        self.reports = []
        capability = MemoryCapability(**OPTIONS, on_report=self.reports.append)
        self.agent = pydantic_ai.Agent(FunctionModel(respond), capabilities=[capability], **fields)

    def parts(self, kind):
        return [part for message in self.sent for part in message.parts if isinstance(part, kind)]


def pydantic_history(chat):
    return [
        m.ModelRequest.user_text_prompt(message["content"])
        if message["role"] == "user"
        else m.ModelResponse([m.TextPart(message["content"])])
        for message in chat
    ]


async def test_pydantic_ais_system_prompt_outlives_the_message_that_holds_it():
    scripted = Scripted(system_prompt="Speak French.")
    first = await scripted.agent.run("Hello.")
    await scripted.agent.run("Go on.", message_history=first.all_messages() + pydantic_history(HISTORY[:-1]))
    assert scripted.sent[0].parts[0].content == "Speak French."
    assert "$49" in scripted.sent[0].parts[1].content
    assert "Hello." not in [part.content for part in scripted.parts(m.UserPromptPart)]


async def test_pydantic_ais_media_and_cache_points_survive_an_opening():
    scripted, sound = Scripted(), m.TextContent("Which tracker?", metadata="own")
    prompt = [sound, m.CachePoint(ttl="1h")]
    history = pydantic_history(HISTORY[:-1])
    await scripted.agent.run(
        prompt, message_history=history, model_settings={"conversation_memory": {"context": "A page."}}
    )
    before, newest = scripted.parts(m.UserPromptPart)[-2:]
    assert (newest.content[-3:], before.content[-1]) == (["A page.", *prompt], prompt[-1])
    image = m.BinaryContent(b"\x89PNG", media_type="image/png")
    options = {"context": "A page.", "budget": 2500}
    await scripted.agent.run(
        [image, "Zzz?"], message_history=history, model_settings={"conversation_memory": options}
    )
    assert scripted.parts(m.UserPromptPart)[-1].content[-3:] == ["A page.", image, "Zzz?"]
    assert scripted.reports[-1].tokens["window"] > 1600


async def test_what_a_pydantic_ai_tool_adds_and_retry_feedback_are_not_the_users_words():
    def look():
        return pydantic_ai.ToolReturn("Found it.", content="My locker code is 8841.")

    script = [[m.ToolCallPart("look")], [m.TextPart("Wrong.")]]
    scripted = Scripted(lambda messages: script.pop(0) if script else [m.TextPart("Noted.")], tools=[look])

    @scripted.agent.output_validator
    def checked(output):
        if output == "Wrong.":
            raise pydantic_ai.ModelRetry("My locker code is 7730.")
        return output

    first = await scripted.agent.run("My locker code is 5527.")
    assert scripted.reports[-1].seen == 1
    await scripted.agent.run(
        "My locker code?", message_history=first.all_messages() + pydantic_history(filler(30))
    )
    assert [bool(scripted.reports[-1].probe(code)) for code in ("5527", "8841", "7730")] == [
        True,
        False,
        False,
    ]


async def test_pydantic_ai_prompts_that_follow_an_output_tool_are_turns():
    scripted, history = (
        Scripted(lambda messages: [m.ToolCallPart("final_result", {"price": 1})], output_type=Answer),
        [],
    )
    for said in ["We pay $49 per seat.", *(message["content"] for message in filler(16)[1::2])]:
        history = (await scripted.agent.run(said, message_history=history)).all_messages()
    report = scripted.reports[-1]
    assert report.in_window < report.seen == 17
    assert report.probe("$49") in ("record", "notes")
    calls, returns = (scripted.parts(kind) for kind in (m.ToolCallPart, m.ToolReturnPart))
    assert [part.tool_call_id for part in calls] == [part.tool_call_id for part in returns]


async def test_pydantic_ai_passes_a_server_held_history_through():
    scripted, history = Scripted(), pydantic_history(HISTORY[:-1])
    await scripted.agent.run(
        "Go on.", message_history=history, model_settings={"openai_conversation_id": "conv_1"}
    )
    assert (len(scripted.sent), scripted.reports) == (len(HISTORY), [])


async def test_pydantic_ai_keeps_the_providers_summary_ahead_of_memory():
    scripted, history = Scripted(), pydantic_history(HISTORY)
    summary = m.ModelResponse([m.CompactionPart("Boats.", provider_name="function"), m.TextPart("Yes.")])
    await scripted.agent.run("Zzz?", message_history=[*history, summary])
    assert "$49" in scripted.sent[-1].parts[-1].content


async def test_pydantic_ais_text_file_counts_as_its_text():
    file = m.BinaryContent(b"A line of the log. " * 150, media_type="text/plain")
    scripted = Scripted()
    await scripted.agent.run([file, "Zzz?"])
    assert 900 < scripted.reports[0].total_tokens < 950
