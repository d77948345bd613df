"""Whether a fact reached the prompt. It is read from the outgoing text, and needs no model."""

from ..core.report import phrase_pattern
from .interviews import Fact, Probe
from .talk import Messages


def in_prompt(probe: Probe, sent: Messages) -> bool:
    """The probe's own words do not count, since a true claim states the fact."""
    *earlier, newest = (message["content"] for message in sent)
    lines = "\n".join([*earlier, "".join(newest.rsplit(probe.text, 1))]).splitlines()
    return any(_holds(line, probe.fact) for line in lines)


def _holds(line: str, fact: Fact) -> bool:
    return all(
        any(phrase_pattern(phrase).search(line) for phrase in either.split("|")) for either in fact.evidence
    )
