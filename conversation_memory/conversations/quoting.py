"""Other people's words inside a prompt of ours."""

import re

# Local servers read a chat template's markers in message text as the real thing.
_MARKER = re.compile(r"<(?=[|｜/A-Za-z_])|\[(?=/?[A-Z_]{4,}\])")


def one_line(text: str) -> str:
    """Text that can stand between “ and ” without closing them, or starting another speaker's line."""
    return _MARKER.sub(r"\g<0> ", " ".join(text.split())).replace("“", '"').replace("”", '"')
