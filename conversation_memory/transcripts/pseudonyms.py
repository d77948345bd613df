"""Replaces names in an export, from a table that the researcher controls."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache

from ..errors import InputError
from . import fields, names, tables
from .decoding import naming, read_text
from .exports import Interviews, Spoken, unguarded

MAX_BYTES = 1_000_000

_LONGEST_NAME = 200
# In lower case these are ordinary words, and replacing them would change what was said.
ALSO_WORDS = frozenset(
    fields.words(
        "al amber an april art ash august autumn baker ball banks barber bell ben best bill bird black bob "
        "brook brown bush butcher can carol carter chase chip chuck clay cliff cook crystal daisy dawn day "
        "dean do don drew earl faith field fisher flora ford fox frank gene ginger grace grant gray green "
        "grey guy hall hazel he heather hill holly hope hunter iris ivy jack jay job joy june king lane law "
        "lily little long love ma major man mark mason matt max may mike miles miller mills min name new "
        "nick page park pat penny pierce poppy porter price ray read reed rice rich rob robin rose ruby "
        "sandy scout short skip sky small smart so son song stone strong sue summer sun swift tan ward "
        "wells west white will winter wolf wood woods young"
    )
)
_UNSPACED = "\u0e00-\u0eff\u2e80-\ud7ff"  # scripts in which a name touches the words around it
_TOKEN = re.compile(rf"[{_UNSPACED}]|(?:[^\W\d_{_UNSPACED}]|[\u0300-\u036f])+|\d+")
# An email address, a handle or a web address, in which names are in lower case and may run together.
_ADDRESS = re.compile(r"(?<![\w.+-])(?:[\w.+-]{0,64}@|https?://|www\.)[\w./~%+-]{0,200}\w")

Key = tuple[str, ...]


def read_table(path: str | os.PathLike[str]) -> dict[str, str]:
    """Names with their pseudonyms, from the first two columns or those that are headed so."""
    text = read_text(path, max_bytes=MAX_BYTES)
    with naming(path):
        rows = [(line, [*map(str.strip, cells)]) for line, cells in tables.split_rows(text) if any(cells)]
        columns = (0, 1)
        for at, (_, cells) in enumerate(rows):
            if "pseudonym" in (header := [fields.normal(each).removesuffix("s") for each in cells]):
                new = header.index("pseudonym")
                columns, rows = (
                    (header.index("name") if "name" in header else int(not new), new),
                    rows[at + 1 :],
                )
                break
        table: dict[Key, tuple[str, str]] = {}
        for line, cells in rows:
            name, pseudonym = (unguarded(cells[at]) if at < len(cells) else "" for at in columns)
            if not name and not pseudonym:
                continue
            if not (key := key_of(name)) or not pseudonym or len(name) > _LONGEST_NAME:
                raise InputError(
                    f"line {line} needs a name and its pseudonym. To keep a name, delete its row."
                )
            if table.setdefault(key, (name, pseudonym))[1] != pseudonym:
                raise InputError(f"line {line} gives a second pseudonym to a name that has one.")
        if not table:
            raise InputError('it lists no names. Give it the columns "name" and "pseudonym".')
    return dict(table.values())


def key_of(name: str) -> Key:
    return tuple(map(_folded, _TOKEN.findall(name)))


@cache
def _folded(word: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", word)).casefold()


class Pseudonyms:
    """Finds whole names, whatever their case and accents. The longest wins, and none is replaced twice."""

    def __init__(self, table: Mapping[str, str]) -> None:
        self._table = {key_of(name): (name, pseudonym) for name, pseudonym in table.items()}
        self._beginnings = {key[:length] for key in self._table for length in range(1, len(key) + 1)}
        self._joined = {"".join(order): key for key in self._table for order in (key[::-1], key)}
        self._parts = {
            _folded(part)
            for name in table
            for part in _TOKEN.findall(name)
            if part[0].isupper() and len(part) > 2
        }
        self._replaced: Counter[str] = Counter()
        self._left: Counter[str] = Counter()

    def apply(self, interviews: Interviews) -> list[tuple[str, list[Spoken]]]:
        renamed: dict[str, list[Spoken]] = {}
        for id, said in interviews:
            base = new = self._in(id, is_label=True)
            number = 1
            while new in renamed:  # or two interviews would be read as one
                new = f"{base}-{(number := number + 1)}"
            renamed[new] = [
                replace(each, name=each.name and self._label(each.name), content=self._in(each.content))
                for each in said
            ]
        return list(renamed.items())

    def remarks(self) -> list[str]:
        """For the researcher: what was replaced, and what may still give someone away."""
        seen = {(part,) for name in self._replaced for part in key_of(name)}
        unused = [
            name for key, (name, _) in self._table.items() if name not in self._replaced and key not in seen
        ]
        left = [f"{word} ({count:,})" for word, count in self._left.most_common(20)]
        return [
            f"Replaced {len(self._replaced):,} names in {self._replaced.total():,} places.",
            *[f"Not found: {', '.join(unused[:20])}{', ...' * (len(unused) > 20)}."] * bool(unused),
            *[f"Still there, as a speaker, part of a name or an ordinary word: {', '.join(left)}."]
            * bool(left),
        ]

    def _label(self, name: str) -> str:
        new = self._in(name, is_label=True)
        if new == name and not (names.is_part(name) or names.is_code(name)):
            self._left[name] += 1
        return new

    def _in(self, text: str, *, is_label: bool = False) -> str:
        pieces, done = [], 0
        for start, end, key in self._found(text, is_label):
            name, pseudonym = self._table[key]
            self._replaced[name] += 1
            pieces += [text[done:start], pseudonym]
            done = end
        return "".join([*pieces, text[done:]])

    def _found(self, text: str, is_label: bool) -> Iterator[tuple[int, int, Key]]:
        tokens, at = list(_TOKEN.finditer(text)), 0
        addresses = {at: found[0] for found in _ADDRESS.finditer(text) for at in range(*found.span())}
        while at < len(tokens):
            first, key = tokens[at], self._longest(text, tokens, at)
            if (address := addresses.get(first.start())) and not key:
                if joined := self._joined.get(word := _folded(first[0])):
                    yield *first.span(), joined
                elif any(part in word for part in self._parts):
                    self._left[address] += 1
            elif len(key) == 1 and not (is_label or address) and self._is_ordinary(first, key):
                key = ()
                self._left[first[0]] += 1
            elif key:
                yield first.start(), tokens[at + len(key) - 1].end(), key
            elif _folded(first[0]) in self._parts and (is_label or first[0][0].isupper()):
                self._left[first[0]] += 1
            at += len(key) or 1

    def _longest(self, text: str, tokens: list[re.Match[str]], at: int) -> Key:
        key: Key = ()
        longest: Key = ()
        for end in range(at, len(tokens)):
            if (key := (*key, _folded(tokens[end][0]))) not in self._beginnings:
                break
            if key in self._table and self._is_joined(text, tokens[at : end + 1], self._table[key][0]):
                longest = key
        return longest

    def _is_joined(self, text: str, tokens: list[re.Match[str]], name: str) -> bool:
        """As in the table, or as in an id or an address. "I met Ann. Lee left" holds no Ann Lee."""
        written = _TOKEN.split(name)[1:-1]
        for before, after, joint in zip(tokens, tokens[1:], written, strict=False):
            between = text[before.end() : after.start()]
            if between.strip() != joint.strip() and not re.fullmatch(r"[\s_-]{0,4}|[.'’]", between):
                return False
        return True

    def _is_ordinary(self, word: re.Match[str], key: Key) -> bool:
        if word.string[word.end() : word.end() + 2] in ("'t", "’t"):  # "Don't"
            return True
        name = self._table[key][0]
        return word[0].islower() and not name.islower() and (key[0] in ALSO_WORDS or name.isupper())
