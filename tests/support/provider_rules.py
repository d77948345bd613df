"""What the providers refuse, written apart from the product's dialects."""

import hashlib
import json

from tests.support.promises import tokens

THINKING = ("thinking", "redacted_thinking")
MARKERS = ("cache_control", "prompt_cache_breakpoint")


class RefusedError(Exception):
    pass


def require(condition, message):
    if not condition:
        raise RefusedError(message)


def blocks_of(message):
    content = message.get("content")
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def conversation_of(body):
    messages = body.get("messages", body.get("input"))
    return [{"role": "user", "content": messages}] if isinstance(messages, str) else messages


def strings_in(value, name=""):
    """The text that a model would read in any part of a body."""
    if isinstance(value, dict):
        return [text for key, item in value.items() for text in strings_in(item, key)]
    if isinstance(value, list):
        return [text for item in value for text in strings_in(item, name)]
    read = ("content", "text", "thinking", "output", "arguments", "system", "instructions")
    return [value] if isinstance(value, str) and name in read else []


def text_in(body):
    return "\n".join(strings_in({**body, "input": conversation_of(body), "messages": None}))


def size_of(body):
    messages, tools = conversation_of(body), body.get("tools")
    texts = strings_in([messages, {name: body.get(name) for name in ("system", "instructions")}])
    names = [(tool.get("function") or tool).get("name", "") for tool in tools or ()]
    return 3 + 4 * len(messages) + sum(map(tokens, texts + names))


def breakpoints_in(value):
    if isinstance(value, dict):
        own = [value[name] for name in MARKERS if value.get(name)]
        return [
            marker for key, item in value.items() if key not in MARKERS for marker in breakpoints_in(item)
        ] + own
    return [marker for item in value for marker in breakpoints_in(item)] if isinstance(value, list) else []


def check_chat(body):
    waiting, previous = set(), None
    for message in body["messages"]:
        role = message.get("role")
        require(role in ("system", "developer", "user", "assistant", "tool"), "Invalid role.")
        if role == "tool":
            require(message.get("tool_call_id") in waiting, "A tool message must respond to 'tool_calls'.")
            waiting.remove(message["tool_call_id"])
        else:
            require(not waiting, "'tool_calls' must be followed by tool messages.")
            waiting = {call["id"] for call in message.get("tool_calls") or ()}
        if role in ("system", "developer"):
            require(previous is None, "System messages must come first.")
        else:
            require(previous or role == "user", "The conversation must start with a user message.")
            require(role == "tool" or role != previous, "Conversation roles must alternate.")
            previous = role
    require(previous and not waiting, "'tool_calls' must be followed by tool messages.")


def check_responses(body):
    items, waiting = conversation_of(body), set()
    held = body.get("previous_response_id") or body.get("conversation")
    for item, following in zip(items, [*items[1:], {}], strict=True):
        kind = item.get("type", "message")
        if kind == "message":
            allowed = ("output_text", "refusal") if item["role"] == "assistant" else ("input_",)
            parts = [] if isinstance(item["content"], str) else item["content"]
            require(all(part["type"].startswith(allowed) for part in parts), "Invalid content part type.")
            require(item["role"] != "user" or not waiting, "No tool output found for function call.")
        elif kind == "reasoning":
            # The server's items carry the number of the reply that they were part of.
            together = following.get("id", "").rpartition("_")[2] == item["id"].rpartition("_")[2]
            require(together, "Item of type 'reasoning' was provided without its required following item.")
        elif kind == "function_call":
            waiting.add(item["call_id"])
        elif kind == "function_call_output":
            require(held or item["call_id"] in waiting, "No tool call found for function call output.")
            waiting.discard(item["call_id"])
    require(not waiting, "No tool output found for function call.")


def check_anthropic(body):
    messages, waiting, previous = body["messages"], set(), None
    require(isinstance(body.get("max_tokens"), int), "max_tokens: Field required")
    require(messages and messages[0]["role"] == "user", 'The first message must use the "user" role.')
    for message in messages:
        role, blocks = message["role"], blocks_of(message)
        require(role in ("user", "assistant", "system"), "Unexpected role.")
        require(set(message) <= {"role", "content", "clear_at"}, "Extra inputs are not permitted.")
        require(
            role != "system" or previous in ("user", "system"), "A system message must follow a user turn."
        )
        require(role != "user" or previous != "system", "A system message must precede an assistant turn.")
        require(blocks and all(b.get("text", "-").strip() for b in blocks), "Content must be non-empty.")
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        require(set(results) == waiting, "Each tool_use needs its tool_result in the next message.")
        require(
            all(b["type"] == "tool_result" for b in blocks[: len(results)]), "tool_result must come first."
        )
        require(
            not any(b["type"] in THINKING and "cache_control" in b for b in blocks), "Thinking is marked."
        )
        waiting, previous = {block["id"] for block in blocks if block["type"] == "tool_use"}, role
    require(not waiting, "Each tool_use needs its tool_result in the next message.")
    markers = breakpoints_in([body.get("tools"), body.get("system"), messages])
    markers += [body["cache_control"]] if body.get("cache_control") else []
    require(len(markers) <= 4, "A maximum of 4 blocks with cache_control may be provided.")
    lifetimes = [marker.get("ttl", "5m") for marker in markers]
    require(lifetimes == sorted(lifetimes), "A ttl='1h' block must not come after a ttl='5m' block.")
    _check_thinking(body)


def signature_for(body, messages):
    """Binds a new thinking block to all that precedes it, and to the thinking block before it."""
    earlier = [block for message in messages for block in blocks_of(message) if block["type"] in THINKING]
    prefix = [block for block in prompt_blocks(body, messages) if block[1].get("type") not in THINKING]
    return f"bound.{digest(prefix)}.{earlier[-1]['signature'].split('.')[1] if earlier else ''}"


def _check_thinking(body):
    """Signatures that this server did not make are those of an older model, which are bound to nothing."""
    first = True
    for at, message in enumerate(body["messages"]):
        for block in blocks_of(message):
            if block.get("signature", "").startswith("bound."):
                expected = signature_for(body, body["messages"][:at]).split(".")
                compared = 2 if first else 3  # the oldest blocks may be left out, and no others
                require(
                    block["signature"].split(".")[:compared] == expected[:compared],
                    f"messages.{at}.content.0: Invalid `signature` in `thinking` block. "
                    "The block is bound to a different conversation.",
                )
                first = False


def prompt_blocks(body, messages):
    """Each block of an Anthropic prompt, in order: its role, and its content without markers."""
    return [(role, _bare(block)) for role, block in marked_blocks(body, messages)]


def marked_blocks(body, messages):
    front = [
        {"role": "tools", "content": body.get("tools")},
        {"role": "system", "content": body.get("system")},
    ]
    return [(message["role"], block) for message in [*front, *messages] for block in blocks_of(message)]


def _bare(block):
    return {name: value for name, value in block.items() if name not in MARKERS and value is not None}


def digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
