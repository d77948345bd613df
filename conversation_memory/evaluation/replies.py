"""The replies of a run, kept on disk as they arrive so that it can resume.

The file is JSON Lines: the run's identity, then one outcome a line. A line that a kill cut short is dropped.
"""

import codecs
import json
import os
from pathlib import Path
from typing import Any

from ..errors import InputError
from .runner import Outcome


class ReplyLog:
    def __init__(self, path: Path, identity: dict[str, Any], *, restart: bool = False) -> None:
        self._path = path
        self.outcomes: dict[str, Outcome] = {}
        lines = [] if restart or not path.exists() else self._read()
        if lines and not (isinstance(lines[0], dict) and "interviews" in lines[0]):
            raise self._damaged()
        if len(lines) > 1:
            self._check(lines[0], identity)
            self.outcomes = dict(map(self._outcome, lines[1:]))
        # Written afresh, so that the next line is not appended to a torn one.
        write_whole(path, "".join(json.dumps(line) + "\n" for line in [identity, *lines[1:]]))

    def add(self, key: str, outcome: Outcome) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps({"key": key, **vars(outcome)}) + "\n")
        self.outcomes[key] = outcome

    def _read(self) -> list[Any]:
        data = self._path.read_bytes()
        utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        try:
            text = data.decode("utf-16" if utf16 else "utf-8-sig")
            *whole, last = text.replace("\r", "\n").split("\n")
            lines = [json.loads(line) for line in whole if line.strip()]
        except (ValueError, RecursionError):
            raise self._damaged() from None
        try:
            return [*lines, json.loads(last)]
        except (ValueError, RecursionError):
            if last.strip() and not lines:  # the first line is never torn
                raise self._damaged() from None
            return lines

    def _check(self, earlier: dict[str, Any], identity: dict[str, Any]) -> None:
        if differing := [name for name, value in identity.items() if earlier.get(name) != value]:
            name = differing[0]
            raise InputError(
                f"{self._path} holds a run with other settings ({name} was {earlier.get(name)}, and is now "
                f"{identity[name]}). Choose another --output, or discard that run with --restart."
            )

    def _outcome(self, line: object) -> tuple[str, Outcome]:
        match line:
            case {"key": str(key), "in_prompt": bool(found), "prompt_tokens": int(size), "reply": str(reply)}:
                return key, Outcome(found, size, reply)
        raise self._damaged()

    def _damaged(self) -> InputError:
        return InputError(
            f"{self._path} is damaged, or is not from this command. Choose another --output, or discard it "
            "with --restart."
        )


def write_whole(path: Path, text: str) -> None:
    """Readers find the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
