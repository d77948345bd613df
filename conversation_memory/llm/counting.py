"""Token counting: tiktoken where its vocabulary can be had, else an estimate that errs high."""

import logging
import re
import threading
from collections.abc import Callable, Iterator
from functools import lru_cache, partial

from ..errors import InputError

log = logging.getLogger("conversation_memory")

DEFAULT_ENCODING = "o200k_base"
UNKNOWN_MODEL_MARGIN = 1.15  # other vendors' tokenizers take more tokens for the same text
VOCABULARY_WAIT = 5.0  # seconds; tiktoken's download has no timeout of its own

_CHUNK = 4000  # characters; tiktoken is slow on, and can crash on, very long runs of one character
_CACHED_COUNTS = 200_000
_OLDER_OPENAI = re.compile(r"gpt-(?:3\.?5|4(?:-|\Z))")
_OPENAI = re.compile(r"gpt-(?:\d|oss|audio|realtime)|chatgpt-|o\d(?:-|\Z)")
# tiktoken always divides text after a line break, unless a space or a slash follows.
_LINE = re.compile(r"(?=[\s\S])[^\n]*+(?:\n(?=[\s/])[^\n]*+)*+\n?")
_ESTIMATED_PIECE = re.compile(r" ?[a-z]{1,3}| {1,8}(?![!-~])| ?[\x00-\x7f]")


class TokenCounter:
    """Remembers counts by a text's hash, so that it holds no text."""

    def __init__(self, count: Callable[[str], int], *, adds_up_by_line: bool = False) -> None:
        self._count = count
        self._adds_up_by_line = adds_up_by_line
        self._known: dict[int, int] = {}

    def __call__(self, text: str) -> int:
        key = hash(text)
        tokens = self._known.get(key)
        if tokens is None:
            if len(self._known) >= _CACHED_COUNTS:
                self._known.clear()
            tokens = self._known[key] = self._count_anew(text)
        return tokens

    def _count_anew(self, text: str) -> int:
        # A block of memory is counted alone and again within its message, and most of its lines recur.
        if self._adds_up_by_line and text.startswith("<") and len(lines := _LINE.findall(text)) > 1:
            return sum(map(self, lines))
        return self._count(text)


def custom_counter(count: Callable[[str], int]) -> TokenCounter:
    def checked(text: str) -> int:
        tokens = count(text)
        if not isinstance(tokens, int) or tokens < 0:
            raise InputError("counter must take a string and return its number of tokens as an int.")
        return tokens

    return TokenCounter(checked)


@lru_cache(maxsize=256)
def encoding_for(model: str | None) -> tuple[str, float]:
    """The encoding to count with, and the margin that the budget is divided by."""
    name = (model or "").lower().rpartition("/")[2].removeprefix("ft:")
    if _OLDER_OPENAI.match(name):
        return "cl100k_base", 1.0
    return DEFAULT_ENCODING, 1.0 if not model or _OPENAI.match(name) else UNKNOWN_MODEL_MARGIN


def estimate(text: str) -> int:
    ascii_only = text.encode("ascii", "ignore")
    other_bytes = len(text.encode("utf-8", "replace")) - len(ascii_only)
    return len(_ESTIMATED_PIECE.findall(text)) + -(-other_bytes * 3 // 4)


class Vocabulary:
    """One encoding, loaded once. If it arrives after the wait has ended, it is used from then on."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._lock = threading.Lock()
        self._exact: TokenCounter | None = None
        self._estimate: TokenCounter | None = None

    @property
    def counter(self) -> TokenCounter | None:
        """None until `load` has returned."""
        return self._exact or self._estimate

    def load(self) -> TokenCounter:
        with self._lock:
            if counter := self.counter:
                return counter
            loader = threading.Thread(target=self._fetch, name="conversation-memory-vocabulary", daemon=True)
            loader.start()
            loader.join(VOCABULARY_WAIT)
            if self._exact:
                return self._exact
            log.warning(
                "tiktoken's %s vocabulary could not be loaded, so tokens are estimated, on the high side. "
                "Put it in TIKTOKEN_CACHE_DIR, or pass counter=.",
                self._name,
            )
            self._estimate = TokenCounter(estimate)
            return self._estimate

    def _fetch(self) -> None:
        try:
            import tiktoken

            encode = tiktoken.get_encoding(self._name).encode_ordinary
        except Exception as error:
            log.debug("Loading %s failed with %s.", self._name, type(error).__name__)
        else:
            self._exact = TokenCounter(partial(_count_exactly, encode), adds_up_by_line=True)


VOCABULARIES = {name: Vocabulary(name) for name in (DEFAULT_ENCODING, "cl100k_base")}


def _count_exactly(encode: Callable[[str], list[int]], text: str) -> int:
    if len(text) <= _CHUNK:
        return len(encode(text))
    return sum(len(encode(chunk)) for chunk in _chunks(text))


def _chunks(text: str) -> Iterator[str]:
    """Pieces that end before a space between words, where tiktoken would divide the text anyway."""
    start = 0
    while len(text) - start > _CHUNK:
        end = text.rfind(" ", start + _CHUNK // 2, start + _CHUNK)
        end = end if end > 0 else start + _CHUNK
        yield text[start:end]
        start = end
    yield text[start:]
