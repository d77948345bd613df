"""`claim`: was this said in a transcript file, an interview or a study? It calls no model."""

import json
from collections import Counter
from dataclasses import asdict
from typing import Annotated

import typer

from ...claims.checking import Finding
from ...claims.speakers import UnknownSpeakerError
from ...errors import InputError
from ..findings import print_finding
from ..options import DEFAULT_BUDGET
from ..output import counted
from ..storage import DEFAULT_STORE, StoreUrl
from ..targets import Target, interviews_of
from ..transcripts import Encoding, Interviewer, Which, tell


def register(app: typer.Typer) -> None:
    app.command()(claim)


def claim(
    target: Target,
    claim: Annotated[str, typer.Argument(help="The claim, in ordinary words, or a quotation.")],
    speaker: Annotated[
        str | None,
        typer.Option(help="Whose words count, in place of the participant's: a name, a role or a tool."),
    ] = None,
    with_interviewer: Annotated[
        bool, typer.Option("--with-interviewer", help="Count what the interviewer said, too.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    interviewer: Interviewer = None,
    conversation: Which = None,
    encoding: Encoding = None,
    store: StoreUrl = DEFAULT_STORE,
) -> None:
    """Check a claim or a quotation against what was said, without a model."""
    if not claim.strip():
        raise InputError("The claim is empty.")
    if speaker is not None and with_interviewer:
        raise InputError("Give either --speaker or --with-interviewer, not both.")
    participant_only = speaker is None and not with_interviewer
    findings: dict[str, Finding] = {}
    with interviews_of(
        target, store, interviewer, conversation, encoding, budget=DEFAULT_BUDGET, condenser="rules"
    ) as (memory, names, is_study):
        for id, name in names.items():
            interview = memory.conversation(id, create=False)
            try:
                findings[name] = interview.check(claim, "assistant" if participant_only else speaker)
            except UnknownSpeakerError:
                if not is_study:
                    raise
                continue
            unsupported = participant_only and findings[name].status in ("not_found", "unsure")
            if unsupported and interview.check(claim, "user").status == "supported":
                tell(f"{name}: the interviewer said this. --with-interviewer counts their words too.")
    if not findings:
        raise InputError(f"Nobody called {speaker!r} speaks in this study.")
    if as_json:
        print(json.dumps([{"id": name, **asdict(one)} for name, one in findings.items()], indent=2))
        return
    for name, finding in findings.items():
        print_finding(name if is_study else None, finding)
    if is_study:
        counts = Counter(one.status.replace("_", " ") for one in findings.values())
        shares = ", ".join(f"{count} {status}" for status, count in counts.most_common())
        print(f"\n{counted(len(findings), 'interview')}: {shares}.")
