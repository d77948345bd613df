"""A guide's language: what is said to participants, and the phrases by which they and the guide are read."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

from ..errors import InputError
from ..text.terms import UNSPACED

Words = tuple[str, ...]

_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
_UNHEARD = re.compile("['’ʼ\u0300-\u036f\u0640\u064b-\u065f]")  # apostrophes, accents and Arabic vowels
_SLOT = re.compile(r"\{(\w+)\}")
_TAG = re.compile(r"[a-z]{2,3}(?:-[a-z0-9]{2,8}){0,3}", re.IGNORECASE)


@dataclass(frozen=True)
class Language:
    """`tag` is as in HTML, such as "pt-BR". `own` holds the researcher's phrases, which come first."""

    tag: str = "en"
    own: tuple[tuple[str, str | Words], ...] = ()

    def says(self, key: str, **values: object) -> str:
        return _SLOT.sub(lambda slot: str(values.get(slot[1], slot[0])), self._phrases[key])

    def hears(self, key: str) -> frozenset[Words]:
        """People answer in other languages too, so all count, unless the researcher gave the list.

        Question words are the exception, since one language's are another's ordinary words.
        """
        if key == "asking" or key in dict(self.own):
            return frozenset(map(words_of, self._phrases[key]))
        return _heard_anywhere(key)

    @cached_property
    def _phrases(self) -> dict[str, Any]:
        return shipped()["en"] | shipped().get(self.tag.partition("-")[0].lower(), {}) | dict(self.own)


@cache
def shipped() -> dict[str, dict[str, Any]]:
    """By tag, with English first."""
    folder = files(__package__) / "languages"
    found = {
        each.name.removesuffix(".toml"): each for each in folder.iterdir() if each.name.endswith(".toml")
    }
    tags = sorted(found, key=lambda tag: (tag != "en", tag))
    return {tag: tomllib.loads(found[tag].read_text("utf-8")) for tag in tags}


def language_named(name: str, own: Mapping[str, object] | None = None) -> Language:
    """From a tag or a name, such as "de", "German" or "Deutsch"."""
    named = speakers_of("names", name)
    tag = named[0] if named else name.replace("_", "-")
    if not _TAG.fullmatch(tag) or not (own or tag.partition("-")[0].lower() in shipped()):
        raise InputError(
            f'there are no phrases for the language "{name}". Name one of {", ".join(shipped())}, or give '
            "its tag and a [phrases] table in a TOML guide."
        )
    return Language(tag, tuple((key, _checked(key, value)) for key, value in (own or {}).items()))


def speakers_of(key: str, text: str) -> list[str]:
    """The tags of the languages that have this text in that list."""
    said = words_of(text)
    if said not in _heard_anywhere(key):
        return []
    return [tag for tag, phrases in shipped().items() if said in map(words_of, phrases[key])]


def words_of(text: str) -> Words:
    """Without case or accents. In a script without spaces, each character is a word."""
    bare = _UNHEARD.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return tuple(_WORD.findall(unicodedata.normalize("NFC", bare)))


def holds_any(said: Words, phrases: frozenset[Words]) -> bool:
    sizes = set(map(len, phrases))
    return any(said[at : at + size] in phrases for size in sizes for at in range(len(said)))


@cache
def _heard_anywhere(key: str) -> frozenset[Words]:
    return frozenset(words_of(each) for phrases in shipped().values() for each in phrases[key])


def _checked(key: str, value: object) -> str | Words:
    english = shipped()["en"].get(key)
    if english is None:
        raise InputError(f'[phrases] has an unknown key "{key}". It takes {", ".join(shipped()["en"])}.')
    if isinstance(english, list):
        if not isinstance(value, list) or not all(isinstance(each, str) and words_of(each) for each in value):
            raise InputError(f'in [phrases], "{key}" must be a list of phrases.')
        return tuple(value)
    slots = set(_SLOT.findall(english))
    if not isinstance(value, str) or not value.strip() or set(_SLOT.findall(value)) != slots:
        needs = "".join(f" {{{each}}}" for each in sorted(slots)) or " no {braces}"
        raise InputError(f'in [phrases], "{key}" must be a text with{needs}.')
    return value
