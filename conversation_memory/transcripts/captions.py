"""Timed cues: WebVTT, SRT, and the text of older Teams documents.

Caption libraries refuse what Teams writes ("0:0:2.90"), and drop text that follows a blank line in a cue.
"""

import html
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from . import labels, names, speakers
from .roles import fill_gaps
from .times import CLOCK
from .transcript import UNKNOWN_SPEAKER, Draft, Utterance

_SPACE = r"[ \t\xa0]{0,8}"
TIMING = re.compile(rf"^{_SPACE}{CLOCK}{_SPACE}(?:-{{1,2}}>|[–—]>|→){_SPACE}{CLOCK}(.*)$", re.MULTILINE)

_SETTINGS = re.compile(r"(?:\s{1,4}\w{1,10}:\S{1,30}){0,8}\s*")
_IDENTIFIER = re.compile(r"\d{1,9}|[\da-f]{8}-[\da-f-]{27}(?:/[\d-]{1,20})?")
_NAMED_IDENTIFIER = re.compile(r'\d{1,9} "([^"]{1,80})"(?: \(\d{1,20}\))?')  # Webex
_COMMENT = re.compile(r"NOTE(?:\s|$)|(?:STYLE|REGION)\s*$")
_VOICE = re.compile(r"<v(?:\.[^\s<>]{1,60})?(?:[^\S\n]([^<>\n]{0,120}))?>", re.IGNORECASE)
_MARKUP = re.compile(
    r"</?(?:[biucv]|ruby|rt)(?:\.[^\s<>]{1,60})?>|</?(?:font|lang|span)(?: [^<>]{0,200})?>|<[\d:.]{5,14}>|"
    r"\{\\[^{}]{1,40}\}",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&(?:\w{2,8}|#\d{1,7}|#x[\da-fA-F]{1,6});")
_CHANGE = re.compile(r">>+\s*|- (?=[A-Z])")  # someone else speaks, and the file does not say who
_PARENTHESISED = re.compile(r"\(([^()]{1,60})\)")  # Google Meet


@dataclass
class _Cue:
    lines: list[str] = field(default_factory=list)
    speaker: str | None = None


def read_captions(text: str) -> Draft:
    cues = _cues(text.split("\n"), webvtt="WEBVTT" in text[:1000].upper())
    voiced = any(cue.speaker or any(map(_VOICE.search, cue.lines)) for cue in cues)
    if voiced:
        utterances = [utterance for cue in cues for utterance in _by_voice(cue)]
    else:
        texts = [[clean for line in cue.lines if (clean := _clean(line))] for cue in cues]
        texts = [lines for lines in texts if lines]
        if "<c>" in text:
            texts = _without_rolling_repeats(texts)
        named_above = _by_first_line(texts)
        utterances, voiced = named_above or _by_label(texts), bool(named_above)
    utterances = [utterance for utterance in utterances if utterance.text]
    return Draft(utterances, remarks=fill_gaps(utterances, always_named=voiced), joiner=" ")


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
            cues.append(_Cue(beside, named[1] if named else None))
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
    return " ".join(_unescape(_MARKUP.sub("", text)).split())


def _by_voice(cue: _Cue) -> list[Utterance]:
    before, *pieces = _VOICE.split("\n".join(cue.lines))
    spans = [(cue.speaker, before), *zip(pieces[::2], pieces[1::2], strict=True)]
    return [Utterance(_unescape(name or "").strip() or None, _clean(said)) for name, said in spans]


def _without_rolling_repeats(texts: list[list[str]]) -> list[list[str]]:
    """YouTube's automatic captions open each cue with the last line of the one before."""
    kept = [lines[1:] if i and lines[0] == texts[i - 1][-1] else lines for i, lines in enumerate(texts)]
    return [lines for lines in kept if lines]


def _by_first_line(texts: list[list[str]]) -> list[Utterance]:
    """Cues whose first line is a name and nothing else, or none if the file is not like that."""
    firsts = Counter(lines[0] for lines in texts if len(lines) > 1)
    bare = {line: (match[1] if (match := _PARENTHESISED.fullmatch(line)) else line) for line in firsts}
    possible = {line: name for line, name in bare.items() if ":" not in name and names.is_possible(name)}
    sure = sum(firsts[line] for line, name in possible.items() if firsts[line] > 1 or names.is_proper(name))
    if sure < 0.8 * firsts.total() or sure * 2 < len(texts):
        return []
    return [
        Utterance(possible[lines[0]], " ".join(lines[1:]))
        if len(lines) > 1 and lines[0] in possible
        else Utterance(None, "" if len(lines) == 1 and lines[0] in possible else " ".join(lines))
        for lines in texts
    ]


def _by_label(texts: list[list[str]]) -> list[Utterance]:
    lines = [line for cue in texts for line in cue]
    opens_cue = [position == 0 for cue in texts for position in range(len(cue))]
    parsed = {i: label for i, line in enumerate(lines) if (label := labels.parse(line))}
    candidates = {i: label for i, label in parsed.items() if label.style in (*labels.FIRM, "bracket")}
    openers = {i: each for i, each in candidates.items() if opens_cue[i] and each.style == "colon"}
    found = speakers.confirm(candidates, lines, may_wrap=False)
    if len(openers) >= max(2, 0.8 * len(texts)):
        # Where nearly every cue is labelled, as in Zoom's, even a single "jo's iPad:" is a speaker.
        found |= {i: label for i, label in openers.items() if not names.is_prose(label.name)}
    spans: list[tuple[str | None, list[str]]] = []
    for index, line in enumerate(lines):
        if named := found.get(index):
            spans.append((named.name, [named.rest]))
        elif change := _CHANGE.match(line):
            spans.append((UNKNOWN_SPEAKER, [line[change.end() :]]))
        elif opens_cue[index] and (not spans or spans[-1][1] != [""]):
            spans.append((None, [line]))
        else:
            spans[-1][1].append(line)
    return [Utterance(speaker, " ".join(said).strip()) for speaker, said in spans]
