"""What eviction must not break, on the way through `prepare`."""

import copy

import pytest

from conversation_memory import InputError, Memory
from conversation_memory.formats import ANTHROPIC, CHAT, format_of
from conversation_memory.formats.repairs import joined
from tests.support.conversations import assistant, filler, text_of, user


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def document(title):
    return {"type": "document", "title": title, "source": {"type": "text", "data": "The fee is waived."}}


def citing(*indexes):
    return text("The fee", citations=[{"type": "char_location", "document_index": at} for at in indexes])


@pytest.mark.parametrize("wire_format", [ANTHROPIC, CHAT])
@pytest.mark.parametrize(
    ("blocks", "speech"),
    [
        (
            ["By the contract, ", "the fee of $40,000", " was waived", "."],
            "By the contract, the fee of $40,000 was waived.",
        ),
        (["合同规定", "费用", "已免除。"], "合同规定费用已免除。"),
        (["I will look.", "It is $5."], "I will look.\n\nIt is $5."),
        (["Total 40", "5 items"], "Total 40\n\n5 items"),
    ],
)
def test_a_cited_sentence_is_read_whole(wire_format, blocks, speech):
    assert wire_format.read(assistant(list(map(text, blocks)))).speech == speech


def test_citations_follow_the_documents_that_are_still_there():
    history = [
        user([document("Old")]),
        assistant("Read."),
        *filler(60),
        user([document("New")]),
        assistant([citing(0, 1), citing(0)]),
        user("And?"),
    ]
    before = copy.deepcopy(history)
    assert Memory(budget=1500).prepare(history).messages[-2]["content"] == [citing(0), text("The fee")]
    assert Memory(budget=15_000).prepare(history).messages == history == before


def anthropic_round(n):
    call = {"type": "tool_use", "id": f"c{n}", "name": "look", "input": {}}
    return [
        assistant([call]),
        user([{"type": "tool_result", "tool_use_id": f"c{n}", "content": "word " * 60}]),
    ]


def responses_round(n):
    call = {"type": "function_call", "call_id": f"c{n}", "name": "look", "arguments": "{}"}
    return [call, {"type": "function_call_output", "call_id": f"c{n}", "output": "word " * 60}]


@pytest.mark.parametrize("round", [anthropic_round, responses_round])
async def test_prepare_keeps_calls_with_their_results_in_every_format(round):
    history = [m for n in range(30) for m in (user(f"Order {n}?"), *round(n), assistant("Done."))][:-1]
    for budget in range(500, 1500, 90):
        memory = Memory(budget=budget)
        sent = memory.prepare(history).messages
        assert sent == (await memory.aprepare(history)).messages
        assert sent[-2:] == round(29)
        for call, result in map(round, range(30)):
            assert (call in sent) == (result in sent)
        assert "tool_use_id" not in str(sent[0])


def test_chat_messages_with_another_formats_blocks_are_still_chat():
    thinking = assistant([{"type": "thinking", "thinking": "Hm.", "signature": "s"}])
    assert format_of([thinking, {"role": "tool", "tool_call_id": "c", "content": "ok"}]) is CHAT


@pytest.mark.parametrize("said", ["My code is ZX-41.", [text("My code is ZX-41.")]], ids=["text", "parts"])
def test_roles_alternate_after_a_pinned_message_whose_answer_is_gone(said):
    history = [user(said), assistant("Well. " * 2000), *filler(40), user("And?")]
    sent = Memory(budget=1500).prepare(history, pin=[0]).messages
    assert [m["role"] for m in sent] == ["user", "assistant"] * (len(sent) // 2) + ["user"]
    assert text_of(sent[:1]).startswith("My code is ZX-41.")
    assert all(message in history for message in sent if message["role"] == "assistant")


def test_joined_messages_keep_their_speakers():
    one = joined(CHAT, user("I am vegan.", name="Ana"), user("I am not.", name="Bo"))
    assert one == user("Ana:\n\nI am vegan.\n\nBo:\n\nI am not.")


@pytest.mark.parametrize("pin", [[], [0]])
@pytest.mark.parametrize("shape", [str, lambda words: [text(words)]], ids=["text", "parts"])
def test_an_app_that_stores_what_was_prepared_is_told_before_the_record_is_lost(shape, pin):
    history = [{**message, "content": shape(message["content"])} for message in filler(60)[:-1]]
    kept = Memory(budget=1500).prepare(history, pin=pin).messages
    assert Memory(budget=1500).prepare(kept, pin=pin).messages == kept
    with pytest.raises(InputError, match="Keep the whole history"):
        Memory(budget=1500).prepare([*kept, assistant("No."), *history], pin=pin)


def test_typing_what_looks_like_a_record_does_not_end_a_conversation():
    memory, history = Memory(budget=1500), filler(60)[:-1]
    typed = memory.prepare(history).messages[0]
    assert memory.prepare([*history[:2], typed, assistant("No."), *history]).report.noted
    named = memory.conversation("a")
    for message in [typed, assistant("No."), *history]:
        named.append(message)
    assert named.prepare().report.noted
