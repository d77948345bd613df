"""Questions that point at a turn by its place: "your very first answer", "question 3"."""

import re
from itertools import islice

from ..core.context import reply_to
from ..core.log import Log

_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
    fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
_CARDINALS = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty"""
_NUMBERS = {
    word: at
    for names in (_ORDINALS, _CARDINALS, " ".join("一二三四五六七八九十"))
    for at, word in enumerate(names.split(), 1)
} | {"opening": 1, "initial": 1, "earliest": 1}

_THING = r"(?P<thing>question|answer|reply|response|message|turn|exchange|prompt)"
_NTH = (
    rf"(?P<n>{'|'.join(_ORDINALS.split())}|opening|initial|earliest|\d{{1,6}}(?=st|nd|rd|th))(?:st|nd|rd|th)?"
)
_N = rf"(?P<n>\d{{1,6}}|{'|'.join(_CARDINALS.split())})"
_CJK_THING = "(?P<thing>問|问|質問|回答|答|条|句)"
_FORMS = [
    re.compile(form)
    for form in (
        rf"\b{_NTH} (?:(?:interview|few|two|three) )?{_THING}s?\b",
        rf"\b{_N} {_THING}s? (?P<ago>ago|back)\b",
        rf"\b{_THING} (?:number |no\.? ?|#)?{_N}\b",
        r"\b(?P<thing>q)(?P<n>\d\d?)\b(?<!q[1-4])",
        rf"\b{_NTH} thing (?:that )?(?:i|you|we)\b",
        r"\b(?:very (?:beginning|start)|(?:beginning|start|outset) of (?:our|this|the) (?:conversation|chat|"
        r"interview|talk|session)|(?:say|said|ask|asked|tell me|tell you) first|first (?:ask|asked|"
        r"say|said))\b",
        rf"第?(?P<n>\d{{1,6}}|[一二三四五六七八九十])(?:个|個|番目の|つ目の){_CJK_THING}",
        rf"最初[の的]{_CJK_THING}",
    )
]
_HINT = re.compile(
    r"question|answer|reply|response|message|turn|exchange|prompt|thing|first|start|begin|outset|q\d|[問问答条句]"
)
_ABOUT_QUESTIONS = ("question", "q", "answer", "問", "问", "質問", "回答", "答")
_LONGEST_QUESTION = 500  # characters
_MOST_SEARCHED = 2000  # messages


def pointed_at(log: Log, plain: str, end: int) -> list[int]:
    """The entries before `end` that a message in lower case points at, the likeliest reading first."""
    plain = plain[-_LONGEST_QUESTION:]
    found = _HINT.search(plain) and next(filter(None, (form.search(plain) for form in _FORMS)), None)
    if not found or not end:
        return []
    parts, turns = found.groupdict(), log.turn_of(log.owners[end - 1]) + 1
    written = parts.get("n") or "1"
    number = _NUMBERS.get(written) or int(written)
    if parts.get("ago"):
        number = turns + 1 - number
    if not 0 < number <= turns:
        return []
    messages = log.turn(number - 1)
    turn = [entry for entry in log.entries_of(messages.start, messages.stop) if log.entries[entry].text]
    entries = turn if len(turn) <= 3 else [*turn[:2], turn[-1]]
    if not parts.get("ago") and (number == 1 or parts.get("thing") in _ABOUT_QUESTIONS):
        # Greetings take up turns, and either side may be the one that asks. A side that needs many turns to
        # ask so many questions is not the one whose questions are counted.
        last = log.first_entries[log.turn(min(3 * number + 2, turns - 1)).stop]
        for side in ("user", "assistant"):
            entries += _question_and_answer(log, side, number, min(end, last, _MOST_SEARCHED))
    return [entry for entry in dict.fromkeys(entries) if entry < end]


def _question_and_answer(log: Log, side: str, number: int, end: int) -> list[int]:
    spoken = (entry for entry in range(end) if log.message_of(entry).side == side)
    asking = (entry for entry in spoken if any(sentence.asks for sentence in log.entries[entry].sentences))
    for entry in islice(asking, number - 1, number):
        return [entry] if (answer := reply_to(log, entry, end)) is None else [entry, answer]
    return []
