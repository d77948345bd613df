"""What a participant wants, read from their words by rules, so that it needs no model. Pure; English.

A request is a whole clause addressed to the interviewer: "please delete my answers", and never "we delete
the data" or "they write, delete my data". Wording that could also be an answer ("I have to go") counts only
in a short reply or at its end. The wordings are in intents.toml.
"""

import re
import tomllib
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Literal

from ..text.sentences import is_question
from .clauses import LONGEST_CLAUSE, own_clauses, plain, sentences_of

Intent = Literal["answer", "delete", "stop", "skip", "repeat", "explain", "enquire"]

_SHORT = 25  # words
_OF_THE_STUDY = re.compile(
    r"\b(my (answers?|responses?|replies|name|identity)|th(is|e) (interview|study|survey)|this research|"
    r"anonym\w+|confidential|(being|be) (recorded|quoted|identified)|(see|sees|read|reads) (this|my data)|"
    r"what i (say|tell you|write)|(more|many) questions)\b"
)


def intent_of(reply: str) -> Intent:
    """The weightiest thing that the reply asks for."""
    said = own_clauses(reply)
    own = [clause for sentence in said for clause in sentence]
    size = len(reply.split())
    brief = own if size <= _SHORT else [clause for sentence in said[-1:] for clause in sentence[-2:]]
    # "And" also joins the things to delete: "remove my name and my answers".
    pairs = [a + b for sentence in said for a, b in pairwise(sentence) if b.startswith(("my ", "all my "))]
    meant = [clause for clause in own if not _any("filler", [clause])]
    stops = _any("stop", own) or _any("stop_if_brief", brief)
    if size <= _SHORT and _any("stop_if_alone", own):
        stops |= all(_any("stop_if_alone", [each]) or _any("delete_if_stopping", [each]) for each in meant)
    if (
        _any("delete", own + pairs)
        or _any("delete_if_brief", brief)
        or (stops and _any("delete_if_stopping", brief))
    ):
        return "delete"
    if meant in (["delete "], ["erase "]):
        return "delete"
    if stops:
        return "stop"
    if size > _SHORT:
        return "answer"
    # These must open the reply, since after an answer they are figures of speech.
    if _any("skip", meant[:1]) and all(_any("skip", [each]) or len(each.split()) > 2 for each in meant):
        return "skip"
    if _any("explain", meant[:1]) or (_any("explain", meant) and is_question(reply.strip())):
        return "explain"
    if _asks_again(meant) or (not meant and re.fullmatch(r"(sorry|excuse me)?\W*\?", reply.lower())):
        return "repeat"
    return "enquire" if enquiry_in(reply) else "answer"


def _asks_again(clauses: list[str]) -> bool:
    """A bare "what" or "repeat" must be all that is said."""
    return _any("repeat", clauses[-1:]) and (len(clauses[-1].split()) > 1 or _any("repeat", clauses[:1]))


def enquiry_in(reply: str) -> str | None:
    """A question for the interviewer: one that is about the study, or is all that the reply holds."""
    sentences = [each for each in sentences_of(reply) if not _any("filler", [plain(each)])]
    for sentence in sentences[-3:]:
        last = [clause for clauses in own_clauses(sentence) for clause in clauses][-1:]
        about_study = bool(_OF_THE_STUDY.search(plain(sentence)))
        # People leave out the question mark when they type.
        asks = is_question(sentence) or (about_study and sentence[-1].isalnum())
        whole = [plain(sentence)[:LONGEST_CLAUSE]]
        if about_study and _any("wondering", whole):
            return sentence
        direct = _any("interrogative", whole + (last if about_study else [])) and not _any(
            "rhetorical", whole
        )
        if asks and direct and (about_study or all(map(is_question, sentences))):
            return sentence
    return None


def asks_to_delete(reply: str) -> bool:
    """Once stopping is in question, "delete it" is plain enough."""
    clauses = [clause for sentence in own_clauses(reply) for clause in sentence]
    return any(_any(name, clauses) for name in ("delete", "delete_if_brief", "delete_if_stopping"))


def _any(request: str, clauses: list[str]) -> bool:
    pattern = _patterns()[request]
    return any(len(each) <= LONGEST_CLAUSE and pattern.fullmatch(each) for each in clauses)


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    rules = tomllib.loads((files(__package__) / "intents.toml").read_text("utf-8"))
    patterns = {}
    for name, wordings in rules["requests"].items():
        text = f"({{filler}})*({'|'.join(wordings)})({{tail}})*"
        while "{" in text:
            text = text.format_map(rules["parts"])
        patterns[name] = re.compile(text)
    return patterns
