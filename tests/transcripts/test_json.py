import io
import json
import zipfile

import pytest

from conversation_memory import InputError, Memory, read_transcript

CHAT = [{"role": "user", "content": "Why?"}, {"role": "assistant", "content": "Rent."}]
SHAREGPT = [{"from": "human", "value": "Why?"}, {"from": "gpt", "value": "Rent."}]


@pytest.mark.parametrize(
    "value",
    [
        CHAT,
        [CHAT],
        {"model": "m", "messages": CHAT},
        {"data": {"messages": CHAT}},
        [{"id": "a", "conversations": SHAREGPT}],
        [{"Role": "User", "Content": "Why?"}, {"Role": "Assistant", "Content": "Rent."}],
        [{"role": m["role"], "content": [{"type": "text", "text": m["content"]}]} for m in CHAT],
        {"contents": [{"role": "user", "parts": [{"text": "Why?"}]}, {"role": "model", "parts": ["Rent."]}]},
        [{"chat_messages": [{"sender": "human", "text": "Why?"}, {"sender": "assistant", "text": "Rent."}]}],
        [{"type": "human", "data": {"content": "Why?"}}, {"type": "ai", "data": {"content": "Rent."}}],
        [{"question": "Why?", "answer": "Rent."}],
    ],
)
def test_chat_json_in_its_many_forms(saved, value):
    assert read_transcript(saved(json.dumps(value, indent=1), "t.json")).messages == CHAT


def test_json_lines(saved):
    assert read_transcript(saved("\n\n".join(map(json.dumps, CHAT)), "t.txt")).messages == CHAT


def test_speech_to_text_segments(turns):
    segments = [{"speaker": 0, "text": " Why?"}, {"speaker": 1, "text": " Rent."}, {"text": " Mm."}]
    assert turns(json.dumps({"text": "Why? Rent. Mm.", "segments": segments})) == [
        ("Speaker 0", "Why?"),
        ("Speaker 1", "Rent."),
        ("Unknown speaker", "Mm."),
    ]


def test_one_of_several_conversations_must_be_chosen(saved):
    lines = [{"title": "a", "messages": CHAT[:1]}, {"title": "b", "messages": CHAT}]
    path = saved("\n".join(map(json.dumps, lines)), "t.jsonl")
    assert (
        read_transcript(path, conversation="b").messages
        == read_transcript(path, conversation=2).messages
        == CHAT
    )
    with pytest.raises(InputError, match="2 conversations"):
        read_transcript(path)
    with pytest.raises(InputError, match="from 1 to 2"):
        read_transcript(path, conversation=3)


def test_sharegpt_tool_traffic_is_not_speech(saved):
    call = {"from": "function_call", "value": '{"name": "look", "arguments": {"at": "rent"}}'}
    value = {
        "system": "Be brief.",
        "conversations": [SHAREGPT[0], call, {"from": "observation", "value": "9"}],
    }
    messages = read_transcript(saved(json.dumps(value))).messages
    assert [each["role"] for each in messages] == ["system", "user", "assistant", "tool"]
    assert messages[2]["tool_calls"][0]["function"] == {"name": "look", "arguments": '{"at": "rent"}'}
    assert messages[2]["tool_calls"][0]["id"] == messages[3]["tool_call_id"]
    assert Memory(budget=500).prepare(messages).messages == messages


def node(parent, role, text, **extra):
    content = {"content_type": "text", "parts": [text]}
    return {"parent": parent, "message": {"author": {"role": role}, "content": content, **extra}}


def chatgpt():
    mapping = {
        "kept": node("search", "assistant", "Rent.\ue200cite\ue202turn0\ue201"),
        "root": {"parent": None, "message": None},
        "hidden": node("root", "user", "I am 40.", metadata={"is_visually_hidden_from_conversation": True}),
        "asked": node("hidden", "user", "Why?"),
        "search": node("asked", "assistant", "search(rent)", recipient="web"),
        "regenerated": node("asked", "assistant", "Love."),
    }
    return {"title": "Bakery", "current_node": "kept", "mapping": mapping}


def test_chatgpt_follows_the_branch_on_screen(saved):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("conversations.json", json.dumps([chatgpt()]))
    transcript = read_transcript(saved(file.getvalue(), "export.zip"))
    assert (transcript.title, transcript.messages) == ("Bakery", CHAT)
    assert "regenerated" in transcript.remarks[0]


def test_a_loop_in_a_chatgpt_export_is_refused(turns):
    conversation = chatgpt()
    conversation["mapping"]["root"]["parent"] = "kept"
    with pytest.raises(InputError, match="loop"):
        turns(json.dumps(conversation))


def test_half_an_emoji_can_still_be_stored(turns):
    assert turns('[{"role": "user", "content": "hi \\ud83d"}]') == [("user", "hi \ufffd")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"role": "user", "content": "a"}\n{"role": "user", "content": secret}', "line 2"),
        ("[" * 100_000, "nested too deeply"),
        ('[{"role": "user", "content": ' + "9" * 5000 + "}]", "enormous"),
        ('[{"content": "secret"}]', "who spoke"),
        ('[{"role": "user", "other": "secret"}]', 'message 1 has no "content"'),
        ('["secret"]', "not an object"),
        ("[]", "no messages"),
        ("[" + "{}," * 2_000_000, "too large"),
    ],
    ids=range(8),
)
def test_bad_json_names_the_cause_and_quotes_nothing(turns, text, cause):
    with pytest.raises(InputError, match=cause) as raised:
        turns(text, "t.json")
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("around", ["```json\n{}\n```\n", "// saved 3 May\n{}"])
def test_json_that_was_pasted_or_annotated(saved, around):
    assert read_transcript(saved(around.format(json.dumps(CHAT)))).messages == CHAT
