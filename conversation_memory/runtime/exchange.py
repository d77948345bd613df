"""One call to a provider: its resends, and what its reply teaches."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field

from ..errors import BudgetError
from ..formats.replies import failure, prompt_tokens
from ..llm.counting import encoding_for
from ..llm.overflow import Overflow, overflow_in, overflow_of
from .finishing import Finishing
from .flow import Flow
from .limits import Limits
from .request import Prepared, Request

log = logging.getLogger("conversation_memory")

# Takes a reply, or each event of its stream as it passes, as JSON or as an SDK's object. It never raises.
Observe = Callable[[object], None]

MOST_RESENDS = 4


@dataclass(eq=False)
class Exchange:
    """`prepare`, send, and then either `accepted`, or `may_resend` and round again."""

    _request: Request
    _prepare: Callable[[Request, int | None], Flow[Prepared]]
    _limits: Limits
    _finishing: Finishing
    _own_counter: bool  # the caller's, whose tokens the budget is in whatever the provider reports
    _ceiling: int | None = None
    _refusals: list[Exception] = field(default_factory=list, repr=False)

    def prepare(self) -> Flow[Prepared]:
        try:
            self._sent = yield from self._prepare(self._request, self._ceiling)
        except BudgetError:
            if not self._refusals:
                raise
            raise self._refusals[-1] from self._refusals[-1].__cause__
        return self._sent

    def may_resend(self, error: Exception) -> bool:
        """Whether the provider found the prompt too long, or objected to its thinking blocks."""
        if len(self._refusals) == MOST_RESENDS:
            return False
        if overflow := overflow_of(error):
            self._ceiling = self._below(overflow)
        elif not self._finishing.refused(self._request, self._sent, error):
            return False
        self._refusals.append(error)
        return True

    def accepted(self) -> None:
        if self._ceiling is not None:
            self._limits.learn_ceiling(self._request, self._ceiling)

    def observe(self, reply: object) -> None:
        """Learn from reported usage, and from an overflow that came under status 200, too late to resend."""
        try:
            if (reported := prompt_tokens(reply)) and not self._own_counter:
                margin = encoding_for(self._request.model)[1]
                self._limits.learn_ratio(self._request, self._sent, reported, margin)
            elif (cause := failure(reply)) and (overflow := overflow_in(cause)):
                self._learn_late(overflow)
        except Exception as error:  # a wrapped function may return anything
            log.debug("Reading a reply's usage raised %s.", type(error).__name__)

    def _learn_late(self, overflow: Overflow) -> None:
        # A request with nothing to evict says more about its own size than about the window.
        if self._sent.report.in_window > 1:
            self._limits.learn_ceiling(self._request, self._below(overflow))

    def _below(self, overflow: Overflow) -> int:
        return max(1, overflow.smaller_budget(self._sent.report.total_tokens, self._request.reply_tokens))
