"""The passages that bear on a claim which the rules cannot decide."""

from math import fsum

from ..core.analysis import Ref
from ..core.index import idf
from ..core.log import Log
from ..text.lexicon import EN
from ..text.terms import content_terms
from ..text.tokens import Tokens
from . import cues
from .evidence import asked, mentions, statements
from .reading import statements_of
from .speakers import Voices
from .vocabulary import spellings, stems, term_of

_ENTRIES = 60
_PASSAGES = 3
_BEARS_ON = 0.55  # the share of a claim's words, by their rarity, that a passage must hold


def nearest(log: Log, claim: str, voices: Voices) -> list[Ref]:
    """The sentences that, with their question, hold most of the claim. Names and figures weigh more."""
    end, said = len(log.entries), Tokens(claim)
    figures = [figure for one in statements_of(claim) for figure in one.figures]
    numerals = {at for figure in figures for at in range(figure.start, figure.stop)}
    keys = [key for at, key in enumerate(said.keys) if at not in numerals] or said.keys
    terms = {term_of(key) for key in keys if key not in EN.attributions and content_terms(key)} - {""}
    terms = terms or set(content_terms(claim))
    terms = terms - stems("vague") or terms

    capitalised = set(content_terms(" ".join(word for word in said.words if word[:1].isupper())))
    weights = {
        term: idf(sum(log.index.frequency(one, end) for one in spellings(term)), end) for term in terms
    }
    spelt, shares = {term: spellings(term) for term in terms}, dict[Ref, float]()
    for entry in list(filter(voices, mentions(log, terms, end, end)))[:_ENTRIES]:
        for ref in log.refs(entry):
            question = asked(log, ref)
            around = [log.sentence(each) for each in (ref, question) if each]
            held = frozenset[str]().union(*(one.terms for one in around))
            shares[ref] = fsum(weights[term] for term in terms if not held.isdisjoint(spelt[term]))
            theirs = (figure for one in statements(log, ref) for figure in one.figures)
            named = (cues.names_in(one.text) & capitalised for one in around)
            if shares[ref] and (any(named) or any(a.bears_out(b) for a in theirs for b in figures)):
                shares[ref] += max(weights.values())
    needed = _BEARS_ON * fsum(weights.values())
    return sorted((ref for ref in shares if shares[ref] > needed), key=lambda ref: -shares[ref])[:_PASSAGES]
