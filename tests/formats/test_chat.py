import pytest

from conversation_memory import InputError, Memory
from conversation_memory.formats.base import FRAMING
from conversation_memory.formats.chat import CHAT
from conversation_memory.formats.media import (
    AUDIO_TOKENS,
    FILE_TOKENS,
    IMAGE_TOKENS,
    SMALL_IMAGE_TOKENS,
)
from tests.support.conversations import assistant, planted_interview, tool_round, user

BASE64 = "QUJD" * 50_000


def text(words):
    return {"type": "text", "text": words}


@pytest.mark.parametrize(
    ("message", "role", "speech"),
    [
        (
            user([text("One."), {"type": "image_url", "image_url": {"url": "u"}}, text("Two.")]),
            "user",
            "One.\n\nTwo.",
        ),
        (user(None), "user", ""),
        (user([]), "user", ""),
        ({"role": "assistant"}, "assistant", ""),
        ({"role": "developer", "content": "Be brief."}, "system", ""),
        ({"role": "tool", "tool_call_id": "c", "content": "Output."}, "tool", ""),
        ({"role": "function", "name": "look", "content": "Output."}, "tool", ""),
        (assistant(None, refusal="I cannot."), "assistant", "I cannot."),
        (assistant([{"type": "refusal", "refusal": "I cannot."}]), "assistant", "I cannot."),
        (user([{"type": "refusal", "refusal": "Not mine to say."}]), "user", ""),
        (assistant(None, audio={"id": "a", "data": BASE64, "transcript": "Aloud."}), "assistant", "Aloud."),
        (assistant("<think>Hmm.</think> Yes.", reasoning_content="Maybe."), "assistant", "Yes."),
    ],
)
def test_only_what_was_said_aloud_is_speech(message, role, speech):
    reading = CHAT.read(message)
    assert (reading.role, reading.speech) == (role, speech)
    assert sum(map(len, reading.texts)) < 100


@pytest.mark.parametrize(
    ("part", "tokens"),
    [
        ({"type": "image_url", "image_url": {"url": f"data:image/png;base64,{BASE64}"}}, IMAGE_TOKENS),
        ({"type": "image_url", "image_url": {"url": "u", "detail": "low"}}, SMALL_IMAGE_TOKENS),
        ({"type": "image_url", "image_url": "u"}, IMAGE_TOKENS),
        ({"type": "input_audio", "input_audio": {"data": BASE64, "format": "wav"}}, AUDIO_TOKENS),
        ({"type": "file", "file": {"file_data": "UEsDBAAA" * 500}}, FILE_TOKENS),
        ({"type": "video_url", "video_url": {"url": "u"}}, FILE_TOKENS),
        ({"type": "hologram", "payload": BASE64}, IMAGE_TOKENS),
    ],
)
def test_media_is_priced_by_kind_and_never_as_text(part, tokens):
    reading = CHAT.read(user([part]))
    assert reading.extra_tokens == FRAMING + tokens
    assert reading.guessed
    assert BASE64[:100] not in "".join(reading.texts)


def test_names_calls_and_unknown_parts_are_counted():
    call = {"id": "c", "type": "function", "function": {"name": "look", "arguments": '{"city": "Oslo"}'}}
    reading = CHAT.read(assistant([{"type": "poll", "question": "Tea?"}], name="Ines", tool_calls=[call]))
    assert (reading.name, reading.calls_tools, reading.speech) == ("Ines", True, "")
    assert all(word in " ".join(reading.texts) for word in ("Ines", "Oslo", "Tea?"))


def test_a_cut_reaches_only_the_text_of_a_result():
    image = {"type": "image_url", "image_url": {"url": "u"}}
    message = {"role": "tool", "tool_call_id": "c", "content": [text("long") | {"own": 1}, image], "own": 2}
    assert CHAT.cut_results(message, str.upper) == {**message, "content": [text("LONG") | {"own": 1}, image]}
    assert message["content"][0]["text"] == "long"


def test_memory_opens_content_parts_with_a_part_and_unknown_fields_survive():
    history = [
        {**message, "content": [text(message["content"])], "own": 1} for message in planted_interview(40)
    ]
    sent = Memory(budget=1500, condenser="rules").prepare(history).messages
    assert "$49" in sent[1]["content"][0]["text"]
    assert {**sent[1], "content": sent[1]["content"][1:]} in history
    assert all(message["own"] == 1 for message in sent)


@pytest.mark.parametrize(
    ("thinking", "stays"),
    [
        (
            {"thinking_blocks": [{"signature": "s"}], "provider_specific_fields": {"thinking_blocks": ["s"]}},
            False,
        ),
        ({"reasoning_details": [{"format": "anthropic-claude-v1", "signature": "s"}]}, False),
        ({"reasoning_details": [{"format": "google-gemini-v1", "data": "s"}]}, True),
        ({"reasoning_content": "s"}, True),
    ],
)
def test_of_earlier_turns_reasoning_only_claudes_is_left_out(thinking, stays):
    calling, result = tool_round("a", "Found it.")
    history = [*planted_interview(40), assistant("No.", **thinking), user("Zzz?"), calling | thinking, result]
    memory = Memory(budget=1500, condenser="rules")
    sent = memory.prepare(history).messages
    assert ("'s'" in str(sent[-4]), sent[-4]["content"], sent[-3:]) == (stays, "No.", history[-3:])
    assert memory.prepare(history[-5:]).messages == history[-5:]


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("secret", "must be a dict"),
        ({"content": "secret"}, "role"),
        ({"role": "secret", "content": "secret"}, "role"),
        ({"role": ["user"], "content": "secret"}, "role"),
        (user({"text": "secret"}), "content"),
        (user(["secret"]), "content"),
        (user([{"type": "text", "text": ["secret"]}]), "string"),
        (user("secret", name=7), "name"),
    ],
)
def test_a_malformed_message_is_named_but_not_quoted(message, cause):
    with pytest.raises(InputError, match=rf"messages\[1\].*{cause}") as raised:
        Memory(budget=1000).prepare([user("Hello."), message])
    assert "secret" not in str(raised.value)
