"""A Memory's options, checked and ready for the engine."""

from collections.abc import Callable
from dataclasses import dataclass

from ..core.report import Report
from ..llm.counting import TokenCounter
from .embedding import Embedding
from .request import Condenser


@dataclass(frozen=True)
class Settings:
    """See `Memory`."""

    budget: int
    condenser: Condenser | str
    background: bool
    recall: bool | int
    counter: TokenCounter | None
    speech_field: str | None
    on_report: Callable[[Report], object] | None
    embed: Embedding | None = None
    tool_results: bool = True
    concurrency: int = 4
    on_progress: Callable[[int, int], object] | None = None

    def choose_condenser(self, auto: Condenser | None) -> Condenser | None:
        """`auto` is the model that the call itself goes to, if it is known."""
        return (
            auto if self.condenser == "auto" else None if isinstance(self.condenser, str) else self.condenser
        )
