"""Which earlier entries an entry can be a reply to.

In a conversation each message follows on from the last, and "15." may put right the "50." before it. Entries
can be days apart and about anything, so that "Ran 5 km." corrects nothing. Corrections that name their
subject are found as in any conversation, however far apart.
"""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile

from ..core.archive import Archive, Ref
from ..core.history import History
from ..text.bonds import EARLIER
from ..text.sentences import is_question
from ..text.terms import content_terms

_LEAD_IN = r"\W*(?:(?:oh|ah|um|hmm|well|sorry|oops)\W+)?"
_POINTS_BACK = re.compile(
    rf"{_LEAD_IN}(?:(?:scratch|make|forget|cancel|ignore) (?:that|what)|just kidding|never ?mind|"
    r"that(?:['’]s| is| was) (?:wrong|not))\b",
    re.IGNORECASE,
)
# These may as well open something new: "Actually we moved the meeting."
_MAY_TAKE_BACK = re.compile(
    rf"{_LEAD_IN}(?:sorry|oops|actually|wait|correction|i meant?|or rather|my (?:mistake|bad)|no|yes)\b",
    re.IGNORECASE,
)
_OWN_SUBJECT = 2  # terms


class Sittings(Archive):
    """`near(earlier, later)` says whether two entries are of one sitting; `chat` whether one is of a chat."""

    def __init__(
        self, history: History, near: Callable[[int, int], bool], chat: Callable[[int], bool]
    ) -> None:
        super().__init__(history)
        self._near, self._chat = near, chat

    def statements(self, message: int) -> list[Ref]:
        """Outside a chat, "Talk to Ana about the lease." asks nothing: it is a note to oneself."""
        stated = super().statements(message)
        if self._chat(message):
            return stated
        asking = (ref for ref in self.refs(message) if self.sentence(ref).asks)
        return sorted([*stated, *(ref for ref in asking if not is_question(self.sentence(ref).text))])

    def spoken(self, indexes: range) -> Iterator[int]:
        found, entry = super().spoken(indexes), indexes.start + 1
        if indexes.step > 0 or entry >= len(self.history.messages):
            return found
        if _POINTS_BACK.match(self.speech(entry).text):
            return found
        return takewhile(lambda earlier: self._follows_on(entry, earlier), found)

    def _follows_on(self, entry: int, earlier: int) -> bool:
        messages, speech, near = self.history.messages, self.speech(entry), self._near(earlier, entry)
        if messages[earlier].side != messages[entry].side and self.questions_in(earlier):
            return near or earlier == entry - 1  # a question may wait overnight
        cue = _MAY_TAKE_BACK.match(speech.text)
        if not (near or cue) or not speech.sentences:
            return False
        if near and (cue or self._chat(entry) or EARLIER in speech.needs[0]):
            return True
        opening = speech.text[cue.end() if cue else 0 : speech.sentences[0].span[1]]
        subject = set(filter(str.isalpha, content_terms(opening)))
        if cue and len(subject) < _OWN_SUBJECT:
            return True
        return any(not subject.isdisjoint(sentence.terms) for sentence in self.speech(earlier).sentences)
