"""The one comparison: two statements in the same words, apart from a figure, a name or a "not"."""

from dataclasses import replace
from typing import Literal

from ..text.lexicon import table
from .figures import DATES, Figure
from .reading import FOREIGN, Name, Statement
from .vocabulary import stems

Outcome = Literal["same", "figure", "name", "negation"]

_LIGHT = ("be", "have", "")


def compare(said: Statement, claim: Statement) -> Outcome | None:
    """Whether whoever said the one has said the other, or else what the claim gets wrong. In doubt, None."""
    return "same" if _bears_out(said, claim) else _refutes(said, claim)


def _bears_out(said: Statement, claim: Statement) -> bool:
    if said.negated != claim.negated or said.limits != claim.limits or not _is_about(said, claim):
        return False
    if not all(any(_is_figure(ours, theirs) for ours in said.figures) for theirs in claim.figures):
        return False
    if _is_parallel(said, claim):
        return all(map(_is_figure, said.figures, claim.figures))
    # Less cannot be claimed under a "not" or a limit, and of two like figures either may be the one meant.
    spare = [ours for ours in said.figures if not any(_is_figure(ours, theirs) for theirs in claim.figures)]
    if said.limits or any(ours.is_like(theirs) for ours in spare for theirs in claim.figures):
        return False
    first = min((word.at for word in said.words), default=0)
    # "Zero vans" are no vans, and "two of the nurses" are not the nurses.
    if any(
        not ours.amount or (said.subject and ours.start < first) for ours in spare if ours.kind not in DATES
    ):
        return False
    return _covers(said, claim) and not (said.negated and (spare or not _covers(claim, said)))


def _refutes(said: Statement, claim: Statement) -> Outcome | None:
    if not _is_about(said, claim) or said.limits != claim.limits or FOREIGN in said.limits:
        return None
    if said.negated != claim.negated:
        return "negation" if _denies(said, claim) else None
    if (pair := other_figure(said, claim)) and (not said.negated or _is_parallel(said, claim)):
        mended = tuple(pair[0] if one is pair[1] else one for one in claim.figures)
        narrower = not _is_parallel(said, claim) and _may_be_a_part(said, claim, pair[0])
        return "figure" if not narrower and _bears_out(said, replace(claim, figures=mended)) else None
    if names := _other_name(said, claim):
        mended_claim = _renamed(claim, names[1], said, names[0])
        return "name" if _bears_out(said, mended_claim) and _has_one_name(said, claim, names[0]) else None
    return None


def _is_about(said: Statement, claim: Statement) -> bool:
    """Any pronoun in a claim may mean the speaker, but the speaker's "she" or "you" means someone else."""
    return (said.person in ("we", "", claim.person) or not claim.person) and same_time(said, claim)


def same_time(one: Statement, other: Statement) -> bool:
    tenses = {one.tense, other.tense}
    return len(tenses) == 1 or ("" in tenses and "future" not in tenses)


def _is_figure(said: Figure, claimed: Figure) -> bool:
    return said.bears_out(claimed) and not _turns_round(said.lead, claimed.lead)


def _turns_round(lead: str, other: str) -> bool:
    return lead != other and {lead, other} <= table("claims")["directions"]


def _is_parallel(one: Statement, other: Statement) -> bool:
    """Whether the two have the same words in the same order, whatever their figures."""
    ours, theirs = ([(word.term, word.lead) for word in each.words] for each in (one, other))
    same_voice = (one.passive, one.verb) == (other.passive, other.verb)
    return ours == theirs and same_voice and len(one.figures) == len(other.figures)


def _nouns(one: Statement) -> frozenset[str]:
    return one.terms - stems("vague") - stems("singling")


def _may_be_a_part(said: Statement, claim: Statement, figure: Figure) -> bool:
    """ "Three engineers in Berlin" leaves room for ten in all."""
    spare = [word for word in said.words if not word.aside and word.term not in claim.terms | {said.verb}]
    dated = [{one.kind for one in each.figures} & DATES for each in (said, claim)]
    if dated[0] - dated[1] and figure.kind not in DATES:
        return True
    spare = [word for word in spare if word.at < figure.start or word.item == said.words[0].item]
    if not _nouns(claim) - stems("measuring") - {figure.unit, claim.verb}:
        return bool(spare) or not claim.terms - stems("measuring")
    named = {term for name in said.names for term in name.terms} | stems("singling")
    return any(word.term in named or (word.at == figure.stop and figure.kind == "count") for word in spare)


def _spare_verbs(one: Statement, other: Statement) -> set[str]:
    """A verb such as "takes" or "costs", where the other gives the same figure with an "is"."""
    money = any(figure.kind == "money" for figure in one.figures)
    light = other.verb in ("be", "") or (other.verb == "have" and not money)
    return {one.verb} if light and other.figures and one.verb in stems("measuring") else set()


def _covers(said: Statement, claim: Statement) -> bool:
    """Whether the claim's words were all said, with nothing before or among them that could change them."""
    missing = claim.terms - said.terms - _spare_verbs(claim, said)
    spare = [word for word in said.words if word.term not in claim.terms | _spare_verbs(said, claim)]
    if missing:
        # The question may say what a figure or a name is of, unless the answer speaks of something else.
        answers = claim.figures or any(name.terms <= said.terms for name in claim.names)
        return bool(answers) and missing <= said.topic and not spare and _keeps_roles(said, claim)
    places = [word.at for word in said.words if word.term in claim.terms]
    places += [one.start for one in said.figures if any(map(one.bears_out, claim.figures))]
    for word in spare:
        heads = word.term == said.verb or word.term in said.subject[-1:]
        compares = word.term in stems("comparing") and not word.aside  # "$5 less"
        if heads or compares or (word.at < max(places, default=0) and not word.modifies):
            return False
    return bool(places) and _keeps_roles(said, claim)


def _keeps_roles(said: Statement, claim: Statement) -> bool:
    """Whether the same one does it to the same other, and in the same direction."""
    leads = {word.term: word.lead for word in said.words}
    if any(_turns_round(leads.get(word.term, ""), word.lead) for word in claim.words):
        return False
    shared = said.terms & claim.terms
    ours, theirs = ([word for word in each.words if word.term in shared] for each in (said, claim))
    # "Before" and "more" have two sides, and so has an "and".
    sided = not shared.isdisjoint(stems("comparing")) or len({word.item for word in ours}) > 1
    if sided and [word.term for word in ours] != [word.term for word in theirs]:
        return False
    moves = {(leads[word.term], word.lead) for word in theirs if leads[word.term] != word.lead}
    if any((after, before) in moves for before, after in moves) and said.passive == claim.passive:
        return False  # "rye to wheat" and "wheat to rye"
    named = [[name.terms for name in each.names if name.terms <= shared] for each in (said, claim)]
    if said.passive == claim.passive and len(named[0]) > 1 and named[0] == named[1][::-1]:
        return False
    if said.verb != claim.verb or said.verb in _LIGHT:
        return True
    doer, claimed = _doer(said), _doer(claim)
    if doer is None or claimed is None or doer == claimed or doer & claimed:
        return True
    # "The bakery opened" and "it costs us" put first what "we opened" and "we pay for" put last.
    noun, pronoun = (said, claim) if doer else (claim, said)
    paid_for = any(word.lead in ("for", "on", "in") and word.term in noun.subject for word in pronoun.words)
    alone = not (
        doer or claim.has_object or any(word.term not in (*claim.subject, claim.verb) for word in claim.words)
    )
    return not (doer and claimed) and (paid_for or alone)


def _doer(one: Statement) -> frozenset[str] | None:
    """Empty for a pronoun, and None if it goes unsaid."""
    if one.passive:
        return frozenset(word.term for word in one.words if word.lead == "by") or None
    return frozenset(one.subject) if one.subject or one.person else None


def _denies(one: Statement, other: Statement) -> bool:
    """Whether one of the two denies no more than the other states."""
    denial, stated = (one, other) if one.negated else (other, one)
    if not _nouns(denial) or (denial.terms == {denial.verb} and not (denial.figures or denial.passive)):
        return False
    if _is_parallel(denial, stated) and denial.points == stated.points and len(denial.words) > 2:
        return all(map(_is_figure, denial.figures, stated.figures))
    if denial.points or not stems("singling").isdisjoint(denial.terms ^ stated.terms):
        return False
    plain = replace(denial, negated=False, person=stated.person)
    return _bears_out(replace(stated, topic=frozenset()), plain)


def other_figure(one: Statement, other: Statement) -> tuple[Figure, Figure] | None:
    """The only pair of their figures that cannot both be right. With two, they tell of different things."""
    ours, theirs = (
        [a for a in first.figures if all(a.excludes(b) for b in second.figures if a.is_like(b))]
        for first, second in ((one, other), (other, one))
    )
    pairs = [(a, b) for a in ours for b in theirs if a.is_like(b) and not _turns_round(a.lead, b.lead)]
    if len(pairs) > 1 and all(a.kind in DATES for a, _ in pairs):
        return pairs[0] if len({a.kind for a, _ in pairs}) == len(pairs) else None
    return pairs[0] if len(pairs) == 1 else None


def _other_name(one: Statement, other: Statement) -> tuple[Name, Name] | None:
    ours, theirs = (
        [name for name in first.names if name.terms.isdisjoint(second.terms)]
        for first, second in ((one, other), (other, one))
    )
    if len(ours) != 1 or len(theirs) != 1 or ours[0].lead != theirs[0].lead or one.negated:
        return None
    initials = ["".join(sorted(term[0] for term in name.terms)) for name in (*ours, *theirs)]
    for letters, name in zip(initials, (*theirs, *ours), strict=True):
        if len(letters) > 1 and any(set(letters) <= set(term) and len(term) < 5 for term in name.terms):
            return None  # "New York" and "NYC"
    # "Acme costs $5" and "Zenith costs $5" are two facts.
    return (ours[0], theirs[0]) if (ours[0].certain or theirs[0].certain) and not other.figures else None


def _renamed(one: Statement, name: Name, source: Statement, new: Name) -> Statement:
    terms = [word.term for word in source.words if word.term in new.terms]
    first = next(word for word in one.words if word.term in name.terms)
    words = tuple(
        word._replace(term=term)
        for word in one.words
        for term in (terms if word is first else [] if word.term in name.terms else [word.term])
    )
    subject = tuple(term for old in one.subject for term in (terms if old in name.terms else [old]))
    return replace(one, words=words, terms=one.terms - name.terms | new.terms, subject=subject, names=(new,))


def _has_one_name(one: Statement, other: Statement, name: Name) -> bool:
    """Whether the place of the name can hold only one: there is one home, but many places to ship to."""
    rest = (one.terms | one.topic) & (other.terms | other.topic) - name.terms
    last = [word for word in one.words if word.term in name.terms][-1]
    if last.modifies and last.term not in one.subject:  # one of many sorts, as in "Python code"
        return False
    exclusive = not rest.isdisjoint(stems("exclusive"))
    if exclusive and ((one.tense == other.tense == "present" and one.verb) or one.passive or other.passive):
        return True
    definite = rest - stems("vague") - {one.verb} - {word.term for word in one.words if word.indefinite}
    if "be" in (one.verb, other.verb):
        return bool(definite) and bool(one.person or (one.subject and name.terms.isdisjoint(one.subject)))
    return bool(definite and one.verb) and len(rest) > 1
