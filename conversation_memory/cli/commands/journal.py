"""`journal`: one conversation that lasts months."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...errors import InputError
from ..options import BaseUrl, ModelName, optional_client
from ..output import printable
from ..storage import DEFAULT_STORE, StoreUrl, open_memory

if TYPE_CHECKING:
    from ...journal.journal import Journal

Id = Annotated[str, typer.Argument(metavar="ID", help="The journal's name.")]
Now = Annotated[str | None, typer.Option(metavar="TIME", help="ISO 8601. The default is the present.")]
Zone = Annotated[
    str | None,
    typer.Option("--timezone", "--tz", help="Such as Europe/Berlin. It is remembered; the default is UTC."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def register(app: typer.Typer) -> None:
    journal = typer.Typer(no_args_is_help=True, help="Keep a journal: days, weeks, months and a core.")
    for command in (add, rollup, context, status, export):
        journal.command()(command)
    journal.command("import")(import_)
    sticky = typer.Typer(no_args_is_help=True, help="Facts that stay in view.")
    sticky.command("list")(notes)
    sticky.command("add")(stick)
    sticky.command("remove")(unstick)
    sticky.command()(category)
    journal.add_typer(sticky, name="sticky")
    app.add_typer(journal, name="journal")


def add(
    id: Id,
    text: Annotated[str, typer.Argument(metavar="TEXT", help='The entry, or "-" to read standard input.')],
    at: Now = None,
    source: Annotated[str | None, typer.Option(help="Where it came from, such as calendar.")] = None,
    assistant: Annotated[bool, typer.Option("--assistant", help="The model said it, not the user.")] = False,
    key: Annotated[str | None, typer.Option(help="Makes it harmless to run this command twice.")] = None,
    timezone: Zone = None,
    store: StoreUrl = DEFAULT_STORE,
) -> None:
    """Write an entry to the day's log."""
    from ...journal.times import parse_time
    from ...transcripts.decoding import decode

    said, when = decode(sys.stdin.buffer.read()).strip() if text == "-" else text, at and parse_time(at)
    journal = _open(store, id, create=True, timezone=timezone)
    added = journal.add(said, at=when, source=source, role="assistant" if assistant else "user", key=key)
    print("Added." if added else "Already there.")


def rollup(
    id: Id,
    now: Now = None,
    timezone: Zone = None,
    base_url: BaseUrl = None,
    model: ModelName = None,
    store: StoreUrl = DEFAULT_STORE,
) -> None:
    """Roll up every finished day, week and month. A model, if given, chooses what each month keeps."""
    done = _open(store, id, timezone=timezone, model=optional_client(base_url, model)).rollup(now)
    made = [f"{name}: {count}" for name, count in asdict(done).items() if count]
    print(f"Rolled up {', '.join(made)}." if made else "Up to date.")


def context(
    id: Id,
    budget: Annotated[int, typer.Option(min=1, help="The most tokens to print.")] = 2000,
    now: Now = None,
    query: Annotated[str, typer.Option(help="Also bring back what bears on this.")] = "",
    core: Annotated[bool, typer.Option(help="Whether to include the months before this one.")] = True,
    as_json: AsJson = False,
    store: StoreUrl = DEFAULT_STORE,
) -> None:
    """Print today, this week, this month, the core and sticky notes, within a budget."""
    loaded = _open(store, id).context(budget, now=now, query=query, core=core)
    if as_json:
        _print_json(asdict(loaded))
    elif loaded.text:
        print(printable(loaded.text))


def status(id: Id, now: Now = None, as_json: AsJson = False, store: StoreUrl = DEFAULT_STORE) -> None:
    """Show what a journal holds, and what is due."""
    state = _open(store, id).status(now)
    if as_json:
        return _print_json(asdict(state))
    span = f", from {state.first} to {state.last}" if state.first else ""
    print(f"Entries: {state.entries:,}\nDays: {state.days:,}{span}\nTime zone: {state.timezone}")
    print("Rolled up: " + ", ".join(f"{tier} {count:,}" for tier, count in state.rolled_up.items()))
    print(f"Due for rollup: {state.due:,}\nSticky notes: {state.sticky_notes:,}")
    for anomaly in state.anomalies:
        print(f"Anomaly: {anomaly}.")
    return None


def export(
    id: Id,
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    now: Now = None,
    force: Annotated[bool, typer.Option("--force", help="Replace files that someone has edited.")] = False,
    store: StoreUrl = DEFAULT_STORE,
) -> None:
    """Write MEMORY.md and the tree under memory/diary."""
    written = _open(store, id).export(folder, now=now, force=force)
    print(printable(f"Exported {len(written):,} files to {folder}."))


def import_(
    id: Id,
    path: Annotated[Path, typer.Argument(metavar="PATH")],
    timezone: Zone = None,
    store: StoreUrl = DEFAULT_STORE,
) -> None:
    """Read an exported tree, a folder of daily files, or a MEMORY.md."""
    done = _open(store, id, create=True, timezone=timezone).import_from(path)
    for file, reason in done.skipped.items():
        print(printable(f"Skipped {file}: {reason}."), file=sys.stderr)
    print(f"Imported {done.added:,} entries; {done.already_there:,} were already there.")
    if done.redacted:
        print(f"Left out {done.redacted:,} that stand where an entry was redacted.")


def notes(id: Id, store: StoreUrl = DEFAULT_STORE) -> None:
    """List the sticky notes, with their ids and the days on which they were said."""
    from ...journal.sticky import said_on

    for note in _open(store, id).sticky_notes():
        about = f"{note.category}; {'yours, ' if note.own else ''}{said_on(note.days) or 'undated'}"
        print(printable(f"{note.id}  [{about}]  {' '.join(note.text.split())}"))


def stick(
    id: Id,
    text: Annotated[str, typer.Argument(metavar="TEXT")],
    category: Annotated[str, typer.Option(help="Any name.")] = "facts",
    store: StoreUrl = DEFAULT_STORE,
) -> None:
    """Add a sticky note of your own."""
    print(f"Added sticky note {_open(store, id, create=True).add_sticky(text, category)}.")


def unstick(
    id: Id,
    note: Annotated[str, typer.Argument(metavar="NOTE", help="Its id, as `sticky list` shows it.")],
    store: StoreUrl = DEFAULT_STORE,
) -> None:
    """Remove a sticky note."""
    _open(store, id).remove_sticky(note)
    print("Removed.")


def category(
    id: Id,
    name: Annotated[str, typer.Argument(metavar="NAME")],
    keywords: Annotated[list[str] | None, typer.Argument(metavar="[KEYWORD]...")] = None,
    store: StoreUrl = DEFAULT_STORE,
) -> None:
    """File recurring facts with any of these words under a category. With none, drop the category."""
    from ...journal.settings import category_name, changes, settings_of
    from ...store.records import checked_id

    name = category_name(name)
    with (
        open_memory(store, create=True)._stored().store.transcripts.editing(checked_id(id), "journal") as edit
    ):
        categories = {**settings_of(edit.head).categories, name: keywords or []}
        if not keywords and name not in settings_of(edit.head).categories:
            raise InputError(f"Give the keywords that put a fact under {name!r}.")
        edit.update_metadata(changes(categories={k: words for k, words in categories.items() if words}) or {})
    print("Saved.")


def _open(store: str, id: str, *, create: bool = False, **options: Any) -> "Journal":
    return open_memory(store, create=create).journal(id, create=create, **options)


def _print_json(value: object) -> None:
    print(json.dumps(value, indent=2, default=str))
