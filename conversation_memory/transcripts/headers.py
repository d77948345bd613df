"""The fields above a transcript, such as "Date: 3 May" and "Interviewer: Ann Lee", which look like turns."""

import re
from collections import Counter

from . import names
from .labels import FIRM, Label

RULE = re.compile(r"[-=_*~ ]{3,200}")
SENTENCE_END = re.compile(r"""[.?!…。？！]["'”’)]?$""")

FIELD = re.compile(
    r"(?:(?:interview|recording|meeting|session|study|project|start|end|audio|participant) )?"
    r"(?:date|time|title|location|place|venue|duration|length|project|study|topic|file|file ?name|"
    r"id|number|no\.?|code|language|setting|format|method|type|name|age|gender|occupation|consent|status|version|"
    r"source|tags|author|description|keywords|attendees|participants|speakers|present|transcript|transcriber|"
    r"interview|recorded|recording|episode|created|exported|notes?|datum|ort|dauer|fecha|lieu)"
    r"(?: (?:of|and|&) [\w ]{1,20})?|\w{1,20} (?:by|on|at)"
)
_GREETING = re.compile(r"(?:hi|hello|hey|good|thanks?|welcome|ok|okay|yes|yeah|so)\b", re.IGNORECASE)
_MOST_LINES = 60


def header_lines(lines: list[str], candidates: dict[int, Label]) -> list[int]:
    """The indexes of those candidates that are fields of the header."""
    uses = Counter(names.key(label.name) for label in candidates.values())
    front_matter = _front_matter_end(lines)
    fields: list[int] = []
    settled = 0  # the fields before this many are sure; later ones may yet prove to be short turns
    for index, label in candidates.items():
        name, value = names.key(label.name), label.rest
        if index < front_matter or (
            label.style in (*FIRM, "tab") and FIELD.fullmatch(name) and uses[name] < 3
        ):
            is_sure = True
        elif index > _MOST_LINES or (label.style not in (*FIRM, "tab", "dash") and uses[name] > 1):
            break
        elif label.style not in (*FIRM, "tab") or names.is_prose(name):
            continue
        elif label.stamp or not value or len(value.split()) > 8 or is_said(value):
            break
        else:
            unbroken = settled == len(fields)
            follows_field = unbroken and fields[-1:] == [index - 1]
            is_part = (names.asks(name) or names.answers(name)) and not names.is_code(name)
            is_name = names.is_proper(value) and (" " in value or names.is_code(value) or follows_field)
            is_sure = (
                (follows_field and _ends_block(lines, index))
                or (unbroken and is_part and is_name)
                or (unbroken and uses[name] == 1 and len(candidates) > 10)
            )
        if index > max(_MOST_LINES, front_matter):
            break
        fields.append(index)
        settled = len(fields) if is_sure else settled
    # A header that is all there is, is a short conversation.
    return fields[:settled] if settled < len(candidates) else []


def _front_matter_end(lines: list[str]) -> int:
    """Markdown may open with YAML between two rules."""
    top = [line.rstrip() for line in lines[:_MOST_LINES]]
    is_yaml = top[0] == "---" and "---" in top[2:] and re.match(r"[a-z_]{2,30}:", top[1])
    return top.index("---", 2) if is_yaml else 0


def is_said(value: str) -> bool:
    return bool(
        _GREETING.match(value) or (SENTENCE_END.search(value) and not re.search(r"\b[A-Z]\.$", value))
    )


def _ends_block(lines: list[str], index: int) -> bool:
    return any(not line.strip() or RULE.fullmatch(line) for line in lines[index + 1 : index + 2])
