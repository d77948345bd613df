"""Searches that a caller or a model asks for, over the whole conversation."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, Literal

from ..core.analysis import SHORT, Passage, Ref
from ..core.context import in_context
from ..core.log import SEARCH_TOOL, Log
from ..core.rendering import RECALL_FRAME, Quote, quotes_of, render
from ..errors import InputError
from ..text.terms import terms_in
from . import Among, Embed, Search, anyone

ToolFormat = Literal["chat", "responses", "anthropic"]

_LONGEST_PASSAGE = 1500  # tokens
_HIT = 1500  # bytes of a long message
_TOOL_HITS = 5
_OF_OUTPUTS = 4000, 800, 400, 200, 200  # bytes, of the best output that is found and of the next
_MOST_MATCHES = 12  # lines
_DESCRIPTION = (
    "Search everything that was said earlier in this conversation, and earlier tool calls and results, "
    "even those that were cleared. Returns word-for-word quotations."
)
_PARAMETERS = {
    "type": "object",
    "properties": {"query": {"type": "string", "description": "The words or names to look for."}},
    "required": ["query"],
    "additionalProperties": False,
}
_NOTHING = "No passage matches these words. It may have been said in others."


def search(log: Log, query: str, limit: int, embed: Embed | None) -> list[Quote]:
    """Each hit is followed by what it needs in order to be understood, such as its question or correction."""
    if not isinstance(query, str) or not query.strip():
        raise InputError("search needs words to look for.")
    if type(limit) is not int or limit < 1:
        raise InputError("limit must be a positive whole number.")
    found = dict[tuple[int, str, str], Quote]()
    for passage in hits(log, query, 2 * limit, embed):
        group = {(quote.turn, quote.speaker, quote.original): quote for quote in quoted(log, passage)}
        if not found or len(found.keys() | group.keys()) <= limit:
            found.update({key: quote for key, quote in group.items() if key not in found})
    return list(found.values())[:limit]


def hits(log: Log, query: str, most: int, embed: Embed | None, among: Among = anyone) -> list[Passage]:
    """Best first, one for each entry. A question shares a query's words more often than it settles it."""
    end = len(log.entries)
    found = Search(log, query, end, embed, follows_on=False).best(end, most, _LONGEST_PASSAGE, among)
    return sorted(found, key=lambda one: _only_asks(log, one))


def quoted(log: Log, passage: Passage) -> list[Quote]:
    """A hit among its neighbours, and then what it cannot do without."""
    entry, refs = passage.entry, in_context(log, passage, len(log.entries)) or frozenset(passage.refs)
    own = {*widened(log, passage).refs, *(ref for ref in refs if ref.entry == entry)}
    if entry not in log.steps and log.entries[entry].size > SHORT and not _only_asks(log, passage):
        refs = frozenset(ref for ref in refs if _may_correct(log, passage, ref))  # else it speaks for itself
    later, earlier = ([ref for ref in refs if beside(ref.entry)] for beside in (entry.__lt__, entry.__gt__))
    return [quote for part in (own, later, earlier) for quote in quotes_of(log, part)]


def widened(log: Log, passage: Passage) -> Passage:
    """Speech wanders, so the words that match are often not those that answer."""
    entry, first, stop = passage
    sentences = log.entries[entry].sentences
    if entry in log.steps:
        return passage
    nearest = sorted(range(len(sentences)), key=lambda at: max(first - at, at - stop + 0.5))
    sizes = accumulate(sentences[at].size for at in nearest)
    kept = [first, stop - 1, *(at for at, size in zip(nearest, sizes, strict=True) if size <= _HIT)]
    return Passage(entry, min(kept), max(kept) + 1)


def _may_correct(log: Log, passage: Passage, ref: Ref) -> bool:
    marked = log.passage_of(ref) in log.marks.replaced_by.get(passage, ())
    brief = log.entries[ref.entry].size <= SHORT and log.same_speaker(passage.entry, ref.entry)
    return ref.entry > passage.entry and (marked or brief)


def _only_asks(log: Log, passage: Passage) -> bool:
    said = log.entries[passage.entry]
    return passage.entry not in log.steps and said.sentences[-1].asks and log.asks(passage)


@dataclass(frozen=True)
class SearchTool:
    """A tool with which a model searches its own conversation. Pass `definition` among the call's tools."""

    definition: dict[str, Any]
    _read: Callable[[Iterable[Any], Callable[[Log], str]], str] = field(repr=False)
    _embed: Embed | None = field(repr=False)
    name: str = SEARCH_TOOL

    def __call__(self, messages: Iterable[Any], arguments: str | Mapping[str, Any]) -> str:
        """The result of the model's call. Bad arguments give a result that says so, for the model to read."""
        try:
            query = (json.loads(arguments) if isinstance(arguments, str) else arguments)["query"]
        except (ValueError, KeyError, TypeError):
            query = None
        if not isinstance(query, str) or not query.strip():
            return 'The arguments must be JSON such as {"query": "words to look for"}.'
        return self._read(messages, lambda log: _result(log, query, self._embed))


def tool_definition(format: ToolFormat) -> dict[str, Any]:
    described = {"name": SEARCH_TOOL, "description": _DESCRIPTION}
    parameters = json.loads(json.dumps(_PARAMETERS))
    if format == "anthropic":
        return {**described, "input_schema": parameters}
    if format == "responses":
        return {"type": "function", **described, "parameters": parameters}
    if format == "chat":
        return {"type": "function", "function": {**described, "parameters": parameters}}
    raise InputError('format must be "chat", "responses" or "anthropic".')


def _result(log: Log, query: str, embed: Embed | None) -> str:
    """The message that the model is answering would else be its best match."""
    end, asking = len(log.entries), log.turn_starts[-1:]
    found = Search(log, query, end, embed).best(
        end, _TOOL_HITS, _LONGEST_PASSAGE, lambda entry: log.owners[entry] not in asking
    )
    groups = [in_context(log, one, end) or frozenset() for one in found]
    outputs = zip((one.entry for one in found if one.entry in log.steps), _OF_OUTPUTS, strict=False)
    groups += [_lines_around(log, entry, terms_in(query), size) for entry, size in outputs]
    return render(quotes_of(log, frozenset().union(*groups)), RECALL_FRAME) or _NOTHING


def _lines_around(log: Log, entry: int, terms: set[str], size: int) -> frozenset[Ref]:
    """So many bytes of an output, nearest its best lines first, since one line is seldom enough."""
    refs = log.refs(entry)
    matches = [len(terms & log.sentence(ref).terms) for ref in refs]
    most = max(matches)
    best = [at for at, shared in enumerate(matches) if shared == most > 0][:_MOST_MATCHES] or [0]
    nearest = sorted(refs, key=lambda ref: min(abs(ref.sentence - at - 0.25) for at in best))
    sizes = accumulate(log.sentence(ref).size for ref in nearest)
    return frozenset(ref for ref, total in zip(nearest, sizes, strict=True) if total <= size)
