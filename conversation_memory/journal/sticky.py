"""Sticky notes: facts that were said on three or more days, and the user's own."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

from ..core.analysis import Ref, Sentence
from ..text.terms import content_terms, words
from .diary import Diary, Fact
from .picking import leans, sameness
from .settings import Settings
from .wording import wordings

FEWEST_DAYS = 3
DEFAULT_CATEGORY = "facts"

# Where a fact goes when none of the user's categories claims it.
_BUILT_IN = {
    "instructions": "always never call",
    "preferences": "prefer love hate like dislike favourite favorite enjoy",
    "personal": "name allergic live based work wife husband partner son daughter",
    "decisions": "decided chose agreed switched moved signed hired bought cancelled",
}
# A model repeats its courtesies daily, so its sentences count only if they hold a figure or a name.
_CONCRETE = re.compile(r"\d|\w [A-Z]\w")
_COURTESIES = frozenset(
    content_terms("""hello hi hey bye goodbye good morning afternoon evening night day thanks thank lot please
    welcome sorry sounds great awesome amazing cool nice lovely perfect wonderful fine sure wow haha lol glad
    hear see talk soon later tomorrow take care agree totally definitely absolutely exactly cheers noted""")
)
_ADDRESSEE = re.compile(r"(?:,|\A(?:Hi|Hey|Hello|Thanks|Bye)) [A-Z]\w+\W*\Z")


@dataclass(frozen=True)
class StickyNote:
    id: str  # for `remove_sticky`
    category: str
    text: str = field(repr=False)
    days: tuple[date, ...]  # on which it was said, or on which the user added it
    entry: int  # the number of the entry whose words these are
    own: bool  # whether the user added it
    _ref: Ref | None = field(default=None, repr=False, compare=False)


def sticky_notes(diary: Diary, settings: Settings, end: int) -> list[StickyNote]:
    """The user's own, then the recurring facts among the first `end` entries."""
    notes = []
    for page in diary.own_notes:
        entry, category = page.entry, str(page.stored.details.get("category"))
        days: tuple[date, ...] = (entry.day,) if entry.day else ()
        notes.append(StickyNote(str(entry.number), category, entry.text, days, entry.number, True))
    keywords = {
        name: [set(content_terms(word)) for word in given] for name, given in settings.categories.items()
    }
    for fact, refs in diary.facts()[0].items():
        if len(refs) >= FEWEST_DAYS:
            for ref, days, ids in _remembered(diary, fact, [ref for ref in refs if ref.entry < end]):
                if settings.dismissed.isdisjoint(ids):
                    number = diary.pages[ref.entry].entry.number
                    text = " ".join(diary.log.sentence(one).text for one in diary.with_needs(ref))
                    category = _category(diary.log.sentence(ref), keywords)
                    notes.append(StickyNote(ids[0], category, text, days, number, False, ref))
    # Sentences that need each other recur together, and make one note.
    return list({(note.entry, note.text): note for note in reversed(notes)}.values())[::-1]


def said_on(days: Sequence[date]) -> str:
    if len(days) <= 4:
        return ", ".join(map(str, days))
    return f"{len(days)} days from {days[0]} to {days[-1]}"


_Recurrence = tuple[Ref, tuple[date, ...], list[str]]


def _remembered(diary: Diary, fact: Fact, refs: list[Ref]) -> list[_Recurrence]:
    key = ("recurrences", fact)
    if diary.memo.get(key, (None,))[0] != len(refs):
        diary.memo[key] = (len(refs), list(_recurrences(diary, fact, refs)))
    return diary.memo[key][1]  # type: ignore[no-any-return]


def _recurrences(diary: Diary, fact: Fact, refs: list[Ref]) -> Iterator[_Recurrence]:
    """The same words are the same fact only beside the same sentences: "I quit. Just kidding." is another."""
    log, (side, wording) = diary.log, fact
    alike: defaultdict[object, list[Ref]] = defaultdict(list)
    for ref in refs:
        if not leans(diary, ref):
            alone = len(diary.with_needs(ref)) == 1
            alike[None if alone else sameness(diary, ref)].append(ref)
    for group in alike.values():
        days = tuple(sorted({day for ref in group if (day := diary.pages[ref.entry].entry.day)}))
        # The note must say no more than was said on every one of those days.
        whole = [ref for ref in group if wordings(log.sentence(ref).text)[0] == wording]
        if len(days) >= FEWEST_DAYS and whole:
            usual = Counter(log.sentence(ref).text for ref in whole).most_common(1)[0][0]
            # The latest, so that only corrections which came after it are quoted with it.
            chosen = max(ref for ref in whole if log.sentence(ref).text == usual)
            sentence = log.sentence(chosen)
            if _informs(sentence) and (side == "user" or _CONCRETE.search(_ADDRESSEE.sub("", sentence.text))):
                yield chosen, days, [f"{diary.pages[r.entry].entry.number}.{r.sentence + 1}" for r in group]


def _informs(sentence: Sentence) -> bool:
    """ "Sounds great, Mel!" and "Good morning." recur, but are no facts."""
    return not _COURTESIES.issuperset(content_terms(_ADDRESSEE.sub("", sentence.text)))


def _category(sentence: Sentence, keywords: dict[str, list[set[str]]]) -> str:
    for name, phrases in keywords.items():
        if any(phrase and phrase <= sentence.terms for phrase in phrases):
            return name
    said = set(words(sentence.text))
    return next(
        (name for name, cues in _BUILT_IN.items() if said.intersection(cues.split())), DEFAULT_CATEGORY
    )
