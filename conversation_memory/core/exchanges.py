"""Who replies to whom: the question that an entry answers, and the reply that an entry gets."""

from ..text import cues, marks
from .analysis import Ref
from .log import Log

_MOST_QUESTIONS = 3
_TERSE = 40  # characters of a reply that is one thought, however it is punctuated
_OPENING, _BRIEF = 3, 12  # sentences


def questions_in(log: Log, entry: int) -> list[Ref]:
    asked = [at for at, sentence in enumerate(log.entries[entry].sentences) if sentence.asks]
    return [Ref(entry, at) for at in asked[-_MOST_QUESTIONS:]]


def statements_in(log: Log, entry: int) -> list[Ref]:
    """The sentences that may be quoted for their own sake, which questions may not."""
    said = log.entries[entry]
    if said.is_backchannel and not (cues.is_polar(said.body) and question_of(log, entry)):
        return []
    return [Ref(entry, at) for at, sentence in enumerate(said.sentences) if not sentence.asks]


def question_of(log: Log, entry: int) -> list[Ref]:
    """What the entry answers, looking past an "Okay" or a "Let me think" in between."""
    memo = log.memo["question"]
    if entry not in memo:
        log.read_up_to(entry + 1)
        memo[entry] = [] if entry in log.calls else _find_question(log, entry)
    return memo[entry]  # type: ignore[no-any-return]


def reply_to(log: Log, entry: int, end: int) -> int | None:
    """The other speaker's next entry that does more than listen or put off the answer."""
    for later in log.after(entry, end):
        said = log.entries[later]
        if log.same_speaker(entry, later):
            if not (said.is_backchannel or log.owners[later] == log.owners[entry]):
                return None
        elif not _puts_off(log, later):
            return later
    return None


def opening_of(log: Log, reply: int) -> list[Ref]:
    """What a reply comes to: its first statement, and above all a yes, a no or an early denial."""
    sentences = log.entries[reply].sentences
    early = [at for at, one in enumerate(sentences[: _OPENING + 1]) if not (one.is_courtesy or one.asks)]
    polar = [0] if cues.is_polar(sentences[0].text) else []
    # In a long reply that denies nothing outright, a "not" is part of an explanation.
    brief = len(sentences) <= _BRIEF
    denial = [
        at for at in early if brief and marks.NEGATION in sentences[at].said and not sentences[at].literal
    ]
    terse = early if len(log.entries[reply].body) <= _TERSE else []  # "Too dear. Drop it."
    return [Ref(reply, at) for at in sorted({*(polar or early[:1] or [0]), *denial[: not polar], *terse})]


def _find_question(log: Log, entry: int) -> list[Ref]:
    for earlier in log.before(entry):
        if log.same_speaker(earlier, entry):
            if not _puts_off(log, earlier):
                return []
        elif not log.entries[earlier].is_backchannel:
            return questions_in(log, earlier)
    return []


def _puts_off(log: Log, entry: int) -> bool:
    return log.message_of(entry).calls_tools or cues.is_stall(log.entries[entry].body)
