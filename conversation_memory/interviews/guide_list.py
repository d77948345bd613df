"""A guide that is a plain list of questions, as people type or paste one."""

import re
from dataclasses import dataclass

from ..text.sentences import is_question
from .guide import Guide, Question
from .guide_head import ENDS, MARKER, head_of
from .language import speakers_of

_LABEL = re.compile(r"([^:：]{1,30})[:：] ?")
_HEADING = re.compile(r"#{1,6}\s*(.*)|\*\*([^*?]+)\*\*:?")


@dataclass
class _Item:
    """A heading, question or probe, with the lines that it was wrapped over."""

    lines: list[str]
    indent: int
    marked: bool
    probe: bool = False
    heading: bool = False

    @property
    def text(self) -> str:
        return " ".join(" ".join(self.lines).split())


def guide_from_list(text: str) -> Guide:
    head = head_of(text)
    items = _items(head.rest)
    marked = [each.marked for each in items if not each.heading]
    is_list = sum(marked) * 2 > len(marked)
    first_sentence = next((i for i, each in enumerate(items) if each.marked or each.text.endswith(ENDS)), 0)
    found: list[tuple[_Item, str, list[str]]] = []
    topic = ""
    for position, item in enumerate(items):
        follows = found and not items[position - 1].heading
        if follows and (item.probe or item.indent > found[-1][0].indent + 1):
            found[-1][2].append(item.text)
        elif item.heading or (not item.marked and _is_title(item.text, is_list or position < first_sentence)):
            item.heading, topic = True, item.text.rstrip(":： ")
        else:
            found.append((item, topic, []))
    questions = tuple(Question(item.text, topic, tuple(probes)) for item, topic, probes in found)
    return Guide(questions, consent=head.consent, information=tuple(head.information), language=head.language)


def _is_title(text: str, stands_out: bool) -> bool:
    """As against a prompt that someone typed without its question mark."""
    if re.match(r"(?:wh(?:at|o|en|ere|y|ich)|how|tell|describe|walk|do|did|have|can|is|are)\b", text, re.I):
        return False
    return text.endswith((":", "：")) or (
        stands_out and not (is_question(text) or text.endswith((".", "。")))
    )


def _items(text: str) -> list[_Item]:
    items: list[_Item] = []
    open_item = False
    for raw in text.expandtabs(4).split("\n"):
        line = raw.strip()
        indent = len(raw) - len(raw.lstrip())
        if not any(map(str.isalnum, line)):
            open_item = False
        elif heading := _HEADING.fullmatch(line):
            items.append(_Item([heading[1] or heading[2] or ""], indent, False, heading=True))
            open_item = False
        else:
            marker = MARKER.match(line)
            line = line[marker.end() :] if marker else line
            label = _LABEL.match(line)
            probe = label if label and speakers_of("probe_label", label[1]) else None
            if open_item and not marker and not probe and _continues(items[-1], line, indent):
                items[-1].lines.append(line)
                continue
            # Letters below a numbered question list its probes, indented or not.
            lettered = bool(marker and marker["letter"] and items and (items[-1].probe or _is_numbered(text)))
            items.append(
                _Item([line[probe.end() :] if probe else line], indent, bool(marker), bool(probe) or lettered)
            )
            open_item = True
    return [item for item in items if item.text]


def _is_numbered(text: str) -> bool:
    return bool(re.search(r"^ {0,4}1[.)]\s", text[:4000], re.MULTILINE))


def _continues(item: _Item, line: str, indent: int) -> bool:
    """Whether the line is the rest of a hard-wrapped question."""
    if item.lines[-1].endswith((*ENDS, ":")):
        return item.marked and indent > item.indent
    runs_on = line[0].islower() and item.lines[0][:1].isupper() and len(item.lines[-1]) > 20
    return runs_on or (item.marked and indent > item.indent)
