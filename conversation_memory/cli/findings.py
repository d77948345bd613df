"""How findings and conflicts are printed. Each quote is one indented line, so none can pass for a verdict."""

from collections.abc import Sequence

from ..claims.checking import Finding
from ..core.rendering import Quote
from ..core.report import Conflict
from ..runtime.pointer import shortfall
from .output import counted, printable


def print_finding(name: str | None, finding: Finding) -> None:
    verdict = finding.status.replace("_", " ")
    if finding.verbatim and finding.status != "supported":
        verdict += " (these words were said, but see what stands around them)"
    lines = [f"{name}: {verdict}" if name else verdict.capitalize(), *map(_line, finding.quotes)]
    if finding.reading and finding.reading.unread:
        lines.append(f"  ({shortfall(finding.reading)})")
    print(printable("\n".join(lines)), flush=True)


def print_conflicts(name: str, conflicts: Sequence[Conflict]) -> None:
    lines = [f"{name}: {counted(len(conflicts), 'conflict')}"] if conflicts else []
    for one in conflicts:
        lines.append(f"  A {one.kind} changed, {'and they said so' if one.announced else 'unannounced'}:")
        quotes = sorted([*one.questions, one.earlier, one.later], key=lambda quote: quote.turn)
        lines += [f"  {_line(quote)}" for quote in quotes]
    if lines:
        print(printable("\n".join(lines)), flush=True)


def _line(quote: Quote) -> str:
    return "  " + " ".join(f"Turn {quote.turn}, {quote.speaker}: {quote.text}".split())
