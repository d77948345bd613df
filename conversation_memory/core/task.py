"""The messages that say what an agent is doing, which stay whole when they leave the window."""

from typing import NamedTuple

from ..text.sentences import is_question
from .analysis import SHORT
from .log import Log

_PAUSE = 2  # turns without a call, such as a question and its answer, that do not end a piece of work
_MOST_TURNS = 40
_ALWAYS_FIRM = 2  # of the newest


class Task(NamedTuple):
    """Positions of messages, worthiest first."""

    firm: tuple[int, ...] = ()  # the reply being answered, the task, and what steered it since
    earlier: tuple[int, ...] = ()  # the user's other messages in the same run of work


def task_before(log: Log, opener: int, end: int) -> Task:
    """For a window that opens with this user message, in a conversation of `end` messages."""
    if not opener or not log.tool_totals[end]:
        return Task()
    starts, number = log.turn_starts, log.turn_of(opener)
    asked, idle, began = list[int](), 0, None
    # A message that starts the work may be the answer to what came before, unless it is a question.
    calls = log.tool_totals[min(end, log.turn(number).stop)] > log.tool_totals[opener]
    if calls and not is_question(log.messages[opener].speech.text[-SHORT:]):
        began = opener - 1
    for turn in reversed(range(max(0, number - _MOST_TURNS), number)):
        worked = log.tool_totals[starts[turn + 1]] > log.tool_totals[starts[turn]]
        if (idle := 0 if worked else idle + 1) > _PAUSE:
            break
        asked.append(starts[turn])
        began = starts[turn] if worked else began
    if began is None:
        return Task()
    # A message that breaks in after a tool's result steers the task that was under way.
    steering = next((n for n, at in enumerate([opener, *asked]) if not _interrupts(log, at)), len(asked))
    reply = [opener - 1] * (log.messages[opener - 1].role == "assistant")
    task = asked[steering - 1 : steering] if steering else []
    first = [began] * (began in asked)
    firm = dict.fromkeys([*reply, *task, *asked[: max(steering, _ALWAYS_FIRM)], *first])
    return Task(tuple(firm), tuple(at for at in asked if at not in firm))


def _interrupts(log: Log, position: int) -> bool:
    return position > 0 and log.messages[position - 1].role in ("tool", "user")
