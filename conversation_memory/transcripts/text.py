"""Text and Markdown with speaker labels."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from ..errors import InputError
from . import labels, marks, names, notices, speakers
from .headers import RULE, SENTENCE_END, header_lines
from .labels import Label
from .times import iso_time, recording_time
from .transcript import UNKNOWN_SPEAKER, Draft, Utterance, places, set_aside

_SECTION = re.compile(r"#{1,6} .{1,120}")
_OWN_LINE = re.compile(r"[-*+•] |\d{1,3}[.)] |#{1,6} |[|>]")
_ESCAPED = re.compile(r"\\([\[\]*_#<>()!.+`~|-])")
_OTTER_TIME = re.compile(r"\d\d?:\d\d(?::\d\d)? {0,3}")
_OTTER_HEADING = re.compile(rf"[^:]{{1,60}}  {_OTTER_TIME.pattern}")
_RUN_ON = re.compile(rf"(?:(?<=[.?!…\])] )|(?<=\n))({names.PART_LABEL})\s?([:;])\s")
_NO_LABELS = 'no speaker labels were found. Start each turn with a name and a colon, as in "Interviewer: ".'
_OPENING_LINES = 5000
_PARAGRAPH_WORDS = 25


def read_labelled(text: str, *, markdown: bool = False) -> Draft:
    lines = re.split("[\n\x0b\x0c\x85\u2028\u2029]", text)
    # A long file of another kind is refused by its opening, not after every line has been tried.
    opening = lines[:_OPENING_LINES]
    if len(lines) > 4 * _OPENING_LINES and not speakers.confirm(_candidates(opening, set()), opening):
        raise InputError(_NO_LABELS)
    fenced = _fenced(lines)
    lines, written = notices.without_notices(lines, fenced)
    candidates = _candidates(lines, fenced)
    draft = Draft()
    for index in header_lines(lines, candidates):
        if names.asks((field := candidates.pop(index)).name):
            draft.named_interviewers.append(field.rest)
    found = _without_opening_times(speakers.confirm(candidates, lines))
    if not found:
        raise InputError(_NO_LABELS)
    found = dict(sorted({**_untagged(lines, found), **found}.items()))
    starts = list(found)
    markdown = markdown or found[starts[0]].style == "bold"
    aside = [*written, *_read_preamble(lines[: starts[0]], draft)]
    for start, end in pairwise([*starts, len(lines)]):
        unspoken = _unspoken(lines, start, end, fenced, last=end == len(lines))
        aside += unspoken
        body = [(lines[i], i in fenced) for i in range(start + 1, end) if i not in unspoken]
        said = _unwrap([(found[start].rest, False), *body], markdown)
        stamp = found[start].stamp or _time_beside(lines, start, found)
        draft.utterances.append(
            Utterance(found[start].name, said, time=iso_time(stamp), clock=recording_time(stamp))
        )
    known = {label.name for label in found.values()}
    spoken = list(_split_run_ons(draft.utterances, known))
    draft.utterances = list(marks.split_overlaps(marks.without_times(spoken)))
    draft.remarks += set_aside([i + 1 for i in aside])
    others = {i: label for i, label in candidates.items() if i > starts[0] and i not in found}
    if doubtful := _doubtful(others, found[starts[0]].style):
        draft.remarks.append(f"Read as speech, though it begins like a label: {places(doubtful)}.")
    return draft


def _time_beside(lines: list[str], start: int, found: dict[int, Label]) -> str | None:
    """The time on a line of its own, between a label and its words or else just above the label."""
    below = [line for line in lines[start + 1 : start + 6] if line.strip()]
    if not found[start].rest and len(below) > 1 and labels.only_stamp(below[0]):
        is_answer = any(i in found and lines[i] == below[1] for i in range(start + 1, start + 6))
        return None if is_answer else below[0]
    above = [i for i in range(max(start - 6, 0), start) if lines[i].strip()]
    is_answer = len(above) > 1 and above[-2] in found and not found[above[-2]].rest
    return lines[above[-1]] if above and not is_answer and labels.only_stamp(lines[above[-1]]) else None


def _without_opening_times(found: dict[int, Label]) -> dict[int, Label]:
    """In "Ann: 10:30 works" the time was said, unless most turns begin with one."""
    split = {index: labels.split_stamp(label.rest) for index, label in found.items()}
    if sum(bool(stamp) for stamp, _ in split.values()) < max(2, 0.7 * len(found)):
        return found
    return {
        index: replace(found[index], stamp=stamp or found[index].stamp, rest=rest)
        for index, (stamp, rest) in split.items()
    }


def _untagged(lines: list[str], found: dict[int, Label]) -> dict[int, Label]:
    """Otter heads each paragraph "Ann Lee  0:03", and with the time alone where it knows no speaker."""
    like_otter = sum(bool(_OTTER_HEADING.fullmatch(lines[index][:120])) for index in found)
    if like_otter < 0.9 * len(found):
        return {}
    return {
        index: Label(UNKNOWN_SPEAKER, "", "timed", lines[index])
        for index in range(min(found) + 3, len(lines) - 1)
        if _OTTER_TIME.fullmatch(lines[index]) and not lines[index - 1].strip() and lines[index + 1].strip()
    }


def _split_run_ons(utterances: list[Utterance], known: set[str]) -> Iterator[Utterance]:
    """Typists leave out line breaks and mistype colons: "Why? Participant 2: Rent." is two turns."""
    keys = set(map(names.key, known))
    anonymised = any(map(names.is_part, known))
    for each in utterances:
        start = 0
        for label in _RUN_ON.finditer(each.text):
            is_clear = anonymised and label[2] == ":" and names.is_part(label[1])
            if is_clear or names.key(label[1]) in keys:
                keys.add(names.key(label[1]))
                yield replace(each, text=each.text[start : label.start()])
                each, start = replace(each, speaker=label[1], time=None, clock=None), label.end()
        yield replace(each, text=each.text[start:])


def _doubtful(others: dict[int, Label], usual: labels.Style) -> list[int]:
    uses = Counter(label.name for label in others.values())
    return [
        index + 1
        for index, label in others.items()
        if label.style in labels.FIRM or (label.style == usual and uses[label.name] > 1)
        if names.is_proper(label.name) and not names.is_prose(label.name)
    ]


def _fenced(lines: list[str]) -> set[int]:
    fences = [i for i, line in enumerate(lines) if line.lstrip().startswith("```") and line.count("```") == 1]
    if len(fences) % 2:
        return set()
    inside = {i for start, end in zip(fences[::2], fences[1::2], strict=True) for i in range(start, end + 1)}
    # A whole transcript may have been pasted into one block.
    outside = (line for i, line in enumerate(lines) if i not in inside and ":" in line)
    return inside if len(fences) != 2 or any(map(labels.parse, outside)) else set()


def _candidates(lines: list[str], fenced: set[int]) -> dict[int, Label]:
    filled = [i for i, line in enumerate(lines) if line.strip() and i not in fenced]
    stamps = {i for i in filled if labels.only_stamp(lines[i])}
    found = {i: label for i in filled if i not in stamps and (label := labels.parse(lines[i]))}
    # The time may stand on a line of its own, above or below a bare name; whichever the file does more.
    bare = {i for i, label in found.items() if label.style in ("bare", "heading") and not label.rest}
    below = [(one, other) for one, other in pairwise(filled) if one in bare and other in stamps]
    above = [(other, one) for one, other in pairwise(filled) if other in bare and one in stamps]
    pairs = max(above, below, key=len)
    if len(pairs) * 2 > len(stamps):
        for name, stamp in pairs:
            found[name] = replace(found[name], style="timed", stamp=lines[stamp])
    return found


def _read_preamble(lines: list[str], draft: Draft) -> list[int]:
    """Keep paragraphs of prose above the first label, which someone may have said. Return the other lines."""
    aside: list[int] = []
    block: list[int] = []
    for index, line in enumerate([*lines, ""]):
        if line.strip() and not RULE.fullmatch(line):
            block += [] if labels.only_stamp(line) else [index]
        elif block:
            said = _unwrap([(lines[i], False) for i in block], markdown=False)
            field = labels.parse(lines[block[0]])
            titled = said.startswith("#") or (field is not None and field.style != "bare")
            if not titled and len(said.split()) >= _PARAGRAPH_WORDS and SENTENCE_END.search(said[-3:]):
                draft.utterances.append(Utterance(UNKNOWN_SPEAKER, said))
            else:
                aside += block
            block = []
    return aside


def _unspoken(lines: list[str], start: int, end: int, fenced: set[int], *, last: bool) -> set[int]:
    """The section titles and notices that stand between the end of this turn and the next."""
    found = set()
    for index in range(end - 1, start, -1):
        line = lines[index].strip()
        if not line or RULE.fullmatch(line) or labels.only_stamp(line):
            continue
        if index in fenced or not (notices.is_notice(line) or (not last and _SECTION.fullmatch(line))):
            break
        found.add(index)
    return found


def _unwrap(lines: list[tuple[str, bool]], markdown: bool) -> str:
    """Join hard-wrapped lines, and keep paragraphs, lists and code (the lines marked True) as they are."""
    pieces: list[str] = []
    gap = ""
    for position, (line, is_code) in enumerate(lines):
        stripped = line.strip()
        if is_code:
            pieces += [gap if gap == "\n\n" else "\n", line]
            gap = "\n"
        elif (
            not stripped
            or RULE.fullmatch(stripped)
            or (position and _is_time_mark(lines, position, bool(pieces)))
        ):
            gap = "\n\n"
        else:
            pieces.append("\n" if gap == " " and _OWN_LINE.match(stripped) else gap)
            pieces.append(_ESCAPED.sub(r"\1", stripped) if markdown else stripped)
            gap = "\n" if stripped.startswith(("#", "|")) else " "
    return "".join(pieces).strip()


def _is_time_mark(lines: list[tuple[str, bool]], position: int, after_speech: bool) -> bool:
    """A time alone on its line marks the recording, unless it is the answer or ends a wrapped sentence."""
    line = lines[position][0].strip()
    if not labels.only_stamp(line):
        return False
    if not line[0].isdigit() or line.count(":") > 1:
        return True
    before = lines[position - 1][0].strip()
    if after_speech:
        return not before or bool(SENTENCE_END.search(before[-3:]))
    return any(text.strip() for text, _ in lines[position + 1 : position + 4])
