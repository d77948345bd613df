"""A guide in TOML, with topics, probes, conditions and personas."""

import tomllib
from typing import Any

from ..errors import InputError
from .guide import Guide, Persona, Question, condition_in, persona_described
from .language import Language, language_named


def guide_from_toml(text: str) -> Guide:
    try:
        top = _Table(tomllib.loads(text), "the guide")
    except (tomllib.TOMLDecodeError, RecursionError, ValueError) as error:
        raise InputError(f"its TOML is not valid: {error}.") from None
    title, consent = top.text("title"), top.text("consent")
    language = language_named(top.text("language") or "en", top.values("phrases"))
    named: dict[str, Question] = {}
    most = top.count("max_probes", 1)
    questions = _questions(top, "", most, named, language)
    for topic in top.tables("topics", "topic"):
        name = topic.text("name", "title")
        found = _questions(topic, name, topic.count("max_probes", most), named, language)
        topic.finish()
        if not found:
            raise InputError(f'{topic.where} has no "questions".')
        questions += found
    consent = named[consent].text if consent in named else consent
    if consent and len(consent.split()) == 1 and consent.isascii() and not consent.endswith("?"):
        raise InputError(
            f'"consent" must be a question or the id of one, and no question has the id "{consent}".'
        )
    asked = [each for each in questions if each.text != consent]
    if asked and asked[0].when is not None and not asked[0].after:
        raise InputError('the first question has "when", but no question before it.')
    guide = Guide(
        questions=tuple(asked),
        language=language,
        title=title,
        consent=consent,
        information=tuple(top.texts("information")),
        definitions=top.pairs("definitions"),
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


def _questions(
    table: "_Table", topic: str, most: int, named: dict[str, Question], language: Language
) -> list[Question]:
    """`named` gains those that have an id."""
    probes, questions = tuple(table.texts("probes")), []
    for entry in table.entries("questions", "question"):
        id, text, when, after = entry.text("id"), entry.text("text"), entry.text("when"), entry.text("after")
        own, limit = tuple(entry.texts("probes")), entry.count("max_probes", most)
        keywords = tuple(entry.texts("keywords"))
        entry.finish()
        if not text:
            raise InputError(f'{entry.where} has no "text".')
        if when not in ("yes", "no") and (when or (after and condition_in(text, language) is None)):
            raise InputError(f'in {entry.where}, "when" must be "yes" or "no".')
        if after and after not in named:
            raise InputError(f'in {entry.where}, "after" must be the id of an earlier question.')
        if id in named:
            raise InputError(f'two questions have the id "{id}". Give each its own.')
        condition = when == "yes" if when else None
        questions.append(
            Question(text, topic, own or probes, limit, condition, after and named[after].key, keywords)
        )
        if id:
            named[id] = questions[-1]
    return questions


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
    return Persona(id or name, description) if id or name else persona_described(description)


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

    def entries(self, *names: str) -> list["_Table"]:
        """A list in which a string stands for a table with that `text`."""
        value = self._take(names, list | str, "a list of strings or tables", [])
        values = [value] if isinstance(value, str) else value
        if not all(isinstance(each, dict) or (isinstance(each, str) and each.strip()) for each in values):
            raise InputError(
                f'in {self.where}, "{names[0]}" must be a list of strings or tables, none empty.'
            )
        return [
            _Table(each if isinstance(each, dict) else {"text": each}, f"question {number} of {self.where}")
            for number, each in enumerate(values, 1)
        ]

    def values(self, name: str) -> dict[str, Any]:
        return dict(self._take((name,), dict, f"a table, headed [{name}]", {}))

    def pairs(self, name: str) -> tuple[tuple[str, str], ...]:
        values = self.values(name)
        table = _Table(values, f"[{name}]")
        return tuple((key, table.text(key)) for key in values)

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
