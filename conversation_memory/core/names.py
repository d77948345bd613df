"""Names: ids, paths, figures and words of code. They are known by their shape, and by no list of words."""

import re
from collections.abc import Iterator

_WORD = re.compile(r"\w[\w./@+-]+\w", re.ASCII)
_JSON_WORD = re.compile(r"\w[\w./@+:-]+\w", re.ASCII)  # a time is one value
_NAME_LIKE = re.compile(r"[\d_./@]|[a-zA-Z][A-Z]")
_SHORTEST, _LONGEST = 4, 120


def find_names(text: str, start: int, end: int, *, in_json: bool = False) -> Iterator[re.Match[str]]:
    """In JSON a value may be a short code or a small figure, and a key is no name unless it is an id."""
    for word in (_JSON_WORD if in_json else _WORD).finditer(text, start, end):
        name = word[0]
        if _SHORTEST - in_json <= len(name) <= _LONGEST and _NAME_LIKE.search(name):
            is_key = in_json and text.startswith('":', word.end()) and sum(map(str.isdigit, name)) < 2
            yield from () if is_key else (word,)


def names_in(text: str) -> list[str]:
    return [word[0] for word in find_names(text, 0, len(text))]


def spelt_in(text: str) -> set[str]:
    """Its names, and the shorter ones within them: "src/app.py" spells "app.py" too."""
    found = set[str]()
    for name in filter(_NAME_LIKE.search, {*_WORD.findall(text), *_JSON_WORD.findall(text)}):
        found.update((name, name.rpartition("/")[2], name.rpartition("/")[0], name.rpartition(".")[0]))
        found.update(name.split("."))
    return found


def subjects_in(text: str) -> frozenset[str]:
    """A file is the same however much of its path is given."""
    return frozenset(name.rpartition("/")[2] for name in names_in(text))
