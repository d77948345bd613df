"""A case is a source, with ⟦what the line deletes⟧ marked. The files hold one a line; // starts a heading."""

import re
from pathlib import Path


def pair(marked):
    """The line, and its source."""
    line = re.sub(" +", " ", re.sub("⟦[^⟧]*⟧", "", marked)).strip()
    return line, marked.replace("⟦", "").replace("⟧", "")


def rows(text):
    return [row.replace("\\n", "\n") for row in text.splitlines() if row and not row.startswith("//")]


FAITHFUL = rows((Path(__file__).parent / "faithful.txt").read_text("utf-8"))
UNFAITHFUL = rows((Path(__file__).parent / "unfaithful.txt").read_text("utf-8"))
