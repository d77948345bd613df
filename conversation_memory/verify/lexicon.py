"""Word lists, loaded from the data files beside this module."""

import tomllib
from functools import cache
from pathlib import Path


@cache
def _lists(language: str) -> dict[str, list[str]]:
    return tomllib.loads((Path(__file__).parent / "words" / f"{language}.toml").read_text("utf-8"))


@cache
def word_list(name: str, language: str = "en") -> frozenset[str]:
    return frozenset(_lists(language)[name])
