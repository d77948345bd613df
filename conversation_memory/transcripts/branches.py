"""Chats that are trees: every edit and regeneration starts a branch, and only one was on screen."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from ..errors import InputError
from . import fields
from .names import chat_role
from .times import iso_time

_PARENT = fields.words("parentmessageuuid parentmessageid parentuuid parentid")
_ID = fields.words("uuid messageid id")


def last_branch(made: Mapping[str, Any], parents: Mapping[str, str], current: object) -> list[str]:
    """From the root to `current`, or else to the newest leaf. `made` holds each node's time."""
    if not isinstance(current, str) or current not in made:
        inner = set(parents.values())
        leaves = [name for name in made if name not in inner] or list(made)
        current = max(reversed(leaves), key=made.__getitem__, default=None)
    path: dict[str, None] = {}
    while current is not None and current in made:
        if current in path:
            raise InputError("a conversation's messages form a loop, so the export is damaged.")
        path[current] = None
        current = parents.get(current)
    return list(reversed(path))


def left_out(count: int) -> list[str]:
    remark = f"Left out edited or regenerated messages that are not on the last branch ({count:,})."
    return [remark] if count else []


def on_screen(records: list[dict[str, Any]], current: object) -> list[int]:
    """The positions of the last branch, in a list of messages that name their parents, as Claude's do.

    Between people a parent is only what a message replies to, so all of theirs stay.
    """
    ids = [fields.scalar(record, _ID) for record in records]
    positions = {id: at for at, id in enumerate(ids) if id}
    parents = {id: fields.scalar(record, _PARENT) for id, record in zip(ids, records, strict=True)}
    is_tree = len(positions) == len(records) and any(parent in positions for parent in parents.values())
    if not is_tree or not all(
        chat_role(fields.scalar(each, fields.ROLE + fields.SPEAKER)) for each in records
    ):
        return list(range(len(records)))
    # Messages from before an app kept parents follow one another.
    for before, id in pairwise(ids):
        if parents[id]:
            break
        parents[id] = before
    made = {id: iso_time(fields.time_of(records[at])) or "" for id, at in positions.items()}
    return [positions[id] for id in last_branch(made, parents, current)]
