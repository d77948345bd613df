"""Small conversations for tests of what is quoted."""

from conversation_memory import Memory
from conversation_memory.core.context import in_context
from conversation_memory.core.log import Log
from conversation_memory.formats.chat import CHAT
from conversation_memory.recall import Past, Search
from conversation_memory.runtime.reader import Reader
from tests.support.conversations import assistant, filler, user
from tests.support.promises import tokens


def dialogue(*lines):
    """The user speaks first, and the sides alternate."""
    return [(assistant if at % 2 else user)(line) for at, line in enumerate(lines)]


def log_of(messages):
    log, reader = Log(), Reader(CHAT, tokens, None, tool_results=True)
    for message in messages:
        log.append(reader.message(message, CHAT.read(message)))
    return log


def needed_by(phrase, messages):
    """The text that must be quoted with the first sentence that holds the phrase."""
    log = log_of(messages)
    refs = (ref for entry in range(len(log.entries)) for ref in log.refs(entry))
    ref = next(ref for ref in refs if phrase in log.sentence(ref).text)
    group = in_context(log, log.passage_of(ref), len(log.entries))
    return " ".join(log.sentence(one).text for one in sorted(group))


def recalled(messages, question, *, window=(), room=400, carrying=None):
    """The block that recall alone brings back, beside notes that carry only the sentence with that phrase."""
    log = log_of([*messages, *window])
    refs = (ref for entry in range(len(messages) if carrying else 0) for ref in log.refs(entry))
    carried = frozenset(ref for ref in refs if carrying in log.sentence(ref).text)
    return Search(log, question, len(log.entries)).recall(Past(len(messages)), room, tokens, carried)


def remembered(opening, *, turns=20, budget=1000, **options):
    """A request in which the opening has left the window, and only notes and record can speak for it."""
    history = [*opening, *filler(turns, competing=0), user("Anything to add?")]
    return Memory(budget=budget, recall=False, **options).prepare(history)
