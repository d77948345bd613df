"""Calls and their outputs, as each format gives them to be remembered."""

import pytest
from langchain_core.messages import AIMessage, ToolMessage
from pydantic_ai import messages as m

from conversation_memory.formats import ANTHROPIC, CHAT, RESPONSES
from conversation_memory_adapters._pydantic_parts import PARTS, History
from conversation_memory_adapters.langchain import _MESSAGES, _wire

ARGUMENTS = '{"order": 7}'
CALL = ("c1", "refund", ARGUMENTS)
BASE64 = "QUJD" * 200
PNG = f"data:image/png;base64,{BASE64}"


def text(words, kind="text"):
    return {"type": kind, "text": words}


def assistant(*blocks, **fields):
    return {"role": "assistant", "content": list(blocks) or None, **fields}


def used(kind):
    return {"type": kind, "id": "c1", "name": "refund", "input": {"order": 7}}


FUNCTION = {"name": "refund", "arguments": ARGUMENTS}
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": BASE64}}
PAGE = {"type": "web_search_result", "title": "Refunds", "url": "u", "encrypted_content": "abc"}
CASES = [
    (CHAT, assistant(tool_calls=[{"id": "c1", "type": "function", "function": FUNCTION}]), [CALL], []),
    (
        CHAT,
        assistant(tool_calls=[{"id": "c1", "type": "custom", "custom": {"name": "sql", "input": "SELECT"}}]),
        [("c1", "sql", "SELECT")],
        [],
    ),
    (CHAT, assistant(function_call=FUNCTION), [("refund", "refund", ARGUMENTS)], []),
    (CHAT, {"role": "function", "name": "refund", "content": "ok"}, [], [("refund", "ok", False)]),
    (
        CHAT,
        {"role": "tool", "tool_call_id": "c1", "content": [text("a"), text(PNG), text("b")]},
        [],
        [("c1", "a\nb", False)],
    ),
    (ANTHROPIC, assistant(text("On it."), used("tool_use")), [CALL], []),
    (
        ANTHROPIC,
        {
            "role": "user",
            "content": [
                {"type": "tool_result", "tool_use_id": "c1", "content": [text("a"), IMAGE, text("b")]},
                {"type": "tool_result", "tool_use_id": "c2", "content": "No such order", "is_error": True},
            ],
        },
        [],
        [("c1", "a\nb", False), ("c2", "No such order", True)],
    ),
    (
        ANTHROPIC,
        assistant(
            used("server_tool_use"),
            {"type": "web_search_tool_result", "tool_use_id": "c1", "content": [PAGE]},
        ),
        [CALL],
        [("c1", "Refunds\nu", False)],
    ),
    (
        ANTHROPIC,
        assistant(
            used("mcp_tool_use"), {"type": "mcp_tool_result", "tool_use_id": "c1", "content": [text("ok")]}
        ),
        [CALL],
        [("c1", "ok", False)],
    ),
    (RESPONSES, {"type": "function_call", "id": "fc", "call_id": "c1", **FUNCTION}, [CALL], []),
    (
        RESPONSES,
        {
            "type": "function_call_output",
            "call_id": "c1",
            "output": [text("ok", "input_text"), {"type": "input_image", "image_url": PNG}],
        },
        [],
        [("c1", "ok", False)],
    ),
    (
        RESPONSES,
        {"type": "mcp_call", "id": "c1", "error": "down", **FUNCTION},
        [CALL],
        [("c1", "down", True)],
    ),
    (
        RESPONSES,
        {"type": "shell_call", "call_id": "c1", "action": {"commands": ["ls"]}},
        [("c1", "shell", '{"commands": ["ls"]}')],
        [],
    ),
    (
        RESPONSES,
        {
            "type": "shell_call_output",
            "call_id": "c1",
            "output": [{"stdout": "", "stderr": "denied", "outcome": {"type": "exit", "exit_code": 1}}],
        },
        [],
        [("c1", "denied", True)],
    ),
    (
        RESPONSES,
        {"type": "image_generation_call", "id": "c1", "result": BASE64},
        [("c1", "image_generation", "")],
        [],
    ),
    (
        _MESSAGES,
        _wire(AIMessage("", tool_calls=[{"id": "c1", "name": "refund", "args": {"order": 7}}])),
        [CALL],
        [],
    ),
    (_MESSAGES, _wire(ToolMessage("no", tool_call_id="c1", status="error")), [], [("c1", "no", True)]),
]


@pytest.mark.parametrize(("wire_format", "message", "calls", "outputs"), CASES)
def test_calls_and_outputs_are_read(wire_format, message, calls, outputs):
    reading = wire_format.read(message)
    assert (reading.calls, reading.outputs) == (calls, outputs)


@pytest.mark.filterwarnings("ignore:`RetryPromptPart` is deprecated")
def test_pydantic_ais_returns_and_retries_are_outputs():
    history = History(
        [
            m.ModelResponse(
                [m.ToolCallPart("refund", ARGUMENTS, "c1"), m.ToolCallPart("refund", "{}", "c2")]
            ),
            m.ModelRequest(
                [
                    m.ToolReturnPart("refund", "ok", "c1"),
                    m.RetryPromptPart("Which order?", tool_name="refund", tool_call_id="c2"),
                ]
            ),
        ]
    )
    called, returned, retried = map(PARTS.read, history.wires)
    assert called.calls == [("c1", "refund", '{"order":7}'), ("c2", "refund", "{}")]
    assert called.outputs == []
    assert returned.outputs == [("c1", "ok", False)]
    assert [(id, "Which order?" in said, failed) for id, said, failed in retried.outputs] == [
        ("c2", True, True)
    ]
