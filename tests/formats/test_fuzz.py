"""Valid bodies with random damage: only our own errors may come out, and nothing of the caller's changes."""

import contextlib
import copy
import json
import random

import pytest

from conversation_memory import BudgetError, InputError, ProviderError
from conversation_memory.core.pointing import UnusableReplyError
from conversation_memory.formats import FORMATS, format_of
from conversation_memory.formats.replies import failure, prompt_tokens
from tests.support import provider_replies as replies
from tests.support.bodies import engine, outgoing
from tests.support.conversations import assistant, filler, system, tool_round, user

MARKED = {"type": "text", "text": "Which tracker?", "cache_control": {"type": "ephemeral"}}
LOG = "A line of the log. " * 90
TAILS = {
    "/chat/completions": [
        user([MARKED, {"type": "image_url", "image_url": {"url": "u", "detail": "low"}}], name="Ines"),
        assistant(None, refusal="No.", audio=None),
        system("Be brief."),
        user([MARKED]),
        *tool_round("a", [{"type": "text", "text": LOG}], LOG),
    ],
    "/responses": [
        {"type": "compaction", "encrypted_content": "e"},
        user(
            [
                {
                    "type": "input_text",
                    "text": "Which tracker?",
                    "prompt_cache_breakpoint": {"mode": "explicit"},
                }
            ]
        ),
        {"type": "reasoning", "id": "r", "summary": [{"type": "summary_text", "text": "Hm."}]},
        {"type": "message", "role": "assistant", "content": [{"type": "refusal", "refusal": "No."}]},
        {
            "type": "function_call",
            "call_id": "c",
            "name": "look",
            "arguments": "{}",
            "caller": {"type": "direct"},
        },
        {
            "type": "function_call_output",
            "call_id": "c",
            "output": [{"type": "input_text", "text": LOG}, {"stdout": LOG}],
        },
    ],
    "/messages": [
        user([MARKED, {"type": "document", "source": {"type": "content", "content": [MARKED]}}]),
        system("Be brief."),
        assistant(
            [{"type": "thinking", "thinking": "Hm.", "signature": "s"}, {"type": "text", "text": "No."}]
        ),
        user([MARKED]),
        assistant(
            [
                {"type": "redacted_thinking", "data": "d"},
                {"type": "tool_use", "id": "t", "name": "n", "input": {}},
            ]
        ),
        user([{"type": "tool_result", "tool_use_id": "t", "content": [{**MARKED, "text": LOG}] * 2}, MARKED]),
    ],
}
ODD = [
    None,
    0,
    7,
    True,
    1.5,
    "",
    "user",
    "system",
    "tool_result",
    "text",
    "thinking",
    "reasoning",
    "\ud800",
    [],
    {},
]
ODD += [[None], ["x"], [[]], [{}], {"type": []}, [{"type": {}}], [MARKED], MARKED, LOG]


def places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def damaged(value, rng):
    value = json.loads(json.dumps(value))
    for _ in range(rng.randint(1, 3)):
        holder, key = rng.choice(list(places(value)))
        if rng.random() < 0.25 and len(holder) > 1:
            del holder[key]
        else:
            holder[key] = copy.deepcopy(rng.choice(ODD))
    return value


@pytest.mark.parametrize("wire_format", FORMATS, ids=lambda wire_format: wire_format.path)
def test_damaged_requests(wire_format):
    rng, remembering, outcomes = random.Random(0), engine(700), set()
    rest = {
        "model": "m",
        "system": [MARKED],
        "instructions": "Hm.",
        "tools": [{"name": "n"}],
        "cache_control": {},
    }
    for _ in range(400):
        body = damaged({wire_format.field: TAILS[wire_format.path], **rest}, rng)
        if isinstance(messages := body.get(wire_format.field), list):
            format_of(messages, body)
            messages[:0] = filler(rng.choice([0, 8]))
        try:
            outgoing(remembering, wire_format, body, context=rng.choice([None, "A page."]))
            outcomes.add("sent")
        except (InputError, BudgetError) as error:
            assert "tracker" not in str(error)
            outcomes.add("refused")
    assert outcomes == {"sent", "refused"}


def test_damaged_replies():
    rng, facts = random.Random(0), ({}, replies.Say("Noted."), 1, 9)
    whole = [replies.chat(*facts), replies.responses(*facts, True), replies.anthropic(*facts, 0, "s")]
    for wire_format, reply in zip(FORMATS, whole, strict=True):
        assert (wire_format.condenser_text(reply), prompt_tokens(reply), failure(reply)) == (
            "Noted.",
            9,
            None,
        )
        for _ in range(200):
            odd = damaged(reply, rng)
            assert isinstance(prompt_tokens(odd), int | None)
            with contextlib.suppress(ProviderError, UnusableReplyError):
                assert isinstance(wire_format.condenser_text(odd), str)
