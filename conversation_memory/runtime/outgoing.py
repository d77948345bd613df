"""The last step before the wire: makes the planned messages follow the provider's rules."""

from dataclasses import replace

from ..formats.base import Wire, WireFormat
from ..formats.breakpoints import keep_working
from ..formats.repairs import joined, leave_out_media, renumber_citations
from .limits import Allowance
from .request import Layout, Prepared, Request
from .thinking import ThinkingGuard


def conform(
    request: Request,
    prepared: Prepared,
    allowance: Allowance,
    thinking: ThinkingGuard | None,
    *,
    recall: bool,
) -> Prepared:
    format, report, head = request.format, prepared.report, prepared._layout.head
    messages, origins, changed = prepared.messages, prepared._layout.origins, set(prepared._layout.changed)
    shortened = len(origins) < len(request.messages)

    left_out = []
    if allowance.limits_media:
        needed = request.needed(prepared)
        left_out = leave_out_media(
            messages,
            lambda at: origins[at] in needed,
            allowance.images,
            allowance.media_bytes,
            format.text_part_type,
        )
        report = replace(report, media_left_out=len(left_out))
    if shortened or left_out:
        changed |= {
            origins[at] for at in (*left_out, *renumber_citations(request.messages, messages, origins))
        }

    fleeting = origins.index(head) if report.tokens["recall"] or report.tokens["context"] else None
    changed |= {origins[at] for at in keep_working(format, request.marks, messages, origins, fleeting)}
    if shortened and (order := format.order(messages, origins)):
        messages, origins = [messages[at] for at in order], [origins[at] for at in order]
    if shortened and request.pin:
        changed |= _alternate(format, messages, origins)

    prepared = Prepared(messages, report, Layout(origins, frozenset(changed), head, prepared._layout.plan))
    if thinking is None:
        return prepared
    # Recall will open some later turn, and all thinking before it must then go. It goes now, so that the
    # provider's cache is not lost then.
    return thinking.without_stale(request, prepared, outlived=fleeting is not None or (shortened and recall))


def _alternate(format: WireFormat, messages: list[Wire], origins: list[int]) -> set[int]:
    """A pinned user message whose answer is gone joins the next: strict templates refuse two running."""
    changed = set()
    for at in reversed(range(1, len(messages))):
        pair = messages[at - 1 : at + 1]
        parted = origins[at - 1] + 1 < origins[at]
        if parted and all(format.read(wire).role == "user" for wire in pair) and format.can_join(pair[0]):
            messages[at - 1 : at + 1] = [joined(format, *pair)]
            changed.add(origins[at])
            del origins[at - 1]
    return changed
