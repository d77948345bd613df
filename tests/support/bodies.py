"""Request bodies through the engine, with no SDK and no socket."""

import copy

from conversation_memory import Memory, ProviderError
from conversation_memory.formats.anthropic import ANTHROPIC
from conversation_memory.runtime.flow import run
from conversation_memory.runtime.request import request_for


def engine(budget=1500, **options):
    return Memory(budget=budget, condenser="rules", **options)._engine


def outgoing(engine, wire_format, body, **options):
    """The body that would be sent. The caller's must not change."""
    before = copy.deepcopy(body)
    request = request_for(wire_format, body, **options)
    sent = wire_format.body(body, run(engine.prepare(request)).messages) if request else body
    assert body == before
    return sent


def answered(engine, server, body, wire_format=ANTHROPIC, **options):
    """A strict server's reply, after any resends."""

    def send(messages):
        status, _, reply = server.answer(wire_format.path, {}, wire_format.body(body, messages))
        if status != 200:
            raise ProviderError("Refused.", status, str(reply))
        return reply

    return run(engine.call(request_for(wire_format, body, **options), send))
