"""Searches that a caller or a model asks for, over the whole conversation."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, Literal

from ..core.analysis import Ref
from ..core.log import SEARCH_TOOL, Log
from ..core.rendering import RECALL_FRAME, Quote, quotes_of, render
from ..errors import InputError
from ..text.terms import terms_in
from . import Embed, Search

ToolFormat = Literal["chat", "responses", "anthropic"]

_LONGEST_PASSAGE = 1500  # tokens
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
    end, found = len(log.entries), dict[tuple[int, str, str], Quote]()
    for entry, refs in Search(log, query, end, embed).best(end, limit, _LONGEST_PASSAGE):
        own = [ref for ref in refs if ref.entry == entry]
        later, earlier = (
            [ref for ref in refs if beside(ref.entry)] for beside in (entry.__lt__, entry.__gt__)
        )
        quotes = [quote for part in (own, later, earlier) for quote in quotes_of(log, part)]
        group = {(quote.turn, quote.speaker, quote.original): quote for quote in quotes}
        if not found or len(found.keys() | group.keys()) <= limit:
            found.update({key: quote for key, quote in group.items() if key not in found})
    return list(found.values())[:limit]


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
    hits = Search(log, query, end, embed).best(end, _TOOL_HITS + 1, _LONGEST_PASSAGE)
    hits = [(entry, refs) for entry, refs in hits if log.owners[entry] not in asking][:_TOOL_HITS]
    groups = [refs for _, refs in hits]
    sizes = iter(_OF_OUTPUTS)
    groups += [
        _lines_around(log, entry, terms_in(query), next(sizes)) for entry, _ in hits if entry in log.steps
    ]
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
