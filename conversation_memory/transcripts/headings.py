"""A written reply has headings, lists and code, whose lines look just like the labels that open turns."""

import re
from bisect import bisect
from collections import Counter, defaultdict

from . import names
from .labels import Label

Lines = dict[str, list[int]]  # each name's labels, by line index, in the order in which the names appear

_MARKUP = re.compile(r"\s*[#*_ ]*")
_WRITTEN = re.compile(r"\s*(?:```|(?:[-*]|\d{1,3}\.) \*\*)")  # nobody speaks so


def without_sections(by_name: Lines, candidates: dict[int, Label], lines: list[str]) -> tuple[Lines, bool]:
    """The names that may be speakers, and whether that is settled."""
    regulars = [name for name, found in by_name.items() if len(found) > 1 or names.is_part(name)]
    if not regulars:
        return by_name, False
    first = by_name[regulars[0]][0]
    style = candidates[first].style
    peers = {name: alike for name, found in by_name.items() if (alike := _set_like(first, found, lines))}
    is_written = not _WRITTEN.match(lines[first]) and any(map(_WRITTEN.match, lines[first:]))
    is_user = names.chat_role(regulars[0]) == "user"
    if is_written or (is_user and style in ("heading", "bold")):
        roles = {name: _set_like(at[0], at, lines) for name, at in by_name.items() if names.chat_role(name)}
        chat = {name: at for name, at in roles.items() if name in peers or _is_model(name)}
        asked = peers[regulars[0]]
        answers = _answerers(asked, {name: at for name, at in (peers | chat).items() if at != asked}, lines)
        if is_user and answers and _is_chat(first, peers):
            return chat | answers, True
        if _alternate(asked, answers):
            parts = {name: at for name, at in peers.items() if names.is_part(name) or names.is_code(name)}
            return {regulars[0]: asked} | parts | answers, True
    if style != "heading" or len(regulars) < 2 or regulars[1] not in peers:
        return by_name, False
    turns = sorted(peers[regulars[0]] + peers[regulars[1]])

    def is_section(name: str) -> bool:
        """Set otherwise than the first two speakers' labels, or met only within one turn of theirs."""
        if candidates[by_name[name][0]].style != "heading" or names.is_part(name) or names.is_code(name):
            return False
        return name not in regulars[:2] and len({bisect(turns, i) for i in peers.get(name, ())}) < 2

    return {name: found for name, found in by_name.items() if not is_section(name)}, False


def _answerers(asked: list[int], others: Lines, lines: list[str]) -> Lines:
    """One party answers each message: of the names before the next, the one that answers most."""
    replies = defaultdict[int, dict[str, int]](dict)
    for name, found in others.items():
        for index in found if _is_model(name) or not names.chat_role(name) else ():
            replies[bisect(asked, index)].setdefault(name, index)
    replies.pop(0, None)
    answered = Counter(name for reply in replies.values() for name in reply)

    def claim(label: tuple[str, int]) -> tuple[bool, int, bool, int]:
        name, index = label
        return _is_model(name), answered[name], "---" in map(str.strip, lines[index - 2 : index]), -index

    return {name: others[name] for name, _ in (max(reply.items(), key=claim) for reply in replies.values())}


def _is_chat(first: int, peers: Lines) -> bool:
    """A study's "User" is answered by a "Moderator", and others may join them."""
    second = next((name for name, found in peers.items() if found[0] > first), "")
    return bool(names.chat_role(second)) or not names.is_part(second)


def _alternate(asked: list[int], answers: Lines) -> bool:
    """Whether two take every turn, which a third speaker would upset."""
    replies = sorted(bisect(asked, index) for found in answers.values() for index in found)
    return len(answers) == 1 and len(replies) > 1 and replies in ([*range(1, len(asked) + n)] for n in (0, 1))


def _set_like(model: int, found: list[int], lines: list[str]) -> list[int]:
    """Those that open with the same marks, such as "## " or "**"."""
    marks = {index: match[0] for index in (model, *found) if (match := _MARKUP.match(lines[index]))}
    return [index for index in found if marks[index] == marks[model]]


def _is_model(name: str) -> bool:
    return names.chat_role(name) == "assistant"
