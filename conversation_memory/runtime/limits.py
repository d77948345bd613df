"""What is learned about a server: the size that it accepts, and how its count compares with ours.

A lesson only tightens the budget, and in coarse steps, so that the cut stays where it is from turn to turn.
It expires however much it is used, since the server may have changed, or the lesson been wrong.
"""

import logging
import sys
from collections.abc import Hashable
from dataclasses import dataclass, replace

from ..core.analysis import Count
from ..core.report import BudgetSource
from ..formats.base import Reading, as_json, dig, plain
from ..formats.breakpoints import canonical
from ..llm.overflow import HEADROOM
from .expiring import Expiring
from .request import Prepared, Request

log = logging.getLogger("conversation_memory")

# The provider's tokens per one of ours. A report beyond the last step is about something else than our text.
RATIOS = (1.1, 1.2, 1.35, 1.5, 1.7, 2.0, 2.4, 3.0)
REFUSAL_LIFETIME = 3600.0  # learning it again costs one resend
USAGE_LIFETIME = 24 * 3600.0  # learning it again costs some oversized requests
UNLIMITED = sys.maxsize

_TOLERANCE = 1.02
# Chat templates and tool preambles add a fixed amount, which in a short request would pass for a ratio.
_TELLING_SHARE = 0.4  # of the budget
_TELLING_TOKENS = 4000
_FEWEST_TOKENS = 100

_SMALLEST_WINDOW = 1000  # a flat count below this is more likely the part of a prompt that was not cached
_WELL_BELOW = 0.9
_TELLING_CHANGE = 200  # tokens
_STRIKES = 2
_STANDING_STILL, _TOO_FAST = 1 / 3, 1.25
_CONVERSATIONS_PER_OPENING = 8


@dataclass(frozen=True)
class Allowance:
    """The most that one request may hold."""

    tokens: int = UNLIMITED
    source: BudgetSource = "given"
    images: int = UNLIMITED
    media_bytes: int = UNLIMITED

    @property
    def limits_media(self) -> bool:
        return min(self.images, self.media_bytes) < UNLIMITED

    def within(self, other: "Allowance") -> "Allowance":
        tighter = other if other.tokens < self.tokens else self
        images, media_bytes = min(self.images, other.images), min(self.media_bytes, other.media_bytes)
        return Allowance(tighter.tokens, tighter.source, images, media_bytes)


@dataclass(frozen=True)
class _Baseline:
    """The last request of a conversation at which the provider's count still followed ours."""

    sent: int
    reported: int
    strikes: int = 0  # requests since then at which it did not

    def is_followed_by(self, sent: int, reported: int, text: str) -> bool:
        """Whether the provider's count changed in proportion to ours.

        At a full window it stands still. While one long message is missing it changes too fast for its size,
        but so may a tokeniser that is better than ours at some script.
        """
        pace = (reported - self.reported) / (sent - self.sent) * self.sent / self.reported
        latin = len(text.encode("ascii", "ignore")) > len(text) * 0.95
        return pace > _STANDING_STILL and not (latin and pace > _TOO_FAST and reported < sent * _WELL_BELOW)


class Limits:
    """The lessons of one Memory: by server and model, or by conversation where media may be the cause."""

    def __init__(self) -> None:
        def lessons(lifetime: float) -> Expiring:  # type: ignore[type-arg]
            return Expiring(10_000, lifetime, renewed_by_use=False)

        self._learned = False  # most processes never learn a thing, and then look nothing up
        # With the reply's allowance in the refused request, which took from the same window.
        self._ceilings: Expiring[Hashable, tuple[int, int]] = lessons(REFUSAL_LIFETIME)
        # By a conversation's opening; then by the place and fingerprint of a message that tells it apart.
        self._own: Expiring[Hashable, dict[tuple[int, int], Allowance]] = lessons(REFUSAL_LIFETIME)
        self._windows: Expiring[Hashable, int] = lessons(USAGE_LIFETIME)
        # Ratios depend on the language spoken, so one scope's is not imposed on another.
        self._ratios: Expiring[Hashable, float] = lessons(USAGE_LIFETIME)
        self._most_reported: Expiring[Hashable, int] = lessons(REFUSAL_LIFETIME)
        self._baselines: Expiring[Hashable, _Baseline] = lessons(USAGE_LIFETIME)

    def allowance(self, request: Request, asked: int, margin: float | None) -> Allowance:
        """In our tokens. `margin` is the ratio to assume at first, or None if the counter is the caller's."""
        allowed = Allowance(int(asked / margin), "margin") if margin and margin > 1 else Allowance(asked)
        if not self._learned:
            return allowed
        if margin and (ratio := self._ratios.get(_speaker(request))):
            allowed = allowed.within(Allowance(int(asked / ratio), "usage"))
        if window := self._windows.get(_server(request)):
            room = max(window - request.reply_tokens, window // 2) * HEADROOM
            allowed = allowed.within(Allowance(int(room / self._ratio(request, margin or 1)), "truncation"))
        if refused := self._ceilings.get(_server(request)):
            ceiling, reply_tokens = refused
            spare = int(max(0, reply_tokens - request.reply_tokens) * HEADROOM)
            allowed = allowed.within(Allowance(ceiling + spare, "overflow"))
        if len(self._own):
            for (index, mark), own in (self._own.get(_conversation(request)) or {}).items():
                if _fingerprint(request, index) == mark:
                    allowed = allowed.within(own)
        return allowed

    def learn_refusal(self, request: Request, refused: Prepared, accepted: Allowance) -> None:
        """A refusal says something about the server only if we knew the size of what it refused."""
        self._learned = True
        pairs = zip(refused._layout.origins, _readings(request, refused), strict=True)
        guessed = [index for index, reading in pairs if reading.guessed]
        if not (guessed or request.server_adds or accepted.limits_media):
            log.warning(
                "The model's window is smaller than the budget; now using %d tokens.", accepted.tokens
            )
            self._ceilings.put(_server(request), (accepted.tokens, request.reply_tokens))
            return
        log.warning("A request with media was too large; less of that conversation is sent from now on.")
        index, key = guessed[0] if guessed else refused._layout.head, _conversation(request)
        known = dict([*(self._own.get(key) or {}).items()][-_CONVERSATIONS_PER_OPENING:])
        place = index, _fingerprint(request, index)
        known[place] = replace(accepted, source="media").within(known.get(place, accepted))
        self._own.put(key, known)

    def learn_usage(
        self, request: Request, sent: Prepared, reported: int, cached: int, count: Count, margin: float
    ) -> None:
        if request.server_adds:
            return
        counted = sent.report.total_tokens
        # Some servers leave cached tokens out of their count. Adding them twice can only miss a truncation.
        low = reported + cached < counted * margin * _WELL_BELOW
        if reported >= _SMALLEST_WINDOW and (low or margin > 1):  # OpenAI's own models refuse, and never cut
            most = self._most_reported.get(_server(request)) or 0
            if reported > most:
                self._most_reported.put(_server(request), reported)
        if low:
            self._watch_for_truncation(request, sent, reported + cached, count)
        elif counted * margin * _TOLERANCE < reported <= counted * RATIOS[-1]:
            self._learn_ratio(request, sent, reported, self._ratio(request, margin))

    def _ratio(self, request: Request, margin: float) -> float:
        return max(margin, self._ratios.get(_speaker(request)) or margin)

    def _learn_ratio(self, request: Request, sent: Prepared, reported: int, ratio: float) -> None:
        counted = sent.report.total_tokens
        telling = counted >= _TELLING_TOKENS or (
            counted >= _FEWEST_TOKENS and reported >= sent.report.budget * ratio * _TELLING_SHARE
        )
        if not telling or reported <= counted * ratio * _TOLERANCE:
            return
        if not any(reading.guessed for reading in _readings(request, sent)):
            step = next(step for step in RATIOS if counted * step >= reported)
            log.info(
                "The provider counts up to %.2f tokens for each of ours; the budget allows for it.", step
            )
            self._learned = True
            self._ratios.put(_speaker(request), step)

    def _watch_for_truncation(self, request: Request, sent: Prepared, reported: int, count: Count) -> None:
        """Another tokeniser's count is lower, but follows ours. A truncating server's does not."""
        window = self._most_reported.get(_server(request))
        if not window or reported < window / 2:
            return
        readings = _readings(request, sent)
        if any(reading.guessed for reading in readings):
            return
        # Only what every server must read: a template may drop reasoning, and write tools more briefly.
        texts = [text for reading in readings for text in (reading.speech, *reading.results)]
        firm = sent.report.tokens["system"] + sum(map(count, texts))
        newest = sum(count(text) for reading in readings[-2:] for text in (*reading.texts, *reading.results))
        if abs(reported - newest) < _TELLING_CHANGE // 4:  # the server counts only what it had not cached
            return
        key = _conversation(request), sent.report.tokens["tools"]
        last = self._baselines.get(key)
        if last and abs(firm - last.sent) < _TELLING_CHANGE:
            return
        if not last or last.is_followed_by(firm, reported, "".join(texts)):
            # A truncating server's count wavers by a message or so, which is not following.
            if not last or abs(reported - last.reported) >= _TELLING_CHANGE:
                self._baselines.put(key, _Baseline(firm, reported))
        elif last.strikes + 1 < _STRIKES or reported >= firm:
            self._baselines.put(key, replace(last, strikes=last.strikes + 1))
        elif window != self._windows.get(_server(request)):
            log.warning(
                "The server reports at most %d prompt tokens however many are sent, so it is cutting prompts "
                "short. Requests now fit that window. Raise the window (for Ollama, OLLAMA_CONTEXT_LENGTH), "
                "or lower the budget.",
                window,
            )
            self._learned = True
            self._windows.put(_server(request), window)


def _readings(request: Request, sent: Prepared) -> list[Reading]:
    return list(map(request.format.read, sent.messages))


def _server(request: Request) -> Hashable:
    return request.endpoint, request.model


def _speaker(request: Request) -> Hashable:
    return request.scope, request.endpoint, request.model


def _conversation(request: Request) -> Hashable:
    first = (at for at, message in enumerate(request.messages) if dig(message, "role") == "user")
    return _speaker(request), _fingerprint(request, next(first, 0))


def _fingerprint(request: Request, index: int) -> int:
    return hash(as_json([canonical(plain(message)) for message in request.messages[index : index + 1]]))
