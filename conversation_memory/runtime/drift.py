"""A report's conflicts, which are worked out when they are first read."""

import weakref
from dataclasses import replace

from ..claims.drift import newest_conflicts
from ..core.log import Log
from ..core.report import Conflict
from .request import Prepared
from .tracks import Track


def with_conflicts(prepared: Prepared, track: Track) -> Prepared:
    """The report gives the same conflicts whatever has become of the track by then.

    A log only appends to its list of messages, and takes a new list when it is truncated. So the start of
    this list stays as it is now, and the log can be made again from it.
    """
    messages, length, cached = track.log.messages, len(track.log.messages), weakref.ref(track)

    def conflicts() -> tuple[Conflict, ...]:
        live = cached()
        if live and live.lock.acquire(blocking=False):
            try:
                if live.log.messages is messages:
                    return newest_conflicts(live.log, length)
            finally:
                live.lock.release()
        log = Log()
        for message in messages[:length]:
            log.append(message)
        return newest_conflicts(log, length)

    return replace(prepared, report=replace(prepared.report, _conflicts=conflicts))
