"""Analysis that arrives as JSON: one line per fact, each value beside its key."""

import json
from collections.abc import Iterator

from .bonds import Bonds
from .sentences import split_sentences

_DEEPEST = 32
_LONGEST_LINE = 240
_LONGEST_JSON = 100_000  # characters; more is read as plain text


class _Number(str):
    """A number as it was written, since 49.90 must not come back as 49.9."""


def read_structured(text: str, speech_field: str | None) -> tuple[str, bool]:
    """The speech in `text`, and whether it is key-value lines rather than prose."""
    body = text.strip()
    if body.startswith("```") and body.endswith("```"):
        body = body[3:-3].removeprefix("json").strip()
    if not body.startswith(("{", "[")) or (len(body) > _LONGEST_JSON and speech_field is None):
        return text, False
    try:
        value = json.loads(body, parse_int=_Number, parse_float=_Number, parse_constant=_Number)
        if speech_field is not None and (spoken := _field(value, speech_field)) is not None:
            if type(spoken) is str:
                return spoken, False
            value = {speech_field: spoken}
        return "\n".join(_lines(value, "", 0)), True
    except (ValueError, RecursionError):
        return text, False


def _field(value: object, path: str) -> object:
    if isinstance(value, dict) and path in value:
        return value[path]
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _lines(value: object, path: str, depth: int) -> Iterator[str]:
    if depth > _DEEPEST:
        raise RecursionError
    label = f"{path}: " if path else ""
    # A small nested object stays whole, so that a price keeps the name beside it.
    if len(whole := _written(value)) <= _LONGEST_LINE or not isinstance(value, dict | list | str):
        yield label + whole
    elif isinstance(value, str):
        yield from (label + _written(passage) for passage in _passages(value))
    else:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            step = " ".join(str(key).split())
            yield from _lines(item, f"{path}.{step}" if path else step, depth + 1)


def _written(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_written(key)}: {_written(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_written, value)) + "]"
    if isinstance(value, _Number):
        return value
    return f'"{" ".join(value.split())}"' if isinstance(value, str) else json.dumps(value)


def _passages(text: str) -> Iterator[str]:
    """The shortest runs of sentences that need nothing outside themselves."""
    sentences = split_sentences(text)
    reach = list(range(len(sentences)))
    for index, needs in enumerate(map(Bonds(text, sentences).needs, range(len(sentences)))):
        first, last = max(0, min({index, *needs})), max({index, *needs})
        reach[first] = max(reach[first], last)
    start = end = 0
    for index, last in enumerate(reach):
        end = max(end, last)
        if end == index:
            yield text[sentences[start][0] : sentences[end][1]]
            start = index + 1
