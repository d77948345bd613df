"""Text as words to compare, with the punctuation between them kept apart."""

import re
import unicodedata
from itertools import accumulate

from .lexicon import EN, contractions, english_words, foreign_words, union

# Whatever is not plainly punctuation is a token, so that signs, currencies and emoji cannot go missing.
TOKEN = re.compile(
    r"""(
        [A-Za-z]++(?=[ ,.]) | [^\W\d_]++(?:[\u0300-\u036f]++[^\W\d_]*+|['’ʼ][^\W\d_]++)*+
      | (?:(?<![\w.,%)-])[-–](?=[$€£¥]?\.?\d))
      | (?:(?<![\w.])\.)?\d++(?:[.,:]\d++)*+
      | (?<=\d)[-–*](?=[$€£¥]?\d) | !=
      | [^\s.,;:!?"'“”„‘’«»‹›()\[\]{}…\-‐‑–—―*_`\\•¿¡。，、；：！？「」『』（）؟،।\u200b\ufeff]
    )""",
    re.VERBOSE,
)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?\Z")
_GROUPED = re.compile(r",\d")
_PAUSE = re.compile(r"[,;:.!?…()\[\]–—―\n。，、；：！？؟،।]|--|\s-|-\s")
_ENDINGS = {"m": "am", "re": "are", "ve": "have", "ll": "will"}
_PRONOUNS = "subjects loose_subjects relatives"
_SAME_SIGN = {"–": "-", "−": "-"}


class Tokens:
    """`keys` are compared and `words` were written. `gaps[i]` stands before word i, and one more at the end.

    A contraction gives several keys. All but the first have an empty word.
    """

    __slots__ = ("gaps", "keys", "pauses", "text", "words")

    def __init__(self, text: str) -> None:
        parts = TOKEN.split(text)
        self.text = text
        self.words: list[str] = parts[1::2]
        self.gaps: list[str] = parts[::2]
        self.keys = " ".join(self.words).lower().split(" ") if self.words else []
        if (
            "'" in text
            or not text.isascii()
            or _GROUPED.search(text)
            or not contractions().keys().isdisjoint(self.keys)
        ):
            self._spell_out()
        # Both ends count as pauses.
        self.pauses = [
            gap != " " and gap != "" and (gap == ", " or _PAUSE.search(gap) is not None) for gap in self.gaps
        ]
        self.pauses[0] = self.pauses[-1] = True

    def __len__(self) -> int:
        return len(self.keys)

    def key(self, at: int) -> str:
        return self.keys[at] if 0 <= at < len(self.keys) else ""

    def next_pause(self, at: int) -> int:
        return self.pauses.index(True, at + 1)

    def starts(self) -> list[int]:
        """The offset of each gap, and the length of the text."""
        sizes = (len(gap) + len(word) for gap, word in zip(self.gaps, [*self.words, ""], strict=True))
        return list(accumulate(sizes, initial=0))

    def is_name(self, at: int) -> bool:
        """Whether the word has a capital that the start of a sentence or quotation does not explain."""
        word = self.words[at] if 0 <= at < len(self.words) else ""
        if not word[:1].isupper() or self.keys[at] == "i":
            return False
        opens = at == 0 or not set(self.gaps[at]).isdisjoint('"“‘:…?!]\n') or ".." in self.gaps[at]
        return not opens or (len(word) > 1 and word.isupper() and self.keys[at] != "okay")

    def _spell_out(self) -> None:
        keys, short = self.keys, contractions()
        odd = [at for at, key in enumerate(keys) if key in short or not (key.isalpha() and key.isascii())]
        spelled, words, gaps, start = [], [], [], 0
        for at in odd:
            full = _in_full(keys[at]) or self._by_context(at)
            blanks = [""] * (len(full) - 1)
            spelled += [*keys[start:at], *full]
            words += self.words[start : at + 1] + blanks
            gaps += self.gaps[start : at + 1] + blanks
            start = at + 1
        self.keys, self.words, self.gaps = (
            spelled + keys[start:],
            words + self.words[start:],
            gaps + self.gaps[start:],
        )

    def _by_context(self, at: int) -> list[str]:
        """The words around say whether 'd is "had" or "would", 's "has" or "is", and "may" a month."""
        if self.keys[at] == "may":
            dated = self.keys[at - 1 : at] in (
                ["in"],
                ["of"],
                ["by"],
                ["until"],
                ["since"],
                ["last"],
                ["next"],
            )
            named = self.words[at] == "May" and self.key(at + 1) not in EN.subjects
            return ["maymonth" if dated or named else "may"]
        stem, ending, skipped = self.keys[at][:-2], self.keys[at][-1], union("adverbs hesitations")
        verb = next((key for key in self.keys[at + 1 : at + 5] if key not in skipped), "")
        if ending == "s":
            return [stem, "has" if verb in ("been", "got", "had") else "is"]
        return [stem, "had" if verb in EN.participles or is_regular_past(verb) else "would"]


def _in_full(key: str) -> list[str] | None:
    """The keys of one word, or None if that depends on the next words."""
    key = key.replace("’", "'").replace("ʼ", "'")
    if key in contractions():
        return contractions()[key] or None
    if key.endswith("n't"):
        return [key[:-3], "not"]
    stem, _, ending = key.rpartition("'")
    if stem and ending in _ENDINGS:
        return [stem, _ENDINGS[ending]]
    if stem and (ending == "d" or (ending == "s" and (stem in union(_PRONOUNS) or stem == "here"))):
        return None
    if _THOUSANDS.match(key):
        return [key.replace(",", "")]
    return [_SAME_SIGN.get(key) or unicodedata.normalize("NFC", key)]


def is_regular_past(key: str) -> bool:
    return len(key) > 4 and key.endswith("ed") and key not in EN.not_past


def is_figure(key: str) -> bool:
    return key[-1:].isdigit() or key in EN.number_words or key in ("$", "€", "£", "¥", "%")


def has_figure(keys: list[str]) -> bool:
    """ "One" is left out, since it is mostly a pronoun."""
    return any(is_figure(key) and key != "one" for key in keys)


def english_evidence(said: Tokens) -> int:
    """Above zero for English, below for another language, and zero where the words do not tell."""
    keys, ours, theirs = said.keys, english_words(), foreign_words("common_words")
    if (
        theirs.isdisjoint(keys)
        and not ours.isdisjoint(keys)
        and (said.text.isascii() or "".join(keys).isascii())
    ):
        return 1
    evidence = 0
    for key in keys:
        if key in ours or (key.isascii() and (is_regular_past(key) or key[:-1] in EN.verbs)):
            evidence += 1
        elif (key in theirs and key not in EN.hesitations) or (key.isalpha() and max(key) > "\u036f"):
            evidence -= 1
    return evidence
