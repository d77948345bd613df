"""A call's arguments: their long values, which may be cut, and the rest, which stays as written."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..text.sentences import Span

LONG_VALUE = 200  # characters

# Characters that a list or an object may keep beside its long values, or else it is one long value itself.
_MOST_NESTED, _MOST_AT_TOP = 600, 4000
_DEEPEST = 8
_BETWEEN = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder(strict=False)


class Value(NamedTuple):
    """One long value, and how to write a shorter text in its place."""

    span: Span
    text: str
    form: str = "{}"  # holds that text as a JSON string; empty if the arguments are not JSON


def long_values(arguments: str) -> list[Value]:
    if len(arguments) <= LONG_VALUE:
        return []
    whole = 0, len(arguments)
    try:
        is_object = isinstance(_DECODER.decode(arguments), dict)
    except (ValueError, RecursionError):
        is_object = False
    if not is_object:
        return [Value(whole, arguments, "")]
    found = _inside(arguments, arguments.index("{"), 0)
    return found if _rest(whole, found) <= _MOST_AT_TOP else [Value(whole, arguments, '{{"arguments": {}}}')]


def replaced(arguments: str, values: Sequence[Value], texts: Sequence[str]) -> str:
    parts, done = [], 0
    for ((start, end), old, form), text in zip(values, texts, strict=True):
        if text != old:
            parts += [arguments[done:start], form.format(json.dumps(text, ensure_ascii=False)) or text]
            done = end
    return "".join([*parts, arguments[done:]])


def scalars(arguments: str) -> list[str]:
    """The strings and numbers among them."""

    def within(value: object) -> Iterator[str]:
        if isinstance(value, dict | list):
            for item in value.values() if isinstance(value, dict) else value:
                yield from within(item)
        elif isinstance(value, str):
            yield value

    try:
        return list(within(json.loads(arguments, parse_int=str, parse_float=str, strict=False)))
    except (ValueError, RecursionError):
        return [arguments]


def _inside(text: str, opening: int, depth: int) -> list[Value]:
    """Those of the object or list that opens there."""
    found = list[Value]()
    for value, (start, end) in _members(text, opening):
        if isinstance(value, str) and len(value) > LONG_VALUE:
            found.append(Value((start, end), value))
        elif isinstance(value, dict | list) and end - start > LONG_VALUE:
            inner = _inside(text, start, depth + 1) if depth < _DEEPEST else []
            is_small = _rest((start, end), inner) <= _MOST_NESTED
            found += inner if is_small else [Value((start, end), text[start:end])]
    return found


def _members(text: str, opening: int) -> Iterator[tuple[object, Span]]:
    end, is_key = opening + 1, False
    while (gap := _BETWEEN.match(text, end)) and text[gap.end()] not in "]}":
        value, end = _DECODER.raw_decode(text, gap.end())
        is_key = text[opening] == "{" and not is_key
        if not is_key:
            yield value, (gap.end(), end)


def _rest(span: Span, values: Sequence[Value]) -> int:
    return span[1] - span[0] - sum(end - start - LONG_VALUE // 4 for (start, end), *_ in values)
