"""The shapes that a speaker's label takes in running text."""

import re
from dataclasses import dataclass
from typing import Literal

from . import names
from .times import STAMP

Style = Literal["timed", "bold", "colon", "heading", "bracket", "tab", "dash", "dot", "bare"]

# The other shapes are common in ordinary text too, so they need more evidence.
FIRM: tuple[Style, ...] = ("timed", "bold", "colon")
_REACH = 160  # a label ends within this many characters, which bounds the work on each line
_GAP = r"[\s|·•,–—-]{0,12}"
_BULLET = re.compile(r"(?:>{1,3}\s?|[-•+*]\s|\d{1,5}[.)]?\s{1,8}(?=[^\W\d]|[\[*]))\s{0,4}")
_AVATAR = re.compile(r"!\[[^\]]{0,80}\]\([^)]*\)\s*")  # in a Teams document that was converted to Markdown
_HEADING = re.compile(r"#{1,6}\s{1,4}")
_AROUND_HEADING = re.compile(r"^#{1,6}\s{1,4}|\s?\{#[\d:-]{1,20}\}$")
_DIGIT = re.compile(r"\d")
_DASH = re.compile(r"\s{0,3}[-–—|]{1,2}\s")
_EMPHASIS = re.compile(r"(\*{1,3}|_{1,2}|<b>|<strong>)(?=\S)(.{1,100}?)(\1|</b>|</strong>)(?!\w{1,9}_)")
_LEADING_STAMP = re.compile(rf"[*_]{{0,2}}({STAMP})[*_]{{0,2}}:?{_GAP}")
_STAMP_INSIDE_BOLD = re.compile(rf"(\*\*|__)({STAMP})\s[\s|·•,–—-]{{0,12}}(?=\w)")
_BRACKETS = "[(#\\"
_NAME_AND_STAMP = re.compile(
    rf"(?P<name>[^:：\t]{{1,90}}?)(?P<gap>[\s|·•,@–—-]{{0,12}})(?<![\d/])[*_]?(?P<stamp>{STAMP})[*_]?"
    r"(?P<end>\s{0,3}[:：](?!\d)|\s*$|\s)"
)
_COLON = re.compile(r"([^:：]{1,100})[:：](?!//|(?<=\d:)\d\d|:)")
_BRACKET = re.compile(r"\[([^\[\]]{1,60})\](?!\()|<([^<>/]{1,40})>|【([^【】]{1,40})】")
_SEPARATED: dict[Style, re.Pattern[str]] = {
    "tab": re.compile(r"([^\t:]{1,60})\t"),
    "dot": re.compile(r"([QA]\d{0,3})[.)]\s"),
    "dash": re.compile(r"([^:]{1,40}?)\s{1,3}[-–—]{1,2}\s"),
}
_CHAT_LINE = re.compile(r"From\s{1,3}(.{1,60}?)(?:\s{1,3}[Tt]o\s.{1,60})?")


@dataclass(frozen=True, slots=True)
class Label:
    name: str
    rest: str
    style: Style
    stamp: str | None = None
    nested: bool = False  # after a bullet, a number or a heading's mark


def only_stamp(line: str) -> bool:
    """Google Meet sets its times as headings."""
    could_be = len(line) < _REACH and _DIGIT.search(line)
    return bool(could_be) and bool(_LEADING_STAMP.fullmatch(_AROUND_HEADING.sub("", line.strip())))


def split_stamp(text: str) -> tuple[str | None, str]:
    match = _LEADING_STAMP.match(text)
    return (match[1], text[match.end() :]) if match else (None, text)


def parse(line: str) -> Label | None:
    """The label that this line would have, if it had one."""
    line = line.strip().lstrip("\u200e")
    if avatar := _AVATAR.match(line):
        line = line[avatar.end() :]
    head, tail = line[:_REACH], line[_REACH:]
    heading = _HEADING.match(head)
    bullet = None if heading or _LEADING_STAMP.match(head) else _BULLET.match(head)
    if opening := heading or bullet:
        head = head[opening.end() :]
    if inside := _STAMP_INSIDE_BOLD.match(head):
        stamp, head = inside[2], inside[1] + head[inside.end() :]
    else:
        stamp, head = split_stamp(head)
        head = head.lstrip("~\u202f ") if stamp else head  # as WhatsApp marks someone who is no contact
    if not (found := _emphasised(head) or _plain(head, whole=not tail)):
        return None
    name, rest, style = names.tidy(found.name), (found.rest + tail).strip(), found.style
    if stamp and (chat := _CHAT_LINE.fullmatch(name)):
        name = chat[1]
    if name in ("You said", "ChatGPT said"):
        name = name.removesuffix(" said")
    if stamp and style == "colon":
        style = "timed"
    after, words = split_stamp(rest)
    if after and (after[0] in _BRACKETS or (not words and style not in FIRM)):
        stamp, rest = after, words
    stamp = stamp or found.stamp
    if style == "bare" and not _could_head(name) and not (stamp and len(name.split()) <= 2):
        return None
    if stamp and not rest and style not in FIRM and (style != "bare" or _could_head(name)):
        style = "timed"
    elif heading and style in ("bare", "bold"):
        style = "heading"
    return Label(name, rest, style, stamp, bool(opening)) if names.is_possible(name) else None


def _could_head(name: str) -> bool:
    return names.is_proper(name) and (name[-1] != "." or bool(re.search(r"\b\w\.$|Jr\.$", name)))


def _emphasised(head: str) -> Label | None:
    if not (match := _EMPHASIS.match(head)):
        return None
    inner, after = match[2].strip(" *"), head[match.end() :]
    joined = _plain(inner + after, whole=True)
    # A colon further on in the sentence does not end this label.
    adjoins = re.match(r"\s{0,3}[:：(\[\\\d|·–—*_-]", after)
    if joined and joined.style in FIRM and (adjoins or len(joined.rest) >= len(after.strip())):
        return Label(joined.name, joined.rest, "bold", joined.stamp)
    return Label(inner, after.lstrip(" –—-"), "heading")


def _plain(head: str, *, whole: bool) -> Label | None:
    if (bracket := _BRACKET.match(head)) and not re.search(STAMP, bracket[0]):
        name, rest = next(filter(None, bracket.groups())), head[bracket.end() :]
        if rest.startswith(":") or name.endswith(":"):
            return Label(name.removesuffix(":"), rest.removeprefix(":"), "colon")
        return Label(name, rest, "bracket")
    if ":" in head and (timed := _NAME_AND_STAMP.match(head)):
        name, rest, bracketed = timed["name"], head[timed.end() :], timed["stamp"][0] in _BRACKETS
        wide = bool(re.search(r"\s\s|\t|[|·•]| [–—-] ", timed["gap"]))
        is_name = bracketed or (_could_head(name) and not re.search(r"\s[-–—]|[.?!]", name))
        if (dash := _DASH.match(rest)) and not timed["end"].strip() and is_name and len(name.split()) <= 4:
            return Label(name, rest[dash.end() :], "timed", timed["stamp"])
        if timed["end"].strip():
            return Label(
                name, rest, "timed" if bracketed or names.is_proper(name) else "colon", timed["stamp"]
            )
        # "We met at 10:30" is a sentence, and "Ann Lee 10:30" is a label.
        if (_could_head(name) or wide) and (not rest or ((bracketed or wide) and _could_head(name))):
            return Label(name, rest, "timed", timed["stamp"])
        if not rest and len(name.split()) <= 2:
            return Label(name, rest, "bare", timed["stamp"])
    colon = _COLON.match(head)
    for style, pattern in _SEPARATED.items():
        match = pattern.match(head)
        # "Ann - Well: no" is Ann's, and "Ann - Acme: no" is a name with a company.
        if match and names.is_proper(match[1]) and not (colon and _is_name(colon[1], style)):
            return Label(match[1], head[match.end() :], style)
    if colon and "\t" not in colon[1].strip() and names.is_possible(colon[1].strip()):
        return Label(colon[1], head[colon.end() :], "colon")
    return Label(head, "", "bare") if whole and head else None


def _is_name(text: str, separator: Style) -> bool:
    return "\t" not in text.strip() and separator != "dot" and names.is_proper(text)
