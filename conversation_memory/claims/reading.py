"""A sentence as statements, one for each clause that stands by itself. Claims and speech are read alike."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..text.grammar import is_past, is_verb, skip, verb_of_clause
from ..text.lexicon import EN, PHRASES, table, union
from ..text.tokens import Tokens, english_evidence
from ..verifier.reasons import Reason, guards_in
from .figures import DATES, Figure, figures_in, period_of
from .vocabulary import NEGATIONS, stems, term_of

# Limits that are no words.
FOREIGN = "#foreign"  # the rules cannot see another language's own
QUOTED = "#quoted"
ASIDE = "#aside"  # opens the limit for a denial beside the clause, as in "I speak three, none of them well."

_MOST_CLAUSES = 16  # with more it is a model in a loop, and each would be compared with each
_CONDITIONS = frozenset({"if", "unless", "provided", "providing", "assuming", "whether", "depending"})
_JOINTS = frozenset({"and", "but", "so", "because", "since", "although", "though", "whereas", "which", "as"})
_PERSONS = {
    word: person
    for person, words in {
        "we": "i we my our me us",
        "you": "you your",
        "they": "they their them",
        "he": "he his him",
        "she": "she her",
    }.items()
    for word in words.split()
}
_OPENS_QUOTE = re.compile(r'[,:] *["“]')
_VERBS_ONLY = {form: word for word in ("like", "know", "mean") for form in (word, f"{word}s")}
_FILLER = re.compile(r"(?:\A|(?<=[,.;-] ))(?:I mean|you know), ", re.IGNORECASE)
_MARKUP = re.compile(r"\A[#*\s]*\d{1,2}[.)]\s")  # an item's number
_REPAIR = re.compile(r"[,-] (?:I mean|sorry|no|wait|actually|well),? (?:\S+ ){0,2}\S+\Z")
_ADVERBS = EN.adverbs | {"no", "longer"}
_PRESENT = frozenset({"am", "is", "are", "do", "does", "have", "has", "can"})
_TIMELESS = frozenset({"cost", "put", "set", "cut", "hit", "let", "quit", "read"})


class Word(NamedTuple):
    """A word that carries meaning."""

    term: str
    at: int
    lead: str  # the preposition that governs it
    modifies: bool  # whether it may only describe the next word
    indefinite: bool  # as in "a trade show", of which there may be many
    aside: bool  # whether it follows the clause proper, after a pause
    item: int  # how many times "and" or "but" came before it


class Name(NamedTuple):
    """A run of capitalised words. One that opens its sentence may be any word."""

    terms: frozenset[str]
    lead: str
    certain: bool


@dataclass(frozen=True, slots=True)
class Statement:
    """What one clause says."""

    words: tuple[Word, ...]
    terms: frozenset[str]
    figures: tuple[Figure, ...]
    names: tuple[Name, ...]
    negated: bool
    limits: frozenset[str]  # the conditions, hedges, wishes and reports that it stands under
    tense: str  # "past", "present", "future", or nothing if it does not show
    person: str  # of its first personal pronoun
    subject: tuple[str, ...]  # the terms before the verb
    verb: str  # its term, or else "be" or "have"
    passive: bool
    joint: str  # the conjunction that opens it
    points: bool  # whether an "it" or a "that" stands for something outside it
    has_object: bool  # a pronoun, as in "pays us"
    topic: frozenset[str] = frozenset()  # the terms of the question that it answers


def statements_of(text: str) -> list[Statement]:
    said = Tokens(_FILLER.sub("", _MARKUP.sub("", text)))
    terms = [term_of(key) for key in said.keys]
    for end in (end for at in range(len(said)) for end in PHRASES.padded_phrases.ends(said.keys, at)):
        terms[end - 1] = ""
    figures = list(figures_in(said, terms))
    for figure in figures:
        terms[figure.start : figure.stop] = [""] * (figure.stop - figure.start)
    if english_evidence(said) < 0:
        whole = _statement(said, terms, figures, range(len(said)))
        return [replace(whole, limits=frozenset({FOREIGN}))]
    found: list[Statement] = []
    if len(clauses := list(_clauses(said))) > _MOST_CLAUSES:
        return []
    for clause in clauses:
        one = _statement(said, terms, figures, clause)
        if not (one.terms or one.figures) and (one.negated or (one.verb and one.joint == "but")):
            echo = ("not" if one.verb else ASIDE) if one.negated else "do"  # "..., but we don't."
            found = [replace(other, limits=other.limits | {echo}) for other in found] or [one]
        elif (
            one.terms <= one.limits | stems("vague") and one.limits and not (one.figures or one.negated)
        ):  # "..., I think."
            found = [replace(other, limits=other.limits | one.limits) for other in found] or [one]
        elif one.joint == "which" and found and found[-1].words:
            found.append(replace(one, topic=frozenset({found[-1].words[-1].term})))
        elif one.terms or one.figures:
            found.append(one)
    # "We use Slack, I mean, Teams."
    return [replace(one, limits=one.limits | {"or"}) for one in found] if _REPAIR.search(text) else found


def is_plain(one: Statement) -> bool:
    """Whether it is stated firmly enough to disagree with another."""
    return all(limit in table("claims")["habits"] or limit.startswith(ASIDE) for limit in one.limits)


def _clauses(said: Tokens) -> Iterator[range]:
    """A condition reaches over its whole sentence, and a report or a hedge over the rest of it."""
    start = 0
    if _CONDITIONS.isdisjoint(said.keys) and not PHRASES.condition_phrases.within(said.keys):
        for at in range(1, len(said)):
            if _opens_clause(said, at) and (said.keys[at - 1] not in _JOINTS or at - 1 > start):
                reach = range(_past_replies(said, range(start, at)), at + 1)
                if _limits(said, reach) - table("claims")["habits"] - {"or", "can", "when"}:
                    break
                yield range(start, at)
                start = at
    yield range(start, len(said))


def _opens_clause(said: Tokens, at: int) -> bool:
    key = said.keys[at]
    if key in _JOINTS and (said.pauses[at] or key not in ("as", "which", "since")):
        after = skip(said, at + 1, union("hesitations adverbs"))
        pronoun = said.key(after) in union("subjects loose_subjects")
        follows = key == "which" or (said.pauses[at] and (key == "so" or pronoun))
        return follows or verb_of_clause(said, after, len(said)) is not None
    if not said.pauses[at] or said.keys[at - 1] in _JOINTS:
        return False
    opens = key in union("subjects loose_subjects determiners") or said.is_name(at)
    return opens and verb_of_clause(said, at, len(said)) is not None


def _limits(said: Tokens, clause: range) -> set[str]:
    keys, words = said.keys[clause.start : clause.stop], table("claims")
    found = guards_in(keys, Reason.CONDITION) | guards_in(keys, Reason.HEDGE)
    found |= set(keys) & (EN.verdicts | words["limits"] | words["habits"])
    for at in clause:
        key = said.keys[at]
        is_noun = not EN.determiners.isdisjoint(said.keys[max(0, at - 2) : at]) and key in ("plan", "plans")
        if key in union("attributions intentions") and not (is_noun or said.is_name(at)):
            takes_a_thing = key.startswith(("report", "ask")) and said.key(at + 1) in ("to", "for")
            found |= set() if takes_a_thing else {key}
    found |= {"partly"} if PHRASES.partial_phrases.within(keys) else set()
    found |= {"then"} if PHRASES.past_settings.within(keys) else set()
    found |= {"doubt"} if PHRASES.doubts.within(keys) and keys[-1] != "know" else set()
    found |= {QUOTED} if any(_OPENS_QUOTE.search(said.gaps[at]) for at in clause) else set()
    return {key if key == QUOTED else term_of(key) or key for key in found}


def _past_replies(said: Tokens, clause: range) -> int:
    """Where a clause starts, after its conjunction and any "Well," or "Not really,"."""
    at = skip(said, clause.start, EN.interjections | _JOINTS | {"yes"})
    at += said.key(at) == "no" and said.key(at + 1) in EN.subjects
    while at < clause.stop and said.key(at) in union("polar negations"):
        stop = said.next_pause(at)
        if stop - at > 2 or stop >= clause.stop or said.key(at) in EN.hedges:
            break
        at = skip(said, stop, EN.interjections | _JOINTS)
    return min(at, clause.stop)


def _statement(said: Tokens, terms: list[str], figures: list[Figure], clause: range) -> Statement:
    keys = said.keys
    start = _past_replies(said, clause)
    span = range(start, clause.stop)
    own = [figure for figure in figures if figure.stop - 1 in span]
    places = {figure.stop - 1 for figure in own}
    rates = [at for at in span if period_of(keys[at])] if own else []
    if rates:
        period = period_of(keys[rates[0]])
        own = [one if one.kind in DATES else one._replace(period=one.period or period) for one in own]

    first = _first_verb(said, terms, span)
    main = None if first is None else _main_verb(said, first, clause.stop)
    if main is not None and (own_term := _VERBS_ONLY.get(keys[main])) and not said.pauses[main]:
        terms[main] = own_term
    verb = "" if main is None else terms[main] or ("be" if keys[main] in EN.copulas else "have")
    told = next((at for at in span if main is not None and at > main and (terms[at] or at in places)), None)
    end = clause.stop if told is None else min(clause.stop, said.next_pause(told))
    words = tuple(_word(said, terms, at, end) for at in span if terms[at] and at not in rates)
    denials = [at for at in span if keys[at] in NEGATIONS]
    limits = _limits(said, span)
    for number, at in enumerate(
        denials
    ):  # one plain denial is compared as such, and any other by where it stands
        if at >= end or sum(other < end for other in denials) > 1:
            limits.add(f"{ASIDE if at >= end else 'not'} {number} {sum(word.at < at for word in words)}")
    pointers = (at for at in span if keys[at] in ("it", "that", "this", "those", "these", "them"))
    return Statement(
        words=words,
        terms=frozenset(word.term for word in words),
        figures=tuple(own),
        names=tuple(_names(said, words)),
        negated=any(at < end for at in denials),
        limits=frozenset(limits),
        tense="" if first is None else _tense(said, first),
        person=next((_PERSONS[keys[at]] for at in span if keys[at] in _PERSONS), ""),
        subject=tuple(word.term for word in words if first is not None and word.at < first),
        verb=verb,
        passive=main != first and said.key(first or 0) in EN.copulas and not keys[main or 0].endswith("ing"),
        joint=next((key for key in keys[clause.start : start] if key in _JOINTS), ""),
        points=any(keys[at] in ("it", "them") or said.pauses[at + 1] or not terms[at + 1] for at in pointers),
        has_object=not EN.objects.isdisjoint(keys[start : clause.stop]),
    )


def _word(said: Tokens, terms: list[str], at: int, end: int) -> Word:
    key = said.keys[at]
    joined = not said.pauses[at + 1] and bool(terms[at + 1])
    modifies = joined and not is_verb(said, at) and not key.endswith(("s", "ed"))
    first = next((before for before in range(at, max(0, at - 3), -1) if not terms[before - 1]), 0)
    return Word(
        terms[at],
        at,
        _lead(said, at),
        modifies,
        said.key(first - 1) == "a",
        at >= end,
        sum(map(("and", "but").__contains__, said.keys[:at])),
    )


def _lead(said: Tokens, at: int) -> str:
    while not said.pauses[at] and (said.keys[at - 1] in EN.determiners or said.is_name(at - 1)):
        at -= 1
    return said.key(at - 1) if said.key(at - 1) in EN.prepositions or said.key(at - 1) == "than" else ""


def _names(said: Tokens, words: tuple[Word, ...]) -> Iterator[Name]:
    run: list[Word] = []
    for word in (*words, None):
        if run and (word is None or word.at != run[-1].at + 1 or not said.is_name(word.at)):
            certain = said.is_name(run[-1].at) or said.keys[run[0].at] in EN.given_names
            yield Name(frozenset(one.term for one in run), run[0].lead, certain)
            run = []
        if word and said.words[word.at][:1].isupper() and said.keys[word.at] not in EN.absolutes:
            run.append(word)


def _first_verb(said: Tokens, terms: list[str], span: range) -> int | None:
    """One that no list holds shows by its place: "we still owe", "the lease expires on"."""
    for at in span:
        if said.keys[at] in EN.subjects and (verb := skip(said, at + 1, _ADVERBS)) in span:
            if not said.pauses[at + 1] and said.keys[verb] not in union("coordinators hesitations"):
                return verb
        elif at == span.start and said.keys[at] not in EN.auxiliaries and is_verb(said, at + 1):
            continue  # a noun, as in "Support gets ..."
        elif is_verb(said, at) or said.keys[at] in EN.copulas:
            return at
    inner = (at for at in span[1:-1] if terms[at - 1] and terms[at] and not said.pauses[at + 1])
    return next((at for at in inner if said.keys[at].endswith("s") and not said.is_name(at)), None)


def _main_verb(said: Tokens, at: int, stop: int) -> int:
    """Past the auxiliaries, as in "has not been paid"."""
    while said.keys[at] in union("auxiliaries copulas"):
        after = skip(said, at + 1, _ADVERBS)
        key = said.key(after) if after < stop else ""
        helps = said.keys[at] in ("do", "does", "did") or said.keys[at] in EN.modals
        inflected = is_past(key) or key in EN.participles or key.endswith("ing") or key == "born"
        if not key or not (helps or inflected) or said.is_name(after):
            break
        at = after
    return at


def _tense(said: Tokens, at: int) -> str:
    key, following = said.keys[at], said.key(skip(said, at + 1, EN.adverbs))
    if key in ("will", "shall") or said.keys[at + 1 : at + 3] == ["going", "to"]:
        return "future"
    if key in _TIMELESS or (key in ("have", "has") and (following in EN.participles or is_past(following))):
        return ""
    return (
        "past"
        if key not in _PRESENT and (is_past(key) or key in ("was", "were", "had", "did"))
        else "present"
    )
