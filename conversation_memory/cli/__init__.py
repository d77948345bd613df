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


def build_app() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_root)
    for module in pkgutil.iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}").register(app)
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


def _show_version(asked: bool) -> None:
    if asked:
        print(version("conversation-memory"))
        raise typer.Exit


def _root(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Long conversations for any chat model, without inventing their past."""
