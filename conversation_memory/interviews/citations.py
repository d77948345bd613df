"""Checks each quotation in a model's answer against its participant's transcript. Pure.

A sentence stands or falls with its quotations, since its claim rests on them. A quotation passes if the
participant to whom it is given said those words in that order, give or take hesitations and punctuation.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ..text.sentences import split_sentences
from ..transcripts.exports import Spoken

Study = Mapping[str, Sequence[Spoken]]

# The last form is a quotation that was never closed, as when a reply is cut off.
_QUOTATION = re.compile(
    r"""“[^“”]*”|"[^"]*"|«[^«»]*»|„[^„“”]*[“”]|「[^「」]*」|(?<![\w'’])['‘](?=\w)(?:[^'’\n]|(?<=\w)['’](?=\w))+['’](?!\w)"""
    r"""|^[ \t]*>.+|(?P<open>["“«„].*)""",
    re.MULTILINE,
)
_TOKEN = re.compile(r"[\u2e80-\u9fff]|-?\d+(?:[.,]\d+)*|[^\W\d_]+(?:'[^\W\d_]+)*|[$€£¥%]")
_HESITATION = re.compile(r"u+[hm]+|erm?")
_DENIAL = re.compile(r"(?:\b(?:not|never|no|cannot|nobody|without)|n't)(?: +[\w']+){0,3} +\Z")
_OPENS_ATTRIBUTION = re.compile(r"[\s,.]*(?:[(\[—–-]+|said|says|according to|from)\s*\Z", re.I)


@dataclass(frozen=True)
class Citation:
    """A quotation that passed, with the whole sentences that it was taken from."""

    participant: str
    turn: int
    time: str | None
    quote: str = field(repr=False)
    original: str = field(repr=False)


@dataclass(frozen=True)
class Checked:
    """An answer without the sentences whose quotations failed. Each that passed is followed by its number."""

    text: str = field(repr=False)
    citations: list[Citation]
    thrown_out: int  # quotations


def checked(reply: str, question: str, study: Study) -> Checked:
    names = _names(study)
    quotations = [each for each in _QUOTATION.finditer(reply) if _keys(each[0])]
    # Sentences and names are looked for outside the quotations.
    masked = _QUOTATION.sub(_mask, reply)
    mentions = list(_mentions(masked, names))
    citations, thrown_out, text, done = list[Citation](), 0, "", 0
    owed = 0  # the line breaks that stood before sentences that were thrown out
    for start, end in split_sentences(masked):
        inside = [each for each in quotations if start <= each.start() < end]
        results = []
        for each in inside:
            owners = _owners(each, masked, mentions, start, end)
            found = None if each["open"] else _find(each[0], owners or list(study), study)
            # A term from the question, put in quotation marks, is nobody's statement.
            is_term = (
                not owners and len(_keys(each[0])) <= 3 and _position(_keys(each[0]), _keys(question)) >= 0
            )
            if not is_term:
                results.append((each, found))
        if failed := sum(found is None for _, found in results):
            thrown_out += failed
            owed = max(owed, reply[done:start].count("\n"))
        else:
            text, owed = text + "\n" * (owed - reply[done:start].count("\n")), 0
            for each, found in results:
                citations += [found] if found else []
                text, done = f"{text}{reply[done : each.end()]} [{len(citations)}]", each.end()
            text += reply[done:end]
        done = max(done, end)
    return Checked(re.sub(r"\n\s*\n\s*", "\n\n", text).strip(), citations, thrown_out)


def _mask(quotation: re.Match[str]) -> str:
    """Of the same length, and ending a sentence if the quotation does."""
    ends = len(quotation[0]) > 3 and quotation[0][-2] in ".?!"
    return "Q" + "q" * (len(quotation[0]) - 2) + ("." if ends else "q") * (len(quotation[0]) > 1)


def _names(study: Study) -> dict[str, str]:
    """What the model may call each interview: its id, or a respondent's name that no other has."""
    own = {
        (each.name.lower(), id)
        for id in study
        for each in study[id]
        if each.role == "assistant" and each.name
    }
    uses = Counter(name for name, _ in own)
    generic = ("interviewee", "participant", "respondent", "speaker")
    names = {name: id for name, id in own if uses[name] == 1 and len(name) > 1 and name not in generic}
    return names | {id.lower(): id for id in study}


def _mentions(text: str, names: Mapping[str, str]) -> Iterator[tuple[int, int, str]]:
    ordered = sorted(names, key=len, reverse=True)
    pattern = "|".join(f"({re.escape(name)})" for name in ordered)
    for found in re.finditer(rf"(?<![\w-])(?:{pattern})(?!\w|-\w)", text, re.IGNORECASE):
        yield found.start(), found.end(), names[ordered[(found.lastindex or 1) - 1]]


def _owners(
    quotation: re.Match[str], masked: str, mentions: Sequence[tuple[int, int, str]], start: int, end: int
) -> list[str]:
    """To whom the answer gives the quotation: a name that is tagged on, else the nearest before it."""
    after = [each for each in mentions if each[0] >= quotation.end()][:1]
    gap = masked[quotation.end() : after[0][0]] if after else ""
    if after and "\n" not in gap and _OPENS_ATTRIBUTION.fullmatch(gap):
        return [after[0][2]]
    before = [each for each in mentions if each[1] <= quotation.start()][-1:]
    if after and after[0][0] < end and not (before and before[0][0] >= start):
        return [after[0][2]]
    same_paragraph = before and "\n\n" not in masked[before[0][1] : quotation.start()].replace(":\n\n", "")
    return [before[0][2]] if same_paragraph else []


def _find(quotation: str, ids: Sequence[str], study: Study) -> Citation | None:
    wanted = _keys(quotation)
    for id in ids:
        for said in (each for each in study[id] if each.role == "assistant"):
            tokens = _tokens(said.content)
            keys, at = [key for key, _, _ in tokens], -1
            while (at := _position(wanted, keys, at + 1)) >= 0:
                start, end = tokens[at][1], tokens[at + len(wanted) - 1][2]
                # "trust it" is not what someone said who said "I don't trust it".
                if not _DENIAL.search(said.content[max(0, start - 80) : start].lower().replace("’", "'")):
                    spans = [(a, b) for a, b in split_sentences(said.content) if a < end and start < b]
                    original = said.content[spans[0][0] : spans[-1][1]]
                    return Citation(id, said.turn, said.time, said.content[start:end], original)
    return None


def _position(wanted: list[str], keys: list[str], first: int = 0) -> int:
    return next((at for at in range(first, len(keys)) if keys[at : at + len(wanted)] == wanted), -1)


def _tokens(text: str) -> list[tuple[str, int, int]]:
    """Without hesitations, or the repeats of a stammered word."""
    tokens: list[tuple[str, int, int]] = []
    for found in _TOKEN.finditer(text.replace("’", "'")):
        key = found[0].lower()
        stammer = tokens and key == tokens[-1][0] and key.isascii() and key[0].isalpha()
        if not stammer and not _HESITATION.fullmatch(key):
            tokens.append((key, *found.span()))
    return tokens


def _keys(text: str) -> list[str]:
    return [key for key, _, _ in _tokens(text)]
