"""`status`: how far each participant of a study has come."""

import json
from collections import Counter
from dataclasses import asdict
from typing import Annotated, get_args

import typer

from ..output import counted, print_columns
from ..storage import DEFAULT_STORE, StoreUrl, open_memory

_COLUMNS = ("PARTICIPANT", "STATE", "TURNS", "LINK", "UPDATED (UTC)")


def register(app: typer.Typer) -> None:
    app.command()(status)


def status(
    study: Annotated[str, typer.Argument(metavar="STUDY")],
    store: StoreUrl = DEFAULT_STORE,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show each participant of a study, and how many are in each state."""
    from ...conversations.participants import State

    found = open_memory(store, create=False).study(study).status()
    states = Counter(each.state for each in found)
    counts = {state: states[state] for state in get_args(State)}
    if as_json:
        print(json.dumps({"participants": list(map(asdict, found)), "counts": counts}, indent=2))
        return
    rows = [
        (
            one.code,
            one.state,
            str(one.turns),
            "open" if one.has_link else "-",
            one.updated[:16].replace("T", " "),
        )
        for one in found
    ]
    print_columns([_COLUMNS, *rows])
    each_state = ", ".join(f"{count:,} {state}" for state, count in counts.items() if count)
    print(f"\n{counted(len(found), 'participant')}: {each_state}.")
