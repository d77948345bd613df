"""Discussion guides: a plain list of questions, or TOML with topics, probes and personas."""

import hashlib
import os
import re
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..transcripts.decoding import decode, naming, read_bytes

MAX_BYTES = 1_000_000
MAX_QUESTIONS = 500

_LOOKS_LIKE_TOML = re.compile(r"^[ \t]{0,9}(?:\[\[(?:topic|persona)s?\]\]|questions ?= ?\[)", re.MULTILINE)
_MARKER = re.compile(r"(?:[-*+•◦–]|(?P<letter>\(?[a-z][.)])|(?:Q ?|\()?\d{1,3}(?:\.\d{1,2})?[.):])\s+|Q: ")
_PROBE = re.compile(r"(?:probes?|prompts?|follow[- ]?ups?) ?: ?", re.IGNORECASE)
_HEADING = re.compile(r"#{1,6}\s*(.*)|\*\*([^*?]+)\*\*:?")
_ENDS = ("?", ".", "!", "？", "。", "؟", ")", '"', "”", "…")


@dataclass(frozen=True)
class Question:
    text: str
    topic: str = ""
    probes: tuple[str, ...] = ()
    max_probes: int = 1

    @property
    def key(self) -> str:
        """Progress is kept by wording, so that a guide can be reordered or added to in mid-study."""
        return _digest(f"{self.topic}\n{self.text}")


@dataclass(frozen=True)
class Persona:
    id: str
    description: str

    @classmethod
    def described(cls, description: str) -> "Persona":
        return cls(f"persona-{_digest(description)[:6]}", description)


@dataclass(frozen=True)
class Guide:
    questions: tuple[Question, ...]
    goal: str = ""
    opening: str = ""
    closing: str = ""
    skip_answered: bool = True
    personas: tuple[Persona, ...] = ()

    def with_max_probes(self, most: int) -> "Guide":
        return replace(self, questions=tuple(replace(each, max_probes=most) for each in self.questions))


def read_guide(path: str | os.PathLike[str]) -> Guide:
    with naming(path):
        text = decode(read_bytes(path, MAX_BYTES))
        is_toml = Path(path).suffix.lower() == ".toml" or _LOOKS_LIKE_TOML.search(text)
        guide = _from_toml(text) if is_toml else _from_list(text)
        if not 0 < len(guide.questions) <= MAX_QUESTIONS:
            raise InputError(f"a guide needs 1 to {MAX_QUESTIONS} questions, not {len(guide.questions):,}.")
        return guide


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]


@dataclass
class _Item:
    lines: list[str]
    indent: int
    marked: bool
    probe: bool = False
    heading: bool = False

    @property
    def text(self) -> str:
        return " ".join(" ".join(self.lines).split())


def _from_list(text: str) -> Guide:
    items = _items(text)
    marked = [each.marked for each in items if not each.heading]
    is_list = sum(marked) * 2 > len(marked)
    first_sentence = next((i for i, each in enumerate(items) if each.marked or each.text.endswith(_ENDS)), 0)
    found: list[tuple[_Item, str, list[str]]] = []
    topic = ""
    for position, item in enumerate(items):
        follows = found and not items[position - 1].heading
        if follows and (item.probe or item.indent > found[-1][0].indent + 1):
            found[-1][2].append(item.text)
        elif item.heading or (not item.marked and _is_title(item.text, is_list or position < first_sentence)):
            item.heading, topic = True, item.text.rstrip(":")
        else:
            found.append((item, topic, []))
    return Guide(tuple(Question(item.text, topic, tuple(probes)) for item, topic, probes in found))


def _is_title(text: str, stands_out: bool) -> bool:
    """As against a prompt that someone typed without its question mark."""
    if re.match(r"(?:wh(?:at|o|en|ere|y|ich)|how|tell|describe|walk|do|did|have|can|is|are)\b", text, re.I):
        return False
    return text.endswith(":") or (stands_out and not text.endswith(("?", ".", "？", "。")))


def _items(text: str) -> list[_Item]:
    items: list[_Item] = []
    open_item = False
    for raw in text.expandtabs(4).split("\n"):
        line = raw.strip()
        indent = len(raw) - len(raw.lstrip())
        if not any(map(str.isalnum, line)):
            open_item = False
        elif heading := _HEADING.fullmatch(line):
            items.append(_Item([heading[1] or heading[2] or ""], indent, False, heading=True))
            open_item = False
        else:
            marker = _MARKER.match(line)
            line = line[marker.end() :] if marker else line
            probe = _PROBE.match(line)
            if open_item and not marker and not probe and _continues(items[-1], line, indent):
                items[-1].lines.append(line)
                continue
            # Letters below a numbered question list its probes, indented or not.
            lettered = bool(marker and marker["letter"] and items and (items[-1].probe or _is_numbered(text)))
            items.append(
                _Item([line[probe.end() :] if probe else line], indent, bool(marker), bool(probe) or lettered)
            )
            open_item = True
    return [item for item in items if item.text]


def _is_numbered(text: str) -> bool:
    return bool(re.search(r"^ {0,4}1[.)]\s", text[:4000], re.MULTILINE))


def _continues(item: _Item, line: str, indent: int) -> bool:
    """Whether the line is the rest of a hard-wrapped question."""
    if item.lines[-1].endswith((*_ENDS, ":")):
        return item.marked and indent > item.indent
    runs_on = line[0].islower() and item.lines[0][:1].isupper() and len(item.lines[-1]) > 20
    return runs_on or (item.marked and indent > item.indent)


def _from_toml(text: str) -> Guide:
    try:
        top = _Table(tomllib.loads(text), "the guide")
    except (tomllib.TOMLDecodeError, RecursionError, ValueError) as error:
        raise InputError(f"its TOML is not valid: {error}.") from None
    top.text("title")  # for the people who read the guide
    most = top.count("max_probes", 1)
    questions = _questions(top, "", most)
    for topic in top.tables("topics", "topic"):
        name = topic.text("name", "title")
        found = _questions(topic, name, topic.count("max_probes", most))
        topic.finish()
        if not found:
            raise InputError(f'{topic.where} has no "questions".')
        questions += found
    guide = Guide(
        questions=tuple(questions),
        goal=top.text("goal"),
        opening=top.text("opening"),
        closing=top.text("closing"),
        skip_answered=top.switch("skip_answered", True),
        personas=tuple(map(_persona, top.tables("personas", "persona"))),
    )
    top.finish()
    if len({each.id for each in guide.personas}) < len(guide.personas):
        raise InputError("two personas have the same id. Give each its own.")
    return guide


def _questions(table: "_Table", topic: str, most: int) -> list[Question]:
    probes = tuple(table.texts("probes"))
    return [Question(text, topic, probes, most) for text in table.texts("questions", "question")]


def _persona(table: "_Table") -> Persona:
    id, name, description = (
        table.text("id"),
        table.text("name"),
        table.text("description", "prompt", "system"),
    )
    table.finish()
    if not description:
        raise InputError(f'{table.where} has no "description".')
    if name and name not in description:
        description = f"Your name is {name}. {description}"
    return Persona(id or name, description) if id or name else Persona.described(description)


class _Table:
    """A TOML table that is emptied as it is read, so that a misspelt key is left over and can be named."""

    def __init__(self, values: dict[str, Any], where: str) -> None:
        self._values, self._known, self.where = dict(values), list[str](), where

    def text(self, *names: str) -> str:
        return " ".join(self._take(names, str, "a string", "").split())

    def texts(self, *names: str) -> list[str]:
        value = self._take(names, list | str, "a list of strings", [])
        values = [value] if isinstance(value, str) else value
        if not all(isinstance(each, str) and each.strip() for each in values):
            raise InputError(f'in {self.where}, "{names[0]}" must be a list of strings that are not empty.')
        return [" ".join(each.split()) for each in values]

    def count(self, name: str, default: int) -> int:
        value = self._take((name,), int, "a whole number", default)
        if isinstance(value, bool) or not 0 <= value <= 20:
            raise InputError(f'in {self.where}, "{name}" must be a whole number from 0 to 20.')
        return int(value)

    def switch(self, name: str, default: bool) -> bool:
        return bool(self._take((name,), bool, "true or false", default))

    def tables(self, plural: str, singular: str) -> list["_Table"]:
        values = self._take((plural, singular), list, f"tables, each headed [[{plural}]]", [])
        if not all(isinstance(each, dict) for each in values):
            raise InputError(f'"{plural}" must be tables, each headed [[{plural}]].')
        return [_Table(each, f"{singular} {number}") for number, each in enumerate(values, 1)]

    def finish(self) -> None:
        for name in self._values:
            raise InputError(f'{self.where} has an unknown key "{name}". It takes {", ".join(self._known)}.')

    def _take(self, names: tuple[str, ...], kind: Any, description: str, default: Any) -> Any:
        self._known.append(names[0])
        name = next((each for each in names if each in self._values), names[0])
        if not isinstance(value := self._values.pop(name, default), kind):
            raise InputError(f'in {self.where}, "{name}" must be {description}.')
        return value
