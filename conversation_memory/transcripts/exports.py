"""Our own Markdown, CSV and JSON. Each writer stands beside the reader that undoes its escaping."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .times import iso_time, recording_time
from .transcript import Draft, Utterance

COLUMNS = ["conversation", "part", "turn", "time", "role", "name", "content"]
FOLLOW_UPS = "Follow-ups"
SIMULATED = "Simulated interview: a model played the respondent."
CUT_OFF = "Cut off: the model reached its token limit."

_FOLLOW_UP = "follow-up"
_SIMULATED, _CUT_OFF = "simulated", "cut_off"
_NOT_XML = re.compile(r"[\x00-\x08\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_CONTROL = r"\x00-\x08\x0b-\x1f\x7f-\x9f"
_MARKUP = re.compile(rf"([\\`*_\[\]<>#|~]|&(?=#?\w+;))|([{_CONTROL}\n\u2028\u2029\ufeff]|[ \t\xa0]\Z)")
_ESCAPE = re.compile(r"\\([\\`*_\[\]<>#|~&])|&#(\d{1,3}|823[23]|65279);")
_SPEAKER = re.compile(r"\*\*(.{1,2000}?)\*\* \((?:(user|assistant), )?turn \d{1,9}(?:, (.{1,80}))?\)")
# Spreadsheets that expect semicolons or tabs start cells in the middle of ours.
_FORMULA = r"""(?:^|(?<=[;\t]))X(?='*[ "\n]{0,99}[=+\-@\t＝＋－＠])|(?<=\n)X(?='*[ "]{0,99}=)"""
_UNGUARDED = re.compile(_FORMULA.replace("X", ""))
_GUARD = re.compile(_FORMULA.replace("X", "'"))


@dataclass(frozen=True)
class Spoken:
    """One message of an export."""

    turn: int
    role: str
    name: str | None
    content: str
    time: str | None
    follow_up: bool
    simulated: bool = False  # a model played the respondent of this interview
    cut_off: bool = False  # the model's token limit ended this reply


Interviews = Iterable[tuple[str, list[Spoken]]]


def is_simulated(said: list[Spoken]) -> bool:
    return any(each.simulated for each in said)


def speaker_line(said: Spoken) -> tuple[str, str]:
    """Who speaks, and what follows their name in brackets."""
    details = [said.role if said.name else "", f"turn {said.turn}", said.time or ""]
    return said.name or said.role.title(), ", ".join(filter(None, details))


def xml_text(text: str) -> str:
    return _NOT_XML.sub("", re.sub(r"\r\n?|[\x0b\x0c]", "\n", text))


def write_json(interviews: Interviews) -> str:
    def part(said: list[Spoken], follow_up: bool) -> list[dict[str, object]]:
        return [
            {
                "role": each.role,
                "name": each.name,
                "content": each.content,
                "turn": each.turn,
                "time": each.time,
            }
            | ({_CUT_OFF: True} if each.cut_off else {})
            for each in said
            if each.follow_up == follow_up
        ]

    value = [
        {"id": id}
        | ({_SIMULATED: True} if is_simulated(said) else {})
        | {"messages": part(said, False), "follow_ups": part(said, True)}
        for id, said in interviews
    ]
    text = json.dumps(value, indent=2, ensure_ascii=False)
    return re.sub(r"[\x7f-\x9f]", lambda match: f"\\u{ord(match[0]):04x}", text) + "\n"


def write_csv(interviews: Interviews) -> str:
    """The last two columns are each there only if a row needs it."""
    rows = [[*COLUMNS, _CUT_OFF, _SIMULATED]]
    for id, said in interviews:
        for each in said:
            part = _FOLLOW_UP if each.follow_up else "interview"
            cells = [id, part, str(each.turn), each.time or "", each.role, each.name or "", each.content]
            rows.append([*cells, _CUT_OFF * each.cut_off, _SIMULATED * each.simulated])
    used = [at for at, name in enumerate(rows[0]) if name in COLUMNS or any(row[at] for row in rows[1:])]
    return csv_text([row[at] for at in used] for row in rows)


def csv_text(rows: Iterable[list[str]]) -> str:
    """No cell runs as a formula. Without the byte-order mark, Excel would misread accents."""
    file = io.StringIO()
    guarded = ([_UNGUARDED.sub("'", re.sub(f"[{_CONTROL}]", "", cell)) for cell in row] for row in rows)
    csv.writer(file).writerows(guarded)
    return "\ufeff" + file.getvalue()


def unguarded(cell: str) -> str:
    return _GUARD.sub("", cell)


def read_csv(header: list[str], rows: list[list[str]]) -> list[Draft] | None:
    """None unless the table has our columns and roles. People may add columns of their own."""
    names = [name.strip().lower() for name in header]
    if not set(COLUMNS) <= set(names):
        return None
    order = [names.index(name) for name in COLUMNS]
    drafts: dict[str, Draft] = {}
    padding = " " if header[-1].startswith(" ") else ""
    for row in rows:
        cells = (unguarded(row[at].removeprefix(padding)) if at < len(row) else "" for at in order)
        id, part, _, time, role, name, content = cells
        if not content or row == header:
            continue
        if (role := role.strip().lower()) not in ("user", "assistant") or any(row[len(header) :]):
            return None
        draft = drafts.setdefault(id, Draft(title=id))
        draft.utterances.append(_utterance(name or None, content, role, time, part == _FOLLOW_UP))
        flags = {name for name, cell in zip(names, row, strict=False) if cell.strip() == name}
        draft.simulated |= _SIMULATED in flags
        draft.utterances[-1].cut_off = _CUT_OFF in flags
    return list(drafts.values())


def write_markdown(interviews: Interviews) -> str:
    return "\n\n".join(block for id, said in interviews for block in _blocks(id, said)) + "\n"


def _blocks(id: str, said: list[Spoken]) -> Iterator[str]:
    """Speech is quoted and escaped, so it can pass for neither a speaker nor markup."""
    yield f"# {escaped(id)}"
    if is_simulated(said):
        yield f"*{SIMULATED}*"
    following_up = False
    for each in said:
        if each.follow_up and not following_up:
            following_up = True
            yield f"## {FOLLOW_UPS}"
        name, details = speaker_line(each)
        yield f"**{escaped(name)}** ({escaped(details)})"
        yield "\n".join(quoted(each.content))
        if each.cut_off:
            yield f"*{CUT_OFF}*"


def read_markdown(text: str) -> list[Draft] | None:
    """None unless the speakers' lines are as we write them."""
    drafts: list[Draft] = []
    quotes: list[tuple[Utterance, list[str]]] = []
    following_up = False
    for line in filter(None, (each.rstrip(" \t\xa0") for each in text.split("\n"))):
        if line.startswith("# "):
            drafts.append(Draft(title=_unescaped(line[2:])))
            following_up = False
        elif line.startswith(">") and drafts and drafts[-1].utterances:
            quotes[-1][1].append(_unescaped(line[1:].removeprefix(" ")))
        elif drafts and line == f"*{SIMULATED}*":
            drafts[-1].simulated = True
        elif quotes and line == f"*{CUT_OFF}*":
            quotes[-1][0].cut_off = True
        elif line == f"## {FOLLOW_UPS}":
            following_up = True
        elif drafts and (match := _SPEAKER.fullmatch(line)):
            name, role = (_unescaped(match[1]), match[2]) if match[2] else (None, match[1].lower())
            if role not in ("user", "assistant"):
                return None
            said = _utterance(name, "", role, _unescaped(match[3] or ""), following_up)
            drafts[-1].utterances.append(said)
            quotes.append((said, []))
        elif quotes:
            quotes[-1][1].append(line)  # added by hand
        elif len(line) > 200 or ":" in line or "**" in line:
            return None
    for said, lines in quotes:
        said.text = "\n".join(lines)
    return drafts if quotes else None


def read_styled(paragraphs: list[tuple[str, str]]) -> list[Draft] | None:
    """Our Word export, from each paragraph's style and text. None for any other document."""
    lines = []
    for style, text in paragraphs:
        if style == "Speaker":
            name, _, details = text.rpartition(" (")
            lines.append(f"**{escaped(name)}** ({escaped(details)}")
        elif style[-1:].isdigit() and style[-1] in "12":  # Word translates "Heading1"
            lines.append(f"{'#' * int(style[-1])} {escaped(text)}")
        elif text:
            lines += [f"*{text}*"] if style == "Notice" else quoted(text)
    return read_markdown("\n".join(lines)) if any(style == "Speaker" for style, _ in paragraphs) else None


def _utterance(name: str | None, text: str, role: str, time: str, follow_up: bool) -> Utterance:
    return Utterance(name, text, role, iso_time(time), follow_up=follow_up, clock=recording_time(time))


def quoted(text: str) -> list[str]:
    return [f"> {escaped(line)}" if line else ">" for line in text.split("\n")]


def escaped(text: str) -> str:
    return _MARKUP.sub(lambda match: f"\\{match[1]}" if match[1] else f"&#{ord(match[2])};", text)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: match[1] or chr(int(match[2])), text)
