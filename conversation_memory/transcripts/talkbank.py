"""TalkBank's CHAT: "@" begins a header, "*" a speaker's line, and "%" a transcriber's tier below it."""

import re

from ..errors import InputError
from .times import clock_of
from .transcript import Draft, Utterance

_HEADER = re.compile(r"^[ \t]*@(?:UTF8|Begin|Languages:|Participants:|ID:)", re.MULTILINE)
_SPEAKER = re.compile(r"^[ \t]*\*([^\s:*]{1,20}):(?!\*)", re.MULTILINE)
_BARE = re.compile(r"\*[A-Z\d]{2,7}:[\t ]")
_TIER = re.compile(r"^%[a-z]{3,8}:\s", re.MULTILINE)
_OPENS_LINE = re.compile(r"\n(?= {0,3}(?:@\w|[*%][^\s:]{1,20}:))")
_BULLET = re.compile(r"[\x15•·]?(?<![^\s\x15•·])(\d{1,9})_\d{1,9}(?:[\x15•·]|\s*$)")
_INTERVIEWERS = ("investigator", "interviewer")
# In order. Words that were said stay, false starts too; whatever the transcriber added goes.
_CODES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\[/[/?-]{0,2}\]", "--"),  # a repetition or a correction follows
        (r"\[[^\[\]]{0,300}\]|\x15[^\x15]{0,300}\x15", ""),  # comments, guesses and error codes
        (r"(?<!\S)(?:\+[\"^<,+]|0[^\W\d]*|&[=*{}]\S{1,80}|\([\d:]{0,8}\.{1,3}\d{0,3}\))(?!\S)", ""),
        (r"[<>⌈⌉⌊⌋‡„↑↓]|(?<=\w)@[\w:$&]{1,20}|(?<=[^\W\d]):+|(?<!\S)&[-+~]?(?=\w)", ""),
        (r"(?<=\w)\((\w{1,20})\)|\((\w{1,20})\)(?=\w)", r"\1\2"),  # "(be)cause"
        (r"\+[./!\"]{0,3}\?", "?"),
        (r"\+[./\"]{0,3}\.", "..."),  # trails off, or is interrupted
        (r"(?<=\w)[_+](?=\w)|\s+", " "),
        (r" (?=[.,?!])", ""),
    )
]


def is_chat(head: str) -> bool:
    return bool(
        _HEADER.match(head)
        or _BARE.match(head)
        or (_SPEAKER.search(head) and (_HEADER.search(head) or _TIER.search(head)))
    )


def read_chat(text: str) -> Draft:
    draft = Draft(joiner=" ", remarks=["Read as TalkBank CHAT, without its headers, tiers and codes."])
    for line in map(str.strip, _OPENS_LINE.split(text)):
        if line.startswith("@Participants:"):
            people = [each.split() for each in line.partition(":")[2].split(",") if each.strip()]
            draft.named_interviewers += [each[0] for each in people if each[-1].lower() in _INTERVIEWERS]
        elif speaker := _SPEAKER.match(line):
            said = line[speaker.end() :]
            clock = clock_of(int(bullet[1]) / 1000) if (bullet := _BULLET.search(said)) else None
            said = _BULLET.sub("", said)
            for code, replacement in _CODES:
                said = code.sub(replacement, said)
            if any(map(str.isalnum, said)):
                draft.utterances.append(Utterance(speaker[1], said.strip(), clock=clock))
    if not draft.utterances:
        raise InputError('it is a TalkBank CHAT file, but no line of speech begins as "*PAR:" does.')
    draft.named_interviewers = draft.named_interviewers or ["INV"]
    return draft
