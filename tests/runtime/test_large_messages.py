"""Media and very long text cost little to keep, and hold up nothing else."""

import asyncio
import threading

import pytest

from conversation_memory import Memory
from conversation_memory.runtime import tracks
from tests.support.conversations import text_of


def turns(count):
    for number in range(count):
        yield {"role": "user", "content": f"What happened on day {number}?"}
        yield {"role": "assistant", "content": f"We baked {number + 20} loaves and swept the yard. " * 4}


def with_photo(url):
    parts = [{"type": "image_url", "image_url": {"url": url}}, {"type": "text", "text": "Our new oven."}]
    return [{"role": "user", "content": parts}]


def strings_in(value):
    if isinstance(value, str):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from strings_in(item)


def test_the_cache_keeps_no_media_and_still_notices_other_media():
    memory, photo = Memory(budget=8000), "data:image/png;base64,"
    memory.prepare(with_photo(photo + "A" * 100_000))
    (track,) = memory._engine.tracks._tracks.values()
    assert max(map(len, strings_in(track.originals))) < 100
    assert track.shared_length(with_photo(photo + "A" * 100_000)) == 1
    assert track.shared_length(with_photo(photo + "B" * 100_000)) == 0


def test_the_cache_is_bounded_in_bytes(monkeypatch):
    monkeypatch.setattr(tracks, "MOST_BYTES", 1_200_000)
    memory = Memory(budget=100_000)
    for number in range(8):
        memory.prepare([{"role": "user", "content": f"Report {number}. " + "All is well. " * 8000}])
    assert len(memory._engine.tracks) == 2


@pytest.mark.parametrize(("size", "on_loop"), [(10, True), (30_000, False)])
def test_a_large_new_message_is_read_off_the_event_loop(size, on_loop):
    threads = set()

    def counter(text):
        if "worker" in text:
            threads.add(threading.current_thread())
        return len(text) // 4

    history = [{"role": "user", "content": "worker ok\n" * size}]
    asyncio.run(Memory(budget=100_000, counter=counter).aprepare(history))
    assert (threads == {threading.current_thread()}) == on_loop
    assert threads


def test_the_inside_of_a_pasted_text_is_searched_but_never_put_in_the_record():
    filler = "The committee met again and went through the usual business at length. " * 400
    pasted = f"Here are the minutes. {filler}We paid $7,315 for the weathervane in 2019. {filler}"
    history = [{"role": "user", "content": pasted}, {"role": "assistant", "content": "Read."}, *turns(30)]
    memory = Memory(budget=1500)
    assert "$7,315" not in text_of(memory.prepare([*history, {"role": "user", "content": "Go on."}]).messages)
    asked = memory.prepare([*history, {"role": "user", "content": "What did we pay for the weathervane?"}])
    assert asked.report.probe("$7,315") == "recall"
