"""Fills an excerpt with the best of some sentences. Tiers and the context both choose this way."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial

from ..core.analysis import Passage, Ref
from ..core.context import in_context, question_of
from ..core.excerpt import Excerpt
from ..core.marks import Line
from ..core.ranks import best_first
from ..core.selection import fill
from ..text.bonds import EARLIER
from .diary import Diary
from .wording import wordings

Kept = Mapping[Ref, Line | None]  # sentences, each with its verified shortening if it has one

_SELF_CONTAINED = 4  # terms, as in "It takes me 40 minutes to get to work."


def pick(excerpt: Excerpt, diary: Diary, among: Kept, end: int, carried: Collection[Ref] = ()) -> None:
    """The passages that hold these sentences, and what they bring from before `end`. A repeat stands once."""
    log = diary.log
    excerpt.lines.update({ref: line for ref, line in among.items() if line})
    told = {sameness(diary, ref) for ref in carried}
    latest = {
        sameness(diary, ref): ref for ref in diary.statements({ref.entry for ref in among}) if ref in among
    }
    wanted = {log.passage_of(ref) for same, ref in latest.items() if same not in told}
    add(excerpt, diary, filter(wanted.__contains__, best_first(log, {one.entry for one in wanted}, end)), end)


def add(
    excerpt: Excerpt, diary: Diary, ranked: Iterable[Passage], end: int, keeping: float = 0
) -> list[Passage]:
    return fill(excerpt, ranked, end, keeping=keeping, vet=partial(_verified, excerpt, diary, end))


def brought(diary: Diary, ref: Ref, end: int) -> frozenset[Ref] | None:
    """One sentence, with all that it brings and that the verifier asks for."""
    group = in_context(diary.log, Passage(ref.entry, ref.sentence, ref.sentence + 1), end)
    return group and diary.completed(group)


def _leant_on(diary: Diary, group: frozenset[Ref], end: int) -> Iterator[Ref]:
    """A journal is mostly one voice, so a fragment's subject is in its writer's last entry."""
    log = diary.log
    for ref in group:
        if ref.sentence == 0 and (leans(diary, ref) or diary.only_retracts(ref.entry)):
            earlier = next(log.before(ref.entry), None)
            if earlier is not None and log.same_speaker(earlier, ref.entry) and (said := log.refs(earlier)):
                yield from brought(diary, said[-1], end) or ()


def _verified(excerpt: Excerpt, diary: Diary, end: int, group: frozenset[Ref]) -> frozenset[Ref] | None:
    """Each entry's line must verify as a whole, since a stored rollup is checked that way."""
    group = diary.completed([*group, *_leant_on(diary, group, end)])
    touched = {ref.entry for ref in group}
    company = group | {ref for ref in excerpt.refs if ref.entry in touched}
    if not diary.verifies(company, excerpt.lines):
        # A shortening that fails in this company is thrown out, and its sentence is tried whole.
        for ref in group - excerpt.refs:
            excerpt.lines.pop(ref, None)
    return group if diary.verifies(company, excerpt.lines) else None


def verbatim(refs: Iterable[Ref]) -> Kept:
    return dict.fromkeys(refs)


def sameness(diary: Diary, ref: Ref) -> object:
    """Equal for sentences that say the same. One that leans on another entry is like no other."""
    key = ("sameness", ref)
    if key not in diary.memo:
        group = diary.with_needs(ref)
        said = tuple(tuple(wordings(diary.log.sentence(one).text)[:1]) for one in group)
        alone = all(said) and not leans(diary, ref)
        side = diary.log.messages[ref.entry].side
        diary.memo[key] = (side, group.index(ref), said) if alone else ref
    return diary.memo[key]


def leans(diary: Diary, ref: Ref) -> bool:
    """Whether the sentence takes its meaning from an earlier entry, as "It costs $5." and "Yes." do."""
    log = diary.log
    points_back = any(EARLIER in diary.needs(one) for one in diary.with_needs(ref))
    answers = ref.sentence == 0 and any(log.sentence(one).asks for one in question_of(log, ref.entry))
    return (points_back or answers) and len(log.sentence(ref).terms) < _SELF_CONTAINED
