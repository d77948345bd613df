"""An agent that gets a cleared tool output back by searching its own conversation.

Set OPENAI_API_KEY, and for another server also OPENAI_BASE_URL and MODEL.
"""

import json
import os

from openai import OpenAI

from conversation_memory import Memory
from conversation_memory_adapters.openai import wrap

MOST_ROUNDS = 20
STOCKTAKE = {
    "type": "function",
    "function": {
        "name": "stocktake",
        "description": "Lists what an aisle of the warehouse holds.",
        "parameters": {"type": "object", "properties": {"aisle": {"type": "integer"}}, "required": ["aisle"]},
    },
}

memory = Memory(budget=2500)
search = memory.search_tool()
client = wrap(OpenAI(), memory=memory)
history = []


def stocktake(aisle):
    return "\n".join(f"Bin A{aisle}-{n}: {(aisle * 131 + n * 37) % 500} crates" for n in range(1, 81))


def result_of(call):
    if call.name == search.name:
        return search(history, call.arguments)  # your history is whole, so nothing is out of reach
    return stocktake(**json.loads(call.arguments))


def ask(text):
    history.append({"role": "user", "content": text})
    for _ in range(MOST_ROUNDS):
        completion = client.chat.completions.create(
            model=os.environ.get("MODEL", "gpt-4o-mini"),
            messages=history,
            tools=[STOCKTAKE, search.definition],
            parallel_tool_calls=False,
        )
        reply = completion.choices[0].message
        history.append(reply)
        if not reply.tool_calls:
            return reply.content
        for call in reply.tool_calls:
            history.append({"role": "tool", "tool_call_id": call.id, "content": result_of(call.function)})
    return "The agent did not finish."


print(ask("Take stock of aisles 1 to 8, one at a time."))
print(ask("Without counting again: how full was the fortieth bin of the second aisle?"))
