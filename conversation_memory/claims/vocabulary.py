"""The terms that statements are compared by: search's stems, joined with their synonyms."""

from functools import cache, lru_cache

from ..text.lexicon import EN, table
from ..text.terms import content_terms

NEGATIONS = frozenset({"no", "not", "never", "none", "nobody", "nothing", "nowhere", "neither", "nor"})


def term_of(key: str) -> str:
    """The same for all forms of a word and for its synonyms. Grammar and filler have none."""
    return _term_of(key) if len(key) < 40 else key


def forget_terms() -> None:
    _term_of.cache_clear()


@lru_cache(maxsize=20_000)
def _term_of(key: str) -> str:
    words = table("claims")
    if key in words["telling"] or not (key[-1:].isalnum() or key.isascii()):
        return key
    if key in words["empty"] or key in words["habits"] or key in NEGATIONS or key in EN.modals:
        return ""
    term = " ".join(content_terms(key))
    return _synonyms().get(term, term)


@cache
def stems(name: str) -> frozenset[str]:
    """The terms of a list in claims.toml."""
    return frozenset(map(term_of, table("claims")[name])) - {""}


def spellings(term: str) -> list[str]:
    """The index's terms for one of ours."""
    return [*term.split(), *(other for other, same in _synonyms().items() if same == term)]


@cache
def _synonyms() -> dict[str, str]:
    groups = table("synonyms").items()
    return {term: content_terms(key)[0] for key, words in groups for term in content_terms(" ".join(words))}
