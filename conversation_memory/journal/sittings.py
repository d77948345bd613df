"""Which earlier entries an entry can be a reply to.

In a conversation each message follows on from the last, and "15." may put right the "50." before it. Entries
can be days apart and about anything, so that "Ran 5 km." corrects nothing. Corrections that name their
subject are found as in any conversation, however far apart.
"""

from collections.abc import Callable
from dataclasses import dataclass

from ..core.exchanges import questions_in
from ..core.log import Log
from ..text import cues
from ..text.bonds import EARLIER
from ..text.lexicon import EN, PHRASES
from ..text.retractions import denies, reopens
from ..text.terms import content_terms, terms_of
from ..text.tokens import Tokens

_OWN_SUBJECT = 2  # terms


@dataclass(frozen=True)
class Sittings:
    """A journal's `Adjacency`."""

    near: Callable[[int, int], bool]  # whether two entries are of one sitting
    chat: Callable[[int], bool]  # whether an entry is of a chat

    def __call__(self, log: Log, earlier: int, later: int) -> bool:
        near, speech = self.near(earlier, later), log.entries[later]
        if log.message_of(earlier).side != log.message_of(later).side and questions_in(log, earlier):
            return near or earlier == later - 1  # a question may wait overnight
        if not speech.sentences:
            return False
        opening = Tokens(speech.sentences[0].text[:200])
        # These may as well open something new: "Actually we moved the meeting."
        cue = reopens(opening) or denies(opening) or cues.is_polar(opening.text)
        if not (near or cue):
            return False
        if near and (cue or self.chat(later) or EARLIER in speech.needs(0)):
            return True
        named = (key for key in opening.keys if key not in PHRASES.retractions.first_words | EN.verdicts)
        subject = set(filter(str.isalpha, content_terms(" ".join(named)))) - terms_of("no_subject")
        return (cue and len(subject) < _OWN_SUBJECT) or not subject.isdisjoint(log.entries[earlier].said)
