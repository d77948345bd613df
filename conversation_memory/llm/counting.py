"""Token counting: tiktoken where its vocabulary can be had, else an estimate that errs high."""

import hashlib
import logging
import os
import re
import tempfile
import threading
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path

from cachetools import FIFOCache

from ..errors import InputError
from ..forks import after_fork

log = logging.getLogger("conversation_memory")

DEFAULT_ENCODING = "o200k_base"
UNKNOWN_MODEL_MARGIN = 1.15  # other vendors' tokenizers take more tokens for the same text
VOCABULARY_WAIT = 5.0  # seconds; tiktoken's download has no timeout of its own

_CHUNK = 4000  # characters; tiktoken is slow on, and can crash on, very long runs of one character
_CACHED_COUNTS = 100_000
_LOCAL_WAITS = 60  # even a local file can be stuck, behind tiktoken's download of another
_PUBLISHED_AT = "https://openaipublic.blob.core.windows.net/encodings/{}.tiktoken"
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
        self._known = FIFOCache[int, int](_CACHED_COUNTS)  # which a read does not change, so needs no lock
        self._writing = threading.Lock()
        after_fork(self._reset)

    def __call__(self, text: str) -> int:
        key = hash(text)
        try:
            return self._known[key]
        except KeyError:
            pass
        tokens = self._count_anew(text)
        with self._writing:
            self._known[key] = tokens
        return tokens

    def _reset(self) -> None:
        if self._writing.locked():
            self._known, self._writing = FIFOCache[int, int](_CACHED_COUNTS), threading.Lock()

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
            for _ in range(_LOCAL_WAITS):
                loader.join(VOCABULARY_WAIT)
                if not self._is_local():
                    break
            if self._exact:
                return self._exact
            log.warning(
                "tiktoken's %s vocabulary could not be loaded, so tokens are estimated, on the high side. "
                "Put it in TIKTOKEN_CACHE_DIR, or pass counter=.",
                self._name,
            )
            self._estimate = TokenCounter(estimate)
            return self._estimate

    def _is_local(self) -> bool:
        """Whether tiktoken's cache holds the file. Reading it is slow on a busy machine, but ends."""
        default = os.environ.get("DATA_GYM_CACHE_DIR", f"{tempfile.gettempdir()}/data-gym-cache")
        folder = os.environ.get("TIKTOKEN_CACHE_DIR", default)
        name = hashlib.sha1(_PUBLISHED_AT.format(self._name).encode(), usedforsecurity=False).hexdigest()
        return bool(folder) and os.access(Path(folder, name), os.R_OK)

    def _fetch(self) -> None:
        try:
            import tiktoken

            encode = tiktoken.get_encoding(self._name).encode_ordinary
        except Exception as error:
            log.debug("Loading %s failed with %s.", self._name, type(error).__name__)
        else:
            self._exact = TokenCounter(partial(_count_exactly, encode), adds_up_by_line=True)


VOCABULARIES = {name: Vocabulary(name) for name in (DEFAULT_ENCODING, "cl100k_base")}
if hasattr(os, "register_at_fork"):
    # Loading holds locks of tiktoken and of the import system, which a child could not reset. So forks wait.
    for _lock in (vocabulary._lock for vocabulary in VOCABULARIES.values()):
        os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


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
