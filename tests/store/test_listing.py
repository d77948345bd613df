"""Finding conversations by their metadata, and what an entry says of itself."""

import pytest

from conversation_memory import InputError, Memory


def test_conversations_are_found_by_their_metadata(store_url):
    memory = Memory(budget=600, store=store_url)
    held = {
        "a": {"user": "u7", "paid": True},
        "b": {"user": "U7", "note": "u7", "paid": 1},
        "c": {"user": 'Zoë "100%"\\\0', "tags": ["x"]},
    }
    for id, metadata in held.items():
        memory.conversation(id, metadata=metadata)

    def found(**metadata):
        return "".join(info.id for info in memory._stored().infos(metadata))

    assert [found(user=each["user"]) for each in held.values()] == ["a", "b", "c"]
    assert (found(), found(user="u"), found(user="u7", paid=False)) == ("abc", "", "")
    assert (found(paid=True), found(paid=1.0), found(paid=None), found(tags=("x",))) == ("a", "b", "c", "c")
    with pytest.raises(InputError, match="must be a dict"):
        memory._stored().infos("u7")


def test_a_reply_that_was_cut_off_stays_marked_and_the_mark_is_never_sent(store_url):
    half = {"role": "assistant", "content": "You can take both, unless"}
    said = [{"role": "user", "content": "Both?"}, {**half, "cut_off": True}]
    Memory(budget=600, store=store_url).conversation("p").extend(said)
    conversation = Memory(budget=600, store=store_url).conversation("p")
    assert [entry.cut_off for entry in conversation.entries] == [False, True]
    assert conversation.prepare().messages[-1] == conversation.entries[-1].message == half
