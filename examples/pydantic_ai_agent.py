"""Memory for a pydantic-ai agent. It also needs openai.

Set OPENAI_API_KEY, and for another server also OPENAI_BASE_URL and MODEL.
"""

import asyncio
import os

from pydantic_ai import Agent, ModelRequest, ModelResponse, TextPart

from conversation_memory.demo import interview
from conversation_memory_adapters.pydantic_ai import MemoryCapability

system, *turns = interview()  # a long one, with the price named near its start
history = [
    ModelRequest.user_text_prompt(turn["content"])
    if turn["role"] == "user"
    else ModelResponse([TextPart(turn["content"])])
    for turn in turns
]

agent = Agent(
    "openai-chat:" + os.environ.get("MODEL", "gpt-4o-mini"),
    instructions=system["content"],
    capabilities=[MemoryCapability(budget=1500)],
)
print(asyncio.run(agent.run("What do you pay per seat for Crumbline?", message_history=history)).output)
