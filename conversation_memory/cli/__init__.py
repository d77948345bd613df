"""The `conversation-memory` command. Each module in `commands` adds its own with `register(app)`."""

import logging
import pkgutil
import sys
from importlib import import_module
from importlib.metadata import version
from typing import Annotated

import typer

from ..errors import ConversationMemoryError
from . import commands
from .output import printable
from .usage import tell_usage

_PANELS = {
    "Try it": ("demo", "chat"),
    "Interviews": ("interview", "status", "ask", "search", "claim", "import", "convert", "export"),
    "The store": ("list", "check", "redact", "erase"),
    "See and measure": ("inspect", "eval", "fade"),
    "Long-running": ("serve", "journal"),
}


def build_app() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_root)
    for module in pkgutil.iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}").register(app)
    _arrange(app)
    return app


def main() -> None:
    logging.basicConfig(format="%(message)s")
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")
    try:
        build_app()(prog_name="conversation-memory")
    except (ConversationMemoryError, OSError) as error:
        sys.exit(f"Error: {printable(str(error))}")


def _arrange(app: typer.Typer) -> None:
    """List the commands by task, not by the names of their modules."""
    panels = {name: title for title, names in _PANELS.items() for name in names}
    for command in app.registered_commands:
        command.name = command.name or getattr(command.callback, "__name__", "")
        command.rich_help_panel = panels[str(command.name)]
    for group in app.registered_groups:
        group.rich_help_panel = panels[str(group.name)]
    app.registered_commands.sort(key=lambda command: list(panels).index(str(command.name)))


def _show_version(asked: bool) -> None:
    if asked:
        print(version("conversation-memory"))
        raise typer.Exit


def _root(
    context: typer.Context,
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Long conversations for any chat model, without inventing their past."""
    context.call_on_close(tell_usage)
