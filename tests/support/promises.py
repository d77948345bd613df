"""Checks a chat request against the promises, from the outgoing text rather than from the report."""

import json
import re
from functools import cache, lru_cache

from conversation_memory.core.rendering import FRAMES, MEMORY_FRAME, TRACE_FRAME
from tests.support.conversations import text_of

INSTRUCTIONS = ("system", "developer")
MARK = re.compile(r"\[(?:Output cleared|Output too long|Cleared after the call ran): \d+ characters cut\]")
QUOTE_LINE = re.compile(r"^([^“\n]*): “([^“”]*)”$", re.MULTILINE)


@cache
def encoding():
    import tiktoken

    return tiktoken.get_encoding("o200k_base")


@lru_cache(maxsize=20_000)
def tokens(text):
    return len(encoding().encode_ordinary(text))


def request_tokens(messages, tools=None, count=tokens):
    """OpenAI's published estimate, written apart from the product's own counting."""
    total = 3 + (count(json.dumps(tools)) if tools else 0)
    for message in messages:
        content = message.get("content") or ""
        parts = [content] if isinstance(content, str) else [part.get("text", "") for part in content]
        total += 4 + sum(count(part) for part in parts if part)
        total += count(message["name"]) + 1 if message.get("name") else 0
        total += (
            count(json.dumps(message["tool_calls"], ensure_ascii=False)) if message.get("tool_calls") else 0
        )
        total += count(message["tool_call_id"]) if message.get("tool_call_id") else 0
    return total


def block(messages, frame):
    found = re.findall(rf"{frame[0]}\n.*?\n{frame[1]}", text_of(messages), re.DOTALL)
    assert len(found) <= 1
    return found[0] if found else ""


def without_memory(message):
    content = message.get("content")
    if isinstance(content, list):
        ours = tuple(frame[0] for frame in FRAMES)
        return {**message, "content": [p for p in content if not p.get("text", "").startswith(ours)]}
    for frame in FRAMES:
        if isinstance(content, str) and content.startswith(frame[0]):
            content = content.partition(frame[1])[2].removeprefix("\n\n")
            message = {**message, "content": content}
    return message


@lru_cache(maxsize=20_000)
def words(text):
    return re.findall(r"[$€£%]|\w+", text.lower())


def unnumbered(text):
    """Without the numbers that the items of a JSON list are given."""
    return re.sub(r"(?m)^\d+: ", "", text)


def is_subsequence(part, whole):
    remaining = iter(whole)
    return all(item in remaining for item in part)


def check_only_what_was_said(history, sent):
    """Every quoted line was said, by the side that it names, and stands in spoken order."""
    for frame in FRAMES:
        spoken = iter([m for m in history if m["role"] in ("user", "assistant", "tool")])
        for speaker, quoted in QUOTE_LINE.findall(block(sent, frame)):
            assert any(
                m["role"] in ("tool" if speaker.startswith("Tool ") else speaker.lower())
                and (m.get("name") or "").split(" ")[0].lower() in speaker.lower()
                and is_subsequence(words(unnumbered(quoted)), words(text_of([m])))
                for m in spoken
            ), f"never said, or out of order: {speaker}: {quoted}"


def check_tool_pairs(sent):
    waiting = set()
    for message in sent:
        if message["role"] == "tool":
            waiting.remove(message["tool_call_id"])
        else:
            assert not waiting
            waiting = {call["id"] for call in message.get("tool_calls") or ()}
    assert not waiting


def turns_of(history):
    turns = []
    for message in history:
        if message["role"] not in INSTRUCTIONS:
            if message["role"] == "user" or not turns:
                turns.append([])
            turns[-1].append(message)
    return turns


def check_cleared(message, original):
    """It is the original, or differs only by results or arguments that bear a mark and add no word."""
    if message == original:
        return False
    pairs = [(message.get("content"), original.get("content"))]
    for call, made in zip(message.get("tool_calls", ()), original.get("tool_calls", ()), strict=True):
        values = [json.loads(one["function"]["arguments"]) for one in (call, made)]
        assert (call["id"], list(values[0])) == (made["id"], list(values[1]))
        pairs += zip(*(one.values() for one in values), strict=True)
    assert message["role"] == "tool" or pairs[0][0] == pairs[0][1]
    for text, whole in pairs:
        if text != whole:
            assert len(MARK.findall(text)) == 1
            whole = whole if isinstance(whole, str) else json.dumps(whole)
            assert all(word in whole.lower() for word in words(unnumbered(MARK.sub("", text))))
    return True


def check_window(history, sent, report):
    """Against the naive reference, which keeps everything: the window is its newest turns and rounds."""
    reference, window = turns_of(history), turns_of([without_memory(message) for message in sent])
    assert (
        report.seen == len(reference) == report.in_window + report.noted + report.condensed + report.dropped
    )
    assert len(window) == report.in_window
    expected = [message for turn in reference[-len(window) :] for message in turn]
    opener, *rest = (message for turn in window for message in turn)
    assert opener == expected.pop(0)
    dropped = report.rounds_dropped
    if dropped and expected[-1]["role"] == "assistant" and expected[-1:] != rest[-1:]:
        expected, dropped = expected[:-1], dropped - 1  # a last reply that was too large
    left_out = expected[: len(expected) - len(rest)]
    assert sum(message["role"] == "assistant" for message in left_out) == dropped
    assert not any(message["role"] == "user" for message in left_out) and bool(left_out) == bool(dropped)
    pairs = zip(rest, expected[len(left_out) :], strict=True)
    assert sum(check_cleared(*pair) for pair in pairs) == report.results_cut
    assert [turn.number for turn in report.turns if turn.fate == "window"] == list(
        range(len(reference) - len(window) + 1, len(reference) + 1)
    )


def check_fates(history, sent, report):
    """The turns that are called noted or condensed are exactly those that the outgoing text quotes."""
    turns, quotes = turns_of(history), [*report.record, *report.notes]
    lines = QUOTE_LINE.findall(f"{block(sent, MEMORY_FRAME)}\n{block(sent, TRACE_FRAME)}")
    assert [words(text) for _, text in lines] == [words(quote.text) for quote in quotes]
    for quote in quotes:
        assert is_subsequence(words(unnumbered(quote.text)), words(text_of(turns[quote.turn - 1])))
    remembered = {turn.number for turn in report.turns if turn.fate in ("noted", "condensed")}
    assert remembered == {quote.turn for quote in quotes} - {len(turns) - report.in_window + 1}


def check_promises(history, sent, report, budget, count=tokens):
    """For requests without pins, context, media or JSON answers."""
    assert request_tokens(sent, count=count) <= budget
    if request_tokens(history, count=count) <= report.budget:
        assert sent == history
    assert [m for m in sent if m["role"] in INSTRUCTIONS] == [m for m in history if m["role"] in INSTRUCTIONS]
    check_tool_pairs(sent)
    check_window(history, sent, report)
    check_only_what_was_said(history, sent)
    check_fates(history, sent, report)
