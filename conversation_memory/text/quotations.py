"""Sentences that are not the speaker's own claim: quotations, reports, suppositions and list items."""

import re
from collections.abc import Iterator

from .reading import Bond, Sentences, Skimmed
from .reports import reports
from .sentences import LIST_MARK

_QUOTE_MARK = re.compile(r"""["“”„«»「」『』]|['‘](?<![\w.,!?].)(?=\w)|['’](?<=[.,!?…\w].)(?!\w)""")
_CLOSING_MARKS = '"”»」』'
_UNCLOSED_REACH = 30  # sentences; a mark that never closes was a slip
_APOSTROPHE_REACH = 6
_HEADING = re.compile(r"#{1,6} |\*\*[^*]+\*\*:?\Z")


def frames(sentences: Sentences, skimmed: Skimmed) -> Iterator[Bond]:
    text, spans, texts = sentences.text, sentences.spans, [text for text, _ in skimmed]
    ends = [0, *(end for _, end in spans)]
    before = [text[ends[at] : start] for at, (start, _) in enumerate(spans)]
    if _QUOTE_MARK.search(text):
        yield from _quotations(sentences, texts)
    if "\n" in text:
        yield from _lists(texts, before)
    yield from reports(sentences, skimmed, before)


def _quotations(sentences: Sentences, texts: list[str]) -> Iterator[Bond]:
    """What stands inside needs both ends: either may name the speaker, and a lone mark would mislead."""
    opened, open_marks, last_mark = 0, list[str](), max(map(sentences.text.rfind, _CLOSING_MARKS))
    for at, text in enumerate(texts):
        was_open = bool(open_marks)
        if was_open:
            yield at, opened
        if "```" not in text:
            _read_marks(text, open_marks)
        if not was_open:
            opened = at
            all_quoted = open_marks or text.rstrip(".")[-1:] in "\"”“»」』’'"
            if at and text[0] in "\"“„«「『‘'" and all_quoted:
                yield at, at - 1
        elif not open_marks:
            yield opened, at
        unclosed = last_mark < sentences.spans[at][1] and at - opened >= _UNCLOSED_REACH
        if unclosed or (open_marks == ["'"] and at - opened >= _APOSTROPHE_REACH):
            open_marks.clear()


def _read_marks(sentence: str, open_marks: list[str]) -> None:
    for found in _QUOTE_MARK.finditer(sentence):
        mark, at = found[0], found.start()
        before, after = sentence[at - 1 : at] or " ", sentence[at + 1 : at + 2] or " "
        innermost = open_marks[-1] if open_marks else ""
        if mark in "'‘’":
            if after.isalpha() and not before.isalnum():
                if after.isupper() or sentence[max(0, at - 2) : at] in (", ", ": "):  # not the one in 'cause
                    open_marks.append("'")
            elif innermost == "'":
                open_marks.pop()
        elif (
            mark in "„「『"
            or (mark == "“" and innermost != "„")
            or (mark in "«»" and innermost not in ("«", "»"))
        ) or (
            mark == '"' and not after.isspace() and (before in " \n([" or (not innermost and before in ":,"))
        ):
            open_marks.append(mark)
        else:
            while open_marks and open_marks.pop() == "'":
                continue


def _lists(texts: list[str], before: list[str]) -> Iterator[Bond]:
    """An item needs the line that introduces its list, and a section needs its heading."""
    heading: int | None = None
    lead: int | None = None  # a sentence that ends in a colon, or a title
    parents: list[tuple[int, int]] = []  # the indentation and first sentence of each open item
    for at, text in enumerate(texts):
        new_line, new_paragraph = at == 0 or "\n" in before[at], before[at].count("\n") > 1
        if new_line and _HEADING.match(text):
            heading, lead, parents = at, None, []
            continue
        if new_line and (LIST_MARK.match(text) or text[0] in ">|"):
            indent = len(before[at].rpartition("\n")[2])
            if not parents and lead is None and at and at - 1 != heading:
                lead = at - 1
            while parents and parents[-1][0] >= indent:
                parents.pop()
            if parents:
                yield at, parents[-1][1]
            parents.append((indent, at))
        elif (new_paragraph and lead != at - 1) or (new_line and parents and before[at].endswith("\n")):
            lead, parents = None, []
        if (above := heading if lead is None else lead) is not None:
            yield at, above
        if not parents and text.rstrip("*_").endswith((":", "：")):
            lead = at
