"""Whose words a claim is checked against."""

import re

from ..core.log import Log
from ..errors import InputError
from ..recall import Among
from ..text.sentences import sentences_of

_ROLES = {"user": "user", "interviewer": "user", "assistant": "assistant"}
_ROLES |= dict.fromkeys(("participant", "interviewee", "respondent"), "assistant")
_SAID = (
    r"(?: earlier| once| also)? (?:said|says|mentioned|stated|told me|told us)(?: earlier)?(?: that)?[,:]? "
)
_SOMEONE_SAID = re.compile(rf"(?:you|they|he|she|i|we){_SAID}", re.IGNORECASE)


class UnknownSpeakerError(InputError):
    """Nobody and no tool in the conversation has that name."""


def voices_of(log: Log, speaker: str | None) -> Among:
    """A tool's output counts only if `speaker` names the tool."""
    if speaker is None:
        return lambda entry: entry not in log.steps
    if not isinstance(speaker, str):
        raise InputError('speaker must be "user", "assistant", or the name of a speaker or a tool.')
    wanted, tools = speaker.strip().casefold(), {step.call.name for step in log.steps.values()}
    if wanted in (known := _known(log)):
        return _among(log, known[wanted])
    if wanted in map(str.casefold, tools):
        return lambda entry: log.is_result(entry) and log.steps[entry].call.name.casefold() == wanted
    names = ["user", "assistant", *sorted({name for _, name in log.speakers if name} | tools)]
    raise UnknownSpeakerError(f"Nobody called {speaker!r} speaks here. There are: {', '.join(names)}.")


def voices_for(log: Log, claim: str, speaker: str | None) -> Among:
    """For a claim as a whole: `speaker`, narrowed to those whom its sentences name, if each names one."""
    voices = voices_of(log, speaker)
    named = [attributed(log, sentence)[1] for sentence in sentences_of(claim)]
    if not all(named):
        return voices
    return lambda entry: voices(entry) and any(one(entry) for one in named if one)


def attributed(log: Log, claim: str) -> tuple[str, Among | None, bool]:
    """A claim without its "Ann said that", the speaker that it opens with, and whether it was so reported."""
    if opening := _SOMEONE_SAID.match(claim):
        return claim[opening.end() :], None, True
    known = _known(log)
    for name in sorted(known, key=len, reverse=True):
        pattern = rf"(?:the )?{re.escape(name)}(?:({_SAID})|(['’]s )| )"
        if (opening := re.match(pattern, claim, re.IGNORECASE)) and known[name]:
            pronoun = "" if opening[1] else "Their " if opening[2] else "They "
            return pronoun + claim[opening.end() :], _among(log, known[name]), bool(opening[1])
    return claim, None, False


def _known(log: Log) -> dict[str, set[tuple[str, str | None]]]:
    """Speakers by role, by name, by first name, and as a quote labels them."""
    known = {word: {one for one in log.speakers if one[0] == side} for word, side in _ROLES.items()}
    named: dict[str, set[tuple[str, str | None]]] = {}
    for side, name in log.speakers:
        if name and name.strip():
            for form in (name, name.split()[0], f"{name} ({side})"):
                named.setdefault(form.casefold(), set()).add((side, name))
    # No name can pass for the other side.
    return known | named | {side: known[side] for side in ("user", "assistant")}


def _among(log: Log, speakers: set[tuple[str, str | None]]) -> Among:
    return lambda entry: entry not in log.steps and log.message_of(entry).speaker in speakers
