"""Ties between messages that follow each other: a denial, a quick retraction, a frame of make-believe."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Set
from typing import TYPE_CHECKING

from ..text import cues
from ..text.marks import ALL, FIGURE, YEAR
from ..text.terms import content_terms
from .message import Ref

if TYPE_CHECKING:
    from .archive import Archive

_SHORT = 60  # characters
_ROLE_PLAY_LASTS = 30  # messages
_VALUE_WITHIN = 3  # sentences after an apology

_LEAD_IN = r"(?:(?:oh|oops|ah|um|uh|hmm|well|ha|haha|lol)\W+)*"
_NO = r"(?:no(?! (?:problem|worries|way|doubt|wonder|need|one|matter|kidding))|nope|nah|nein|non|нет)\b"
_RETRACTS = re.compile(
    rf"\*\w[^*]*\Z|{_LEAD_IN}(?:no\W+)?(?:sorry(?! (?:to hear|about your|for your))|wait\b|actually|"
    rf"correction|"
    r"scratch that|make that|just kidding|i meant?\b|or rather|my (?:mistake|bad|apologies)|"
    r"apologies|i apologi|"
    r"(?:forget|cancel|ignore) (?:that|what)|never ?mind|that's (?:wrong|not right)|no\W+(?:it's |"
    r"it was )?\W?\d|"
    r"entschuldigung|pardon|désolée?|perdón|scusa|desculp|извин|不对|说错|抱歉|すみません|ごめん|間違)"
)
_DENIES = re.compile(
    rf"{_LEAD_IN}(?:{_NO}|not (?:quite|really|exactly|true|at all)|wrong|incorrect|actually|i wish\W*\Z|"
    r"(?:that|this|it)(?:'s not| is not| isn't| wasn't| was not| never|'s wrong| is wrong|'s incorrect)|"
    r"(?:i|we) (?:never|didn't|did not|(?:can't|cannot|won't) (?:do|help|comment))|"
    r"不是|不对|いいえ|違)"
)
_CONCEDES = re.compile(
    rf"{_LEAD_IN}(?:{_NO}|(?:you're|you are) (?:\w+ )?(?:right|correct)|good catch|okay,? (?:no|fine))"
)
_CHALLENGES = re.compile(
    r"\b(?:really|seriously|sure|wrong|incorrect|check|mean|that (?:little|much|many|few))\b"
)
_YOU = re.compile(r"\byour?\b", re.IGNORECASE)
_SUPPOSES = re.compile(
    r"(?:(?:so|and|now|okay|just|let's|but),? )*(?:imagine|suppose|pretend|say you|what if|hypothetically|"
    r"in an ideal world|if you (?:had|could|were|won))\b"
)
_ROLE_PLAY = re.compile(
    r"\b(?:let's|let us|can we|we'll|please) (?:\w+ ){0,2}(?:role.?play|pretend)|\Apretend\b"
)


class Replies:
    def __init__(self, archive: "Archive") -> None:
        self._archive = archive
        self._objections: defaultdict[int, list[int]] = defaultdict(list)  # to each message, by later ones
        self._retracted: dict[int, int] = {}  # the message that each retraction is about
        self._objectors: set[int] = set()
        self._role_plays: list[Ref] = []
        self._suppositions: dict[int, list[Ref]] = {}

    def read(self, message: int, said: Set[str]) -> None:
        archive, messages = self._archive, self._archive.history.messages
        text = archive.speech(message).text
        if "pretend" in said or "roleplay" in said or ("role" in said and "play" in said):
            refs = archive.refs(message)
            self._role_plays += [
                ref for ref in refs if _ROLE_PLAY.search(cues.plain(archive.sentence(ref).text))
            ][:1]
        opening = cues.plain(text[:80].lstrip())
        # Whatever the language, a few words with a figure in them may be putting a figure right.
        refigures = len(text) <= _SHORT and (FIGURE in said or YEAR in said) and "?" not in text
        retracts, denies, concedes = (
            _RETRACTS.match(opening),
            _DENIES.match(opening),
            _CONCEDES.match(opening),
        )
        if not (refigures or retracts or denies or concedes):
            return
        earlier = list(archive.spoken(range(message - 1, -1, -1)))
        own = next((index for index in earlier if messages[index].speaker == messages[message].speaker), None)
        before = earlier[0] if earlier and earlier[0] != own else None
        answers = bool(archive.question_of(message))
        between = "" if before is None else archive.speech(before).text
        challenged = len(between) <= _SHORT and _CHALLENGES.search(between.lower())
        # "We paid $12." after "We paid $11." is a log. So is a third bare figure after a second.
        bare = all(map(cues.is_figure, said - ALL)) and own not in self._objectors
        unprompted = not answers and (retracts or (refigures and len(between) <= _SHORT // 4 and bare))
        if own is not None and (unprompted or (challenged and (retracts or concedes or refigures))):
            if retracts or concedes or self._has_other_figure(own, said):
                self._objections[own].append(message)
                self._objectors.add(message)
            if retracts or concedes:
                self._retracted[message] = own
        if (
            before is not None
            and not answers
            and (denies or (refigures and self._has_other_figure(before, said)))
        ):
            self._objections[before].append(message)

    def ahead(self, ref: Ref, end: int) -> Iterator[Ref]:
        """The later sentences that deny or take back this one."""
        archive = self._archive
        for later in self._objections.get(ref.message, ()):
            if later < end and ref in self._contested(ref.message, later):
                yield from self._objection(later)
        # What is said about the other speaker holds only if their reply lets it stand.
        sentence = archive.sentence(ref)
        if sentence.weight >= 1 and not sentence.asks and _YOU.search(sentence.text):
            messages = archive.history.messages
            reply = next(archive.spoken(range(ref.message + 1, end)), None)
            if reply is not None and messages[reply].speaker != messages[ref.message].speaker:
                opening = archive.speech(reply).sentences[0]
                if _DENIES.match(cues.plain(opening.text)) or (
                    sentence.kinds & cues.CONCRETE and opening.kinds & cues.CONCRETE
                ):
                    yield from self._objection(reply)

    def behind(self, ref: Ref) -> Iterator[Ref]:
        """The earlier sentences that this one takes back, or that make it make-believe."""
        if ref.sentence == 0 and ref.message in self._retracted:
            yield from self._contested(self._retracted[ref.message], ref.message)
        if (at := bisect_left(self._role_plays, ref)) and (
            ref.message - self._role_plays[at - 1].message <= _ROLE_PLAY_LASTS
        ):
            yield self._role_plays[at - 1]
        if not self._archive.sentence(ref).asks:
            yield from self._supposed(ref.message)

    def _supposed(self, message: int) -> list[Ref]:
        archive, found = self._archive, self._suppositions.get(message)
        if found is None:
            question = archive.question_of(message)
            asked = (
                question[0].message if question else next(archive.spoken(range(message - 1, -1, -1)), None)
            )
            refs = [] if asked is None else archive.refs(asked)[-4:]
            found = [ref for ref in refs if _SUPPOSES.match(cues.plain(archive.sentence(ref).text[:60]))]
            if message < len(archive):
                self._suppositions[message] = found
        return found

    def _has_other_figure(self, message: int, said: Set[str]) -> bool:
        """Whether `said` brings a new figure to the message, and nothing else."""
        earlier = set(content_terms(self._archive.speech(message).text[-2000:]))
        new = said - earlier - ALL
        figures = sum(map(cues.is_figure, new))
        return figures > 0 and len(new) == figures and any(map(cues.is_figure, earlier))

    def _objection(self, message: int) -> list[Ref]:
        """Its opening, and the right value if that follows."""
        sentences = self._archive.speech(message).sentences[:_VALUE_WITHIN]
        value = next((at for at, sentence in enumerate(sentences) if sentence.kinds & cues.CONCRETE), None)
        brief = len(sentences) > 1 and len(sentences[0].terms) < 3 and not sentences[1].asks
        return [Ref(message, 0), Ref(message, int(brief) if value is None else value)]

    def _contested(self, message: int, objection: int) -> list[Ref]:
        """The sentences that a "Sorry, no, 15." may be about: those that are like it, or else the last."""
        archive = self._archive
        sentences, fixes = (
            archive.speech(message).sentences,
            list(map(archive.sentence, self._objection(objection))),
        )
        concrete, terms = any(fix.kinds & cues.CONCRETE for fix in fixes), fixes[0].terms | fixes[1].terms
        alike = [
            at
            for at, sentence in enumerate(sentences)
            if len(sentence.terms & terms) > 1 or (concrete and sentence.kinds & cues.CONCRETE)
        ]
        return [Ref(message, at) for at in alike[-8:] or [len(sentences) - 1]]
