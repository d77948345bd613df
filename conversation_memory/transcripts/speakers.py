"""Which of the lines that look like labels really name a speaker. The file's own habits decide."""

import re
from collections import Counter, defaultdict
from functools import cached_property
from itertools import chain
from statistics import median

from . import names
from .headings import without_sections
from .labels import FIRM, Label, Style, only_stamp, split_stamp

_ENDS_SENTENCE = re.compile(r"""[.?!…。？！\])*"'”’—–-]\s*$""")
_WEIGHTS = {"timed": 2, "bold": 1.5, "colon": 1}
_WIDEST_WRAP = 160


def confirm(candidates: dict[int, Label], lines: list[str], *, may_wrap: bool = True) -> dict[int, Label]:
    """The candidates, by line index, that name a speaker."""
    by_name: dict[str, list[int]] = defaultdict(list)
    speaker_of = names.speakers_of(label.name for label in candidates.values())
    for index, label in candidates.items():
        by_name[speaker_of[label.name]].append(index)
    # "Day" and "Sunday" are people too, if they keep speaking.
    by_name = {
        name: found
        for name, found in by_name.items()
        if not names.is_prose(candidates[found[0]].name)
        or (len(found) >= max(4, len(candidates) / 4) and candidates[found[0]].style in FIRM)
        if not all(_heads_nothing(candidates[i], lines[i + 1 : i + 4]) for i in found)
    }
    by_name, is_settled = without_sections(by_name, candidates, lines)
    if is_settled:
        return {index: candidates[index] for index in sorted(chain(*by_name.values()))}
    by_name = _without_list_items(candidates, by_name)
    if not (style := _usual_style(candidates, by_name)):
        return {}
    habits = _Habits(lines, candidates, by_name, style, may_wrap)
    confirmed = {}
    for found in by_name.values():
        if (fitting := [i for i in found if habits.fits(candidates[i])]) and habits.is_speaker(fitting):
            confirmed.update({i: candidates[i] for i in fitting if not habits.runs_into(i)})
    return dict(sorted(confirmed.items()))


def _heads_nothing(label: Label, below: list[str]) -> bool:
    """In "[00:43] Cool" the word was said, if all that follows is the next time and its words."""
    following = next((line.strip() for line in below if line.strip()), "")
    return bool(label.stamp and not label.rest and all(split_stamp(following)))


def _without_list_items(candidates: dict[int, Label], by_name: dict[str, list[int]]) -> dict[str, list[int]]:
    """Long answers hold lists such as "- **Cost:** low". They are no turns, unless turns are listed too."""
    flush = {name: found for name, found in by_name.items() if not all(candidates[i].nested for i in found)}
    firsts = [
        found[0]
        for name, found in by_name.items()
        if candidates[found[0]].style in FIRM and (len(found) > 1 or names.is_part(name))
    ]
    if not firsts or candidates[min(firsts)].nested or len(flush) < 2:
        return by_name
    return flush


def _usual_style(candidates: dict[int, Label], by_name: dict[str, list[int]]) -> Style | None:
    weight: dict[Style, float] = defaultdict(float)
    recurring: Counter[Style] = Counter()
    for name, found in by_name.items():
        is_part = names.is_part(name) or names.is_code(name)
        for style, count in Counter(candidates[i].style for i in found).items():
            recurring[style] += count > 1 or is_part
            if count > 1 or is_part or style in FIRM:
                weight[style] += (3 * count if is_part else count if count > 1 else 0.3) * _WEIGHTS.get(
                    style, 0.6
                )
    usable = [style for style in weight if style in FIRM or recurring[style] > 1]
    # The style in which the first two recurring speakers appear is the file's, whatever their answers hold.
    opening = [candidates[found[0]].style for found in by_name.values() if len(found) > 2][:2]
    if len(opening) == 2 and opening[0] == opening[1] and opening[0] in (*FIRM, "heading"):
        return opening[0]
    return max(usable, key=weight.__getitem__, default=None)


def _chat_role(name: str) -> str | None:
    return "user" if names.key(name) == "you" else names.chat_role(name)


class _Habits:
    """How this file sets off its turns, learned from the speakers who recur."""

    def __init__(
        self,
        lines: list[str],
        candidates: dict[int, Label],
        by_name: dict[str, list[int]],
        style: Style,
        may_wrap: bool,
    ) -> None:
        self._lines, self._candidates, self._style, self._may_wrap = lines, candidates, style, may_wrap
        usual = {name: [i for i in found if candidates[i].style == style] for name, found in by_name.items()}
        regulars = {
            name: found for name, found in usual.items() if len(found) > 1 or (found and names.is_part(name))
        }
        self._regulars = len(regulars)
        self._turns = {i for found in regulars.values() for i in found}
        self._is_chat = {"user", "assistant"} <= set(map(_chat_role, regulars))
        self._anonymised = bool(regulars) and all(
            names.is_part(each) or names.is_code(each) for each in regulars
        )
        turns = [candidates[i] for i in self._turns]
        capitals = sum(label.rest[:1].isupper() for label in turns)
        self._spaced = len(turns) > 2 and sum(map(self._after_gap, self._turns)) >= 0.9 * len(turns)
        self._capitalised = len(turns) > 1 and capitals >= 0.8 * len(turns)
        labelled = sum(label.style == style for label in candidates.values())
        self._all_labelled = len(turns) >= 20 and labelled >= 0.97 * sum(map(bool, map(str.strip, lines)))

    def fits(self, label: Label) -> bool:
        return label.style in (*FIRM, self._style) or (self._style == "timed" and bool(label.stamp))

    def is_speaker(self, found: list[int]) -> bool:
        label = self._candidates[found[0]]
        if names.is_part(label.name):
            return True
        usual = [i for i in found if self._candidates[i].style == self._style]
        if self._is_chat:
            return found[0] in self._turns and bool(_chat_role(label.name))
        if usual and names.is_code(label.name):
            return True
        proper, opening = names.is_proper(label.name), sum(map(self._opens, found))
        if not usual and self._style == "timed" and label.stamp:
            return opening > 1
        if not usual:
            # The other side, say, of a file that sets only the interviewer's label in bold.
            often = opening >= max(1 if self._regulars < 2 else 3, len(self._turns) // 3)
            return proper and often
        if self._candidates[usual[0]].stamp and opening:
            return proper or not label.rest or len(label.name.split()) <= 2 or len(usual) > 2
        if len(usual) == 1:
            return opening > 0 and self._is_newcomer(self._candidates[usual[0]], proper)
        frequent = len(usual) * 10 >= len(self._turns)
        if self._style not in FIRM:
            return opening > 0 and (frequent or (proper and not self._is_common_word(label.name)))
        if proper:
            return opening > 0 or frequent
        return opening > 2 or (
            opening > 0 and frequent and len(label.name.split()) <= 3 and "," not in label.name
        )

    def _is_newcomer(self, label: Label, proper: bool) -> bool:
        """Someone who speaks once, as against "Budget: about 400" within an answer."""
        if self._style not in FIRM:
            return self._style == "tab" or (proper and self._all_labelled)
        if self._regulars < 2 and len(label.name.split()) == 1 and not self._capitalised:
            return True
        open_to_all = self._all_labelled and not self._anonymised
        if not proper:
            return open_to_all and label.name[0].islower() and len(label.name.split()) <= 2
        if open_to_all or self._style == "bold" or not label.name.istitle() or self._regulars < 2:
            return True
        runs_on = self._capitalised and bool(re.match(r"[\d$€£]", label.rest) or label.rest[:1].islower())
        return not runs_on and not self._is_common_word(label.name)

    def runs_into(self, index: int) -> bool:
        """Whether wrapping alone put this name at the start of a line, as in "and I told / Ann: no"."""
        name = self._candidates[index].name
        plain = self._candidates[index].style == "colon" and not (names.is_part(name) or names.is_code(name))
        return plain and self._spaced and self._mid_sentence(index)

    def _opens(self, index: int) -> bool:
        before = next((i for i in (index - 1, index - 2) if i >= 0 and self._lines[i].strip()), -1)
        regular = index in self._turns and names.is_proper(self._candidates[index].name)
        if before in self._turns and not self._candidates[before].rest and not regular:
            return False  # these are the first words under a label
        if not self._may_wrap or self._after_gap(index):
            return True
        return not (self._spaced and self._width) and not self._mid_sentence(index)

    def _after_gap(self, index: int) -> bool:
        return index == 0 or not self._lines[index - 1].strip() or only_stamp(self._lines[index - 1])

    def _mid_sentence(self, index: int) -> bool:
        before = self._lines[index - 1].rstrip()
        full = self._width and len(before) + len(self._lines[index].split(None, 1)[0]) >= 0.85 * self._width
        return bool(full) and not self._after_gap(index) and not _ENDS_SENTENCE.search(before[-8:])

    @cached_property
    def _width(self) -> float:
        """The usual length of a line that runs on into the next, or 0 if the text is not hard-wrapped."""
        lengths = [
            len(self._lines[i - 1])
            for i in range(1, len(self._lines))
            if self._lines[i].lstrip()[:1].islower() and i not in self._turns and len(self._lines[i - 1]) > 15
        ]
        return width if self._may_wrap and lengths and (width := median(lengths)) < _WIDEST_WRAP else 0

    @cached_property
    def _words(self) -> set[str]:
        return {word for line in self._lines for word in re.findall(r"\w+", line)}

    def _is_common_word(self, name: str) -> bool:
        return name.istitle() and all(word in self._words for word in name.lower().split())
