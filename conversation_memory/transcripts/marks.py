"""What programs leave within speech: times in the recording, overlaps, and ChatGPT's citations."""

import re
from collections.abc import Iterator
from dataclasses import replace

from . import names
from .times import recording_time
from .transcript import Utterance

_LONG = r"\d\d?:\d\d:\d\d(?:[.,-]\d{1,3})?"
_F4 = rf"#(?:{_LONG}|\d\d?:\d\d(?:-\d)?)#"
_SURE = rf"{_F4}|\[{_LONG}\]|\{{{_LONG}\}}"
_DOUBTFUL = rf"\({_LONG}\)|\[\d\d?:\d\d\]"  # as someone might write a time that was said
_ANYWHERE = re.compile(rf" ?({_SURE}|{_DOUBTFUL})")
_BETWEEN_SENTENCES = re.compile(
    rf" ?({_SURE}|(?:^|(?<=[.?!…] )|(?<=[.?!…]))(?:{_DOUBTFUL})(?!\S))", re.MULTILINE
)
_LAST = re.compile(rf" ({_DOUBTFUL}|\(\d\d?:\d\d\)|{_SURE}|(?<=[.?!…] ){_LONG})$")
_OVERLAP = re.compile(
    r"(?<![:/])// ?([^\W\d][^:/\n]{0,30}): ?(.{1,2000}?)(?://(?![^\W\d][^:/\n]{0,30}:)|(?= //)|$)"
)
_CITATION = re.compile(r"( ?)(?:\ue200([^\ue200\ue201]*)\ue201|【[^【】†]{1,40}†[^【】]{0,200}】)(?=(\w?))")
_ENTITY = re.compile(r'\[\s*"[^"]*"\s*,\s*"((?:[^"\\]|\\.)*)"')
_STRAY = re.compile("[\ue200-\ue206]")


def without_times(utterances: list[Utterance]) -> list[Utterance]:
    """A doubtful time within a sentence may have been said, unless the file marks most of its turns."""
    roles = [each.role or names.chat_role(each.speaker) for each in utterances]
    if "assistant" in roles or roles[:1] == ["user"]:
        return utterances  # a chat may quote a log
    ending = [bool(_LAST.search(each.text[-20:])) for each in utterances]
    timed = sum(bool(each.clock) or last for each, last in zip(utterances, ending, strict=True))
    patterns = [_ANYWHERE if timed * 2 > len(utterances) else _BETWEEN_SENTENCES]
    patterns += [_LAST] * (sum(ending) >= max(2, 0.7 * len(utterances)))
    cleaned = []
    for each in utterances:
        for pattern in patterns if ":" in each.text and "```" not in each.text else ():
            if mark := pattern.search(each.text):
                text = pattern.sub("", each.text).replace("\n ", "\n").strip()
                each = replace(each, text=text, clock=each.clock or recording_time(mark[1]))
        cleaned.append(each)
    return cleaned


def split_overlaps(utterances: list[Utterance]) -> Iterator[Utterance]:
    """In "We moved //S01: When?// in May", as noScribe writes it, the words between slashes are another's."""
    known = {each.speaker for each in utterances}
    for each in utterances:
        start, first = 0, each
        for overlap in _OVERLAP.finditer(each.text) if "//" in each.text else ():
            if overlap[1] in known or names.is_code(overlap[1]):
                yield replace(first, text=each.text[start : overlap.start()])
                yield Utterance(overlap[1], overlap[2])
                start, first = overlap.end(), Utterance(each.speaker, "")
        yield replace(first, text=each.text[start:]) if start else each


def without_citations(text: str) -> str:
    """ChatGPT's marks are a kind and its arguments. A few kinds stand for words of the sentence."""

    def shown(mark: re.Match[str]) -> str:
        kind, _, arguments = str(mark[2] or "").partition("\ue202")
        first = arguments.partition("\ue202")[0]
        if kind in ("entity", "product_entity", "url", "link_title", "video", "product"):
            named = _ENTITY.match(first)
            if named or not first.startswith(("[", "{")):
                return mark[1] + (named[1].replace('\\"', '"') if named else first)
        return mark[1] if mark[3] else ""

    if "\ue200" not in text and "†" not in text:
        return text
    cleaned = _CITATION.sub(shown, text)
    return _STRAY.sub("", cleaned) if cleaned != text else text
