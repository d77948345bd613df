"""Reads a discussion guide from a file."""

import os
import re
from pathlib import Path

from ..errors import InputError
from ..transcripts.decoding import decode, naming, read_bytes
from .guide import Guide, completed
from .guide_list import guide_from_list
from .guide_toml import guide_from_toml

MAX_BYTES = 1_000_000
MAX_QUESTIONS = 500

_LOOKS_LIKE_TOML = re.compile(r"^[ \t]{0,9}(?:\[\[(?:topic|persona)s?\]\]|questions ?= ?\[)", re.MULTILINE)


def read_guide(path: str | os.PathLike[str]) -> Guide:
    """A plain list of questions, or TOML with topics, probes, conditions and personas."""
    with naming(path):
        text = decode(read_bytes(path, MAX_BYTES))
        is_toml = Path(path).suffix.lower() == ".toml" or _LOOKS_LIKE_TOML.search(text)
        guide = completed(guide_from_toml(text) if is_toml else guide_from_list(text))
        if not 0 < len(guide.questions) <= MAX_QUESTIONS:
            raise InputError(f"a guide needs 1 to {MAX_QUESTIONS} questions, not {len(guide.questions):,}.")
        return guide
