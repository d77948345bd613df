"""Our own Markdown, CSV and JSON. Each writer stands beside the reader that undoes its escaping."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .times import iso_time
from .transcript import Draft, Utterance

COLUMNS = ["conversation", "part", "turn", "time", "role", "name", "content"]

_FOLLOW_UP = "follow-up"
_FOLLOW_UPS = "## Follow-ups"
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


Interviews = Iterable[tuple[str, list[Spoken]]]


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
            for each in said
            if each.follow_up == follow_up
        ]

    value = [
        {"id": id, "messages": part(said, False), "follow_ups": part(said, True)} for id, said in interviews
    ]
    text = json.dumps(value, indent=2, ensure_ascii=False)
    return re.sub(r"[\x7f-\x9f]", lambda match: f"\\u{ord(match[0]):04x}", text) + "\n"


def write_csv(interviews: Interviews) -> str:
    """With a byte-order mark, without which Excel misreads accents."""
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(COLUMNS)
    for id, said in interviews:
        for each in said:
            part = _FOLLOW_UP if each.follow_up else "interview"
            cells = [id, part, str(each.turn), each.time or "", each.role, each.name or "", each.content]
            writer.writerow(_UNGUARDED.sub("'", re.sub(f"[{_CONTROL}]", "", cell)) for cell in cells)
    return "\ufeff" + file.getvalue()


def read_csv(header: list[str], rows: list[list[str]]) -> list[Draft] | None:
    """None unless the table has our columns and roles. People may add columns of their own."""
    names = [name.strip().lower() for name in header]
    if not set(COLUMNS) <= set(names):
        return None
    order = [names.index(name) for name in COLUMNS]
    drafts: dict[str, Draft] = {}
    padding = " " if header[-1].startswith(" ") else ""
    for row in rows:
        cells = (_GUARD.sub("", row[at].removeprefix(padding)) if at < len(row) else "" for at in order)
        id, part, _, time, role, name, content = cells
        if not content or row == header:
            continue
        if (role := role.strip().lower()) not in ("user", "assistant") or any(row[len(header) :]):
            return None
        said = Utterance(name or None, content, role, iso_time(time), follow_up=part == _FOLLOW_UP)
        drafts.setdefault(id, Draft(title=id)).utterances.append(said)
    return list(drafts.values())


def write_markdown(interviews: Interviews) -> str:
    return "\n\n".join(block for id, said in interviews for block in _blocks(id, said)) + "\n"


def _blocks(id: str, said: list[Spoken]) -> Iterator[str]:
    """Speech is quoted and escaped, so it can pass for neither a speaker nor markup."""
    yield f"# {_escaped(id)}"
    following_up = False
    for each in said:
        if each.follow_up and not following_up:
            following_up = True
            yield _FOLLOW_UPS
        details = [each.role if each.name else "", f"turn {each.turn}", _escaped(each.time or "")]
        yield f"**{_escaped(each.name or each.role.title())}** ({', '.join(filter(None, details))})"
        yield "\n".join(f"> {_escaped(line)}" if line else ">" for line in each.content.split("\n"))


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
        elif line == _FOLLOW_UPS:
            following_up = True
        elif drafts and (match := _SPEAKER.fullmatch(line)):
            name, role = (_unescaped(match[1]), match[2]) if match[2] else (None, match[1].lower())
            if role not in ("user", "assistant"):
                return None
            said = Utterance(name, "", role, iso_time(match[3]), follow_up=following_up)
            drafts[-1].utterances.append(said)
            quotes.append((said, []))
        elif quotes:
            quotes[-1][1].append(line)  # added by hand
        elif len(line) > 200 or ":" in line or "**" in line:
            return None
    for said, lines in quotes:
        said.text = "\n".join(lines)
    return drafts if quotes else None


def _escaped(text: str) -> str:
    return _MARKUP.sub(lambda match: f"\\{match[1]}" if match[1] else f"&#{ord(match[2])};", text)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: match[1] or chr(int(match[2])), text)
