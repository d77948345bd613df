"""What tables call their columns and JSON its fields. Each list is in order of preference."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

from . import names
from .times import iso_time
from .transcript import Utterance


def words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


SPEAKER = words(
    "speakername speaker speakerlabel name speakerid spk who from sender sendername author authorname "
    "interlocutor character talker person username participantname participant participantid user actor "
    "voice sprecher sprecherin locuteur intervenant hablante orador spreker falante nom nombre"
)
ROLE = words("role speakerrole speakertype rolle rol")
TEXT = words(
    "content text utterance utterancetext statement transcript transcripttext transcription message "
    "messagetext speech dialogue dialog sentence said body value quote parts words msg response answer "
    "comment line texte texto tekst testo inhalt aussage beitrag mensaje"
)
TIME = words("time timestamp datetime createdat createtime date starttime start zeit")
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


def utterance(speaker: str, role: str, text: str, time: object) -> Utterance:
    """A role field may hold a part such as "Moderator", and a speaker field a role such as "gpt"."""
    speaker, role = speaker.strip(), role.strip()
    if chat_role := names.chat_role(role):
        return Utterance(speaker or None, text, chat_role, iso_time(time))
    return Utterance(speaker or role or None, text, None, iso_time(time))


def settle_roles(utterances: list[Utterance]) -> None:
    """Where speakers are all called "human", "gpt" and the like, those are roles and not names."""
    roles = [each.role or names.chat_role(each.speaker) for each in utterances]
    only_roles = all(roles)
    for each, role in zip(utterances, roles, strict=True):
        if not each.role and (only_roles or role == "tool"):
            each.role, each.speaker = role, None
