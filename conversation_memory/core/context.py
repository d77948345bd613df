"""What a quoted passage brings along. Everything is quoted through `in_context`.

Context comes by nearness, not by grammar: a passage's frame, its question and the start of its reply. Distant
ties come from the condenser's marks, and from shared rare terms. A wrong tie only makes a quotation longer.
Only the first `end` entries are considered, since the rest are in the window.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from math import fsum

from ..text.terms import terms_in
from .analysis import BRIEF, SHORT, Analysis, Passage, Ref
from .index import idf
from .log import Log
from .sequels import call_in_context

_MOST_BROUGHT = 24  # passages; what needs more is not quoted
_TERSE = 32  # bytes of an "Okay", a "Really?" or a "Let me think"
_OPENER = 60  # bytes of a reply's first sentence, if it only takes or turns down what was said
_QUOTATION_REACH = 12  # sentences
_KIN = 0.5  # the share of the shorter passage's terms, by weight, that two must have in common
_KIN_PRIOR = 30  # entries, since a short log cannot show which words are common
_KIN_TERMS, _KIN_MENTIONS, _KIN_READ = 5, 6, 3


def in_context(log: Log, passage: Passage, end: int) -> frozenset[Ref] | None:
    """The passage and all that it brings, or None if that is too much to quote."""
    if passage.entry in log.steps:
        return call_in_context(log, passage, end)
    found, seen, marks = set[Ref](), set[Passage](), log.marks
    # Nearness and kinship are followed one step, or a chat of short messages would be one long chain.
    waiting = [passage, *_latest_kin(log, passage, end)]
    while waiting:
        near = _with_nearby(log, waiting.pop(), end)
        found |= near
        for one in {log.passage_of(ref) for ref in near} - seen if marks.of else ():
            seen.add(one)
            waiting += [later for later in marks.replaced_by.get(one, ()) if later.entry < end]
            waiting += marks.needs.get(one, ()) if one.entry == passage.entry else ()
        if len(seen) > _MOST_BROUGHT + passage.stop - passage.first:
            return None
    return frozenset(found)


def frame_of(said: Analysis, at: int) -> list[int]:
    """The sentences that say what this one is part of: code, a table, a list or a quotation."""
    sentences, sentence = said.sentences, said.sentences[at]
    block = said.block_of(at)
    found = [block.start] if block.start < at else []
    if sentence.text.startswith("|"):
        found += islice((other for other in block if sentences[other].text.startswith("|")), 1)
    if block.start and sentences[block.start - 1].text.rstrip("*").endswith((":", "：")):
        found.append(block.start - 1)
    return found if sentence.literal else [*found, *_quotation_opened(said, at)]


def question_of(log: Log, entry: int) -> list[Ref]:
    """What the entry replies to. An "Okay" or a "Let me think" in between comes too: it may be no filler."""
    said, between, by_model = log.entries[entry], list[Ref](), log.message_of(entry).side == "assistant"
    for earlier in islice(log.before(entry), 4):
        other, refs = log.entries[earlier], log.refs(earlier)
        if not refs or other.sentences[-1].literal:
            break
        asked = [ref for ref in refs[-3:] if other.sentences[ref.sentence].asks]
        own = log.same_speaker(earlier, entry)
        if other.size <= _TERSE and (own or not asked):
            between += refs
        elif not own and (asked or by_model or said.size <= _TERSE):
            last = (asked or refs)[-1]
            if other.size <= SHORT // 2:
                return [*refs, *between]
            brief = last.sentence and other.sentences[last.sentence].size <= BRIEF
            return [*[Ref(earlier, last.sentence - 1)] * bool(brief), last, *between]
        else:
            break
    nearest = next((ref.entry for ref in between if not log.same_speaker(ref.entry, entry)), entry)
    return [ref for ref in between if ref.entry >= nearest] if by_model else []


def reply_to(log: Log, entry: int, end: int) -> int | None:
    """The other speaker's next entry, past any that only announce a tool's call."""
    for later in log.after(entry, end):
        if not (log.same_speaker(entry, later) or log.message_of(later).calls_tools):
            return later
        if log.same_speaker(entry, later) and log.entries[later].size > _TERSE:
            break
    return None


def _latest_kin(log: Log, passage: Passage, end: int) -> list[Passage]:
    """Its speaker's latest passage that shares its rare terms, which may be its correction."""
    if log.asks(passage) or log.entries[passage.entry].sentences[passage.first].literal:
        return []
    terms, index, shared = terms_in(log.text(passage)), log.index, defaultdict[int, float](float)
    counts = {term: index.frequency(term, end) for term in terms}
    # What was said just once is little evidence against a tie: it is what a correction would change.
    size = end + _KIN_PRIOR
    weights = {term: idf(count, size) if count > 1 else idf(2, size) / 3 for term, count in counts.items()}
    for count, term in sorted((count, term) for term, count in counts.items() if count > 1)[:_KIN_TERMS]:
        for entry in index.postings(term)[max(0, count - _KIN_MENTIONS) : count]:
            if entry > passage.entry:
                shared[entry] += weights[term]
    whole = fsum(weights.values())
    # An entry that shares little can still be kin if it says little else.
    shares = ((weight / min(len(terms), index.length(entry)), entry) for entry, weight in shared.items())
    likely = sorted((pair for pair in shares if pair[0] * len(terms) >= whole * _KIN / 3), reverse=True)
    own = (
        entry
        for _, entry in likely
        if log.same_speaker(entry, passage.entry) and not (entry in log.steps or log.entries[entry].pasted)
    )
    for entry in sorted(islice(own, _KIN_READ), reverse=True):
        for other in reversed(log.passages(entry)):
            if not log.asks(other) and (held := terms & (theirs := terms_in(log.text(other)))):
                shorter = min(whole, whole * len(theirs) / len(terms)) + idf(2, size) / 6
                if fsum(map(weights.__getitem__, held)) >= _KIN * shorter:
                    return [other]
    return []


def _with_nearby(log: Log, passage: Passage, end: int) -> set[Ref]:
    entry, said = passage.entry, log.entries[passage.entry]
    near = {*passage.refs, *(Ref(entry, at) for at in frame_of(said, passage.first))}
    if passage.stop < len(said.sentences) and said.sentences[passage.stop].size <= BRIEF // 3:
        near.add(Ref(entry, passage.stop))
    near.update(question_of(log, entry))
    if said.size <= SHORT or passage.stop == len(said.sentences):
        near.update(_outcome(log, passage, end))
    # What comes along may itself have been turned down.
    last = max(near).entry
    if last > entry and _TERSE // 2 < log.entries[last].size <= SHORT:
        reply = _reply_opening(log, log.whole(last), end)
        if reply and (log.message_of(last).side == "user" or log.entries[reply[0].entry].size <= BRIEF):
            near.update(reply)
    return near


def _reply_opening(log: Log, passage: Passage, end: int) -> list[Ref]:
    reply = reply_to(log, passage.entry, end)
    if reply is None or not (refs := log.refs(reply)):
        return []
    said, opener = log.entries[reply], log.sentence(refs[0])
    if said.size <= SHORT // 2:
        moves_on = opener.asks and said.size > _TERSE // 2 and not log.asks(passage)
        return [] if moves_on else refs
    return log.passage_of(refs[0]).refs if log.asks(passage) else refs[: opener.size <= _OPENER]


def _outcome(log: Log, passage: Passage, end: int) -> Iterator[Ref]:
    """How the reply opens; and if there is none to speak of, the speaker's own next few words."""
    entry, reply = passage.entry, reply_to(log, passage.entry, end)
    yield from _reply_opening(log, passage, end)
    own = next((later for later in log.after(entry, end) if log.same_speaker(entry, later)), None)
    unprompted = own is not None and (reply is None or reply > own or log.entries[reply].size <= _TERSE)
    if own is not None and unprompted and log.entries[own].size <= BRIEF and not log.asks(log.whole(own)):
        yield from log.refs(own)
        yield from () if reply is None else log.refs(reply)[: log.entries[reply].size <= _TERSE]


def _quotation_opened(said: Analysis, at: int) -> list[int]:
    """The sentence that opens a quotation which this one stands in."""
    start = max(0, at - _QUOTATION_REACH)
    before = said.text[said.start : said.sentences[at].span[0]][-2000:]
    for opening, closing in ('""', "“”", "„“", "«»", "「」"):
        inside = (
            before.count('"') % 2 if opening == closing else before.rfind(opening) > before.rfind(closing)
        )
        if inside:
            return [other for other in range(start, at) if opening in said.sentences[other].text][-1:]
    return []
