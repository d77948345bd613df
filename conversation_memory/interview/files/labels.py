"""Speaker labels in running text: the shapes they take, and which of those lines really are labels."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Literal

from . import names
from .times import STAMP

Style = Literal["timed", "bold", "colon", "heading", "bracket", "tab", "dash", "dot", "bare"]

# These shapes are common in ordinary text too, so they need more evidence.
_WEAK: tuple[Style, ...] = ("heading", "bracket", "tab", "dash", "dot", "bare")
_REACH = 160  # a label ends within this many characters, which bounds the work on each line
_GAP = r"[\s|·•,–—-]{0,12}"
_BULLET = re.compile(r"\s*(?:(?:>{1,3}\s?|[-•+*]\s|\d{1,5}[.)]?\s{1,8}(?=[^\W\d]|[\[*]))\s{0,4})?")
_HEADING = re.compile(r"#{1,6}\s{1,4}")
_EMPHASIS = re.compile(r"(\*{1,3}|_{1,2}|<b>|<strong>)(?=\S)(.{1,100}?)(\1|</b>|</strong>)(?!\w{1,9}_)")
_LEADING_STAMP = re.compile(rf"[*_]{{0,2}}({STAMP})[*_]{{0,2}}:?{_GAP}")
_NAME_AND_STAMP = re.compile(
    rf"(?P<name>[^:：]{{1,90}}?)(?P<gap>[\s|·•,@–—-]{{0,12}})(?<![\d/])[*_]?(?P<stamp>{STAMP})[*_]?"
    r"(?P<end>\s{0,3}[:：](?!\d)|\s*$|\s)"
)
_COLON = re.compile(r"([^:：]{1,100})[:：](?!//|(?<=\d:)\d\d|:)")
_BRACKET = re.compile(r"\[([^\[\]]{1,60})\](?!\()|<([^<>/]{1,40})>|【([^【】]{1,40})】")
_SEPARATED: dict[Style, re.Pattern[str]] = {
    "tab": re.compile(r"([^\t]{1,60})\t"),
    "dot": re.compile(r"([QA]\d{0,3})[.)]\s"),
    "dash": re.compile(r"(.{1,40}?)\s{1,3}[-–—]{1,2}\s"),
}
_CHAT_LINE = re.compile(r"From\s{1,3}(.{1,60}?)(?:\s{1,3}[Tt]o\s.{1,60})?")
_ENDS_SENTENCE = re.compile(r"""[.?!…。？！\])*"'”’—–-]\s*$""")


@dataclass(frozen=True, slots=True)
class Label:
    name: str
    rest: str
    style: Style
    stamp: str | None = None


def only_stamp(line: str) -> bool:
    return len(line) < _REACH and bool(_LEADING_STAMP.fullmatch(line.strip()))


def parse(line: str) -> Label | None:
    """The label that this line would have, if it had one."""
    line = line.strip().lstrip("\u200e")
    head, tail = line[:_REACH], line[_REACH:]
    if heading := _HEADING.match(head):
        head = head[heading.end() :]
    elif not _LEADING_STAMP.match(head) and (bullet := _BULLET.match(head)):
        head = head[bullet.end() :]
    stamp = None
    if leading := _LEADING_STAMP.match(head):
        stamp, head = leading[1], head[leading.end() :]
    found = _emphasised(head) or _plain(head, whole=not tail)
    if not found:
        return None
    name, rest, style = names.tidy(found.name), (found.rest + tail).strip(), found.style
    if (after := _LEADING_STAMP.match(rest)) and (after[1][0] in "[(#\\" or after.end() == len(rest)):
        stamp, rest = after[1], rest[after.end() :]
    if stamp and (chat := _CHAT_LINE.fullmatch(name)):
        name = chat[1]
    name = name.removesuffix(" said") if name in ("You said", "ChatGPT said") else name
    stamp = stamp or found.stamp
    if stamp and (style == "colon" or (not rest and (style != "bare" or _could_head(name)))):
        style = "timed"
    elif heading and style in ("bare", "bold"):
        style = "heading"
    if style == "bare" and not _could_head(name):
        return None
    return Label(name, rest, style, stamp) if names.is_possible(name) else None


def _could_head(name: str) -> bool:
    return names.is_proper(name) and (name[-1] != "." or bool(re.search(r"\b\w\.$|Jr\.$", name)))


def _emphasised(head: str) -> Label | None:
    if not (match := _EMPHASIS.match(head)):
        return None
    inner, after = match[2].strip(), head[match.end() :]
    joined = _plain(inner + after, whole=True)
    if joined and joined.style in ("colon", "timed") and len(joined.name) <= len(inner) + 30:
        if len(joined.rest) < len(after) and not re.match(r"\s{0,3}[:：(\[\\\d|·–—*_-]", after):
            return None  # a bold word, in a sentence that has a colon further on
        return Label(joined.name, joined.rest, "bold", joined.stamp)
    return Label(inner, after.lstrip(" –—-"), "heading")


def _plain(head: str, *, whole: bool) -> Label | None:
    if (bracket := _BRACKET.match(head)) and not re.search(STAMP, bracket[0]):
        name, rest = next(filter(None, bracket.groups())), head[bracket.end() :]
        if rest.startswith(":") or name.endswith(":"):
            return Label(name.removesuffix(":"), rest.removeprefix(":"), "colon")
        return Label(name, rest, "bracket")
    if ":" in head and (timed := _NAME_AND_STAMP.match(head)):
        name, rest, bracketed = timed["name"], head[timed.end() :], timed["stamp"][0] in "[(#\\"
        wide = len(timed["gap"]) > 1 or timed["gap"] == "\t"
        if timed["end"].strip():
            return Label(
                name, rest, "timed" if bracketed or names.is_proper(name) else "colon", timed["stamp"]
            )
        # "We met at 10:30" is a sentence, and "Ann Lee 10:30" is a label.
        if (_could_head(name) or wide) and (not rest or ((bracketed or wide) and _could_head(name))):
            return Label(name, rest, "timed", timed["stamp"])
    if (colon := _COLON.match(head)) and "\t" not in colon[1].strip() and names.is_possible(colon[1].strip()):
        return Label(colon[1], head[colon.end() :], "colon")
    for style, pattern in _SEPARATED.items():
        if (match := pattern.match(head)) and names.is_proper(match[1]):
            return Label(match[1], head[match.end() :], style)
    return Label(head, "", "bare") if whole and head else None


def confirm(candidates: dict[int, Label], lines: list[str], *, wrapped: bool = True) -> dict[int, Label]:
    """Those candidates, by line index, that name a speaker. `wrapped` is whether lines break mid-sentence."""
    by_name: dict[str, list[int]] = defaultdict(list)
    for index, label in candidates.items():
        if not names.is_prose(label.name):
            by_name[names.key(label.name)].append(index)
    style = _usual_style(candidates, by_name)
    if style is None:
        return {}
    usual = {name: [i for i in found if candidates[i].style == style] for name, found in by_name.items()}
    regulars = [i for found in usual.values() if len(found) > 1 for i in found]
    layout = _Layout(lines, regulars, wrapped)
    alone = sum(len(found) > 1 for found in usual.values()) < 2
    confirmed = {}
    for name, found in by_name.items():
        firm = [i for i in found if candidates[i].style not in _WEAK or candidates[i].style == style]
        if firm and _is_speaker(candidates[firm[0]].name, firm, usual[name], style, layout, alone):
            # A known speaker's label counts in any firm shape, and on a line of its own below a time.
            confirmed.update({i: candidates[i] for i in firm if not layout.runs_into(i, candidates[i])})
    return dict(sorted(confirmed.items()))


def _usual_style(candidates: dict[int, Label], by_name: dict[str, list[int]]) -> Style | None:
    weight: dict[Style, float] = defaultdict(float)
    recurring: Counter[Style] = Counter()
    for found in by_name.values():
        for style, count in Counter(candidates[i].style for i in found).items():
            name = candidates[found[0]].name
            known = count > 1 or names.is_part(name) or names.is_code(name)
            recurring[style] += known
            if known or style not in _WEAK:
                weight[style] += (count if known else 0.3) * {"timed": 2, "bold": 1.5, "colon": 1}.get(
                    style, 0.6
                )
    usable = [style for style in weight if style not in _WEAK or recurring[style] > 1]
    return max(usable, key=weight.__getitem__, default=None)


class _Layout:
    """How this file sets off its turns, learned from the speakers who recur."""

    def __init__(self, lines: list[str], regulars: list[int], wrapped: bool) -> None:
        self._lines, self._wrapped = lines, wrapped
        self.turns = len(regulars)
        self._spaced = len(regulars) > 2 and sum(map(self._after_gap, regulars)) >= 0.9 * len(regulars)
        self._words: set[str] | None = None

    def _after_gap(self, index: int) -> bool:
        return index == 0 or not self._lines[index - 1].strip() or only_stamp(self._lines[index - 1])

    def _mid_sentence(self, index: int) -> bool:
        before = self._lines[index - 1]
        return not self._after_gap(index) and len(before) >= 30 and not _ENDS_SENTENCE.search(before[-8:])

    def opens(self, index: int) -> bool:
        if not self._wrapped or self._after_gap(index):
            return True
        return not self._spaced and not (len(self._lines[index - 1]) < 130 and self._mid_sentence(index))

    def runs_into(self, index: int, label: Label) -> bool:
        """Whether wrapping alone put this name at the start of a line, as in "and I told / Ann: no"."""
        return (
            self._wrapped
            and self._spaced
            and label.style == "colon"
            and (
                self._mid_sentence(index) and not names.is_part(label.name) and not names.is_code(label.name)
            )
        )

    def is_common_word(self, name: str) -> bool:
        if self._words is None:
            self._words = {word for line in self._lines for word in re.findall(r"\w+", line)}
        return name.istitle() and all(word in self._words for word in name.lower().split())


def _is_speaker(
    name: str, found: list[int], usual: list[int], style: Style, layout: _Layout, alone: bool
) -> bool:
    if names.is_part(name) or (usual and (style == "timed" or names.is_code(name))):
        return True
    proper, opening = names.is_proper(name), sum(map(layout.opens, found))
    if not usual:
        # The other side of a file that sets only the interviewer's label in bold, say.
        return alone and proper and opening >= max(1, layout.turns // 2)
    if len(usual) > 1:
        frequent = len(usual) * 10 >= layout.turns
        if style in _WEAK:
            return frequent or (proper and not layout.is_common_word(name))
        return (opening > 0 or frequent) and (proper or opening > 2 or (frequent and len(name.split()) <= 3))
    if style in _WEAK:
        return False
    if layout.turns == 0 and len(name.split()) == 1:
        return opening > 0
    return proper and opening > 0 and (style == "bold" or not layout.is_common_word(name))
