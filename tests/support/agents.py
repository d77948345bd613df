"""Tool rounds of a coding agent."""

import json
import random

from tests.support.conversations import assistant

NOUNS = ["cart", "invoice", "client", "ledger", "parcel", "route", "token", "batch", "queue", "price"]


def called(name, arguments, output, id="c1", words=None):
    call = {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return [assistant(words, tool_calls=[call]), {"role": "tool", "tool_call_id": id, "content": output}]


def source(seed, lines=100):
    """Code of about ten tokens a line."""
    rng, code = random.Random(seed), []
    for n in range(lines):
        a, b, c = rng.sample(NOUNS, 3)
        code.append(f"    {a} = load_{b}({c}, {rng.randrange(99)})" if n % 5 else f"def {a}_to_{b}({c}):")
    return "\n".join(code)


def rounds(count, first=0):
    """Each reads a file of about 1,000 tokens."""
    steps = (
        called(
            "read_file",
            {"path": f"src/module_{n}.py"},
            source(n),
            f"call_{n}",
            "Let me look at the next one.",
        )
        for n in range(first, first + count)
    )
    return [message for step in steps for message in step]
