"""One call to a provider: its resends, and what its reply teaches."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..core.analysis import Count
from ..errors import BudgetError
from ..formats.base import dig
from ..formats.media import kind_of, payload_of
from ..formats.repairs import attachments
from ..formats.replies import cached_tokens, failure, prompt_tokens
from ..llm.overflow import Overflow, TooLarge, overflow_in, overflow_of
from .flow import Flow
from .limits import Allowance, Limits
from .request import Prepared, Request
from .thinking import ThinkingGuard

log = logging.getLogger("conversation_memory")

# Takes a reply, or each event of its stream as it passes, as JSON or as an SDK's object. It never raises.
Observe = Callable[[object], None]

MOST_RESENDS = 4


@dataclass(eq=False)
class Exchange:
    """`prepare`, send, and then either `accepted`, or `may_resend` and round again."""

    _request: Request
    _counter: Callable[[Request], Flow[tuple[Count, float | None]]]
    _prepare: Callable[[Request, Allowance | None], Flow[Prepared]]
    _limits: Limits
    _thinking: ThinkingGuard
    _allowance: Allowance | None = None  # what the refusals so far leave
    _refusals: list[Exception] = field(default_factory=list, repr=False)

    def prepare(self) -> Flow[Prepared]:
        self._count, self._margin = yield from self._counter(self._request)
        try:
            self._sent = yield from self._prepare(self._request, self._allowance)
        except BudgetError:
            if not self._refusals:
                raise
            raise self._refusals[-1] from self._refusals[-1].__cause__
        return self._sent

    def may_resend(self, error: Exception) -> bool:
        """Whether the provider found the request too large, or objected to its thinking blocks."""
        if len(self._refusals) == MOST_RESENDS or self._request.continues:
            return False
        if overflow := overflow_of(error):
            if not (smaller := self._smaller(overflow)):
                return False
            if self._allowance is None:
                self._refused = self._sent
            self._allowance = smaller.within(self._allowance or smaller)
        elif not self._thinking.refused(self._request, self._sent, error):
            return False
        self._refusals.append(error)
        return True

    def accepted(self) -> None:
        if self._allowance:
            self._limits.learn_refusal(self._request, self._refused, self._allowance)

    def observe(self, reply: object) -> None:
        """Learn from reported usage, and from an overflow that came under status 200, too late to resend."""
        request, sent = self._request, self._sent
        try:
            if reported := prompt_tokens(reply):
                if self._margin:  # with the caller's own counter, the budget is in its tokens
                    cached = cached_tokens(reply) if reported < sent.report.total_tokens else 0
                    self._limits.learn_usage(request, sent, reported, cached, self._count, self._margin)
            elif (cause := failure(reply)) and (overflow := overflow_in(cause)):
                smaller = self._smaller(overflow)
                # A request with nothing to evict says more about its own size than about the window.
                if smaller and sent.report.in_window > 1:
                    self._limits.learn_refusal(request, sent, smaller)
        except Exception as error:  # a wrapped function may return anything
            log.debug("Reading a reply's usage raised %s.", type(error).__name__)

    def overhear(self, messages: list[Any], usage: object) -> None:
        """Takes a `ChatClient`'s usage. A wrapped function may also call one about something else."""
        ours = self._sent.messages
        if len(messages) == len(ours) and dig(messages[-1:], 0, "content") == dig(ours[-1:], 0, "content"):
            self.observe({"usage": usage})

    def _smaller(self, overflow: Overflow | TooLarge) -> Allowance | None:
        """What to try next, if anything can give way."""
        sent = self._sent
        if isinstance(overflow, TooLarge):
            needed = self._request.needed(sent)
            pairs = zip(sent._layout.origins, sent.messages, strict=True)
            media = [(index in needed, part) for index, wire in pairs for part in attachments(wire)]
            if overflow.most_images is not None:
                images = [stays for stays, part in media if kind_of(part) == "image"]
                fits = sum(images) <= overflow.most_images < len(images)
                return Allowance(images=overflow.most_images) if fits else None
            if not all(stays for stays, _ in media):
                last_try = len(self._refusals) == MOST_RESENDS - 1
                size = sum(len(payload_of(part)) for _, part in media)
                return Allowance(media_bytes=0 if last_try else size // 2)
            overflow = Overflow()
        tokens = overflow.smaller_budget(sent.report.total_tokens, self._request.reply_tokens)
        return Allowance(max(1, tokens), "overflow")
