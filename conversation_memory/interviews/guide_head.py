"""The labelled lines above a plain guide's questions: its language, information and consent question."""

import re
from collections import Counter
from dataclasses import dataclass, field

from ..errors import InputError
from ..text.sentences import is_question
from .guide import asks_consent
from .language import Language, language_named, shipped, speakers_of

MARKER = re.compile(
    r"(?:[-*+•◦–]|(?P<letter>\(?[a-z][.)]))\s+|Q: "
    r"|(?P<number>(?:Q ?|\()?\d{1,3}(?:\.\d{1,2})?[.):]\s+|\d{1,3}[．、]\s*)"
)
ENDS = ("?", ".", "!", "？", "。", "؟", ")", '"', "”", "…")
_LABELLED = re.compile(
    r"(?P<heading>#{1,6} ?|\*\*)?\**(?P<label>[^:：*]{1,40})\**(?:[:：]\**\s*(?P<rest>.*))?"
)
_OPEN = re.compile(r"(?:wh(?:at|o|en|ere|y|ich)|how|tell|describe|walk)\b", re.IGNORECASE)
_PROMPT = re.compile(r"(?:please )?(?:tell me|describe|walk me)\b", re.IGNORECASE)
_FIELDS = ("language", "consent", "information")
_OPENING = re.compile(r"[^,:，、：،]{1,40}(?=[,:，、：،])")
_KANA = re.compile("[\u3040-\u30ff]")


@dataclass
class GuideHead:
    """`rest` is the guide without these lines."""

    language: Language
    consent: str = ""
    information: list[str] = field(default_factory=list)
    rest: str = ""


def head_of(text: str) -> GuideHead:
    """Only above the questions, since further down "Consent:" may be what one of them is about."""
    raw = text.split("\n")
    lines = [" ".join(each.split()) for each in raw]
    head, kept, at = GuideHead(_implied_language(lines)), list[str](), 0
    while at < len(lines):
        name, first = _field(lines[at])
        below = lines[at + 1 :] if name else []
        if name == "language" and first and not is_question(first) and len(first.split()) == 1:
            head.language, taken = language_named(first), 0
        elif name == "consent" and (taken := _consent_lines(first, below, head.language)) >= 0:
            head.consent = " ".join(filter(None, [head.consent, first, *map(_unmarked, below[:taken])]))
        elif name == "information" and (taken := _information_lines(first, below)) >= 0:
            head.information += _paragraphs([first, *below[:taken]])
        elif is_question(lines[at]):
            break
        else:
            kept.append(raw[at])
            taken = 0
        at += 1 + taken
    head.rest = "\n".join(kept + raw[at:])
    return head


def _field(line: str) -> tuple[str | None, str]:
    """Which label opens the line, and what follows it."""
    found = _LABELLED.fullmatch(_unmarked(line))
    if not found or (found["rest"] is None and not found["heading"]):
        return None, ""
    name = next((each for each in _FIELDS if speakers_of(f"{each}_label", found["label"])), None)
    return name, found["rest"] or ""


def _consent_lines(first: str, below: list[str], language: Language) -> int:
    """How many more lines belong to the consent question. -1 if the label only names a topic."""
    if is_question(first):
        return -1 if _OPEN.match(first) else 0
    count, closed = 0, first.endswith(ENDS)
    for at, line in enumerate(below):
        begun = bool(first or count)
        if _field(line)[0] or line.startswith("#") or (begun and _is_numbered(line)):
            break
        if is_question(line):
            if asks_consent(line, language) or not (begun or _OPEN.match(_unmarked(line))):
                return at + 1
            if not begun:
                return -1
            # It is the guide's first question, unless it ends the sentence or the block above it.
            adjoins = at == count and not _OPEN.match(line) and not MARKER.match(line)
            return at + 1 if adjoins and (not first or (not closed and line[0].islower())) else count
        if line and (not begun or (at == count and not _PROMPT.match(line) and not (first and closed))):
            count, closed = at + 1, line.endswith(ENDS)
    if not first and not count:
        raise InputError('its "Consent:" has no question.')
    return count


def _information_lines(first: str, below: list[str]) -> int:
    """How many more lines are information. -1 if the label only names a topic."""
    label = next((at for at, line in enumerate(below) if _field(line)[0]), None)
    written = list(filter(None, [first, *below[:label]]))
    # Between two labels, even "Who sees my answers?" is information, if its answer follows.
    if label is not None and written and not is_question(written[-1]) and not is_question(first):
        asked = [line for line in written if is_question(line)]
        if _field(below[label])[0] == "consent" and 2 * len(asked) <= len(written):
            return label
    ends = (
        at
        for at, line in enumerate(below)
        if at == label or is_question(line) or _is_numbered(line) or line[:1] == "#" or _PROMPT.match(line)
    )
    end = next(ends, len(below))
    # Unless questions are marked as such, a later paragraph may be one that has no question mark.
    if end != label and not (end < len(below) and (MARKER.match(below[end]) or below[end][0] == "#")):
        end = next((at for at in range(end) if not below[at] and (first or any(below[:at]))), end)
    while end and (not below[end - 1] or below[end - 1].endswith((":", "**"))):  # the first topic's title
        end -= 1
    return -1 if is_question(first) or not (first or end) else end


def _paragraphs(lines: list[str]) -> list[str]:
    """A line that was merely wrapped is joined to the next."""
    text = ""
    for line in lines:
        wrapped = line[:1].islower() and text and not text.endswith((*ENDS, "\n")) and not MARKER.match(line)
        text += f" {line}" if wrapped else f"\n{line}"
    return [each.strip() for each in text.split("\n\n") if each.strip()]


def _implied_language(lines: list[str]) -> Language:
    """The one that most of the guide's labels and conditions are in."""
    keys = ("consent_label", "information_label", "probe_label", "if_yes", "if_no")
    openings = {found[0] for line in lines if (found := _OPENING.match(_unmarked(line)))}
    votes = Counter(tag for each in openings for key in keys for tag in speakers_of(key, each))
    if not any(map(_KANA.search, lines)):  # the two share labels
        votes["ja"] = 0
    return Language(max(shipped(), key=votes.__getitem__))


def _is_numbered(line: str) -> bool:
    return bool((found := MARKER.match(line)) and found["number"])


def _unmarked(line: str) -> str:
    return line[found.end() :] if (found := MARKER.match(line)) else line
