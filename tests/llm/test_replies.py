import json
import random
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conversation_memory.errors import ProviderError
from conversation_memory.llm import events
from conversation_memory.llm.replies import StreamReader, read_reply
from tests.support.chat_server import completion, event_stream

TEXT = "Zoë said:\u2028“49 €”\u0085\n 好 🙂 data: [DONE]"


def event(**choice):
    return f"data: {json.dumps({'choices': [choice]})}\n\n"


def read_stream(data, rng=None):
    data = data.encode() if isinstance(data, str) else data
    cuts = sorted(rng.choices(range(len(data) + 1), k=rng.randrange(len(data) + 1))) if rng else []
    reader = StreamReader()
    pieces = [
        piece for a, b in zip([0, *cuts], [*cuts, None], strict=True) for piece in reader.feed(data[a:b])
    ]
    return "".join(pieces + reader.close())


def outcome(read, *args):
    try:
        result = read(*args)
    except ProviderError:
        return ProviderError
    result.encode()  # what is returned can be printed and stored
    return result


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("start", ["", "\ufeff", ": keep-alive\n\nevent: message\nid: 1\n"])
def test_a_stream_reads_the_same_in_any_fragments(line_end, start):
    data = (start + event_stream(TEXT)).replace("\n", line_end)
    for seed in range(30):
        assert read_stream(data, random.Random(seed)) == TEXT


def test_what_real_servers_put_between_the_text_is_skipped():
    stream = (
        'data: {"choices": [], "prompt_filter_results": []}\n\n'
        + event(index=0)
        + event(delta={"role": "assistant", "content": None, "reasoning_content": "Hmm."})
        + 'data:{"choices": [{"delta":\ndata: {"content": "Hi"}}]}\n\n'
        + event(index=1, delta={"content": "another choice"})
        + event(delta={"content": [{"type": "thinking", "thinking": []}, {"type": "text", "text": "!"}]})
        + event(delta={}, finish_reason="stop")
        + 'data: {"choices": null, "usage": {"prompt_tokens": 3}}'
    )
    assert read_stream(stream) == "Hi!"


def test_a_character_that_is_split_between_two_events_is_joined():
    halves = event(delta={"content": "a\ud83d"}) + event(delta={"content": "\ude42b"})
    assert read_stream(halves + "data: [DONE]\n\n") == "a🙂b"


@pytest.mark.parametrize("ending", ["", 'data: {"choi', event(delta={}, finish_reason="")])
def test_a_stream_that_just_stops_is_an_error(ending):
    with pytest.raises(ProviderError, match="broke off"):
        read_stream(event(delta={"content": "We paid $4"}) + ending)


@pytest.mark.parametrize(
    "failure",
    [
        'data: {"error": {"message": "prompt is too long"}}\n\n',
        'error: {"message": "prompt is too long"}\n\n',
        'data: {"object": "error", "message": "prompt is too long"}\n\n',
        event(delta={}, finish_reason="error", error={"message": "prompt is too long"}),
    ],
)
def test_an_error_inside_a_stream_is_raised_with_its_body(failure):
    with pytest.raises(ProviderError, match="reported an error") as raised:
        read_stream(event(delta={"content": "We"}) + failure + "data: [DONE]\n\n")
    assert "prompt is too long" in raised.value.body


def test_a_server_that_answers_a_stream_with_a_whole_reply_is_understood():
    assert read_stream(json.dumps(completion(TEXT), indent=2), random.Random(0)) == TEXT
    with pytest.raises(ProviderError, match="reported an error"):
        read_stream('{"error": {"message": "no"}}')
    with pytest.raises(ProviderError, match="Check the base URL"):
        read_stream("<html>\n\nWelcome\n</html>")


def test_a_whole_reply_may_be_a_refusal_or_open_with_a_byte_order_mark():
    refusal = {"choices": [{"message": {"content": None, "refusal": "No."}}]}
    assert read_reply(b"\xef\xbb\xbf" + json.dumps(refusal).encode()).text == "No."


def test_damaged_streams_give_text_or_a_provider_error_however_they_are_cut():
    splinters = [
        b"\n",
        b"\r",
        b"data:",
        b"[DONE]",
        b"\xff",
        b"null",
        b"[" * 2000,
        b'"',
        b"\\ud83d",
        b"9" * 5000,
    ]
    for seed in range(400):
        rng, data = random.Random(seed), bytearray(event_stream(TEXT).encode())
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data))
            data[at : at + rng.randrange(12)] = rng.choice([b"", *splinters])
        assert outcome(read_stream, bytes(data), rng) == outcome(read_stream, bytes(data))


KEYS = st.sampled_from(
    ["choices", "message", "delta", "content", "refusal", "text", "finish_reason", "index"]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "a", "\ud83d"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@given(JSON, st.integers(0, 3))
def test_any_json_gives_text_or_a_provider_error(value, depth):
    message = {"content": value} if depth == 3 else value
    choice = {"message": message, "delta": message} if depth >= 2 else value
    data = json.dumps({"choices": [choice]} if depth else value)
    outcome(lambda: read_reply(data.encode()).text)
    outcome(read_stream, f"data: {data}\n\ndata: [DONE]\n\n")


def test_a_long_line_in_small_fragments_is_not_copied_at_each_one():
    reader = StreamReader()
    reader.feed(event(delta={}).encode() + b"data: " + b"x" * 2_000_000)
    tracemalloc.start()
    try:
        reader.feed(b"x")  # the buffer grows once, with room to spare
        tracemalloc.reset_peak()
        for _ in range(1000):
            reader.feed(b"x" * 10)
        held, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak - held < 100_000


@pytest.mark.parametrize("fragment", [b"x" * 1000, b"data: x\n" * 100, b"<p>\n" * 100])
def test_an_endless_event_is_refused(fragment, monkeypatch):
    monkeypatch.setattr(events, "_LONGEST_EVENT", 50_000)
    reader = StreamReader()
    with pytest.raises(ProviderError, match="more than"):
        for _ in range(1000):
            reader.feed(fragment)
