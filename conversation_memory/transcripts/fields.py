"""What tables call their columns and JSON its fields. Each list is in order of preference."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache
from typing import Any

from . import names
from .times import clock_of, iso_time, recording_time
from .transcript import Utterance

_SURROGATE = re.compile(r"[\ud800-\udfff]")
_NUMBER = re.compile(r"\d{1,8}(?:[.,]\d{1,20})?")
_SLOWEST = 30  # seconds a word


def words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


SPEAKER = words(
    "speakername speaker speakerlabel name speakerid spk who from sender sendername author authorname "
    "interlocutor character talker person username participantname participant participantid user actor "
    "voice sprecher sprecherin locuteur intervenant hablante orador spreker falante nom nombre"
)
ROLE = words("role speakerrole speakertype participantrole rolle rol")
TEXT = words(
    "content text utterance utterancetext statement transcript transcripttext transcription message "
    "messagetext speech dialogue dialog sentence said body value quote parts words msg response answer "
    "comment line texte texto tekst testo inhalt aussage beitrag mensaje"
)
OFFSET = words("starttime start startms begin beginoffsetmillis")  # where a bare number counts from zero
TIME = words("time timestamp datetime createdat createtime date") + OFFSET + words("timecode timespan zeit")
CONVERSATION = words(
    "conversation conversationid interview interviewid transcriptid dialogueid dialogid sessionid chatid"
)
QUESTION = words("question questiontext q prompt instruction interviewer user human frage pregunta")
ANSWER = words(
    "answer answertext a response completion output reply interviewee respondent participant assistant "
    "antwort reponse respuesta"
)


@lru_cache(maxsize=1024)
def normal(name: str) -> str:
    """The same for "Speaker Name", "speaker_name" and "Speaker name (optional)"."""
    return re.sub(r"\([^()]*\)|[\W_]", "", unicodedata.normalize("NFKD", name[:80]).casefold())


def first(wanted: tuple[str, ...], present: Collection[str]) -> str | None:
    return next((name for name in wanted if name in present), None)


def readable(text: str) -> str:
    return _SURROGATE.sub("\ufffd", text)


def scalar(record: dict[str, Any], wanted: tuple[str, ...]) -> str:
    for name in wanted:
        value = record.get(name)
        if isinstance(value, dict):
            value = value.get("name") or value.get("role") or value.get("id")
        if isinstance(value, str | int) and value != "":
            return readable(str(value))
    return ""


def time_of(record: dict[str, Any]) -> Any:
    return next((record[name] for name in TIME if name in record), None)


def utterance(speaker: str, role: str, text: str, time: object) -> Utterance:
    """A role field may hold a part such as "Moderator", and a speaker field a role such as "gpt"."""
    speaker, role = speaker.strip(), role.strip()
    chat_role = names.chat_role(role)
    name = speaker if chat_role else speaker or role
    return Utterance(name or None, text, chat_role, iso_time(time), clock=recording_time(time))


def settle_offsets(starts: list[tuple[Utterance, object]]) -> None:
    """Speech-to-text services count seconds or milliseconds. The pace of the speech tells which."""
    numbers = [(said, float(str(at).replace(",", "."))) for said, at in starts if _NUMBER.fullmatch(str(at))]
    spoken = sum(len(said.text) / 5 for said, _ in numbers)
    span = max((at for _, at in numbers), default=0) - min((at for _, at in numbers), default=0)
    in_milliseconds = not any(re.search("[.,]", str(at)) for _, at in starts) and span > _SLOWEST * spoken
    for said, at in numbers:
        said.clock = clock_of(at / 1000 if in_milliseconds else at)


def settle_roles(utterances: list[Utterance]) -> None:
    """Where speakers are all called "human", "gpt" and the like, those are roles and not names."""
    roles = [each.role or names.chat_role(each.speaker) for each in utterances]
    only_roles = all(roles)
    for each, role in zip(utterances, roles, strict=True):
        if not each.role and (only_roles or role == "tool"):
            each.role, each.speaker = role, None
