"""A journal's own settings, kept in its metadata so that a cron job needs only the id."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

from ..errors import InputError, StoreError
from ..store.records import Head
from .times import zone_named

BUDGETS = {"day": 300, "week": 500, "month": 700, "core": 900}  # tokens
_SMALLEST_BUDGET = 30
_CATEGORY = re.compile(r"\w[\w -]{0,39}")


@dataclass(frozen=True)
class Settings:
    timezone: str
    zone: tzinfo
    budgets: Mapping[str, int]
    categories: Mapping[str, list[str]]
    dismissed: frozenset[str]  # the ids of recurring facts that the user wants no sticky note for


def settings_of(head: Head | None) -> Settings:
    data = head.data if head else {}
    try:
        given = changes(data.get("timezone"), data.get("budgets"), data.get("categories")) or {}
        dismissed = frozenset(data.get("dismissed", ()))
    except (InputError, TypeError) as error:
        raise StoreError(f"The journal's stored settings cannot be used: {error}") from None
    name = given.get("timezone", "UTC")
    budgets = BUDGETS | given.get("budgets", {})
    return Settings(name, zone_named(name), budgets, given.get("categories", {}), dismissed)


def changes(
    timezone: str | None = None,
    budgets: Mapping[str, int] | None = None,
    categories: Mapping[str, Iterable[str]] | None = None,
) -> dict[str, Any] | None:
    """The settings that were given, checked, as metadata."""
    given: dict[str, Any] = {}
    if timezone is not None:
        zone_named(timezone)
        given["timezone"] = timezone
    if budgets is not None:
        if not isinstance(budgets, Mapping) or not all(map(_is_budget, budgets.items())):
            raise InputError(f"budgets maps day, week, month or core to at least {_SMALLEST_BUDGET} tokens.")
        given["budgets"] = dict(budgets)
    if categories is not None:
        if not isinstance(categories, Mapping):
            raise InputError('categories maps names to keywords, such as {"health": ["allergic", "doctor"]}.')
        given["categories"] = {category_name(name): _keywords(words) for name, words in categories.items()}
    return given or None


def category_name(name: object) -> str:
    """It becomes a file's name in an export, and a label in a prompt."""
    if not isinstance(name, str) or not _CATEGORY.fullmatch(name.strip()):
        raise InputError("A category's name is 1 to 40 letters, digits, spaces, hyphens or underscores.")
    return name.strip().lower()


def _is_budget(item: tuple[str, object]) -> bool:
    tier, tokens = item
    return tier in BUDGETS and type(tokens) is int and tokens >= _SMALLEST_BUDGET


def _keywords(words: object) -> list[str]:
    listed = [words] if isinstance(words, str) or not isinstance(words, Iterable) else list(words)
    if not all(isinstance(word, str) and word.strip() for word in listed):
        raise InputError("A category's keywords must be a list of words or phrases.")
    return list(map(str, listed))
