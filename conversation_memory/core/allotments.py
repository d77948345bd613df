"""Where a digest's room went. No choice depends on this: it is kept so that each can be explained."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from .analysis import Passage

# "lent" are turns whose place in the window recall borrowed, and "held" is what the digest had before that.
Purpose = Literal["task", "instruction", "note", "rank", "trace", "lent", "held"]
Refusal = Literal["long", "tied"]  # for the room that was left; to too many other passages


class Allotment(NamedTuple):
    """One pass over the room, in the order in which they were made."""

    purpose: Purpose
    tokens: int
    quoted: Sequence[tuple[Passage, tuple[int, ...]]]  # each with the entries whose words it added
    refused: Mapping[Passage, Refusal]  # any other passage came after the room was used up
    fields: Sequence[int]  # of the passages that were offered; flat, since hundreds stay in the cache

    @property
    def offered(self) -> Iterator[Passage]:
        """Best first."""
        return map(Passage, self.fields[::3], self.fields[1::3], self.fields[2::3])
