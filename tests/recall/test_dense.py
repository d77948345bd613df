import logging
import threading
import time

import pytest

from conversation_memory import ConversationMemoryError, Memory
from conversation_memory.recall import dense
from conversation_memory.runtime import embedding
from tests.support.conversations import tool_round, user, wordy_interview
from tests.support.quoting import dialogue

TOOLS = [{"type": "function", "function": {"name": "look"}}]
HISTORY = [*dialogue("Go on.", "The dinghy lies upside down by the shed."), *wordy_interview(60)[:-1]]
ASKING = [*HISTORY, user("Where is your boat?")]


def recall_of(prepared):
    return " ".join(quote.text for quote in prepared.report.recall)


class Boats:
    """An embedder that knows one synonym."""

    def __init__(self):
        self.texts, self.threads = [], set()

    def __call__(self, texts):
        self.texts += texts
        self.threads.add(threading.current_thread())
        return [
            [1, 0, 0] if "boat" in text or "dinghy" in text else [0, "?" in text, "?" not in text]
            for text in texts
        ]


def test_an_embedder_finds_what_shares_no_word():
    assert "dinghy" not in recall_of(Memory(budget=800).prepare(ASKING))
    assert "dinghy" in recall_of(Memory(budget=800, embedder=Boats()).prepare(ASKING))


def test_words_still_count_beside_meaning():
    report = Memory(budget=800, embedder=Boats()).prepare([*HISTORY, user("Is your boat in Townc?")]).report
    assert any("dinghy" in quote.text for quote in report.recall)
    assert any("Townc" in quote.text for quote in report.recall)


def test_only_the_new_question_is_embedded_and_not_again_in_a_tool_round():
    boats = Boats()
    memory = Memory(budget=800, embedder=boats)
    memory.prepare(ASKING, tools=TOOLS)
    boats.texts.clear()
    again = [*HISTORY, user("Where do you keep your boat?")]
    for history in (again, [*again, *tool_round("a", "Nothing.")]):
        memory.prepare(history, tools=TOOLS)
    memory.prepare([*HISTORY, user("Thanks!")])
    assert boats.texts == ["Where do you keep your boat?"]


def test_vectors_are_bounded(monkeypatch):
    monkeypatch.setattr(dense, "MOST_VECTORS", 10)
    boats = Boats()
    assert "dinghy" not in recall_of(Memory(budget=800, embedder=boats).prepare(ASKING))
    assert len(boats.texts) == 11


async def test_the_embedder_stays_off_the_event_loop():
    boats = Boats()
    memory = Memory(budget=800, embedder=boats)
    await memory.aprepare(ASKING)
    assert "dinghy" in recall_of(await memory.aprepare([*HISTORY, user("And the boat's place?")]))
    assert threading.current_thread() not in boats.threads


def raising(texts):
    raise RuntimeError(texts[0])


async def asynchronous(texts):
    return [[1.0]] * len(texts)


@pytest.mark.parametrize(
    "embedder",
    [
        raising,
        asynchronous,
        lambda texts: None,
        lambda texts: [[1.0]],
        lambda texts: [[] for _ in texts],
        lambda texts: [[float("nan")] for _ in texts],
        lambda texts: [[1.0] * (at + 1) for at in range(len(texts))],
    ],
)
def test_a_failing_embedder_costs_no_call_and_logs_once(embedder, caplog, monkeypatch):
    monkeypatch.setattr(embedding, "PAUSE", 0)
    memory = Memory(budget=800, embedder=embedder)
    with caplog.at_level(logging.WARNING):
        for town in "cd":
            request = [*HISTORY, user(f"What did you pay in Town{town}?")]
            assert memory.prepare(request).messages == Memory(budget=800).prepare(request).messages
    assert len(caplog.records) == 1
    assert "supplier" not in caplog.text


def test_an_embedder_is_tried_again_after_a_pause(monkeypatch):
    calls, now = [], [0.0]

    def flaky(texts):
        calls.append(texts)
        return Boats()(texts) if len(calls) > 1 else raising(texts)

    monkeypatch.setattr(embedding, "monotonic", lambda: now[0])
    memory = Memory(budget=800, embedder=flaky)
    memory.prepare(ASKING)
    memory.prepare([*HISTORY, user("Where is your boat, then?")])
    assert len(calls) == 1
    now[0] += embedding.PAUSE
    assert "dinghy" in recall_of(memory.prepare(ASKING))


def test_an_embedder_must_be_callable():
    with pytest.raises(ConversationMemoryError, match="embedder"):
        Memory(budget=800, embedder="minilm")


def test_the_local_model_embeds_between_requests(monkeypatch):
    boats = Boats()
    monkeypatch.setattr("conversation_memory.llm.embedder.LocalEmbedder", lambda model: boats)
    memory = Memory(budget=800, embedder="local")
    memory.prepare([*HISTORY, user("Thanks!")])
    deadline = time.monotonic() + 20
    while memory._engine.settings.embed._ahead:
        assert time.monotonic() < deadline
        time.sleep(0.005)
    assert len(boats.texts) > 100 and threading.current_thread() not in boats.threads
    del boats.texts[:]
    assert "dinghy" in recall_of(memory.prepare(ASKING))
    assert set(boats.texts) == {"Where is your boat?"}


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(ConversationMemoryError, match=r"onnx/model\.onnx"):
        Memory(budget=800, embedder=f"local:{tmp_path}")
