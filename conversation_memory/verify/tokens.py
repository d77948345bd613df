"""Text as words to compare, with the punctuation between them kept apart."""

import re
import unicodedata
from itertools import accumulate

from .lexicon import EN, contractions, english_words, foreign_words, union

# Whatever is not plainly punctuation is a token, so that signs, currencies and emoji cannot go missing.
_TOKEN = re.compile(
    r"""(
        [^\W\d_]++(?:['’ʼ][^\W\d_]++)*+
      | (?:(?<![\w.,%)-])[-–](?=[$€£¥]?\.?\d))
      | (?:(?<![\w.])\.)?\d++(?:[.,:]\d++)*+
      | (?<=\d)[-–*](?=[$€£¥]?\d) | !=
      | [^\s.,;:!?"'“”„‘’«»‹›()\[\]{}…\-‐‑–—―*_`\\•¿¡。，、；：！？「」『』（）؟،।\u200b\ufeff]
    )""",
    re.VERBOSE,
)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?\Z")
_ODD = re.compile(r"['’ʼ]|\d,\d|[^\x00-\x7f]")
_PAUSE = re.compile(r"[,;:.!?…()\[\]–—―\n。，、；：！？؟،।]|--|\s-|-\s")
_ENDINGS = {"m": "am", "re": "are", "ve": "have", "ll": "will"}
_SAME_SIGN = {"–": "-", "−": "-"}


class Tokens:
    """`keys` are compared and `words` were written. `gaps[i]` stands before word i, and one more at the end.

    A contraction gives several keys. All but the first have an empty word.
    """

    __slots__ = ("gaps", "keys", "pauses", "text", "words")

    def __init__(self, text: str) -> None:
        parts = _TOKEN.split(text)
        self.text = text
        self.words: list[str] = parts[1::2]
        self.gaps: list[str] = parts[::2]
        self.keys = " ".join(self.words).lower().split(" ") if self.words else []
        if _ODD.search(text) or not contractions().keys().isdisjoint(self.keys):
            self._spell_out()
        # Both ends count as pauses.
        self.pauses = [gap != " " and _is_pause(gap) for gap in self.gaps]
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
        keys, words, gaps, short = [], [], [], contractions()
        for at, key in enumerate(self.keys):
            words.append(self.words[at])
            gaps.append(self.gaps[at])
            if key.isascii() and key.isalpha() and key not in short:
                keys.append(key)
                continue
            full = self._in_full(at)
            keys += full
            words += [""] * (len(full) - 1)
            gaps += [""] * (len(full) - 1)
        self.keys, self.words, self.gaps = keys, words, [*gaps, self.gaps[-1]]

    def _in_full(self, at: int) -> list[str]:
        key = self.keys[at].replace("’", "'").replace("ʼ", "'")
        if key in contractions():
            return contractions()[key]
        if key.endswith("n't"):
            return [key[:-3], "not"]
        stem, _, ending = key.rpartition("'")
        if stem and ending in _ENDINGS:
            return [stem, _ENDINGS[ending]]
        if stem and ending == "d":
            following = self._verb_after(at)
            return [stem, "had" if following in EN.participles or is_regular_past(following) else "would"]
        if ending == "s" and (stem in union("subjects loose_subjects relatives") or stem == "here"):
            return [stem, "has" if self._verb_after(at) in ("been", "got", "had") else "is"]
        if _THOUSANDS.match(key):
            return [key.replace(",", "")]
        return [_SAME_SIGN.get(key) or unicodedata.normalize("NFC", key)]

    def _verb_after(self, at: int) -> str:
        skipped = union("adverbs hesitations")
        return next((key for key in self.keys[at + 1 : at + 5] if key not in skipped), "")


def _is_pause(gap: str) -> bool:
    return _PAUSE.search(gap) is not None


def is_regular_past(key: str) -> bool:
    return len(key) > 4 and key.endswith("ed") and key not in EN.not_past


def is_figure(key: str) -> bool:
    return key[-1:].isdigit() or key in EN.number_words or key in ("$", "€", "£", "¥", "%")


def has_figure(keys: list[str]) -> bool:
    """ "One" is left out, since it is mostly a pronoun."""
    return any(is_figure(key) and key != "one" for key in keys)


def english_evidence(keys: list[str]) -> int:
    """Above zero for English, below for another language, and zero where the words do not tell."""
    ours, theirs = english_words(), foreign_words("common_words")
    if theirs.isdisjoint(keys) and not ours.isdisjoint(keys) and "".join(keys).isascii():
        return 1
    evidence = 0
    for key in keys:
        if key in ours or (key.isascii() and (is_regular_past(key) or key[:-1] in EN.verbs)):
            evidence += 1
        elif (key in theirs and key not in EN.hesitations) or (key.isalpha() and max(key) > "\u036f"):
            evidence -= 1
    return evidence
