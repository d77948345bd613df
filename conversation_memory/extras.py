"""Optional dependencies: a missing one names its install command."""

from collections.abc import Iterator
from contextlib import contextmanager

from .errors import ConversationMemoryError


class MissingExtraError(ConversationMemoryError, ImportError):
    """An optional dependency is not installed."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        command = f'pip install "conversation-memory[{extra}]"'
        raise MissingExtraError(f"{error.name} is not installed. Install it with: {command}") from error
