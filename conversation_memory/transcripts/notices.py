"""Lines that a program wrote into a transcript: titles, closing lines, and messaging apps' notices."""

import re
from collections import Counter

from . import labels, names
from .headers import FIELD, is_said
from .times import DATED

_OPENING_LINES = 400  # Meet puts a model's notes above its transcript
_MARKUP = re.compile(r"\{#[^{}]{0,200}\}|^[#>\s]+|[*_\\]")
_TRANSCRIPT = r"trans[ck]ri[\w]{1,8}"
_MEET_TITLE = re.compile(rf".{{1,200}} [-–—] (?:{_TRANSCRIPT}|notes by gemini)", re.IGNORECASE)
_TITLE_WORD = re.compile(
    rf"<>|\b(?:{_TRANSCRIPT}|interview|meeting|call|recording|session|episode|sync|weekly)\b", re.IGNORECASE
)
_CLAUSE = re.compile(r"\b(?:i|we|you|it|is|was|the|this|that|my|our|your|a|me)\b", re.IGNORECASE)
_NOSCRIBE = re.compile(r".{0,40}\bnoScribe\b.{0,12}\d\.\d.{0,20}")
_CLOSING = re.compile(
    rf"(?:\w{{1,3}} )?(?:{_TRANSCRIPT}|meeting|recording|besprechung|réunion|reunión) "
    r"[^\d:.?!]{4,40} \d\d:\d\d:\d\d(?: \w{1,12})?\W{0,3}",
    re.IGNORECASE,
)
_NOTICE = re.compile(
    r"transcribed by https?://\S{1,40}|.{1,200} (?:started|stopped) transcription|"
    r"(?:transcription|meeting) ended after [\d:]{1,9}.{0,3}|"
    r"[\[( -]{0,4}end of (?:the )?(?:interview|transcript|recording|audio|tape)[\]) .-]{0,4}",
    re.IGNORECASE,
)
_NEVER_SAID = re.compile(
    r"[\s*_#]{0,8}this editable transcript was computer generated.{0,200}|"
    r'(?:reacted to|removed a .{1,8} reaction from) ["“].{1,200}["”](?: with .{1,8})?',
    re.IGNORECASE,
)
_PRESENCE = re.compile(
    r"(?:-!- )?(.{1,60}?) (?:has )?(?:(?:joined|left)(?: the (?:meeting|call|chat|channel|conversation|group)"
    r"| #\S{1,40})|pinned a message(?: to this channel)?|(?:started|stopped) (?:the )?recording)\.?"
)
# On an iPhone, WhatsApp opens whatever it wrote itself with a left-to-right mark, in any language.
_PLACEHOLDER = re.compile(
    r"\u200e.*|<[^<>]{1,20} [^<>]{1,60}>|null|(?:this message was|you) deleted(?: this message)?\.?|"
    r"missed (?:group )?(?:voice|video) call|\S{1,80} \(file attached\)|waiting for this message.{0,40}|"
    r"(?:image|video|audio|sticker|gif|document) omitted|messages and calls are end-to-end encrypted.{0,200}",
    re.IGNORECASE,
)
# Nobody speaks a link. A recorder's note opens with its kind, and the speech may go on after its link.
_LINKED_NOTE = re.compile(
    r"[*_]{0,3}([A-Z][A-Z\s]{2,30})(?::|\s-)\s.{0,600}?(?<=[A-Z]{3})(?::\s<?|\]\()https?://\S+\s*"
)
_EDITED = re.compile(r" (?:\u200e<[^<>]{1,60}>|<This message was edited>)\s*$")


def is_notice(line: str) -> bool:
    """Where it stands between two turns. Within one, the same words might have been said."""
    return bool(_NOTICE.fullmatch(_plain(line)))


def without_notices(lines: list[str], fenced: set[int]) -> tuple[list[str], set[int]]:
    """The lines without what nobody said, and the indexes of those that held any."""
    filled = {i: line.strip() for i, line in enumerate(lines) if line.strip() and i not in fenced}
    found = _titles(filled) | _closing(filled) | _presence(filled)
    found |= {i for i, line in filled.items() if _NEVER_SAID.fullmatch(line)}
    dated = {i: line.lstrip("\u200e") for i, line in filled.items() if DATED.match(line.lstrip("\u200e"))}
    if of_app := _messaging(dated, len(filled)):
        found |= {i for i, is_spoken in of_app.items() if not is_spoken}
        lines = [_EDITED.sub("", line) if line.rstrip().endswith(">") else line for line in lines]
    left = _without_linked_notes(filled) | dict.fromkeys(found, "")
    return [left.get(i, line) for i, line in enumerate(lines)], set(left)


def _without_linked_notes(filled: dict[int, str]) -> dict[int, str]:
    """What is left of the lines that open with one. A speaker in capitals has other lines too."""
    notes = {i: note for i, line in filled.items() if "://" in line and (note := _LINKED_NOTE.match(line))}
    others = {line.partition(":")[0].strip("*_") for i, line in filled.items() if notes and i not in notes}
    return {i: filled[i][note.end() :] for i, note in notes.items() if note[1] not in others}


def _plain(line: str) -> str:
    return _MARKUP.sub("", line[:400]).strip()


def _titles(filled: dict[int, str]) -> set[int]:
    """A title with a colon looks like a turn, but its "speaker" never returns and it is no sentence."""
    order = list(filled)[:_OPENING_LINES]
    parsed = {i: each for i in order if (each := labels.parse(filled[i])) and each.style in labels.FIRM}
    uses = Counter(names.key(label.name) for label in parsed.values())
    speakers = {
        i
        for i, label in parsed.items()
        if uses[names.key(label.name)] > 1 or names.is_part(label.name) or names.is_code(label.name)
    }
    found: set[int] = set()
    for position, index in enumerate(order):
        text = _plain(filled[index])
        is_top = position < 4 and not speakers.intersection(order[: position + 1])
        heads_times = any(labels.only_stamp(filled[i]) for i in order[position + 1 : position + 2])
        if _MEET_TITLE.fullmatch(text) and index not in speakers and (is_top or (heads_times and not found)):
            found.update(order[: position + 1])
        elif is_top and _NOSCRIBE.fullmatch(text):
            found.update(order[: position + 1], {index + 1, index + 2} & filled.keys() - speakers)
        elif is_top and index in parsed and _is_title(parsed[index], filled[index]):
            later = [i for i in parsed if i > index]
            turns_look_so = later and filled[later[0]].startswith("#") and parsed[later[0]].rest
            found.update([index] if len(later) > 1 and not turns_look_so else ())
    return found


def _is_title(label: labels.Label, line: str) -> bool:
    if label.stamp or not label.rest or is_said(label.rest) or FIELD.fullmatch(names.key(label.name)):
        return False
    is_phrase = len(label.rest.split()) <= 8 and not _CLAUSE.search(label.rest)
    return line.startswith("#") or bool(
        _TITLE_WORD.search(label.name) or (is_phrase and _TITLE_WORD.search(line))
    )


def _closing(filled: dict[int, str]) -> set[int]:
    """Meet ends with its running time, in the user's language, and then a disclaimer."""
    last = list(filled)[-4:]
    for position, index in enumerate(last):
        after = [labels.parse(filled[i]) for i in last[position + 1 :]]
        if _CLOSING.fullmatch(_plain(filled[index])) and not any(
            each and each.style in labels.FIRM for each in after
        ):
            return set(last[position:])
    return set()


def _presence(filled: dict[int, str]) -> set[int]:
    """Such as "Ann Lee joined the meeting": with a time, or else with no full stop and between two turns."""
    found, order = set(), list(filled)
    for position, (index, line) in enumerate(filled.items()):
        if len(line) > 160 or not re.search("joined|left|pinned|recording", line):
            continue
        stamp, rest = labels.split_stamp(line)
        if not (match := _PRESENCE.fullmatch(text := _plain(rest))) or ":" in match[1]:
            continue
        before = labels.parse(filled[order[position - 1]])
        after = labels.parse(filled[order[position + 1]]) if position + 1 < len(order) else None
        opens_turn = before and before.style != "bare" and not before.rest
        ends_turn = position + 1 == len(order) or (after and after.style in labels.FIRM)
        is_name = names.is_proper(match[1]) and not re.fullmatch("I|We|He|She|They|You|Every\\w+", match[1])
        if is_name and (stamp or (ends_turn and not opens_turn and not text.endswith("."))):
            found.add(index)
    return found


def _messaging(dated: dict[int, str], lines: int) -> dict[int, bool]:
    """In a log that dates every message, whether each was someone's words. Empty for any other file."""
    parsed = {index: labels.parse(line) for index, line in dated.items()}
    turns = {i: each for i, each in parsed.items() if each and each.style == "timed" and each.rest}
    if len(turns) < 2 or len(turns) * 3 < len(dated) or len(dated) * 10 < lines:
        return {}
    uses = Counter(label.name for label in turns.values())

    def is_spoken(index: int) -> bool:
        if label := turns.get(index):
            # As against 'Ann changed the subject to "Rent: May"'.
            is_name = uses[label.name] > 2 or len(label.name.split()) < 4 or names.is_proper(label.name)
            return is_name and not _PLACEHOLDER.fullmatch(label.rest)
        # The words may begin on the next line, or the name be one that we cannot parse, such as "🌻 Ines".
        name, colon, rest = labels.split_stamp(dated[index])[1].partition(":")
        return bool(colon) and (len(name.split()) < 4 or not rest)

    return {index: is_spoken(index) for index in dated}
