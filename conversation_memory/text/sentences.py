"""Sentence boundaries, as offsets. In doubt two sentences stay one: a longer quote is still true."""

import re

from .lexicon import EN, foreign_words, union

Span = tuple[int, int]

LIST_MARK = re.compile(r"(?:[-*+•–]|\d{1,3}[.)]|[a-z]\))[ \t]")

_BOUNDARY = re.compile(
    r"""(?=[`~.!?…。！？؟।۔\n])(?:
        (?P<fence>(?<!`)```++|(?<![^\n])~~~++)
      | (?<![.!?…])[.!?…؟।۔]++["'”’»)\]*_]*+(?=\s)
      | (?P<wide>[。！？]++[」』”）]*+)
      | (?P<line>\n)
    )""",
    re.VERBOSE,
)
_LAST_WORDS = re.compile(r"(?:([^\W\d_]++) )?([\w.'’]++)\Z")
_NEXT = re.compile(r"\s*+([^\W\d_]*+)(.?)", re.DOTALL)
_QUESTION_END = re.compile(r"""[?？؟][!！.…"'”’»)\]*_」』]*\Z""")
_OWN_LINE = re.compile(rf"[ \t]*+(?:{LIST_MARK.pattern}|[#>|]|```|\*\*|\r?\n|\Z|\w[\w ]{{0,30}}:\s)")
_WRAP_WIDTH = 55  # a line this long that lacks a full stop was probably wrapped


def split_sentences(text: str) -> list[Span]:
    spans: list[Span] = []
    start, in_code = 0, False
    for mark in _BOUNDARY.finditer(text):
        if mark["fence"]:
            in_code = not in_code
        elif not in_code and (_ends_line(text, mark) if mark["line"] else _ends_sentence(text, start, mark)):
            spans += trimmed(text, start, mark.end())
            start = mark.end()
    return spans + trimmed(text, start, len(text))


def sentences_of(text: str) -> list[str]:
    return [text[start:end] for start, end in split_sentences(text)]


def is_question(sentence: str) -> bool:
    return bool(_QUESTION_END.search(sentence[-8:]))


def _following(text: str, at: int) -> tuple[str, str]:
    """The next word, if letters come next, and the next character."""
    found = _NEXT.match(text, at, at + 40)
    return (found[1], found[1][:1] or found[2]) if found else ("", "")


def _ends_sentence(text: str, start: int, mark: re.Match[str]) -> bool:
    word, character = _following(text, mark.end())
    if mark["wide"]:
        return not (mark[0][-1] in "」』）" and character in ("と", "っ"))  # 「…。」と言った
    if mark[0] in ("?", "!"):
        return not character.islower() or word not in union("prepositions auxiliaries")
    if mark[0] != ".":
        return not character.islower()
    before = _LAST_WORDS.search(text, max(start, mark.start() - 24), mark.start())
    if before is None:
        return True
    last, opens = before[2].lower(), word[:1].isupper() and word.lower() in union("starters articles")
    if last.isdigit():
        line_start = text[max(0, before.start(2) - 9) : before.start(2)].rstrip(" \t#*")
        numbers_a_list = not line_start or line_start.endswith(("\n", ":"))
        return len(last) > 2 or not (
            numbers_a_list or (before[1] or "").lower() in foreign_words("before_ordinals")
        )
    if last in EN.abbreviations or last in foreign_words("abbreviations") or last in ("e.g", "i.e"):
        return False
    if last in EN.closing_abbreviations:
        return character.isupper()
    if last == "no":
        return not (character.isdigit() and before[1])
    letter = last.rpartition(".")[2]
    if len(letter) == 1 and letter.isalpha() and before[2] != "I":
        return opens or ((before[1] or "").lower() in EN.labels and character.isupper())
    return True


def _ends_line(text: str, mark: re.Match[str]) -> bool:
    window = text[max(0, mark.start() - 200) : mark.start()]
    line = window.rpartition("\n")[2].strip()
    if not line or line[0] in "#|" or line.endswith(("```", "~~~", ":", "：")):
        return True
    if _OWN_LINE.match(text, mark.end(), mark.end() + 80):
        return True
    word, character = _following(text, mark.end())
    last = line.rpartition(" ")[2].lower()
    if line[-1] in ",，、(-–—" or last.rstrip(".") in EN.abbreviations:
        return False
    if last in union("unfinished articles first_possessives prepositions attributions hedges"):
        return False
    if line[-1] in ".!?…" and not character.islower():
        return True
    if word.lower() in EN.starters:
        return len(line) < _WRAP_WIDTH or (character.isupper() and word != "I")
    if character.islower() or character.isdigit() or character in "$€£(":
        return False
    if word.lower() in EN.determiners or LIST_MARK.match(line):
        return True
    next_line = text[mark.end() : mark.end() + 200].partition("\n")[0]
    return len(line) < _WRAP_WIDTH and "." not in next_line


def trimmed(text: str, start: int, end: int) -> list[Span]:
    """The stretch without the white space at its ends, if anything is left."""
    piece = text[start:end].lstrip()
    return [(end - len(piece), end - len(piece) + len(piece.rstrip()))] if piece else []
