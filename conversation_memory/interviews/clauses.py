"""A reply as plain clauses, for the rules that read what a participant wants. Pure; English."""

import re

from ..text.sentences import split_sentences

LONGEST_CLAUSE = 200  # characters; no request is longer, and this bounds the time that matching takes

# What follows one of these, in its sentence, is someone else's wish or a habit.
_REPORTING = re.compile(
    r"(?<!\bi )(?<!\byou )(?<!\bhave )(?<!\bstop )\b(says?|said|saying|asks?|asked|asking|tells?|told|"
    r"telling|writes?|wrote|reads|emails?|emailed|types?|typed|shouts?|shouted|(was|were|is|are|am) like)\b|"
    r"\b(when|whenever|step|sometimes|usually|every|once|unless|i thought|i (tell|told|ask|asked) (?!you)\w+|"
    r"if (?!(it|that) is|you |possible))\b"
)
_PERSONAL = re.compile(r"\b(i|you|please|we|us)\b")
_OF_THE_MOMENT = re.compile(r"\b(i|me|my|you|your|this|that|these|it|stop)\b")
_QUOTED = re.compile(r'"[^"]{1,400}"|“[^”]{1,400}”|(?<!\w)\'(?:[^\']|(?<=\w)\'(?=\w)){1,400}\'(?!\w)')
_BREAK = re.compile(r"[,;:.!?…()\n–—]+|\s-+\s|\b(?:and|but|so(?! far)|because)\b|(?<=\bnow )(?=please )")
_SPELLINGS = (
    (r"\b(can'?t|cannot)\b", "can not"),
    (r"\bwon'?t\b", "will not"),
    (r"\b(do|does|did|is|are|was|were|have|has|had|would|could|should)n'?t\b", r"\1 not"),
    (r"\bi'?m\b", "i am"),
    (r"\blet'?s\b", "let us"),
    (r"\b(that|what|who|there)'?s\b|\b(it)'s\b", r"\1\2 is"),
    (r"'ve\b|(?<=\bi)ve\b", " have"),
    (r"'d\b|(?<=\bi)d(?= like| rather| prefer)", " would"),
    (r"'ll\b", " will"),
    (r"'re\b", " are"),
    (r"\bwanna\b", "want to"),
    (r"\bu\b", "you"),
    (r"\bpl[sz]\b", "please"),
    (r"\b(thx|cheers)\b", "thanks"),
    (r"\ball right\b", "alright"),
)


def own_clauses(reply: str) -> list[list[str]]:
    """For each sentence, the clauses that the participant speaks here and for themselves."""
    return [_own(each) for each in sentences_of(_QUOTED.sub(" quotation ", reply.replace("’", "'")))]


def _own(sentence: str) -> list[str]:
    own: list[str] = []
    for clause in clauses_of(sentence):
        # After a clause about other things, a bare order is a label or a step: "There is a button, delete".
        follows_on = own and len(own[-1].split()) > 3 and not _OF_THE_MOMENT.search(own[-1])
        if not follows_on or _PERSONAL.search(clause):
            own.append(clause)
        if _REPORTING.search(clause):
            break
    return own


def clauses_of(text: str) -> list[str]:
    return list(filter(None, map(plain, _BREAK.split(_spelled(text)))))


def sentences_of(text: str) -> list[str]:
    return [text[start:end] for start, end in split_sentences(text)]


def plain(text: str) -> str:
    """Lower-case words, with contractions spelled out, each followed by one space."""
    return "".join(f"{word} " for word in re.findall(r"\w+", _spelled(text)))


def _spelled(text: str) -> str:
    text = text.lower().replace("’", "'")
    for short, full in _SPELLINGS:
        text = re.sub(short, full, text)
    return text
