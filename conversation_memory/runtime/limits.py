"""What is learned about a server: the size that it accepts, and how its count compares with ours.

Both only ever tighten the budget, and in coarse steps, so that the cut stays where it is from turn to turn.
"""

import logging

from .expiring import Expiring
from .request import Prepared, Request

log = logging.getLogger("conversation_memory")

# The provider's tokens per one of ours. A report beyond the last step is about something else than our text.
RATIOS = (1.1, 1.2, 1.35, 1.5, 1.7, 2.0, 2.4, 3.0)

_TOLERANCE = 1.02
# Chat templates and tool preambles add a fixed amount, which in a short request would pass for a ratio.
_TELLING_SHARE = 0.4  # of the budget
_TELLING_TOKENS = 4000
_FEWEST_TOKENS = 100
_LIFETIME = 24 * 3600.0


class Limits:
    def __init__(self) -> None:
        self._ceilings: Expiring[tuple[str, str | None], int] = Expiring(1000, _LIFETIME)
        # Ratios depend on the language spoken, so one scope's is not imposed on another.
        self._ratios: Expiring[tuple[str, str, str | None], float] = Expiring(10_000, _LIFETIME)

    def budget(self, request: Request, asked: int, margin: float | None) -> int:
        """In our tokens. `margin` is the ratio to assume at first, or None if the counter is the caller's."""
        if margin is not None:
            asked = int(asked / max(margin, self._ratios.get(_speaker(request)) or margin))
        return min(asked, self._ceilings.get(_server(request)) or asked)

    def learn_ceiling(self, request: Request, ceiling: int) -> None:
        log.warning("The model's window is smaller than the budget; now using %d tokens.", ceiling)
        self._ceilings.put(_server(request), min(ceiling, self._ceilings.get(_server(request)) or ceiling))

    def learn_ratio(self, request: Request, prepared: Prepared, reported: int, margin: float) -> None:
        counted = prepared.report.total_tokens
        ratio = max(margin, self._ratios.get(_speaker(request)) or margin)
        telling = counted >= _TELLING_TOKENS or (
            counted >= _FEWEST_TOKENS and reported >= prepared.report.budget * ratio * _TELLING_SHARE
        )
        if not telling or not counted * ratio * _TOLERANCE < reported <= counted * RATIOS[-1]:
            return
        if request.server_adds or any(request.format.read(wire).guessed for wire in prepared.messages):
            return
        step = next(step for step in RATIOS if counted * step >= reported)
        log.info("The provider counts up to %.2f tokens for each of ours; the budget allows for it.", step)
        self._ratios.put(_speaker(request), step)


def _server(request: Request) -> tuple[str, str | None]:
    return request.endpoint, request.model


def _speaker(request: Request) -> tuple[str, str, str | None]:
    return request.scope, request.endpoint, request.model
