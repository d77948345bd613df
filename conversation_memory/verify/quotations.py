"""Sentences that are not the speaker's own claim: quotations, reports, suppositions and list items."""

import re
from collections.abc import Iterator, Sequence

from .grammar import is_past, skip
from .lexicon import EN, PHRASES, union
from .sentences import LIST_MARK, Span, is_question
from .tokens import Tokens

Bond = tuple[int, int]  # a sentence, and one that it needs

_QUOTE_MARK = re.compile(r"""["“”„«»「」『』]|(?<![\w.,!?])['‘](?=\w)|(?<=[.,!?…\w])['’](?!\w)""")
_LONGEST_QUOTATION = 30  # sentences; a mark that stays open for longer was a slip
_FRAME_REACH = 6
_HEADING = re.compile(r"#{1,6} |\*\*[^*]+\*\*:?\Z")
_LONGEST_TITLE = 8


def frames(text: str, spans: Sequence[Span], sentences: Sequence[Tokens]) -> Iterator[Bond]:
    starts = [0, *(end for _, end in spans)]
    before = [text[starts[at] : start] for at, (start, _) in enumerate(spans)]
    yield from _quotations(sentences)
    yield from _lists(sentences, before)
    yield from _reports(sentences, before)
    yield from _pasted(sentences, before)
    yield from ((at + 1, at) for at, said in enumerate(sentences[:-1]) if _frames_its_answer(said))


def _frames_its_answer(said: Tokens) -> bool:
    """ "What did the vendor claim?" and "What would we never do?" are not answered with plain facts."""
    framing = union("negations attributions intentions meta conditions")
    return is_question(said.text) and said.key(0) in EN.relatives and not framing.isdisjoint(said.keys)


def _quotations(sentences: Sequence[Tokens]) -> Iterator[Bond]:
    """What stands inside needs both ends: either may name the speaker, and a lone mark would mislead."""
    opened, open_marks = 0, list[str]()
    for at, said in enumerate(sentences):
        was_open = bool(open_marks)
        if was_open:
            yield at, opened
        if "```" not in said.text:
            _read_marks(said.text, open_marks)
        if not was_open:
            opened = at
            if at and said.text[0] in "\"“„«「『‘'" and (open_marks or _is_all_quoted(said)):
                yield at, at - 1
        elif not open_marks:
            yield opened, at
        if at - opened >= (_FRAME_REACH if open_marks == ["'"] else _LONGEST_QUOTATION):
            open_marks.clear()


def _is_all_quoted(said: Tokens) -> bool:
    return said.text.rstrip(".")[-1:] in "\"”“»」』’'"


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


def _lists(sentences: Sequence[Tokens], before: list[str]) -> Iterator[Bond]:
    """An item needs the line that introduces its list, and a section needs its heading."""
    heading: int | None = None
    lead: int | None = None  # a sentence that ends in a colon, or a title
    parents: list[tuple[int, int]] = []  # the indentation and first sentence of each open item
    for at, said in enumerate(sentences):
        new_line, new_paragraph = at == 0 or "\n" in before[at], before[at].count("\n") > 1
        if new_line and _HEADING.match(said.text):
            heading, lead, parents = at, None, []
            continue
        if new_line and (LIST_MARK.match(said.text) or said.text[0] in ">|"):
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
        if not parents and said.text.rstrip("*_").endswith((":", "：")):
            lead = at


def _pasted(sentences: Sequence[Tokens], before: list[str]) -> Iterator[Bond]:
    """After "Please proofread this email:" the rest of the message may be someone else's."""
    for at, said in enumerate(sentences[:-1]):
        if not EN.documents.isdisjoint(said.keys) and (":" in said.text or "\n" in before[at + 1]):
            points = not {"this", "these", "following", "below", "here"}.isdisjoint(said.keys)
            hands_over = points and not EN.handling.isdisjoint(said.keys)
            if hands_over or (said.text.endswith(":") and (points or "from" in said.keys)):
                yield from ((later, at) for later in range(at + 1, len(sentences)))
                return


def _reports(sentences: Sequence[Tokens], before: list[str]) -> Iterator[Bond]:
    """Without quotation marks nothing shows where a report ends, so it is taken to last a few sentences."""
    frame, past_only = None, False
    for at, said in enumerate(sentences):
        if frame is not None:
            new_paragraph = before[at].count("\n") > 1 and at > frame + 1
            if new_paragraph or at - frame > _FRAME_REACH or (past_only and not _is_about_the_past(said)):
                frame = None
            else:
                yield at, frame
        if _opens_report(said):
            frame, past_only = at, False
        elif frame is None and PHRASES.past_settings.within(said.keys):
            frame, past_only = at, True


def _is_about_the_past(said: Tokens) -> bool:
    first = next((key for key in said.keys if key in EN.auxiliaries or is_past(key)), "")
    return first in ("was", "were", "had", "did", "would", "could") or is_past(first) or "cost" in said.keys


def _opens_report(said: Tokens) -> bool:
    keys = said.keys
    if PHRASES.frame_openers.ends(keys, skip(said, 0, EN.interjections)) or PHRASES.frames.within(keys):
        return True
    if (
        not EN.fictions.isdisjoint(keys)
        and not {"had", "in"}.isdisjoint(keys)
        and said.keys[-1] in EN.fictions
    ):
        return True
    if EN.attributions.isdisjoint(keys) and "like" not in keys and ":" not in said.text:
        return False
    if '"' in said.text or "“" in said.text:
        return False
    for at, key in enumerate(keys):
        if (
            key in EN.attributions
            and "as" not in keys[max(0, at - 3) : at]
            and keys[at - 2 : at] != ["like", "i"]
        ):
            end = at + 1 + (said.key(at + 1) in EN.objects)
            if keys[end:] == ["this"] or (end < len(keys) and said.gaps[end].strip() in (",", ":")):
                return said.key(end) not in EN.coordinators
        elif any(end < len(keys) and "," in said.gaps[end] for end in PHRASES.quotatives.ends(keys, at)):
            return said.key(at - 1) not in ("it", "that", "this", "which")
        elif (
            said.gaps[at + 1].startswith(": ")
            and at < _LONGEST_TITLE
            and not union("meta intentions attributions").isdisjoint(keys[: at + 1])
        ):
            return True
    return False
