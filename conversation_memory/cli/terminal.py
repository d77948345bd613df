"""A person's answers, typed or pasted at the terminal."""

import select
import sys
from contextlib import suppress
from importlib import import_module

_PASTE_GAP = 0.05  # seconds; nobody types the next line this fast


def typed_answer() -> str | None:
    """The next answer that is not blank, or None at Ctrl-D or Ctrl-C. Lines pasted together are one."""
    interactive = sys.stdin.isatty()
    if interactive:
        # It brings line editing, and lifts the terminal's limit on the length of a line.
        with suppress(ImportError):
            import_module("readline")
    lines: list[str] = []
    with suppress(EOFError, KeyboardInterrupt):
        while not any(lines) or (interactive and _more_is_waiting()):
            lines.append(input("> " if interactive else "").strip())
    # Bytes that are not in the terminal's encoding arrive as surrogates, which no server accepts.
    return "\n".join(lines).strip().encode(errors="replace").decode() or None


def _more_is_waiting() -> bool:
    if sys.platform == "win32":
        return False
    import termios
    import tty

    # Between lines the terminal hides a last line that has no newline yet, unless it is told not to.
    before = termios.tcgetattr(sys.stdin)
    try:
        tty.setcbreak(sys.stdin, termios.TCSANOW)
        return bool(select.select([sys.stdin], [], [], _PASTE_GAP)[0])
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, before)
