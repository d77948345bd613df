"""The two simplest ways to hold an agent to a budget, counted as memory counts."""

import json

from ..speed.workload import remembered_tokens as tokens

PLACEHOLDER = "[Old output cleared]"


def texts_of(message):
    calls = message.get("tool_calls")
    return [json.dumps(calls, ensure_ascii=False) if calls else "", message.get("tool_call_id", "")]


def size(messages):
    return sum(4 + sum(map(tokens, [one.get("content") or "", *texts_of(one)])) for one in messages)


def truncated(history, budget):
    """The system prompt, the newest user message, and the newest rounds and turns that fit."""
    head = max(at for at, one in enumerate(history) if one["role"] == "user")
    for start in (at for at, one in enumerate(history) if one["role"] != "tool"):
        sent = [one for at, one in enumerate(history) if at >= start or at == head or one["role"] == "system"]
        if size(sent) + 3 <= budget:
            return sent
    return _cut(sent, budget)


def with_placeholders(history, budget):
    """Outputs are replaced, oldest first, until it fits. Only then do the oldest rounds go."""
    sent = list(history)
    latest = max(at for at, one in enumerate(history) if one["role"] != "tool")
    for at, one in enumerate(history[:latest]):
        if size(sent) + 3 <= budget:
            break
        if one["role"] == "tool" and len(one["content"]) > len(PLACEHOLDER):
            sent[at] = {**one, "content": PLACEHOLDER}
    return truncated(sent, budget)


def _cut(sent, budget):
    """The latest round does not fit alone, so its longest text loses its middle."""
    sent = json.loads(json.dumps(sent))
    places = [(one, "content") for one in sent if one["role"] == "tool"]
    places += [(call["function"], "arguments") for one in sent for call in one.get("tool_calls", ())]
    while size(sent) + 3 > budget:
        holder, key = max(places, key=lambda place: len(place[0][place[1]]))
        text = holder[key]
        holder[key] = text[: len(text) * 72 // 100] + text[len(text) * 77 // 100 :]
    return sent
