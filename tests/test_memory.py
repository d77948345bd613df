import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import conversation_memory
from conversation_memory import ChatClient, InputError, Memory
from conversation_memory.llm.truncation import truncated
from conversation_memory.runtime import reader, tracks
from tests.support.conversations import (
    PLANTED,
    assistant,
    dropping_fillers,
    filler,
    planted_interview,
    text_of,
    user,
    wordy_interview,
)
from tests.support.promises import check_promises, request_tokens, tokens


@pytest.mark.parametrize("recall", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_early_facts_outlast_twenty_budgets_in_notes_and_record_alone(seed, recall):
    history, memory = planted_interview(600, seed), Memory(budget=2000, recall=recall)
    for end in range(2, len(history) + 1, 38):
        memory.prepare(history[:end])
    report = memory.prepare(history).report
    assert request_tokens(history) > 20 * 2000
    assert report.in_window * 20 <= report.seen
    for _, _, fact in PLANTED:
        assert report.probe(fact) in ("record", "notes")
        assert fact not in text_of(truncated(history, 2000, tokens))


def test_wrap_finds_the_messages_by_name_or_position_and_passes_the_rest_on():
    history, memory = planted_interview(), Memory(budget=1000)
    expected = memory.prepare(history).messages
    assert memory.wrap(lambda chat, mood: (chat, mood))(history, "calm") == (expected, "calm")
    assert memory.wrap(lambda key, messages: (key, messages))("k", messages=history) == ("k", expected)
    assert memory.wrap(lambda messages, context: (messages, context))(history, context=7) == (expected, 7)
    assert "A page." in memory.wrap(text_of)(history, context="A page.", pin=[1], budget=900)


async def test_awrap_and_an_async_report_callback():
    reports = []

    async def chat(messages):
        return messages

    async def on_report(report):
        reports.append(report)

    sent = await Memory(budget=1000, on_report=on_report).awrap(chat)(planted_interview())
    assert request_tokens(sent) == reports[0].total_tokens <= 1000
    with pytest.raises(InputError, match="awrap"):
        Memory(budget=1000).wrap(chat)([user("Hi")])


def test_a_wrapped_function_is_never_the_condenser_but_a_wrapped_chat_client_is(server):
    calls, memory = [], Memory(budget=2000, background=False)
    memory.wrap(calls.append)(wordy_interview(80))
    assert len(calls) == 1
    server.reply = lambda body: dropping_fillers(body["messages"])
    memory.wrap(ChatClient(server.url, "llama"))(wordy_interview(80))
    assert len(server.requests) > 1


def test_a_failing_report_callback_costs_no_call():
    assert Memory(budget=99, on_report=lambda report: 1 / 0).wrap(len)([user("Hi")]) == 1


def conversation(number):
    """All open alike, so that they compete for the same cache entries."""
    return [*filler(12), user("Price?"), assistant(f"We pay ${7000 + number} a year."), *filler(40, number)]


def assert_its_own(number, history, prepared):
    check_promises(history, prepared.messages, prepared.report, 800)
    assert all(f"${7000 + other}" not in text_of(prepared.messages) for other in range(6) if other != number)


def test_one_memory_serves_many_threads():
    memory = Memory(budget=800, condenser=dropping_fillers)

    def talk(number):
        history = conversation(number)
        for end in range(1, len(history), 6):
            assert_its_own(number, history[:end], memory.prepare(history[:end]))

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(talk, [*range(6), *range(6)]))


async def test_one_memory_serves_many_tasks():
    memory, histories = Memory(budget=800), [[*conversation(n), user("What do we pay?")] for n in range(6)]
    for number, prepared in enumerate(await asyncio.gather(*map(memory.aprepare, histories))):
        assert_its_own(number, histories[number], prepared)
        assert prepared.report.probe(f"${7000 + number}")


def test_conversations_that_open_alike_are_not_charged_for_each_other():
    memory = Memory(budget=800)
    for number in range(10):
        memory.prepare([user("Hello."), *conversation(number)])
    sizes = [track.size for track in memory._engine.tracks._tracks.values()]
    assert len(sizes) == 10 and max(sizes) < 1.3 * min(sizes)


def test_the_cache_is_bounded_and_expires(monkeypatch):
    monkeypatch.setattr(tracks, "MOST_TRACKS", 20)
    memory = Memory(budget=800)
    for number in range(100):
        memory.prepare([user(f"Conversation {number}")])
    assert len(memory._engine.tracks) == 20
    monkeypatch.setattr(tracks, "LIFETIME", 0)
    memory = Memory(budget=800)
    memory.prepare([user("Gone at once")])
    assert len(memory._engine.tracks) == 0


@pytest.mark.parametrize(
    "options",
    [
        {"budget": 0},
        {"budget": "8000"},
        {"budget": True},
        {"condenser": "gpt-4o"},
        {"counter": 4},
        {"recall": "no"},
    ],
)
def test_bad_settings_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Memory(**{"budget": 99, **options})


def nested(depth):
    value = "SECRET"
    for _ in range(depth):
        value = [value]
    return value


@pytest.mark.parametrize(
    "message",
    [
        "SECRET",
        {"content": "SECRET"},
        {"role": "SECRET"},
        user(7),
        user(["SECRET"]),
        user("SECRET", extra=nested(5000)),
    ],
)
def test_a_bad_message_is_named_by_position_and_harms_nothing(message):
    memory = Memory(budget=99)
    with pytest.raises(InputError, match=r"messages\[1\]") as raised:
        memory.prepare([user("Hi"), message])
    assert "SECRET" not in str(raised.value)
    assert memory.prepare([user("Hi")]).messages == [user("Hi")]


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        (lambda: "Hi", "list of chat messages"),
        (lambda: None, "list of chat messages"),
        (lambda: [user("Hi")] * (reader.MOST_MESSAGES + 1), "1,000,000 messages"),
        (lambda: [user("x" * (reader.MOST_CHARACTERS + 1))], "20,000,000 characters"),
    ],
)
def test_limits(messages, cause):
    with pytest.raises(InputError, match=cause):
        Memory(budget=99).prepare(messages())


def test_every_public_name_exists():
    assert all(getattr(conversation_memory, name) for name in conversation_memory.__all__)


def test_importing_the_package_loads_no_heavy_library():
    script = "import sys, conversation_memory; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert loaded.isdisjoint(
        {"httpx", "openai", "pydantic", "rich", "sqlalchemy", "tiktoken", "jinja2", "numpy"}
    )
