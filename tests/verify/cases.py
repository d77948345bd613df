"""Cases are written as the source, with ⟦what the line deletes⟧ marked."""

import re


def pair(marked):
    """The line, and its source."""
    line = " ".join(re.sub(r"⟦[^⟧]*⟧", "", marked).split(" "))
    return re.sub(" +", " ", line).strip(), marked.replace("⟦", "").replace("⟧", "")


def rows(text):
    return [row.replace("\\n", "\n") for row in text.strip().splitlines() if row and not row.startswith("//")]
