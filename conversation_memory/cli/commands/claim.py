"""`claim`: was this said in a transcript file, an interview or a study?"""

import json
from collections import Counter
from dataclasses import asdict
from typing import Annotated, Any

import typer

from ...errors import InputError
from ..findings import print_finding
from ..options import DEFAULT_BUDGET, BaseUrl, Budget, MaxTokens, ModelName, optional_client
from ..output import counted
from ..storage import DEFAULT_STORE, StoreUrl
from ..studies import AtOnce, show_progress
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
    concurrency: AtOnce = 4,
    store: StoreUrl = DEFAULT_STORE,
    base_url: BaseUrl = None,
    model: ModelName = None,
    no_model: Annotated[
        bool, typer.Option("--no-model", help="Let rules decide, even if a model is set.")
    ] = False,
    budget: Budget = DEFAULT_BUDGET,
    max_tokens: MaxTokens = None,
) -> None:
    """Check a claim or a quotation against what was said: with the model if one is set, or else by rules."""
    if not claim.strip():
        raise InputError("The claim is empty.")
    if speaker is not None and with_interviewer:
        raise InputError("Give either --speaker or --with-interviewer, not both.")
    participant_only = speaker is None and not with_interviewer
    if client := None if no_model else optional_client(base_url, model, max_tokens=max_tokens):
        client.condenses = False
    options: dict[str, Any] = {"budget": budget, "concurrency": concurrency, "on_progress": show_progress}
    with interviews_of(target, store, interviewer, conversation, encoding, **options) as chosen:
        findings = chosen.study(client).check(claim, "assistant" if participant_only else speaker)
        undecided = [id for id, one in findings.items() if one.status in ("not_found", "unsure")]
        for id in undecided if participant_only else ():
            if chosen.memory.conversation(id, create=False).check(claim, "user").status == "supported":
                tell(f"{id}: the interviewer said this. --with-interviewer counts their words too.")
    if as_json:
        print(json.dumps([{"id": id, **asdict(one)} for id, one in findings.items()], indent=2))
    else:
        for id, finding in findings.items():
            print_finding(id if chosen.is_study else None, finding)
        if chosen.is_study:
            counts = Counter(one.status.replace("_", " ") for one in findings.values())
            shares = ", ".join(f"{count} {status}" for status, count in counts.most_common())
            print(f"\n{counted(len(findings), 'interview')}: {shares}.")
