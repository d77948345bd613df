"""Replies and event streams in the three formats."""

import json
from dataclasses import dataclass


@dataclass
class Say:
    """A reply: text, a call of the named tool, or both."""

    text: str = ""
    tool: str | None = None
    cut_off: bool = False
    arguments: str = "{}"


def halves(text):
    return [text[:3], text[3:]]


def events(named):
    return [f"event: {event['type']}\ndata: {json.dumps(event, ensure_ascii=False)}\n\n" for event in named]


def chat(body, say, number, size):
    message = {"role": "assistant", "content": say.text or None}
    if say.tool:
        function = {"name": say.tool, "arguments": say.arguments}
        message["tool_calls"] = [{"id": f"call_{number}", "type": "function", "function": function}]
    end = "length" if say.cut_off else "tool_calls" if say.tool else "stop"
    usage = {"prompt_tokens": size, "completion_tokens": 2, "total_tokens": size + 2}
    head = {"id": f"chat_{number}", "created": 1, "model": body.get("model")}
    if not body.get("stream"):
        choice = {"index": 0, "message": message, "finish_reason": end}
        return {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
    deltas = [{"role": "assistant", "content": ""}, *({"content": half} for half in halves(say.text) if half)]
    deltas += [{"tool_calls": [{"index": 0, **call}]} for call in message.get("tool_calls", ())]
    chunks = [{"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
    chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": end}]})
    if (body.get("stream_options") or {}).get("include_usage"):
        chunks.append({"choices": [], "usage": usage})
    data = [json.dumps({**head, "object": "chat.completion.chunk", **c}, ensure_ascii=False) for c in chunks]
    return [f"data: {line}\n\n" for line in [*data, "[DONE]"]]


def responses(body, say, number, size, thinks):
    output, done = [], {"status": "completed"}
    if thinks:
        summary = [{"type": "summary_text", "text": f"Private thought {number}."}]
        output.append(
            {"type": "reasoning", "id": f"rs_{number}", "summary": summary, "encrypted_content": "e" * 40}
        )
    if say.text:
        part = {"type": "output_text", "text": say.text, "annotations": []}
        output.append(
            {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": [part], **done}
        )
    if say.tool:
        call = {"call_id": f"call_{number}", "name": say.tool, "arguments": say.arguments}
        output.append({"type": "function_call", "id": f"fc_{number}", **call, **done})
    reply = {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": 1,
        "model": body.get("model"),
        "instructions": body.get("instructions"),
        "tools": [],
        "tool_choice": "auto",
        "output": output,
        "parallel_tool_calls": True,
        "status": "incomplete" if say.cut_off else "completed",
        "usage": {
            "input_tokens": size,
            "output_tokens": 2,
            "total_tokens": size + 2,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    }
    if not body.get("stream"):
        return reply
    named = [("created", {"response": {**reply, "status": "in_progress", "output": [], "usage": None}})]
    for index, item in enumerate(output):
        at = {"output_index": index, "item_id": item["id"]}
        empty = {"message": {"content": []}, "function_call": {"arguments": ""}}.get(item["type"], {})
        named.append(("output_item.added", {**at, "item": {**item, **empty}}))
        if item["type"] == "message":
            at |= {"content_index": 0, "logprobs": []}
            named.append(("content_part.added", {**at, "part": {**part, "text": ""}}))
            named += [("output_text.delta", {**at, "delta": half}) for half in halves(say.text)]
            named += [
                ("output_text.done", {**at, "text": say.text}),
                ("content_part.done", {**at, "part": part}),
            ]
        elif item["type"] == "function_call":
            named.append(("function_call_arguments.delta", {**at, "delta": say.arguments}))
        named.append(("output_item.done", {**at, "item": item}))
    named.append((reply["status"], {"response": reply}))
    return events(
        {"type": f"response.{name}", "sequence_number": n, **e} for n, (name, e) in enumerate(named)
    )


def anthropic(body, say, number, size, cached, signature):
    content = [{"type": "thinking", "thinking": f"Private thought {number}.", "signature": signature}]
    content = content if signature else []
    content += [{"type": "text", "text": say.text}] if say.text else []
    content += (
        [{"type": "tool_use", "id": f"toolu_{number}", "name": say.tool, "input": json.loads(say.arguments)}]
        if say.tool
        else []
    )
    end = {"stop_reason": "max_tokens" if say.cut_off else "tool_use" if say.tool else "end_turn"}
    usage = {"input_tokens": size - cached, "cache_read_input_tokens": cached, "output_tokens": 2}
    head = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": body.get("model")}
    if not body.get("stream"):
        return {**head, "content": content, "usage": usage, "stop_sequence": None, **end}
    named = [("message_start", {"message": {**head, "content": [], "usage": usage, "stop_reason": None}})]
    for index, block in enumerate(content):
        texts = [name for name in ("thinking", "signature", "text") if name in block]
        deltas = [{"type": f"{name}_delta", name: block[name]} for name in texts]
        if block["type"] == "text":
            deltas = [{"type": "text_delta", "text": half} for half in halves(say.text)]
        named.append(
            (
                "content_block_start",
                {
                    "index": index,
                    "content_block": block
                    | dict.fromkeys(texts, "")
                    | ({"input": {}} if "input" in block else {}),
                },
            )
        )
        for delta in deltas or [{"type": "input_json_delta", "partial_json": say.arguments}]:
            named.append(("content_block_delta", {"index": index, "delta": delta}))
        named.append(("content_block_stop", {"index": index}))
    named += [("message_delta", {"delta": end, "usage": usage}), ("message_stop", {})]
    return events({"type": name, **event} for name, event in named)


def error(kind, message, code=None):
    if kind == "anthropic":
        return {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
    return {"error": {"message": message, "type": "invalid_request_error", "param": None, "code": code}}


def overflow(kind, size, window):
    wording = {
        "chat": f"The maximum context length is {window} tokens. Your messages resulted in {size} tokens.",
        "responses": "Your input exceeds the context window of this model.",
        "anthropic": f"prompt is too long: {size} tokens > {window} maximum",
    }
    return error(kind, wording[kind], "context_length_exceeded")
