"""Programs keep working: nothing in surface.json may go, or change in a way that a caller would notice."""

import json

import pytest

from tests.contract.surface import SNAPSHOT, breaks, describe, signature

RELEASED = json.loads(SNAPSHOT.read_text("utf-8"))


def test_nothing_public_is_removed_or_changed():
    assert list(breaks(RELEASED, describe())) == []


def test_what_is_newly_public_is_in_the_snapshot():
    assert describe() == RELEASED, "run python -m tests.contract.surface"


@pytest.mark.parametrize(
    ("later", "broken"),
    [
        (lambda a, b=1, c=2, *, d=3: 0, False),
        (lambda a=0, b=1: 0, False),
        (lambda a: 0, True),
        (lambda a, b: 0, True),
        (lambda a, b=2: 0, True),
        (lambda a, c=1, b=1: 0, True),
        (lambda a, *, b=1: 0, True),
        (lambda z, b=1: 0, True),
        (lambda a, b=1, *, c: 0, True),
    ],
)
def test_which_changes_to_a_signature_are_breaks(later, broken):
    assert bool(list(breaks({"f": signature(lambda a, b=1: 0)}, {"f": signature(later)}))) == broken


@pytest.mark.parametrize(
    "name",
    [
        "conversation_memory.demo.interview",
        "conversation_memory_adapters.openai.wrap",
        "Quote.spans",
        "conversation-memory journal",
        "conversation-memory serve --budget",
        "GET /health",
    ],
)
def test_a_removal_is_a_break(name):
    assert list(breaks(RELEASED, {key: RELEASED[key] for key in RELEASED if key != name})) == [
        f"{name} is gone"
    ]
