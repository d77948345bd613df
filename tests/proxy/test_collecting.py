import asyncio

import pytest

from conversation_memory.proxy import collecting


@pytest.mark.parametrize(("busy_for", "looks"), [(0, 1), (2, 3), (99, 5)])
async def test_a_collection_waits_for_an_idle_moment_but_not_for_ever(monkeypatch, busy_for, looks):
    looked, collected = [], asyncio.Queue()
    monkeypatch.setattr(collecting, "EVERY", 0.001)
    monkeypatch.setattr(collecting, "_LOOKS", 5)
    monkeypatch.setattr(collecting.gc, "collect", lambda: collected.put_nowait(len(looked)))
    task = asyncio.create_task(
        collecting.collect_now_and_then(lambda: looked.append(1) or len(looked) <= busy_for)
    )
    assert await collected.get() == looks
    task.cancel()
