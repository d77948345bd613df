"""What was said about something in one interview, ranked as recall ranks it. No model is called."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from ..conversations.entries import SKIPPED
from ..core.analysis import Passage
from ..core.log import Log
from ..recall import Embed
from ..recall.lookup import hits
from ..store.records import REDACTED
from ..text.terms import terms_in
from ..transcripts.exports import Spoken


@dataclass(frozen=True)
class Hit:
    """Whole sentences that were said in one interview. `participant` is the interview's id."""

    participant: str
    speaker: str
    role: str
    turn: int
    time: str | None
    quote: str = field(repr=False)

    def holds(self, query: str) -> bool:
        """Whether it has all the query's words, in any of their forms."""
        return terms_in(query) <= terms_in(self.quote)


@dataclass(frozen=True)
class Interview:
    """One interview's log, beside the full names and times that the log does not keep."""

    id: str
    log: Log = field(repr=False)
    said: list[Spoken] = field(repr=False)

    def entries(self, *sides: str) -> list[int]:
        """The marker of a skipped question or a redacted turn is nobody's words."""
        log = self.log
        own = (entry for entry in log.spoken if log.message_of(entry).side in sides)
        return [entry for entry in own if log.entries[entry].text not in (SKIPPED, REDACTED)]

    def hit(self, passage: Passage) -> Hit:
        log, entry = self.log, passage.entry
        turn, role, text = log.turn_of(log.owners[entry]) + 1, log.message_of(entry).side, log.text(passage)
        near = self._by_turn[turn, role]
        whole = log.message_of(entry).speech.text
        source = next((each for each in near if each.content == whole), near[0] if near else None)
        name, time = (source.name, source.time) if source else (None, None)
        return Hit(self.id, name or role.title(), role, turn, time, text)

    def search(self, query: str, sides: tuple[str, ...], embed: Embed | None) -> list[Hit]:
        """Best first, one for each message. Weak matches are kept, since interviews are counted by them."""
        log, entries, terms = self.log, self.entries(*sides), terms_in(query)
        ranked = {one.entry: one for one in hits(log, query, len(entries), embed, set(entries).__contains__)}
        for entry in entries:
            if terms <= terms_in(log.entries[entry].text):
                own = [*filter(None, [ranked.get(entry)]), *log.passages(entry)]
                whole = (one for one in own if terms <= terms_in(log.text(one)))
                ranked[entry] = next(whole, None) or ranked.get(entry) or log.whole(entry)
        return list(map(self.hit, ranked.values()))

    def passages_on(self, question: str, most: int, embed: Embed | None) -> list[Passage]:
        """The participant's words that match, then the start of their answer to each question that does."""
        log, own = self.log, set(self.entries("assistant"))
        found = hits(log, question, 2 * most, embed)
        asking = (one.entry for one in found if one.entry not in own)
        replies = (entry for one in asking for entry in list(log.after(one, len(log.entries)))[:1])
        best = {one.entry: one for one in found if one.entry in own}
        for entry in filter(own.__contains__, replies):
            best.setdefault(entry, log.passages(entry)[0])
        return list(best.values())[:most]

    @cached_property
    def _by_turn(self) -> dict[tuple[int, str], list[Spoken]]:
        found = defaultdict[tuple[int, str], list[Spoken]](list)
        for each in self.said:
            found[each.turn, each.role].append(each)
        return found
