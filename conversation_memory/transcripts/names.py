"""What a speaker's name looks like, and what it says about their part."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

CHAT_ROLES = {
    **dict.fromkeys(("user", "human", "prompter"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "ai", "bot", "model", "bard", "bing"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function", "observation", "function_response", "ipython"), "tool"),
}

_NUMBER = r"(?:[ _#.-]{0,2}(?:\d{1,4}[a-z]?)|[ _][a-z])?"
_ASKERS = (
    "interviewer|interviewerin|intervieweur|intervieweuse|entrevistador|entrevistadora|intervistatore|"
    "moderator|moderatorin|facilitator|researcher|investigator|host|enquêteur|enquêtrice"
)
_ANSWERERS = (
    "interviewee|participant|respondent|guest|subject|informant|narrator|candidate|befragte|befragter|"
    "entrevistado|entrevistada|participante"
)
_ASKER = re.compile(rf"\b(?:{_ASKERS})(?![^\W\d_])|^(?:i|q|int|iv|mod|question|user|human|you){_NUMBER}$")
_ANSWERER = re.compile(rf"\b(?:{_ANSWERERS})(?![^\W\d_])|^(?:p|r|a|ans|resp|answer|response){_NUMBER}$")
_PART = re.compile(
    rf"(?:{_ASKERS}|{_ANSWERERS}|speaker|spk|sprecher|unknown|unknown speaker|user|assistant|chatgpt|"
    rf"human|audience|audience member|man|woman|male|female|male speaker|female speaker){_NUMBER}"
)
_CODE = re.compile(rf"(?:[iqpras]|int|iv|mod|resp){_NUMBER}")
_PARTICLES = frozenset(
    re.findall(
        r"\S+", "van von der den de del della da di dos du la le el al bin ibn ter ten y of the and & - – | /"
    )
)
# Words that stand before a colon in running text.
_PROSE = re.compile(
    r"(?:notes?|nb|n\.b|ps|p\.s|e\.g|i\.e|examples?|step|option|tip|warning|edit|update|summary|source|quote|"
    r"reason|result|problem|solution|conclusion|pros?|cons?|part|section|chapter|phase|day|week|point|item|"
    r"first(?:ly)?|second(?:ly)?|third(?:ly)?|finally|lastly|one|two|three|four|five|also|and|but|or|so|well|"
    r"yes|no|yeah|ok|okay|right|look|listen|remember|again|anyway|honestly|basically|seriously|actually|"
    r"plus|then|now|like|important|translation|correction|https?|re|todo|fyi|tl;dr|"
    r"music|applause|laugh(?:s|ter|ing)|inaudible|unintelligible|crosstalk|silence|pause|sighs?|noise|"
    r"(?:mon|tues|wednes|thurs|fri|satur|sun)day)(?: \w{1,3})?"
)
_SENTENCE_OPENER = re.compile(
    r"(?:i|we|he|she|they|it|you|my|our|this|that|there|here|what|and|but|so)(?:'\w+)? \w"
)
_DATE = re.compile(
    r"(?:\d\d?(?:st|nd|rd|th|\.)?,? (?:\w{3,9}\.?,? )?|\d[-/.]\d\d?[-/.])20\d\d\b|20\d\d-\d\d-\d\d"
)
_NUMBER_ALONE = re.compile(r"(?<=[a-z]{4})(?=\d{1,3}$)")  # "Interviewer1" is "Interviewer 1"
_AFTERWORD = re.compile(r"\s?[(\[][^()\[\]]{1,40}[)\]]$")


# In an anonymised file, such a label is one even in mid-line or with a slip for its colon.
PART_LABEL = rf"(?=[A-Z])(?i:(?:{_ASKERS}|{_ANSWERERS}|speaker){_NUMBER})|[PIR]\d{{1,3}}"


def tidy(name: str) -> str:
    return " ".join(name.replace("\u200b", "").replace("\u200e", "").split())


def key(name: str) -> str:
    """Spellings that differ only in case, spacing or composition are one speaker."""
    folded = unicodedata.normalize("NFKC", tidy(name)).casefold().replace("’", "'")
    return _NUMBER_ALONE.sub(" ", folded)


def speakers_of(labels: Iterable[str]) -> dict[str, str]:
    """The key of each label's speaker. "Ada (laughing)" is Ada, where "Ada (Sales)" may be another."""
    uses = Counter(labels)
    keys = {label: key(label) for label in uses}
    known = set(keys.values())
    for label, whole in keys.items():
        if (aside := _AFTERWORD.search(tidy(label))) and (name := _AFTERWORD.sub("", whole)) in known:
            words = aside[0].strip(" ()[]")
            if not words.isdigit() and (uses[label] == 1 or words[:1].islower() or label.isupper()):
                keys[label] = name
    return keys


def chat_role(name: str | None) -> str | None:
    return CHAT_ROLES.get(key((name or "")[:40]).rstrip(".:"))


def asks(name: str) -> bool:
    return bool(_ASKER.search(key(name)))


def answers(name: str) -> bool:
    return bool(_ANSWERER.search(key(name))) or chat_role(name) == "assistant"


def is_part(name: str) -> bool:
    """Such as "Interviewer 2" or "SPEAKER_01"."""
    return bool(_PART.fullmatch(key(name))) and key(name) != "subject"  # more often an email's


def is_code(name: str) -> bool:
    """Such as "P1" or "Q"."""
    return bool(_CODE.fullmatch(key(name)))


def is_prose(name: str) -> bool:
    lowered = key(name)
    opens_sentence = _SENTENCE_OPENER.match(lowered) and not is_proper(name) and not is_code(name)
    return bool(opens_sentence or _PROSE.fullmatch(lowered) or _DATE.search(lowered))


def is_possible(name: str) -> bool:
    """Loose, for names in meetings are whatever people typed: "jo's iPad (2)", "Lee, Ann [she/her]"."""
    bare = _AFTERWORD.sub("", name) or name
    return (
        0 < len(bare) <= 60
        and len(bare.split()) <= 7
        and (bare[0].isalnum() or bare[0] in "+@")
        and bare[-1] not in ",;"
        and bare.count('"') % 2 == 0
        and not re.search(r"[?!;=。，？！]|^\d{1,2}[.)] ", bare)
        and all(bare.count(opening) == bare.count(closing) for opening, closing in ("()", "[]"))
    )


def is_proper(name: str) -> bool:
    """Capitalised like a name, or in a script without capitals."""
    words = _AFTERWORD.sub("", name).split()
    return (
        0 < len(words) <= 5
        and (any(map(str.isalpha, name)) or sum(map(str.isdigit, name)) > 6)  # or a caller's number
        and not words[0].islower()
        and all(not word.islower() or word in _PARTICLES for word in words)
        and not any(len(word) > 5 and word.endswith(".") for word in words)
        and all(len(word) <= 8 or word.lower() != word.upper() for word in words if ord(word[0]) > 0x2E80)
    )
