"""JSON and JSON Lines: chat messages, ShareGPT, ChatGPT and Claude exports, and speech-to-text segments."""

import json
import re
from dataclasses import replace
from itertools import chain, pairwise, zip_longest
from typing import Any

from ..errors import InputError
from . import amazon, branches, fields
from .chatgpt import visible_messages
from .roles import fill_gaps
from .transcript import LEFT_OUT_MEDIA, Draft, Utterance

_LISTS = fields.words(
    "messages conversations conversation chatmessages utterances segments turns transcript dialogue dialog "
    "monologues contents history chat interviews items data"
)
_TITLES = ("title", "name", "id", "conversationid", "uuid")
_WORDS = ("text", "parts", "value", "word", "refusal", "content")
_LEAVES = ("currentleafmessageuuid", "currentid")
_TOOL_FIELDS = ("tool_calls", "function_call", "tool_call_id")
_LANGCHAIN_ROLES = ("human", "ai", "system", "tool")
_SPACE = re.compile(r"[\s,]*")
# What Telegram, Slack and Discord write in a member's name.
_NOTICE = re.compile(
    r"service|(?:channel|group)_\w+|pinned_item|GuildMemberJoin|Channel[A-Z]\w+|Recipient\w+"
)
_MAX_DEPTH = 4
_MAX_CONTAINERS = 2_000_000  # each takes far more memory than the two bytes that can spell it


def read_json(text: str) -> list[Draft]:
    if text.count("{") + text.count("[") > _MAX_CONTAINERS:
        raise InputError(f"it is too large: the limit is {_MAX_CONTAINERS:,} JSON objects and lists.")
    values = _values(text)
    try:
        return _conversations(values[0] if len(values) == 1 else values, 0)
    except RecursionError:
        raise InputError("its JSON is nested too deeply.") from None


def _values(text: str) -> list[Any]:
    """One value, or several in a row as in JSON Lines."""
    decoder, values, position = json.JSONDecoder(strict=False), [], 0
    while (gap := _SPACE.match(text, position)) and gap.end() < len(text):
        try:
            value, position = decoder.raw_decode(text, gap.end())
        except json.JSONDecodeError as error:
            raise InputError(
                f"its JSON is not valid at line {error.lineno}, column {error.colno}: {error.msg}."
            ) from None
        except (RecursionError, ValueError):
            raise InputError("its JSON is nested too deeply, or holds an enormous number.") from None
        values.append(value)
    return values


def _normal(record: dict[str, Any]) -> dict[str, Any]:
    return {fields.normal(name): value for name, value in record.items() if value is not None}


def _inner_list(record: dict[str, Any]) -> list[Any] | dict[str, Any] | None:
    return next((record[name] for name in _LISTS if isinstance(record.get(name), list | dict)), None)


def _is_container(value: Any) -> bool:
    if not isinstance(value, dict):
        return isinstance(value, list)
    is_message = "role" in value or value.get("type") in _LANGCHAIN_ROLES
    return (
        isinstance(value.get("mapping"), dict)
        or amazon.is_transcription(value)
        or (not is_message and _inner_list(_normal(value)) is not None)
    )


def _conversations(value: Any, depth: int, leaf: object = None) -> list[Draft]:
    if depth > _MAX_DEPTH or not isinstance(value, list | dict):
        raise InputError('it holds no messages. A list of objects with "role" and "content" is expected.')
    if isinstance(value, list):
        if value and all(map(_is_container, value)):
            return [draft for each in value for draft in _conversations(each, depth + 1)]
        return _messages(value, leaf)
    if amazon.is_transcription(value):
        return [replace(draft, joiner=" ") for draft in _messages(amazon.segments(value["results"]))]
    if not _is_container(value):
        return _messages([value])
    record = _normal(value)
    if isinstance(value.get("mapping"), dict):
        messages, remarks = visible_messages(value)
        drafts = _messages(messages)
    else:
        leaf = fields.scalar(record, _LEAVES)
        drafts, remarks = _conversations(_inner_list(record), depth + 1, leaf), []
    if len(drafts) == 1:
        draft = drafts[0]
        draft.title = draft.title or fields.scalar(record, _TITLES) or None
        draft.remarks += remarks
        draft.simulated |= record.get("simulated") is True
        if (system := fields.scalar(record, ("system",))) and all(each.role for each in draft.utterances):
            draft.utterances.insert(0, Utterance(None, system, "system"))
        if isinstance(later := record.get("followups"), list):
            for each in (each for group in _messages(later) for each in group.utterances if each.role):
                each.follow_up = True
                draft.utterances.append(each)
    return drafts


def _messages(records: list[Any], leaf: object = None) -> list[Draft]:
    groups: dict[str, list[tuple[int, dict[str, Any], dict[str, Any]]]] = {}
    for number, raw in enumerate(records, 1):
        if not isinstance(raw, dict):
            raise InputError(f'message {number} is not an object with "role" and "content".')
        record = _normal(raw)
        groups.setdefault(fields.scalar(record, fields.CONVERSATION), []).append((number, raw, record))
    return [_draft(title, group, leaf) for title, group in groups.items()]


def _draft(title: str, group: list[tuple[int, dict[str, Any], dict[str, Any]]], leaf: object) -> Draft:
    shown = branches.on_screen([record for *_, record in group], leaf)
    draft = Draft(title=title or None, remarks=branches.left_out(len(group) - len(shown)))
    starts: list[tuple[Utterance, object]] = []
    unspoken = notices = 0
    for number, raw, record in (group[at] for at in shown):
        if "role" not in record and _NOTICE.fullmatch(fields.scalar(record, ("subtype", "type"))):
            notices += 1
            continue
        others: list[Any] = []
        said = _utterances(raw, record, number, others)
        draft.utterances += said
        starts += [(each, _start(record)) for each in said]
        unspoken += bool(others)
    if not any(each.speaker or each.role for each in draft.utterances) and draft.utterances:
        raise InputError('its messages do not say who spoke. Give each a "role" or a "speaker".')
    draft.remarks += fill_gaps(draft.utterances, always_named=True)
    fields.settle_roles(draft.utterances)
    fields.settle_offsets(starts)
    _pair_tool_results(draft.utterances)
    if unspoken:
        draft.remarks.append(f"{LEFT_OUT_MEDIA} (messages: {unspoken:,}).")
    if notices:
        draft.remarks.append(f"Set aside the app's own notices ({notices:,}).")
    return draft


def _start(record: dict[str, Any]) -> object:
    if isinstance(words := record.get("elements"), list):  # Rev times only the words
        return next((word["ts"] for word in words if isinstance(word, dict) and "ts" in word), None)
    return record.get(fields.first(fields.OFFSET, record) or "")


def _utterances(
    raw: dict[str, Any], record: dict[str, Any], number: int, others: list[Any]
) -> list[Utterance]:
    time = fields.time_of(record)
    role, speaker = fields.scalar(record, fields.ROLE), fields.scalar(record, fields.SPEAKER)
    if not role and (kind := fields.scalar(record, ("type",))) in _LANGCHAIN_ROLES:
        role = kind
    tools = {name: _without_surrogates(raw[name]) for name in _TOOL_FIELDS if raw.get(name)}
    present = [name for name in (*fields.TEXT, "elements", "refusal", "data") if name in record]
    question, answer = fields.first(fields.QUESTION, record), fields.first(fields.ANSWER, record)
    if question and answer and not role and set(present) <= {answer}:
        asked, answered = _text(record[question], others), _text(record[answer], others)
        return [fields.utterance("", "user", asked, time), fields.utterance("", "assistant", answered, time)]
    if not present and not tools and not fields.first(fields.TEXT, set(map(fields.normal, raw))):
        raise InputError(f'message {number} has no "content" or "text".')
    text = next(filter(None, (_text(record[name], others) for name in present)), "")
    if "function_call" in (role, speaker):
        return [Utterance(None, "", "assistant", tool_fields={"tool_calls": [_tool_call(text, number)]})]
    if speaker.isdigit() and not role:
        speaker = f"Speaker {speaker}"
    said = fields.utterance(speaker, role, text, time)
    said.tool_fields, said.cut_off = tools or None, record.get("cutoff") is True
    return [said] if text or tools or said.role == "tool" else []


def _text(content: Any, others: list[Any]) -> str:
    """The words in a content value. Parts that are not words are added to `others`."""
    if isinstance(content, list):
        return _joined(content, others)
    if isinstance(content, dict):
        inner = fields.first(_WORDS, content)
        if inner and content.get("type") != "tool_result":
            return _text(content[inner], others)
        others.append(content)
        return ""
    return "" if content is None else fields.readable(str(content))


def _joined(parts: list[Any], others: list[Any]) -> str:
    """Chat APIs list paragraphs, speech-to-text services words, and messengers a text's styled pieces."""
    pieces = [text for part in parts if (text := _text(part, others))]
    worded = [part for part in parts if isinstance(part, dict) and not part.keys().isdisjoint(_WORDS)]
    is_styled = any(not str(part.get("type", "text")).endswith("text") for part in worded)
    if worded and "word" in worded[0]:
        return " ".join(pieces)
    if (worded and "value" in worded[0]) or (is_styled and str in map(type, parts)):
        return "".join(pieces)
    # A piece that brings its own space runs on.
    seams = ("" if " " in (one[-1], other[0]) else "\n\n" for one, other in pairwise(pieces))
    return "".join(chain.from_iterable(zip_longest(pieces, seams, fillvalue="")))


def _without_surrogates(value: Any) -> Any:
    return json.loads(fields.readable(json.dumps(value, ensure_ascii=False)))


def _tool_call(text: str, number: int) -> dict[str, Any]:
    """ShareGPT's call, which is JSON in a string, as a chat API's."""
    try:
        call = _without_surrogates(json.loads(text))
        name, arguments = str(call["name"]), json.dumps(call["arguments"], ensure_ascii=False)
    except (ValueError, TypeError, KeyError):
        name, arguments = "tool", text
    return {"id": f"call_{number}", "type": "function", "function": {"name": name, "arguments": arguments}}


def _pair_tool_results(utterances: list[Utterance]) -> None:
    call_id = None
    for each in utterances:
        calls = (each.tool_fields or {}).get("tool_calls")
        if isinstance(calls, list) and isinstance(calls[0], dict):
            call_id = calls[0].get("id")
        elif each.role == "tool" and not each.tool_fields and call_id:
            each.tool_fields = {"tool_call_id": call_id}
