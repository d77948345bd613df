"""Fills an excerpt with the best of some sentences. Tiers and the context both choose this way."""

from collections.abc import Collection, Iterable, Mapping

from ..core.analysis import Ref, Sentence
from ..core.excerpt import Excerpt
from ..core.exchanges import question_of
from ..core.links import closure
from ..core.rendering import Line
from ..core.selection import Scorer, choose, rarity
from ..text.bonds import EARLIER
from .diary import Diary
from .wording import wordings

Kept = Mapping[Ref, Line | None]  # sentences, each with its verified shortening if it has one

_SMALLEST_GROUP = 6  # tokens
_SELF_CONTAINED = 4  # terms, as in "It takes me 40 minutes to get to work."
_MOST_MISFITS = 40  # sentences in a row that found no room, before the search for a smaller one ends


def pick(excerpt: Excerpt, diary: Diary, among: Kept, end: int, carried: Collection[Ref] = ()) -> None:
    """Each choice brings what it needs from before `end`, later corrections included."""
    excerpt.lines.update({ref: line for ref, line in among.items() if line})
    stated = set(diary.statements({ref.entry for ref in among}))
    told = {sameness(diary, ref) for ref in carried}
    latest = {sameness(diary, ref): ref for ref in sorted(among) if ref in stated}
    # Newest first, since the earlier of two equals is taken first.
    refs = sorted((ref for same, ref in latest.items() if same not in told), reverse=True)
    sentences = [_telling(diary, ref) for ref in refs]
    groups: dict[int, frozenset[Ref]] = {}
    misfits = 0

    def cost(at: int) -> int | None:
        nonlocal misfits
        if excerpt.left < _SMALLEST_GROUP or misfits > _MOST_MISFITS or refs[at] in excerpt.refs:
            return None
        if at not in groups:
            groups[at] = _with_question(diary, refs[at], end) or frozenset()
        price = excerpt.cost(groups[at])
        misfits = misfits + 1 if price > excerpt.left else 0
        return price if 0 < price <= excerpt.left else None

    def take(at: int) -> None:
        add(excerpt, diary, groups[at])

    choose(sentences, Scorer(rarity(sentences)), cost, take)


def add(excerpt: Excerpt, diary: Diary, group: frozenset[Ref] | None) -> bool:
    """Quote the group if it fits, and if each entry's line then verifies."""
    if not group or excerpt.cost(group) > excerpt.left:
        return False
    touched = {ref.entry for ref in group}
    if not diary.verifies(group | {ref for ref in excerpt.refs if ref.entry in touched}, excerpt.lines):
        # A shortening that fails in this company is thrown out, and its sentence is tried whole.
        thrown_out = [excerpt.lines.pop(ref) for ref in group - excerpt.refs if ref in excerpt.lines]
        return bool(thrown_out) and add(excerpt, diary, group)
    excerpt.add(group)
    return True


def verbatim(refs: Iterable[Ref]) -> Kept:
    return dict.fromkeys(refs)


def sameness(diary: Diary, ref: Ref) -> object:
    """Equal for sentences that say the same. One that leans on another entry is like no other."""
    key = ("sameness", ref)
    if key not in diary.memo:
        speech = diary.log.entries[ref.entry]
        group = speech.with_needs([ref.sentence])
        said = tuple(tuple(wordings(speech.sentences[at].text)[:1]) for at in group)
        alone = all(said) and not leans(diary, ref)
        side = diary.log.messages[ref.entry].side
        diary.memo[key] = (side, group.index(ref.sentence), said) if alone else ref
    return diary.memo[key]


def leans(diary: Diary, ref: Ref) -> bool:
    """Whether the sentence takes its meaning from an earlier entry, as "It costs $5." and "Yes." do."""
    speech, sentence = diary.log.entries[ref.entry], diary.log.sentence(ref)
    if any(EARLIER in speech.needs(at) for at in speech.with_needs([ref.sentence])):
        return len(sentence.terms) < _SELF_CONTAINED
    answers = ref.sentence == 0 and bool(question_of(diary.log, ref.entry))
    return answers and (len(sentence.terms) < 2 or not sentence.kinds & {"name", "first person"})


def _telling(diary: Diary, ref: Ref) -> Sentence:
    """A bare "No." is worth what its question is about."""
    sentence = diary.log.sentence(ref)
    question = [] if sentence.terms or ref.sentence else question_of(diary.log, ref.entry)
    return diary.log.sentence(question[-1]) if question else sentence


def _with_question(diary: Diary, ref: Ref, end: int) -> frozenset[Ref] | None:
    """As in a note, an answer's opening comes with what was asked."""
    question = question_of(diary.log, ref.entry)[-1:] if ref.sentence < 2 else []
    return closure(diary.log, [ref, *question], end)
