"""What is not text still takes room."""

import base64
import io
import struct

import pytest
from pypdf import PdfWriter

from conversation_memory import Memory
from tests.support.conversations import assistant, user

SEALED = "Cq0B" * 3000
THOUGHT = "Let me think about the refund. " * 100


def size(*messages, **options):
    return Memory(budget=100_000).prepare([user("Hi"), *messages], **options).report.total_tokens


def png(width, height):
    header = b"\x89PNG\r\n\x1a\n" + struct.pack(">I4sII5B4x", 13, b"IHDR", width, height, 8, 2, 0, 0, 0)
    return f"data:image/png;base64,{base64.b64encode(header + bytes(99)).decode()}"


@pytest.mark.parametrize(
    ("model", "url", "tokens"),
    [
        ("claude-sonnet-5-5", png(4000, 3000), 4784),
        ("anthropic/claude-opus-4.7", "https://example.com/a.png", 4784),
        ("claude-sonnet-4-20250514", png(4000, 3000), 1600),
        ("claude-sonnet-5-5", png(1400, 1400), 2500),
        ("gpt-4o", png(4000, 3000), 1600),
        ("gpt-4o", png(64, 64), 255),
        ("gpt-5.5", png(3200, 2400), 7500),
        ("openai/gpt-5.5", png(6000, 6000), 10_000),
        ("gpt-6.3-astra", png(6400, 3200), 20_000),
        ("gpt-5.4", png(3200, 2400), 2500),
        ("gpt-5.5", "https://example.com/a.png", 2500),
        ("gpt-5-nano", png(1024, 1024), 2520),
        ("gpt-4o", "data:image/png;base64,broken", 1600),
    ],
    ids=lambda value: str(value)[:26],
)
def test_an_image_counts_by_its_size_and_its_reader(model, url, tokens):
    image = {"type": "image_url", "image_url": {"url": url}}
    assert size(user([image]), model=model) - size(user([]), model=model) == tokens


@pytest.mark.parametrize(
    ("model", "detail", "tokens"),
    [
        ("gpt-5.5", "high", 2500),
        ("gpt-5.5", "low", 256),
        ("gpt-5.4", "original", 7500),
        ("alias", "original", 7500),
    ],
)
def test_an_image_counts_by_its_detail(model, detail, tokens):
    image = {"type": "input_image", "image_url": png(3200, 2400), "detail": detail}
    assert size(user([image]), model=model) - size(user([]), model=model) == tokens


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("encode", [base64.b64encode, base64.encodebytes])
@pytest.mark.parametrize(
    "shape",
    [
        lambda data: {
            "type": "file",
            "file": {"filename": "a.txt", "file_data": f"data:text/plain;base64,{data}"},
        },
        lambda data: {"type": "input_file", "filename": "a.csv", "file_data": data},
        lambda data: {"type": "text-plain", "mime_type": "text/plain", "base64": data},
    ],
    ids=["chat", "responses", "langchain"],
)
def test_an_inline_text_file_counts_as_its_text(shape, encode, encoding):
    text = "Le café a été payé à la livraison.\n" * 1000
    assert size(user([shape(encode(text.encode(encoding)).decode())])) == size(user(text)) > 8000


def test_a_text_files_encoding_is_not_judged_by_its_start():
    text = "A conversation\n" * 21_000 + "价格是四十九。\n" * 500
    file = {"type": "input_file", "file_data": base64.b64encode(text.encode()).decode()}
    assert size(user([file])) == size(user(text))


def test_a_pdf_counts_by_its_pages():
    writer, file = PdfWriter(), io.BytesIO()
    for _ in range(12):
        writer.add_blank_page(100, 100)
    writer.write(file)
    data = base64.b64encode(file.getvalue()).decode()
    for part in (
        {"type": "file", "file": {"filename": "a.pdf", "file_data": f"data:application/pdf;base64,{data}"}},
        {"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": data}},
    ):
        assert size(user([part])) - size(user([])) == 18_000
    assert size(user([{"type": "file", "file": {"file_data": data[:200]}}])) - size(user([])) == 3000


@pytest.mark.parametrize(
    "shape",
    [
        lambda tool: {"input_schema": tool.pop("parameters"), **tool},
        lambda tool: {"type": "function", **tool},
        lambda tool: {"type": "function", "function": tool},
        lambda tool: {"type": "namespace", "name": "crm", "tools": [{"type": "function", **tool}]},
    ],
    ids=["anthropic", "responses", "chat", "namespace"],
)
def test_deferred_tools_take_little_room(shape):
    def tools(deferred):
        schema = {"type": "object", "description": "An order's number, as on the receipt. " * 20}
        return [shape({"name": f"t{n}", "parameters": schema, "defer_loading": deferred}) for n in range(60)]

    assert size(tools=tools(True)) < 1500 < 10_000 < size(tools=tools(False))


@pytest.mark.parametrize(
    "fields",
    [
        {"reasoning_details": [{"type": "reasoning.text", "text": THOUGHT}]},
        {"reasoning_details": [{"type": "reasoning.text", "text": THOUGHT}], "reasoning": THOUGHT},
        {"reasoning_details": [{"type": "reasoning.encrypted", "data": SEALED[:3500]}]},
        {"thinking_blocks": [{"type": "thinking", "thinking": THOUGHT, "signature": "s"}]},
    ],
)
def test_reasoning_blocks_count_once(fields):
    assert 690 < size(assistant("Yes.", **fields)) - size(assistant("Yes.")) < 710


@pytest.mark.parametrize(
    "call",
    [
        {"id": "c", "extra_content": {"google": {"thought_signature": SEALED}}},
        {"id": f"c__thought__{SEALED}", "provider_specific_fields": {"thought_signature": SEALED}},
    ],
    ids=["gemini", "litellm"],
)
def test_a_thought_signature_is_not_text(call):
    calling = assistant(None, tool_calls=[call | {"function": {"name": "look", "arguments": "{}"}}])
    assert 2400 < size(calling, {"role": "tool", "tool_call_id": call["id"], "content": "ok"}) < 2500
