"""A first draft of the table of pseudonyms. It goes by capitals, so it lists too much and can miss names."""

import re
from collections import Counter
from collections.abc import Iterator

from . import fields, names
from .exports import Interviews, csv_text
from .pseudonyms import ALSO_WORDS, Key, key_of
from .transcript import UNKNOWN_SPEAKER

_WORD = re.compile(r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f]|-(?=[^\W\d_])|(?<=\b[OD])['’](?=[A-Z]))*")
_CONTACT = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}|\+?\b\d(?:[ ()-]{0,2}\d){8,14}\b"
)
_OPENS_SENTENCE = re.compile(r"""(?:^|[.?!…:\n"“]|--)[\s"'“‘(\[*-]*$""")
_TITLE = re.compile(r"\b(?:Dr|Mrs?|Ms|Prof|St)\. $")
_AFTER_SUBJECT = re.compile(
    r"['’]s\b| (?:[A-Z][a-z]+|and|had|did|said|told|left|came|ran|will|[a-z]+(?:s|ed))\b"
)
_NO_NAMES = frozenset(
    fields.words(
        "an can do name new "
        "i ok okay mr mrs ms dr prof monday tuesday wednesday thursday friday saturday sunday january "
        "february march july september october november december english christmas god he she it we you "
        "they that this there here what who how why when where which the my our his her their and but so "
        "yes no yeah well oh um uh let nothing nobody everyone everything someone something"
    )
)
_CONTEXT = 30


def draft_table(interviews: Interviews) -> str:
    """Speakers first, then what looks like a name in speech, the commonest first."""
    interviews = list(interviews)
    texts = [each.content for _, said in interviews for each in said]
    lower = Counter(word for text in texts for word in _WORD.findall(text) if word.islower())
    rows: dict[Key, list[str]] = {}
    numbers: Counter[str] = Counter()

    def add(name: str, kind: str, where: str, pseudonym: str = "") -> str:
        if (key := key_of(name)) and key not in rows:
            numbers[kind] += not pseudonym
            rows[key] = [name, pseudonym or f"{kind} {numbers[kind]}", where]
        return rows[key][1] if key else ""

    for id, said in interviews:
        for name, role in dict.fromkeys((each.name, each.role) for each in said):
            if name and not (names.is_part(name) or names.is_code(name) or name == UNKNOWN_SPEAKER):
                kind = "Interviewer" if role == "user" else "Participant"
                pseudonym = add(name, kind, f"Speaks in {id}")
                for part in _WORD.findall(name):
                    if len(part) > 1 and part[0].isupper() and part.lower() not in _NO_NAMES:
                        add(part, kind, f"Part of {name}", pseudonym)
    found = [each for text in texts for each in _mentions(text, lower)]
    counts = Counter(name for name, _, _ in found)
    for name, kind, where in sorted(found, key=lambda each: -counts[each[0]]):
        # Transcribers also capitalise a fresh start, as in "we tried, Like, twice".
        is_word = lower[name.lower()] > max(2, counts[name]) and name.lower() not in ALSO_WORDS
        if not is_word and not names.is_part(name):
            add(name, kind, where)
    spoken = {part for word in lower for part in key_of(word)}
    for id, _ in interviews:
        # A file's name often holds a person's, which need not come up in the interview.
        if any(
            len(part) > 2 and part.isalpha() and part not in spoken and (part,) not in rows
            for part in key_of(id)
        ):
            add(id, "Interview", "An interview's id")
    return csv_text([["name", "pseudonym", "found"], *rows.values()])


def _mentions(text: str, lower: Counter[str]) -> Iterator[tuple[str, str, str]]:
    """Each possible name, with its kind and the words around it."""

    def around(found: re.Match[str]) -> str:
        return " ".join(text[max(found.start() - _CONTEXT, 0) : found.end() + _CONTEXT].split())

    for contact in _CONTACT.finditer(text):
        yield contact[0], "Contact", around(contact)
    for word in _WORD.finditer(text):
        if len(word[0]) < 2 or not word[0][0].isupper() or word[0].isupper() or word[0].lower() in _NO_NAMES:
            continue
        before = text[max(word.start() - 12, 0) : word.start()]
        # Any word may open a sentence, so there it must act as a subject and never stand in lower case.
        is_subject = word[0].lower() not in lower and _AFTER_SUBJECT.match(text, word.end())
        if is_subject or _TITLE.search(before) or not _OPENS_SENTENCE.search(before):
            yield word[0], "Name", around(word)
