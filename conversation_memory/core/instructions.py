"""The user's lasting instructions: those that the condenser marked, and the plainest English ones.

The pattern lets `report.instructions` work with no model. It must not grow: judging is the model's job.
"""

import re

from ..text.bonds import Bonds
from .analysis import SHORT, Passage
from .log import Log

_PLAIN = re.compile(
    r"(?:^|(?<=[.!?:] ))(?:[-*•] )?(?:(?:please|and|also|btw),? )?(?:"
    r"(?:always|never|don['’]t|do not) (?!mind|worry|know|heard|been|thought|get me)\w|"
    r"no (?!problem|worries|thanks|thank|idea|way|need|i\b)[\w-]+(?: [\w-]+)?(?:,? please)?(?:[.!]|$)|"
    r"call me|use \w|from now on|whenever|ask me before|(?:(?:can|could) you )?stop \w+ing|"
    r"(?:all|anything|every\w*) [\w ]{1,30} (?:must|should)|"
    r"i(?:['’]m| am) (?:a )?(?:veg\w+an|vegan|allergic))",
    re.IGNORECASE | re.MULTILINE,
)
_LONGEST = 8 * SHORT  # bytes of a message; a longer one is mostly pasted


def standing(log: Log, end: int) -> list[Passage]:
    """Those among the first `end` entries that their giver has not replaced, newest first, each text once."""
    marks, latest = log.marks, dict[str, Passage]()
    plain = (one for one in _plain(log) if log.passage_of(one.refs[0]) not in marks.lasting)
    for one in sorted({*marks.lasting, *plain}):
        later = marks.replaced_by.get(log.passage_of(one.refs[0]), ()) if marks.replaced_by else ()
        if one.entry < end and not any(log.same_speaker(one.entry, other.entry) for other in later):
            latest[log.text(one)] = one
    return sorted(latest.values(), reverse=True)


def _plain(log: Log) -> list[Passage]:
    memo = log.memo
    for entry in range(memo.searched, len(log.entries)):
        said = log.entries[entry]
        by_user = log.message_of(entry).side == "user" and entry not in log.steps and not said.structured
        if by_user and said.size <= _LONGEST and _PLAIN.search(said.body):
            bonds = Bonds(said.body, said.layout.spans)
            memo.plain_instructions += [
                Passage(entry, at, at + 1)
                for at, sentence in enumerate(said.sentences)
                if _PLAIN.match(sentence.text) and not (sentence.literal or bonds.is_reported(at))
            ]
    memo.searched = len(log.entries)
    return memo.plain_instructions
