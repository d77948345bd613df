"""Small conversations for tests of what is quoted."""

from conversation_memory import Memory
from conversation_memory.core.archive import Archive
from conversation_memory.core.history import History
from conversation_memory.core.message import Message, Speech
from conversation_memory.recall import Recall
from tests.support.conversations import assistant, filler, user
from tests.support.promises import tokens


def dialogue(*lines):
    """The user speaks first, and the sides alternate."""
    return [(assistant if at % 2 else user)(line) for at, line in enumerate(lines)]


def archive_of(messages, end=None):
    history = History()
    for message in messages:
        text = message["content"]
        history.append(
            Message(message["role"], tokens(text) + 4, Speech(text), message.get("name"), message.get("time"))
        )
    archive = Archive(history)
    archive.extend(len(messages) if end is None else end)
    return archive


def needed_by(phrase, messages):
    """The text that must be quoted with the first sentence that holds the phrase."""
    archive = archive_of(messages)
    refs = (ref for index in range(len(messages)) for ref in archive.refs(index))
    ref = next(ref for ref in refs if phrase in archive.sentence(ref).text)
    return " ".join(archive.sentence(one).text for one in sorted(archive.closure([ref], len(messages))))


def recalled(messages, question, *, window=(), room=400, embed=None):
    """The block that recall alone brings back, with no notes or record beside it."""
    archive = archive_of([*messages, *window, user(question)], len(messages))
    return Recall(archive).passages(
        len(messages) + len(window), len(messages), room, tokens, frozenset(), embed
    )


def remembered(opening, *, turns=20, budget=1000, **options):
    """A request in which the opening has left the window, and only notes and record can speak for it."""
    history = [*opening, *filler(turns, competing=0), user("Anything to add?")]
    return Memory(budget=budget, recall=False, **options).prepare(history)
