"""Which earlier entries an entry can be a reply to.

In a conversation each message follows on from the last, and "15." may put right the "50." before it. Entries
can be days apart and about anything, so that "Ran 5 km." corrects nothing. Corrections that name their
subject are found as in any conversation, however far apart.
"""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile

from ..core import cues
from ..core.archive import Archive
from ..core.history import History
from ..verify.bonds import EARLIER

_TAKES_BACK = re.compile(
    r"\W*(?:(?:oh|ah|um|hmm|well)\W+)?(?:sorry|oops|actually|wait|correction|scratch|make that|just kidding|"
    r"i meant?|or rather|my (?:mistake|bad)|forget|cancel|ignore|never ?mind|that(?:['’]s| is| was))\b",
    re.IGNORECASE,
)


class Sittings(Archive):
    """`near(earlier, later)` says whether two entries are of one sitting; `chat` whether one is of a chat."""

    def __init__(
        self, history: History, near: Callable[[int, int], bool], chat: Callable[[int], bool]
    ) -> None:
        super().__init__(history)
        self._near, self._chat = near, chat

    def spoken(self, indexes: range) -> Iterator[int]:
        found, entry = super().spoken(indexes), indexes.start + 1
        if indexes.step > 0 or entry >= len(self.history.messages):
            return found
        text = self.speech(entry).text
        if _TAKES_BACK.match(text) or cues.is_polar(text):
            return found
        return takewhile(lambda earlier: self._follows_on(entry, earlier), found)

    def _follows_on(self, entry: int, earlier: int) -> bool:
        messages, speech = self.history.messages, self.speech(entry)
        if messages[earlier].side != messages[entry].side and self.questions_in(earlier):
            return earlier == entry - 1 or self._near(earlier, entry)  # a question may wait overnight
        if not self._near(earlier, entry):
            return False
        if self._chat(entry) or not speech.sentences or EARLIER in speech.needs[0]:
            return True
        subject = {term for term in speech.sentences[0].terms if term.isalpha()}
        return any(not subject.isdisjoint(sentence.terms) for sentence in self.speech(earlier).sentences)
