import base64
import json
import random
import threading
import time

import pytest
import tiktoken
from hypothesis import given
from hypothesis import strategies as st

from conversation_memory import InputError, Memory
from conversation_memory.llm import counting
from tests.support.conversations import filler, text_of, user
from tests.support.promises import tokens

SAMPLES = {
    "prose": text_of(filler(100)),
    "japanese": "私たちは二〇二一年に大阪へ引っ越しました。月額は四千九百円です。鬱蒼とした森。" * 20,
    "json": json.dumps([{"id": n * 7919, "x": n / 7, "ok": True} for n in range(200)]),
    "russian": "Мы не используем эту систему с прошлого года. " * 20,
    "base64": base64.b64encode(random.Random(0).randbytes(3000)).decode(),
    "emoji": "🙂🦆🧬👩‍👩‍👧 " * 50,
    "code": "def f(x):\n        return {k: v for k, v in x.items() if v != None}\n" * 30,
}


def count(text):
    return counting.VOCABULARIES["o200k_base"].load()(text)


@pytest.mark.parametrize("name", ["prose", "json", "code"])
def test_counting_in_chunks_gives_tiktokens_count(name):
    assert count(SAMPLES[name] * 3) == tokens(SAMPLES[name] * 3)


@pytest.mark.parametrize("name", counting.VOCABULARIES)
@given(
    st.lists(
        st.sampled_from(["\n", "\r", " ", "\t", "\xa0", "/", "”", ">", "a", "B", "'s", "12", "日本", "."])
    )
)
def test_counting_by_line_gives_tiktokens_count(name, pieces):
    text = "<" + "".join(pieces)
    assert counting.VOCABULARIES[name].load()(text) == len(tiktoken.get_encoding(name).encode_ordinary(text))


@pytest.mark.parametrize("text", ["<|endoftext|>", " " * 1_000_000, "a" * 200_000, "\ud83d", "\x00"], ids=len)
def test_any_string_counts(text):
    assert 0 < count(text) <= len(text) * 3
    assert Memory(budget=300).prepare([user(text), *filler(9), user("And?")]).report.total_tokens <= 300


@pytest.mark.parametrize("name", SAMPLES)
def test_the_estimate_errs_high(name):
    assert tokens(SAMPLES[name]) <= counting.estimate(SAMPLES[name]) <= 8 * tokens(SAMPLES[name])


def test_without_a_vocabulary_there_is_a_bounded_wait_one_warning_and_an_estimate(
    monkeypatch, caplog, tmp_path
):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    release = threading.Event()
    monkeypatch.setattr(counting, "VOCABULARY_WAIT", 0.05)
    monkeypatch.setattr(tiktoken, "get_encoding", lambda name: release.wait() and 1 / 0)
    vocabulary = counting.Vocabulary("o200k_base")
    counts = [vocabulary.load()("Hello there") for _ in range(3)]
    release.set()
    assert counts == [counting.estimate("Hello there")] * 3
    assert len(caplog.records) == 1
    assert "TIKTOKEN_CACHE_DIR" in caplog.text


@pytest.mark.parametrize(
    ("model", "limit"),
    [(None, 1150), ("gpt-4o", 1150), ("gpt-4", 1150), ("openai/gpt-6.3-astra", 1150), ("llama3.2", 1000)],
)
def test_unknown_models_get_a_margin(model, limit):
    assert Memory(budget=1150).prepare([user("Hi")], model=model).report.budget == limit


def test_a_counter_that_returns_no_number_is_named():
    with pytest.raises(InputError, match="counter"):
        Memory(budget=99, counter=str.split).prepare([user("Hi")])


def test_a_local_vocabulary_is_waited_for_however_busy_the_machine(monkeypatch, caplog):
    encoding = tiktoken.get_encoding("o200k_base")
    monkeypatch.setattr(counting, "VOCABULARY_WAIT", 0.05)
    monkeypatch.setattr(tiktoken, "get_encoding", lambda name: time.sleep(0.2) or encoding)
    assert counting.Vocabulary("o200k_base").load()(SAMPLES["prose"]) == tokens(SAMPLES["prose"])
    assert not caplog.records
