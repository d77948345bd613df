"""Timed cues: WebVTT, SRT, and the text of older Teams documents.

Caption libraries refuse what Teams writes ("0:0:2.90"), and drop text that follows a blank line in a cue.
"""

import html
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import pairwise

from . import labels, names, speakers
from .roles import fill_gaps
from .times import CLOCK, DATED, recording_time
from .transcript import UNKNOWN_SPEAKER, Draft, Utterance, set_aside

_SPACE = r"[ \t\xa0]{0,8}"
_ARROW = rf"{CLOCK}{_SPACE}(?:-{{1,2}}>|[–—]>|→){_SPACE}{CLOCK}"
_SBV = r"\d:\d\d:\d\d\.\d{3},\d:\d\d:\d\d\.\d{3}$"  # YouTube's
TIMING = re.compile(rf"^{_SPACE}(?:{_ARROW}|{_SBV})(.*)$", re.MULTILINE)

_SETTINGS = re.compile(r"(?:\s{1,4}\w{1,10}:\S{1,30}){0,8}\s*")
_IDENTIFIER = re.compile(r"\d{1,9}|[\da-f]{8}-[\da-f-]{27}(?:/[\d-]{1,20})?")
_NAMED_IDENTIFIER = re.compile(r'\d{1,9} "([^"]{1,80})"(?: \(\d{1,20}\))?')  # Webex
_COMMENT = re.compile(r"NOTE(?:\s|$)|(?:STYLE|REGION)\s*$")
_VOICE = re.compile(r"<v(?:\.[^\s<>]{1,60})?(?:[^\S\n]([^<>\n]{0,120}))?>", re.IGNORECASE)
_MARKUP = re.compile(
    r"</?(?:[biucv]|em|strong|ruby|rt)(?:\.[^\s<>]{1,200})?>|<[\d:.]{5,14}>|\{\\[^{}]{1,40}\}|"
    r"</?(?:font|lang|span|c(?=\.))(?:\.[^\s<>]{1,200})?(?:\s[^<>]{0,200})?>",
    re.IGNORECASE,
)
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:\w{2,8}|#\d{1,7}|#x[\da-fA-F]{1,6});")
_CHANGE = re.compile(r">>+\s*|[-–—] ?(?=[A-Z¿¡À-Þ])")  # someone else speaks, and the file does not say who
_CHANGE_WITHIN = re.compile(r" (?=>>+ ?[^\W\d])|(?<=[.?!]) (?=- [A-Z])")
_PARENTHESISED = re.compile(r"\(([^()]{1,60})\)")  # Google Meet


@dataclass
class _Cue:
    """The lines under one timing."""

    lines: list[str] = field(default_factory=list)
    speaker: str | None = None
    clock: str | None = None


def read_captions(text: str) -> Draft:
    return _draft(_cues(text.split("\n"), webvtt="WEBVTT" in text[:1000].upper()), rolling="<c>" in text)


def read_untimed(text: str) -> Draft | None:
    """Captions that were saved without their times, if ">>" marks changes of speaker that have no name."""
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    changes = [line for line in lines if line.startswith(">> ")]
    if len(changes) < 2 or changes[0] not in lines[:2] or all(map(_is_named, changes)):
        return None
    return _draft([_Cue([line]) for line in lines], rolling=False)


def read_timed_lines(text: str) -> Draft | None:
    """What speech recognisers print: line after line of a time and its words, with seldom a name."""
    cues: list[_Cue] = []
    untimed: list[tuple[int, str]] = []  # since the last cue
    around: list[int] = []  # the program's own lines
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        stamp, words = labels.split_stamp(line)
        if stamp and not DATED.match(stamp):
            if cues:
                cues[-1].lines += [each for _, each in untimed]
            else:
                around = [at for at, _ in untimed]
            cues.append(_Cue([words] if words else [], clock=recording_time(stamp)))
            untimed = []
        elif line and cues and not cues[-1].lines:
            cues[-1].lines.append(line)
        elif line:
            untimed.append((number, line))
    around += [at for at, _ in untimed]
    between = [line for cue in cues for line in cue.lines[1:]]
    if len(cues) <= max(1, len(around), 4 * len(between)) or any(map(_may_name, between)):
        return None
    named = sum(bool((label := labels.parse(line)) and label.rest) for cue in cues for line in cue.lines[:1])
    if 2 * named >= len(cues):
        return None
    draft = _draft(cues, rolling=False)
    return replace(draft, remarks=[*set_aside(around), *draft.remarks])


def _may_name(line: str) -> bool:
    return (label := labels.parse(line)) is not None and names.is_proper(label.name)


def _is_named(line: str) -> bool:
    return (label := labels.parse(line)) is not None and label.style in labels.FIRM


def _draft(cues: list[_Cue], *, rolling: bool) -> Draft:
    voiced = any(cue.speaker or any(map(_VOICE.search, cue.lines)) for cue in cues)
    if voiced:
        utterances = [utterance for cue in cues for utterance in _by_voice(cue)]
    else:
        cues = [
            replace(cue, lines=lines) for cue in cues if (lines := [*filter(None, map(_clean, cue.lines))])
        ]
        cues = _without_rolling_repeats(cues) if rolling else cues
        named_above = _by_first_line(cues)
        utterances, voiced = named_above or _by_label(cues), bool(named_above)
    utterances = [utterance for utterance in utterances if utterance.text]
    return Draft(
        utterances, remarks=_alternate(utterances) or fill_gaps(utterances, always_named=voiced), joiner=" "
    )


def _alternate(utterances: list[Utterance]) -> list[str]:
    """Where changes of speaker are all that a file marks, give the turns to two speakers and say so."""
    if not any(each.new_voice for each in utterances) or any(
        each.speaker not in (None, UNKNOWN_SPEAKER) for each in utterances
    ):
        return []
    changes = 0
    for position, each in enumerate(utterances):
        changes += each.new_voice and position > 0
        each.speaker = f"Speaker {changes % 2 + 1}"
    return ["It marks changes of speaker but names nobody. Took it for two people who speak in turn."]


def _cues(lines: list[str], *, webvtt: bool) -> list[_Cue]:
    lines = [line.strip() for line in lines]
    starts = [i for i, line in enumerate(lines[:-1]) if TIMING.match(line)]
    if sum(not lines[i + 1] for i in starts) * 2 > len(starts):
        lines = _single_spaced(lines)
    timings = {i: match for i, line in enumerate(lines) if (match := TIMING.match(line))}
    numbered = sum(i > 0 and bool(_IDENTIFIER.fullmatch(lines[i - 1])) for i in timings) * 2 > len(timings)
    # An identifier may be any text, but only in a file that sets its cues apart with blank lines.
    spaced = sum("" in lines[max(i - 2, 0) : i] for i in timings) * 2 > len(timings)
    titled = spaced and (webvtt or sum(i > 1 and not lines[i - 2] for i in timings) == len(timings))
    cues: list[_Cue] = []
    commenting = False
    for index, line in enumerate(lines):
        opens_block = index == 0 or not lines[index - 1]
        if timing := timings.get(index):
            named = _NAMED_IDENTIFIER.fullmatch(lines[index - 1]) if index else None
            beside = [] if _SETTINGS.fullmatch(timing[1]) else [timing[1].strip()]
            cues.append(_Cue(beside, named[1] if named else None, recording_time(line)))
            commenting = False
        elif index + 1 in timings and (
            (titled and opens_block) or (numbered and _IDENTIFIER.fullmatch(line))
        ):
            continue
        elif opens_block:
            commenting = webvtt and bool(_COMMENT.match(line))
        if line and cues and not timing and not commenting:
            cues[-1].lines.append(line)
    return cues


def _single_spaced(lines: list[str]) -> list[str]:
    """Undo a blank line after every line, as when each is a paragraph in Word. Wider gaps part the cues."""
    return [line for before, line in pairwise(["", *lines]) if line or not before]


def _unescape(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def _clean(text: str) -> str:
    return " ".join(_unescape(_MARKUP.sub("", _BREAK.sub(" ", text))).split())


def _by_voice(cue: _Cue) -> list[Utterance]:
    before, *pieces = _VOICE.split("\n".join(cue.lines))
    spans = [(cue.speaker, before), *zip(pieces[::2], pieces[1::2], strict=True)]
    utterances = []
    for name, said in spans:
        own, *others = re.split(r"(?<=[.?!]) >> ", _clean(said))
        speaker = _unescape(name or "").strip() or None
        unnamed = not speaker and own.startswith(">>")
        utterances.append(
            Utterance(speaker, own.removeprefix(">>").strip(), clock=cue.clock, new_voice=unnamed)
        )
        utterances += [Utterance(None, each, clock=cue.clock, new_voice=True) for each in others]
    return utterances


def _without_rolling_repeats(cues: list[_Cue]) -> list[_Cue]:
    """YouTube's automatic captions open each cue with the last line of the one before."""
    kept = [
        replace(cue, lines=cue.lines[1:]) if i and cue.lines[0] == cues[i - 1].lines[-1] else cue
        for i, cue in enumerate(cues)
    ]
    return [cue for cue in kept if cue.lines]


def _by_first_line(cues: list[_Cue]) -> list[Utterance]:
    """Cues whose first line is a name and nothing else, or none if the file is not like that."""
    texts = [cue.lines for cue in cues]
    firsts = Counter(lines[0] for lines in texts if len(lines) > 1)
    bare = {line: (match[1] if (match := _PARENTHESISED.fullmatch(line)) else line) for line in firsts}
    possible = {line: name for line, name in bare.items() if ":" not in name and names.is_possible(name)}
    sure = sum(firsts[line] for line, name in possible.items() if firsts[line] > 1 or names.is_proper(name))
    if sure < 0.8 * firsts.total() or sure * 2 < len(texts):
        return []
    return [
        Utterance(possible[cue.lines[0]], " ".join(cue.lines[1:]), clock=cue.clock)
        if cue.lines[0] in possible
        else Utterance(None, " ".join(cue.lines), clock=cue.clock)
        for cue in cues
    ]


def _by_label(cues: list[_Cue]) -> list[Utterance]:
    marked = any(
        _CHANGE.match(line) or "? >> " in line or ". >> " in line for cue in cues for line in cue.lines
    )
    texts = [
        [part for line in cue.lines for part in _CHANGE_WITHIN.split(line)] if marked else cue.lines
        for cue in cues
    ]
    lines = [line for cue in texts for line in cue]
    clocks = [cue.clock for cue, text in zip(cues, texts, strict=True) for _ in text]
    opens_cue = [position == 0 for cue in texts for position in range(len(cue))]
    parsed = {i: label for i, line in enumerate(lines) if (label := labels.parse(line))}
    candidates = {i: label for i, label in parsed.items() if label.style in (*labels.FIRM, "bracket")}
    openers = {i: each for i, each in candidates.items() if opens_cue[i] and each.style == "colon"}
    found = speakers.confirm(candidates, lines, may_wrap=False)
    if len(openers) >= max(2, 0.8 * len(texts)):
        # Where nearly every cue is labelled, as in Zoom's, even a single "jo's iPad:" is a speaker.
        found |= {i: label for i, label in openers.items() if not names.is_prose(label.name)}
    spans: list[tuple[Utterance, list[str]]] = []
    for index, line in enumerate(lines):
        clock = clocks[index]
        if named := found.get(index):
            spans.append((Utterance(named.name, "", clock=clock), [named.rest]))
        elif change := _CHANGE.match(line):
            spans.append(
                (Utterance(UNKNOWN_SPEAKER, "", clock=clock, new_voice=True), [line[change.end() :]])
            )
        elif opens_cue[index] and (not spans or spans[-1][1] != [""]):
            spans.append((Utterance(None, "", clock=clock), [line]))
        else:
            spans[-1][1].append(line)
    return [replace(opening, text=" ".join(said).strip()) for opening, said in spans]
