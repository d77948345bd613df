"""When two sentences state the same fact.

A sticky note lists the days on which its fact was said, so a false match would invent one. Sentences match
only if they have the same words in the same order, apart from case, punctuation, contractions and
asides such as "Remember," or "by the way". A paraphrase is missed, which merely forgets.
"""

import re

Wording = tuple[str, ...]

_ASIDES = (
    r"as (?:i|we) (?:said|mentioned|told you|noted)(?: before| earlier)?|like i said|by the way|btw|fyi|"
    r"(?:just )?(?:a |as a )?(?:quick )?reminder|note to self|for the record|just so you know|once more|"
    r"once again|again|also|anyway|oh|well|so|and|okay|ok|important|nb|ps"
)
_LEADS = (
    r"(?:please )?(?:remember|note|keep in mind|bear in mind|do not forget)"
    r"(?: that\b|\s?[,:]| (?=i |my |we ))"
)
_OPENING = re.compile(rf"\A(?:\W*(?:(?:{_ASIDES})(?: that\b|\s?[,:;–—-])|{_LEADS}|(?:and|also|so) )){{1,4}}")
_CLOSING = re.compile(r", (?:by the way|btw|remember|as (?:i|we) (?:said|mentioned)|as you know)\W*\Z")
_CONTRACTIONS = [
    (re.compile(pattern), words)
    for pattern, words in (
        (r"\bcan(?:'t|not)", "can not"),
        (r"\bwon't", "will not"),
        (r"n't\b", " not"),
        (r"'m\b", " am"),
        (r"'re\b", " are"),
        (r"'ve\b", " have"),
        (r"'ll\b", " will"),
    )
]
_TOKEN = re.compile(r"[-−]?\d+(?:[.,:]\d+)*|\w+|[^\w\s.,;:!'\"“”…()*_`–—-]")
_IDLE = frozenset({"the", "um", "uh", "still"})  # not "a": "a few" is not "few"
_JOINT = re.compile(r";|, (?:and|so) |,? because ")
# With any of these in a sentence, a clause of it may not hold on its own.
_BINDING = re.compile(
    r"\b(?:if|unless|when|whenever|while|until|whether|suppose|imagine|pretend|maybe|perhaps|or|but|except|"
    r"only|just|said|says?|told|tells?|claim\w*|think\w*|thought|dream\w*|wish\w*|hope\w*|kidding|jok\w+|"
    r"lie|lied|false|untrue|true|wrong)\b|[:\"“”]"
)
_DENIAL = re.compile(r"\b(?:not|no|never)\b")
_LONGEST = 600  # characters


def wordings(sentence: str) -> list[Wording]:
    """The whole sentence's wording, then its first clause's if that is stated in its own right."""
    if len(sentence) > _LONGEST:
        return []
    text = " ".join(sentence.lower().replace("’", "'").split())
    for contraction, words in _CONTRACTIONS if "'" in text or "cannot" in text else ():
        text = contraction.sub(words, text)
    text = _CLOSING.sub("", _OPENING.sub("", text))
    found = [_wording(text)]
    if (joint := _JOINT.search(text)) and not _BINDING.search(text):
        # "I did not leave because of the pay" does not say that I did not leave.
        clause = text[: joint.start()]
        if not ("because" in joint[0] and _DENIAL.search(clause)):
            found.append(_wording(clause))
    return found


def _wording(text: str) -> Wording:
    return tuple(token for token in _TOKEN.findall(text) if token not in _IDLE)
