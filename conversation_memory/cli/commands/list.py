"""`list`: what a store holds."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from ..output import print_columns
from ..storage import DEFAULT_STORE, StoreUrl, open_memory

_COLUMNS = ("ID", "STUDY", "STATE", "TURNS", "FOLLOW-UPS", "UPDATED (UTC)")


def register(app: typer.Typer) -> None:
    app.command("list")(list_)


def list_(
    store: StoreUrl = DEFAULT_STORE,
    study: Annotated[str | None, typer.Option(help="Only the interviews of this study.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with the metadata.")] = False,
) -> None:
    """List the conversations and journals in a store."""
    infos = open_memory(store, create=False).conversations()
    infos = [info for info in infos if study is None or info.metadata.get("study") == study]
    if as_json:
        print(json.dumps([asdict(info) for info in infos], indent=2))
        return
    if not infos:
        print("The store holds no conversations." if study is None else "That study has no interviews.")
        return
    rows = [_COLUMNS]
    for info in infos:
        state = "journal" if info.kind == "journal" else "ended" if info.ended else "open"
        in_study = " ".join(str(info.metadata.get("study", "-")).split())
        updated = info.updated[:16].replace("T", " ")
        rows.append((info.id, in_study, state, str(info.turns), str(info.follow_ups), updated))
    print_columns(rows)
